"""A stand-in for the AWS services that the provider calls, with the faults that moto cannot produce.

Requests are checked against botocore's service files, their signatures against botocore's signer (every secret is
"secret"), and their actions, resources and tags against the documented policy. Tests steer it through the paths in
`control`.
"""

import json
import random
import sys
import threading
import time
import traceback
import uuid
from dataclasses import replace

import stock
import wire
from account import Account
from loopback import Reply, Request, serve
from policy import Judge
from wire import AwsError, Json

# "lose" and "stall-after" strike once the call has taken effect. A real timeout is slow, so it is the rarest.
RANDOM_FAULTS = {
    "RequestLimitExceeded": 10,
    "InternalError": 6,
    "timeout": 4,
    "drop": 4,
    "lose": 14,
    "stall": 1,
    "stall-after": 1,
}
STALL_SECONDS = 5
READS = ("Describe", "Get", "List", "AssumeRole")
METADATA_ROLES = "/latest/meta-data/iam/security-credentials/"


class StandIn:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.account = Account()
        self.granted: set[str] = set()  # the policy's actions that have been needed
        self.random = random.Random(1)

    def control(self, path: str, body: str) -> str:
        account = self.account
        verb, _, what = path.partition("/")
        if verb == "reset":
            self.account = Account()
            self.granted = set()
        elif verb == "unused-grants":
            return " ".join(sorted(set(wire.permitted_actions()) - self.granted))
        elif verb == "endpoint":
            service, region, fips = body.split()
            return wire.endpoint(service, region, fips == "fips")
        elif verb == "add-template":
            name, cluster = body.split()
            tags = [{"Key": "stowage.dev/cluster", "Value": cluster}]
            request = {"LaunchTemplateName": name, "LaunchTemplateData": {"UserData": "am9pbg=="}}
            tagged = {"TagSpecifications": [{"ResourceType": "launch-template", "Tags": tags}]}
            account.CreateLaunchTemplate("us-east-1", request | tagged)
        elif verb == "set":
            account.settings = replace(account.settings, **json.loads(body))
            account.types = stock.instance_types(account.settings.type_files, account.settings.burstable)
        elif verb == "send":
            account.messages[uuid.uuid4().hex] = body
        elif verb == "add-stranger":
            override = {"InstanceType": "m5.xlarge", "SubnetId": "subnet-us-east-1a-100"}
            return account.add_instance(override, "on-demand", [{"Key": "stowage.dev/cluster", "Value": body}], {})
        elif verb == "add-tagged":
            override = {"InstanceType": "m5.large", "SubnetId": "subnet-us-east-1a-4000"}
            tags = [{"Key": key, "Value": value} for key, value in json.loads(body).items()]
            return account.add_instance(override, "on-demand", tags, {})
        elif verb == "delete-templates":
            account.templates.clear()
        elif verb == "last":
            value = account.last[what]
            return value if isinstance(value, str) else json.dumps(value, sort_keys=True)
        elif verb == "count":
            running = sum(each["State"]["Name"] == "running" for each in account.instances.values())
            counts = {"machines": running, "templates": len(account.templates), "messages": len(account.messages)}
            counts["profiles"] = len(account.profiles)
            return str(counts.get(what, account.calls[what]))
        else:
            raise KeyError(path)
        return ""

    def metadata(self, request: Request) -> Reply:
        """The container agent and IMDSv2."""
        if request.path == "/container":
            if request.headers["Authorization"] != "pod-token":
                return Reply(401)
        elif request.path == "/latest/api/token":
            asked = request.method == "PUT" and "X-aws-ec2-metadata-token-ttl-seconds" in request.headers
            return Reply(body="imds-token") if asked else Reply(400)
        elif request.headers["X-aws-ec2-metadata-token"] != "imds-token":
            return Reply(401)
        elif request.path == METADATA_ROLES:
            return Reply(body="node-role\n")
        keys = self.account.new_keys({"/container": "container", METADATA_ROLES + "node-role": "imds"}[request.path])
        keys["Token"] = keys.pop("SessionToken")
        return Reply(body=json.dumps(keys))

    def fault(self, action: str, region: str) -> str:
        settings = self.account.settings
        self.account.calls["all"] += 1
        if self.random.randrange(100) < settings.fault_percent:
            self.account.calls["faults"] += 1
            return self.random.choices(list(RANDOM_FAULTS), list(RANDOM_FAULTS.values()))[0]
        if coming := settings.faults.get(action):
            return coming.pop(0)
        return settings.failing.get(action) or settings.failing.get(region, "")

    def authorize(self, request: Request, action: str, parameters: Json) -> None:
        key, _, region, service = wire.credential_scope(request)
        if action == "AssumeRoleWithWebIdentity" or not self.account.settings.check_signatures:
            return
        wire.check_signature(request, "secret")
        temporary = key[-1].isdigit()
        if (
            key in self.account.settings.revoked
            or temporary
            and request.headers["X-Amz-Security-Token"] != "token-" + key
        ):
            raise AwsError("ExpiredToken", status=403)
        self.account.last["key"] = key
        judge = Judge(self.account, region)
        for need in judge.needs(service, action, parameters):
            self.granted.add(need.action)
            if not judge.allows(need):
                self.forbid(f"docs/providers/aws-policy.json does not allow {need}")
        if self.account.settings.read_only and not (action.startswith(READS) or parameters.get("DryRun")):
            self.forbid(f"{action} could change something")

    def forbid(self, why: str) -> None:
        """Counted, as the provider may get by without the call."""
        self.account.calls["forbidden"] += 1
        print(why, file=sys.stderr)
        raise AwsError("AccessDenied", why, 403)

    def call(self, request: Request) -> tuple[Reply | None, str]:
        _, _, region, service = wire.credential_scope(request)
        try:
            action, parameters = wire.read_call(service, request)
            self.authorize(request, action, parameters)
            self.account.calls[action] += 1
            self.account.last[action] = parameters
            fault = self.fault(action, region)
            if fault[:1].isupper():
                raise AwsError(fault, "Injected.", {"RequestLimitExceeded": 503, "InternalError": 500}.get(fault, 400))
            if not fault and parameters.get("DryRun"):
                raise AwsError("DryRunOperation", "Request would have succeeded, but DryRun flag is set.", 412)
            if fault in ("", "lose", "stall-after"):
                reply = wire.write_reply(service, action, getattr(self.account, action)(region, parameters))
                return (None if fault else reply), fault
            return {"timeout": Reply(504), "page": Reply(200, "<html>Sign in</html>")}.get(fault), fault
        except AwsError as error:
            return wire.write_error(service, error), ""

    def handle(self, request: Request) -> Reply | None:
        try:
            with self.lock:
                if request.path.startswith("/test/"):
                    return Reply(body=self.control(request.path.removeprefix("/test/"), request.body.decode()))
                if request.path.startswith(("/latest/", "/container")):
                    return self.metadata(request)
                reply, fault = self.call(request)
        except Exception:  # noqa: BLE001
            traceback.print_exc()
            return Reply(418, "the stand-in cannot answer this")
        if fault.startswith("stall"):
            time.sleep(STALL_SECONDS)
        return reply


if __name__ == "__main__":
    wire.model("ec2")
    serve(StandIn().handle)
