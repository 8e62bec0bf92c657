"""Judges each request by docs/providers/aws-policy.json, with the resources and condition keys that IAM would see.

Where AWS's reference leaves room for doubt the stricter reading is taken: a fleet's own request must tag its volumes,
and a launch is judged once as CreateFleet and again as RunInstances.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from account import Account
from wire import ACCOUNT, Json, policy_statements, tags_for


@dataclass
class Need:
    action: str
    resource: str = "*"
    context: dict[str, str] = field(default_factory=dict)


def listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def keys_of(kind: str, tags: list[Json]) -> dict[str, str]:
    return {f"aws:{kind}/{tag['Key']}": tag["Value"] for tag in tags}


def role_arn(name: str) -> str:
    return f"arn:aws:iam::{ACCOUNT}:role/{name}"


class Judge:
    def __init__(self, account: Account, region: str) -> None:
        self.account, self.region = account, region

    def allows(self, need: Need) -> bool:
        settings = self.account.settings
        words = {"CLUSTER": settings.policy_cluster, "NODE_ROLE": settings.policy_role, "QUEUE": settings.policy_queue}

        def matches(value: str | None, patterns: str | list[str]) -> bool:
            for pattern in listed(patterns):
                for word, meaning in (words | {"ACCOUNT": ACCOUNT}).items():
                    pattern = pattern.replace(word, meaning)
                if value is not None and fnmatchcase(value, pattern):
                    return True
            return False

        for statement in policy_statements():
            conditions = statement.get("Condition", {"StringEquals": {}})
            assert statement["Effect"] == "Allow" and conditions.keys() == {"StringEquals"}
            if need.action in statement["Action"] and matches(need.resource, statement["Resource"]):
                if all(matches(need.context.get(key), wanted) for key, wanted in conditions["StringEquals"].items()):
                    return True
        return False

    def ec2(self, kind: str, name: str = "*") -> str:
        return f"arn:aws:ec2:{self.region}:{'' if kind in ('image', 'snapshot') else ACCOUNT}:{kind}/{name}"

    def creation(self, action: str, kinds: list[str], request: Json) -> Iterator[Need]:
        for kind in kinds:
            context = keys_of("RequestTag", tags_for(request, kind))
            yield Need("ec2:" + action, self.ec2(kind), context)
            if context:
                yield Need("ec2:CreateTags", self.ec2(kind), context | {"ec2:CreateAction": action})

    def template(self, action: str, name: str) -> Need:
        found = self.account.templates.get((self.region, name))
        tags = keys_of("ResourceTag", found["listed"]["Tags"] if found else [])
        return Need("ec2:" + action, self.ec2("launch-template", name), tags)

    def run(self, data: Json, spot: bool) -> Iterator[Need]:
        made = ["instance", "volume", "network-interface"] + ["spot-instances-request"] * spot
        yield from self.creation("RunInstances", made, data)
        for kind in ("image", "snapshot", "subnet", "security-group", "capacity-reservation"):
            yield Need("ec2:RunInstances", self.ec2(kind))
        if profile := data.get("IamInstanceProfile"):
            yield Need("iam:PassRole", role_arn(self.account.role_of(profile["Name"])))

    def fleet(self, request: Json) -> Iterator[Need]:
        yield from self.creation("CreateFleet", ["fleet", "instance", "volume"], request)
        yield from (Need("ec2:CreateFleet", self.ec2(kind)) for kind in ("image", "subnet"))
        spot = request["TargetCapacitySpecification"]["DefaultTargetCapacityType"] == "spot"
        by_name = {
            each["LaunchTemplateSpecification"]["LaunchTemplateName"]: each for each in request["LaunchTemplateConfigs"]
        }
        for name, config in by_name.items():
            yield self.template("CreateFleet", name)
            if (self.region, name) in self.account.templates and not request.get("DryRun"):
                yield self.template("RunInstances", name)
                yield from self.run(self.account.launch_data(self.region, request, config), spot)

    def iam(self, action: str, request: Json) -> Iterator[Need]:
        name = request.get("InstanceProfileName", "")
        if path := request.get("Path", request.get("PathPrefix")):
            yield Need("iam:" + action, f"arn:aws:iam::{ACCOUNT}:instance-profile{path}{name}")
        else:
            yield Need("iam:" + action, self.account.profile_arn(name) if name else role_arn(request["RoleName"]))
        if action == "AddRoleToInstanceProfile":
            yield Need("iam:PassRole", role_arn(request["RoleName"]))

    def needs(self, service: str, action: str, request: Json) -> Iterator[Need]:
        name = f"{service}:{action.removesuffix('Batch')}"
        if action == "CreateFleet":
            yield from self.fleet(request)
        elif action == "RunInstances":
            yield from self.run(request, spot=False)
        elif action == "CreateLaunchTemplate":
            yield from self.creation(action, ["launch-template"], request)
        elif action == "DeleteLaunchTemplate":
            if (self.region, request["LaunchTemplateName"]) in self.account.templates:
                yield self.template(action, request["LaunchTemplateName"])
        elif action == "TerminateInstances":
            for each in request["InstanceIds"]:
                tags = self.account.instances.get(each, {}).get("Tags", [])
                yield Need(name, self.ec2("instance", each), keys_of("ResourceTag", tags))
        elif service == "iam":
            yield from self.iam(action, request)
        elif service == "eks":
            cluster = request.get("name", request.get("clusterName"))
            yield Need(name, f"arn:aws:eks:{self.region}:{ACCOUNT}:cluster/{cluster}")
        elif service == "sqs":
            yield Need(name, f"arn:aws:sqs:{self.region}:{ACCOUNT}:{request['QueueUrl'].split('/')[-1]}")
        elif service == "ssm":
            # The manual tells users to add their own parameters.
            public = [each for each in request["Names"] if each.startswith("/aws/")]
            yield from (Need(name, f"arn:aws:ssm:{self.region}::parameter{each}") for each in public)
        elif service != "sts":
            yield Need(name)
