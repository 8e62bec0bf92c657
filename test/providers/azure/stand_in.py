"""A stand-in for Azure: Resource Manager, the price list, sign-in and the metadata service, all on one loopback port.

Tests steer it under /test/. sdk_check.py keeps it honest.
"""

import base64
import json
import random
import re
import threading
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

import market
import role
import surroundings
from loopback import Reply, Request, serve
from market import Json
from resources import Refusal, Resources, kind_of

PAGE_SIZE = 7
SECRETS = {"client_secret": "s3cr&t", "client_assertion": "federated"}
COLLECTIONS = ("virtualmachines", "networkinterfaces", "publicipaddresses", "disks", "machines")

settings: Json = {
    "polls": 2,  # that an operation takes
    "failing": {},  # error codes by size
    "limits": {},  # by quota
    "refusing": {},  # statuses, by a pattern of "METHOD path?query"; 0 never answers
    "refusal_code": "Injected",  # of those; with None, the reply is a page that is not Azure's
    "files": {},  # replies, by the last part of the path
    "fault_percent": 0,
    "hang_seconds": 0.3,
    "token": "token-1",
    "link_host": None,
    "odd_sizes": False,
    "unsupported": {},  # error codes, by the sizes that AKS does not let the subscription have
    "unpublished": [],  # the marketplace's SKUs that have no version
    "aks_state": "Succeeded",
    "aks_version": "1.33.9",
    "aks_network": {"networkPlugin": "kubenet"},
    "aks_pod_subnet": None,
    "roles": [{"actions": role.SHIPPED, "notActions": []}],  # as the permissions API tells; the shipped one is enforced
    "read_only": False,
}
cloud = Resources(settings)
calls: list[Json] = []
faults: list[str] = []
actions_used: set[str] = set()
offences: list[str] = []  # every test ends by checking that there is none
lock = threading.Lock()
chance = random.Random(1)


def reply(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Reply:
    return Reply(status, json.dumps(body), {"Content-Type": "application/json", **(headers or {})})


def page(request: Request, items: list[Json], field: str = "value", link: str = "nextLink") -> Reply:
    url = urlsplit(request.path)
    query = dict(parse_qsl(url.query))
    start = int(query.get("$skip", 0))
    end = start + max(PAGE_SIZE, len(items) // 4)
    host = settings["link_host"] or request.headers["Host"]
    following = f"http://{host}{url.path}?{urlencode({**query, '$skip': end})}" if end < len(items) else None
    return reply({field: items[start:end], link: following})


def started(request: Request, operation: int, status: int, body: Json | None = None) -> Reply:
    service = request.path.split("/providers/")[1].split("/")[0]
    place = f"http://{request.headers['Host']}/subscriptions/sub/providers/{service}/locations/here"
    url = f"{place}/operations/{operation}?api-version=1"
    # Azure's services differ in which of the two headers they send.
    headers = {"Location": url.replace("/operations/", "/operationResults/")} if "Network" in service else {}
    if body is not None or not headers:
        headers = {"Azure-AsyncOperation": url}
    headers["Retry-After"] = "0"
    return reply(body, status, headers) if body else Reply(status, "", headers)


def operation_status(number: int, result_only: bool) -> Reply:
    operation = cloud.operations[number]
    cloud.advance(operation.key)
    running = cloud.pending.get(operation.key) is operation
    if result_only:
        return Reply(202 if running else 204, "", {"Retry-After": "0"})
    if operation.error:
        return reply({"status": "Failed", "error": operation.error})
    return reply({"status": "InProgress" if running else "Succeeded"}, 200, {"Retry-After": "0"})


def sign_in(request: Request, path: str, query: dict[str, str]) -> Reply:
    if path.startswith("/metadata/"):
        if request.headers["Metadata"] != "true" or not query.get("resource"):
            return reply({"error": "invalid_request"}, 400)
        return reply({"access_token": settings["token"], "expires_in": "3599"})
    form = dict(parse_qsl(request.body.decode()))
    known = any(form.get(name) == secret for name, secret in SECRETS.items())
    if not known or form["grant_type"] != "client_credentials" or not form["scope"].endswith("/.default"):
        return reply({"error": "invalid_client", "error_description": "AADSTS7000215: Invalid client secret."}, 401)
    return reply({"token_type": "Bearer", "access_token": settings["token"], "expires_in": 3599})


def read(request: Request, key: str, query: dict[str, str]) -> Reply:
    *_, parent, last = key.split("/")
    if parent in ("operations", "operationresults"):
        return operation_status(int(last), parent == "operationresults")
    if last == "permissions":
        return page(request, settings["roles"])
    if last == "versions":
        return reply([] if parent in settings["unpublished"] else [{"name": "1.0.0", "location": "eastus", "id": key}])
    if parent == "resourcegroups" and key not in cloud.given:
        raise Refusal(404, "ResourceGroupNotFound", f"Resource group '{last}' could not be found.")
    if last == "skus":
        return page(request, market.skus(query["$filter"].split("'")[1], settings["odd_sizes"]))
    if last == "usages":
        names = ["cores", "lowPriorityCores", *dict.fromkeys(size.family for size in market.SIZES.values())]
        usages = [
            {"unit": "Count", "name": {"value": n}, "currentValue": cloud.used[parent, n], "limit": cloud.limit(n)}
            for n in names
        ]
        return page(request, usages)
    if key == surroundings.CLUSTER.lower():
        return reply(surroundings.cluster(settings))
    if last not in COLLECTIONS:
        return reply(cloud.get(key))
    if last == "machines":
        cloud.get(key.removesuffix("/machines"))
    for pending in list(cloud.pending):
        cloud.advance(pending)
    return page(request, [each for at, each in cloud.by_key.items() if at.rsplit("/", 1)[0] == key])


def authorize(method: str, key: str, body: Json | None) -> None:
    actions = role.actions_of(method, key, body)
    actions_used.update(actions)
    if lacking := actions - role.GRANTED:
        offences.append(f"the role lacks {lacking}")
        raise Refusal(403, "AuthorizationFailed")
    if settings["read_only"] and method != "GET":
        offences.append(f"{method} {key} would change something")
        raise Refusal(409, "ScopeLocked")


def manage(request: Request, path: str, query: dict[str, str]) -> Reply:
    key = path.lower()
    if request.headers["Authorization"] != "Bearer " + settings["token"]:
        raise Refusal(401, "ExpiredAuthenticationToken")
    if "api-version" not in query:
        raise Refusal(400, "MissingApiVersionParameter")
    body = json.loads(request.body or "{}")
    authorize(request.method, key, body)
    if request.method == "GET":
        return read(request, key, query)
    if request.method == "PUT":
        if request.headers["If-None-Match"] == "*" and key in cloud.by_key:
            raise Refusal(412, "PreconditionFailed")
        system_spot = (body["properties"].get("mode"), body["properties"].get("priority")) == ("System", "Spot")
        if system_spot and request.headers["AllowSpotVMSystemNode"] != "true":
            raise Refusal(400, "BadRequest", "A system node cannot be spot.")
        operation = cloud.put(path, body)
        return started(request, operation, 201, cloud.by_key[key])
    if key.endswith("/deletemachines"):
        key = key.removesuffix("deletemachines") + "machines/" + body["machineNames"][0]
        if key not in cloud.by_key:
            raise Refusal(400, "InvalidParameter", "Cannot find any valid machines to delete.")
    deletion = cloud.delete(key)
    return Reply(204) if deletion is None else started(request, deletion, 202)


def answer(request: Request) -> Reply:
    url = urlsplit(request.path)
    query = dict(parse_qsl(url.query))
    if file := settings["files"].get(url.path.split("/")[-1]):
        stored = json.loads(Path(file).read_text())
        if "responses" in stored:  # an example from the specification
            stored = {"value": [stored["responses"]["200"]["body"]]}
        return reply({**stored, "NextPageLink": None})
    if url.path.endswith("/token"):
        return sign_in(request, url.path, query)
    if url.path == "/api/retail/prices":
        return page(request, market.prices(query["$filter"].split("'")[-2]), "Items", "NextPageLink")
    try:
        return manage(request, url.path, query)
    except Refusal as refusal:
        return reply({"error": refusal.error}, refusal.status)


def steer(command: str, argument: str) -> object:
    if command == "set":
        settings.update(json.loads(argument))
    elif command == "count":
        return sum(argument in ("", kind_of(key)) for key in cloud.by_key if kind_of(key) != "agentpools")
    elif command == "tally":
        return {"provisioned": cloud.provisioned, "faults": len(faults), "calls": len(calls)}[argument]
    elif command == "count-calls":
        return sum(bool(re.search(argument, f"{call['method']} {call['url']}")) for call in calls)
    elif command == "calls":
        return calls
    elif command == "offences":
        return "\n".join(offences)
    elif command == "actions-used":
        return "\n".join(sorted(actions_used))
    elif command == "actions-unused":
        return "\n".join(sorted(role.GRANTED - actions_used))
    elif command == "release-interfaces":
        cloud.reserved.clear()
    elif command == "edit-aks":  # replaces properties of every AKS machine
        for key, each in cloud.by_key.items():
            if kind_of(key) == "machines":
                each["properties"].update(json.loads(argument))
    elif command == "boot-data":
        vm = cloud.by_key[argument.removeprefix("azure://").lower()]
        return base64.b64decode(vm["properties"]["osProfile"]["customData"]).decode()
    elif command == "edit":  # replaces fields of the resource whose id is on the first line
        key, _, fields = argument.partition("\n")
        cloud.by_key[key.removeprefix("azure://").lower()].update(json.loads(fields))
    elif command == "delete-keeping-parts":
        vm = cloud.by_key[key := argument.removeprefix("azure://").lower()]["properties"]
        vm["storageProfile"]["osDisk"]["deleteOption"] = "Detach"
        vm["networkProfile"]["networkInterfaces"][0]["properties"]["deleteOption"] = "Detach"
        cloud.remove(key)
    elif command == "evict":
        name = argument.split("/")[-1]
        cloud.evict(next(k for k, each in cloud.by_key.items() if each["name"] in name and "machines" in kind_of(k)))
    else:
        raise ValueError(command)
    return None


def handle(request: Request) -> Reply | None:
    with lock:
        if request.path.startswith("/test/"):
            result = steer(request.path.removeprefix("/test/"), request.body.decode())
            return Reply(200, result) if isinstance(result, str) else reply(result)
        body = json.loads(request.body) if request.body.startswith(b"{") else None
        condition = request.headers["If-None-Match"]
        calls.append({"method": request.method, "url": request.path, "body": body, "if_none_match": condition})
        fault = ""
        if chance.randrange(100) < settings["fault_percent"]:
            fault = chance.choices(["throttle", "fail", "lose", "hang", "late"], [2, 2, 4, 1, 1])[0]
            faults.append(fault)
        line = f"{request.method} {request.path}"
        forced = next((status for pattern, status in settings["refusing"].items() if re.search(pattern, line)), None)
        if status := forced or {"throttle": 429, "fail": 500}.get(fault):
            if settings["refusal_code"] is None:
                return Reply(status, "<html>No.</html>")
            return reply({"error": {"code": settings["refusal_code"], "message": "No."}}, status, {"Retry-After": "7"})
        late = fault == "late" and request.method == "PUT"
        result = None if late or forced == 0 else answer(request)
    if forced == 0:
        threading.Event().wait()
    if fault in ("hang", "late"):
        time.sleep(settings["hang_seconds"])
    if late:
        with lock:
            answer(request)
    return None if fault else result


if __name__ == "__main__":
    serve(handle)
