"""AWS's wire formats, read from botocore's service files, so that the stand-in takes and says only what they allow."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.endpoint_provider import EndpointProvider
from botocore.loaders import Loader
from loopback import Reply, Request

Json = dict[str, Any]
ACCOUNT = "123456789012"
FOLDERS = {"servicequotas": "service-quotas"}


class AwsError(Exception):
    def __init__(self, code: str, message: str = "", status: int = 400) -> None:
        self.code, self.message, self.status = code, message, status


@cache
def model(service: str) -> Json:
    loaded: Json = Loader().load_service_model(FOLDERS.get(service, service), "service-2")
    return loaded


@cache
def endpoint_rules(service: str) -> Any:
    loader = Loader()
    rules = loader.load_service_model(FOLDERS.get(service, service), "endpoint-rule-set-1")
    return EndpointProvider(rules, loader.load_data("partitions"))


def endpoint(service: str, region: str, fips: bool) -> str:
    """The URL that the SDKs would call, and the region that they would sign for."""
    found = endpoint_rules(service).resolve_endpoint(Region=region, UseFIPS=fips, UseDualStack=False)
    return f"{found.url} {found.properties.get('authSchemes', [{}])[0].get('signingRegion', region)}"


@cache
def policy_statements() -> list[Json]:
    statements: list[Json] = json.loads(Path("docs/providers/aws-policy.json").read_text())["Statement"]
    return statements


def permitted_actions() -> list[str]:
    return sorted({action for statement in policy_statements() for action in statement["Action"]})


def tags_for(request: Json, resource: str) -> list[Json]:
    specs = request.get("TagSpecifications", [])
    return [tag for spec in specs if spec["ResourceType"] == resource for tag in spec["Tags"]]


def credential_scope(request: Request) -> list[str]:
    """The key id, date, region and service; an unsigned request can only be for STS."""
    header = request.headers.get("Authorization", "")
    return header.partition("Credential=")[2].split("/")[:4] if header else ["", "", "", "sts"]


def check_signature(request: Request, secret: str) -> None:
    key, _, region, service = credential_scope(request)
    header = request.headers["Authorization"]
    names = header.partition("SignedHeaders=")[2].partition(",")[0].split(";")
    signed = AWSRequest(
        request.method, "http://host" + request.path, {n: request.headers[n] for n in names}, request.body
    )
    signed.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = SigV4Auth(Credentials(key, secret), service, region)
    canonical = signer.canonical_request(signed)
    if signer.signature(signer.string_to_sign(signed, canonical), signed) != header.partition("Signature=")[2]:
        # As AWS does, this quotes the request, session token and all.
        raise AwsError("SignatureDoesNotMatch", f"The canonical string should have been {canonical!r}", 403)


def unflatten(form: dict[str, str]) -> Json:
    tree: Json = {}
    for key, value in form.items():
        *parents, last = key.split(".")
        node = tree
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = value
    return tree


def query_name(name: str, member: Json) -> str:
    located = str(member.get("queryName", member.get("locationName", name)))
    return located[0].upper() + located[1:]


def checked(shapes: Json, shape_name: str, value: Any, query: bool) -> Any:
    """The value in the SDK's form. Refuses an unknown or missing field, a wrong type, and what is out of range."""
    shape = shapes[shape_name]
    kind = shape["type"]
    if kind == "structure":
        names = {query_name(n, m) if query else n: n for n, m in shape["members"].items()}
        if unknown := value.keys() - names.keys():
            raise AwsError("UnknownParameter", f"{shape_name} has no {unknown}")
        value = {names[k]: checked(shapes, shape["members"][names[k]]["shape"], v, query) for k, v in value.items()}
        if missing := set(shape.get("required", [])) - value.keys():
            raise AwsError("MissingParameter", f"{shape_name} needs {missing}")
        return value
    if kind == "list":
        items = [value[str(i + 1)] for i in range(len(value))] if query else value
        value = [checked(shapes, shape["member"]["shape"], item, query) for item in items]
    elif kind == "boolean":
        return {"true": True, "false": False}[value] if query else value
    elif kind in ("integer", "long", "double"):
        value = json.loads(value) if query else value + 0
    size = len(value) if isinstance(value, str | list) else value
    # The list of instance types is out of date as soon as it is published.
    allowed = shape_name == "InstanceType" or value in shape.get("enum", [value])
    if not allowed or not shape.get("min", size) <= size <= shape.get("max", size):
        raise AwsError("InvalidParameterValue", f"{value!r} is not a valid {shape_name}")
    return value


def read_call(service: str, request: Request) -> tuple[str, Json]:
    spec = model(service)
    about = spec["metadata"]
    if about["protocol"] == "rest-json":
        url = urlsplit(request.path)
        for action, operation in spec["operations"].items():
            found = re.fullmatch(re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", operation["http"]["requestUri"]), url.path)
            if found and operation["http"]["method"] == request.method:
                shape = operation["input"]["shape"]
                names = {m.get("locationName", n): n for n, m in spec["shapes"][shape]["members"].items()}
                fields = {names[k]: v for k, v in (found.groupdict() | dict(parse_qsl(url.query))).items()}
                return action, checked(spec["shapes"], shape, fields, query=False)
        raise AwsError("UnknownOperationException", status=404)
    assert (request.method, request.path) == ("POST", "/")
    query = about["protocol"] != "json"
    if query:
        form = dict(parse_qsl(request.body.decode(), keep_blank_values=True, strict_parsing=True))
        action = form.pop("Action")
        assert form.pop("Version") == about["apiVersion"]
        given = unflatten(form)
    else:
        prefix, action = request.headers["X-Amz-Target"].split(".")
        assert prefix == about["targetPrefix"]
        assert request.headers["Content-Type"] == "application/x-amz-json-" + about["jsonVersion"]
        given = json.loads(request.body)
    return action, checked(spec["shapes"], spec["operations"][action]["input"]["shape"], given, query)


def to_xml(shapes: Json, shape_name: str, value: Any) -> str:
    shape = shapes[shape_name]
    if shape["type"] == "structure":
        parts = [(shape["members"][name], name, item) for name, item in value.items() if item is not None]
    elif shape["type"] == "list":
        parts = [(shape["member"], "member", item) for item in value]
    else:
        return json.dumps(value) if isinstance(value, bool) else escape(str(value))
    return "".join(
        "<{0}>{1}</{0}>".format(member.get("locationName", name), to_xml(shapes, member["shape"], item))
        for member, name, item in parts
    )


def write_reply(service: str, action: str, result: Json) -> Reply:
    spec = model(service)
    output = spec["operations"][action].get("output")
    if not output:
        return Reply(body=f"<{action}Response/>")
    if spec["metadata"]["protocol"].endswith("json"):
        assert result.keys() <= spec["shapes"][output["shape"]]["members"].keys()
        return Reply(body=json.dumps({name: value for name, value in result.items() if value is not None}))
    body = to_xml(spec["shapes"], output["shape"], result)
    if wrapper := output.get("resultWrapper"):
        body = f"<{wrapper}>{body}</{wrapper}>"
    return Reply(body=f'<?xml version="1.0"?>\n<{action}Response xmlns="urn:test">{body}</{action}Response>')


def write_error(service: str, error: AwsError) -> Reply:
    protocol = model(service)["metadata"]["protocol"]
    if protocol == "rest-json":
        return Reply(error.status, json.dumps({"message": error.message}), {"x-amzn-ErrorType": error.code + ":x"})
    if protocol == "json":
        return Reply(error.status, json.dumps({"__type": "com.amazonaws#" + error.code, "message": error.message}))
    body = f"<Error><Code>{error.code}</Code><Message>{escape(error.message)}</Message></Error>"
    wrapped = f"<Response><Errors>{body}</Errors></Response>"
    return Reply(error.status, wrapped if protocol == "ec2" else f"<ErrorResponse>{body}</ErrorResponse>")
