"""What the API server makes of deploy/crds.yaml. A client that does not ask for strict validation must lose nothing."""

import contextlib
import copy
import re
import subprocess
from collections.abc import Iterator
from typing import Any

import pytest
import yaml
from rig.builders import deployment, pool

from tools.cluster.api import ApiError, Object, read_manifests
from tools.cluster.control_plane import ROOT, find_program

CRDS = ROOT / "deploy/crds.yaml"
DEFINITIONS = {each["spec"]["names"]["kind"]: each["spec"] for each in read_manifests(CRDS)}
VALIDATIONS = ["Strict", "Ignore"]
# For the fields whose pattern or bounds refuse a plain 1.
SAMPLES = {"expireAfter": "1h", "terminationGracePeriod": "1h", "consolidateAfter": "1h", "duration": "1h"}


def submit(plane, manifest: Object, validation: str) -> Object:
    """What would be stored."""
    plural = DEFINITIONS[manifest["kind"]]["names"]["plural"]
    return plane.api.request("POST", f"/apis/stowage.dev/v1/{plural}?dryRun=All&fieldValidation={validation}", manifest)


def ours(kind: str, **fields: object) -> Object:
    return {"apiVersion": "stowage.dev/v1", "kind": kind, "metadata": {"name": "default"}} | fields


def sample(schema: Object, name: str = "") -> Any:
    """A value with every field of the schema."""
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {key: sample(each, key) for key, each in schema.get("properties", {}).items()}
    if schema.get("type") == "array":
        return [sample(schema["items"])]
    if schema.get("format") == "date-time":
        return "2026-01-01T00:00:00Z"
    number = max(1, schema.get("minimum", 1))
    return SAMPLES.get(name, {"string": "a", "boolean": True}.get(schema.get("type", ""), number))


def structs(schema: Object, value: Any, path: str = "") -> Iterator[tuple[str, Object]]:
    """Each part of the value that has named fields."""
    if "items" in schema:
        yield from structs(schema["items"], value[0], f"{path}[0]")
    if "properties" in schema:
        yield path, value
        for key in schema["properties"].keys() & value.keys():
            yield from structs(schema["properties"][key], value[key], f"{path}.{key}".lstrip("."))


def full(kind: str) -> tuple[Object, Object]:
    """The kind's schema, and an object with every field that a user or the controller creates."""
    (version,) = DEFINITIONS[kind]["versions"]
    schema = version["schema"]["openAPIV3Schema"]
    manifest = sample(schema) | ours(kind)
    if "subresources" in version:
        del manifest["status"]
    return schema, manifest


def shipped_objects() -> Iterator[Object]:
    folders = ["examples", "test/compat/files", "bindings/go/examples", "tools/cluster"]
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.suffix in (".yaml", ".json")]
    texts = [path.read_text() for path in paths]
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        texts += re.findall(r"^(?:```yaml|[^\n]*<<'?EOF'?)\n(.*?)^(?:```|EOF)", page.read_text(), re.DOTALL | re.M)
    for text in texts:
        for each in yaml.safe_load_all(text) if "stowage.dev/v1" in text else []:
            if each and each.get("apiVersion") == "stowage.dev/v1" and each["kind"] in DEFINITIONS:
                yield each


@pytest.mark.parametrize("validation", VALIDATIONS)
def test_every_shipped_object_is_stored_as_it_is_written(plane, validation):
    manifests = list(shipped_objects())
    assert {each["kind"] for each in manifests} >= {"NodePool", "NodeClaim", "Quota", "Settings"}
    for manifest in manifests:
        stored = submit(plane, manifest, validation)
        assert stored.get("spec") == manifest.get("spec")
        assert manifest["kind"] != "NodeClaim" or stored["status"] == manifest["status"]


@pytest.mark.parametrize("validation", VALIDATIONS)
@pytest.mark.parametrize("kind", DEFINITIONS)
def test_an_unknown_field_is_refused_at_every_level(plane, kind, validation):
    schema, manifest = full(kind)
    assert submit(plane, manifest, validation)["spec"] == manifest["spec"]
    for path, struct in list(structs(schema, manifest)):
        struct["limit"] = {"cpu": 1}
        with pytest.raises(ApiError, match=f"{re.escape(path)}: Invalid value: [^;]*has an unknown field"):
            submit(plane, manifest, validation)
        del struct["limit"]


@pytest.mark.parametrize("kind", ["NodePool", "NodeOverlay", "Quota", "Settings"])
def test_the_reader_knows_every_field_of_the_schema(kind, request):
    schema, manifest = full(kind)
    # The reader reports only its first fault, so each level is tried with its fields alone.
    for path, struct in structs(schema, manifest):
        alone: Any = {key: type(value)() if isinstance(value, dict | list) else value for key, value in struct.items()}
        for step in reversed(re.findall(r"\w+|\[0\]", path)):
            alone = [alone] if step == "[0]" else {step: alone}
        command = [request.config.getoption("--stowage"), "plan", "-f", "-"]
        result = subprocess.run(command, input=yaml.safe_dump(alone | ours(kind)), capture_output=True, text=True)
        assert "known field" not in result.stderr


def test_the_spellings_that_the_reader_takes_are_stored(plane):
    requirement = {"key": "generation", "operator": "Gt", "values": [4]}
    template = {"metadata": {"labels": {"tier": 1, "empty": None}}, "spec": {"requirements": [requirement]}}
    for manifest in [
        ours("NodePool"),
        ours("NodePool", spec={"weight": "10", "limits": {"cpu": 0.5, "memory": "1e9"}, "template": template}),
        ours("NodePool", spec={"disruption": {"consolidateAfter": 0, "budgets": [{"nodes": 1}, {"nodes": "100%"}]}}),
        ours("NodeOverlay", spec={"price": 0.096}),
        ours("NodeOverlay", spec={"priceAdjustment": -0.01}),
        ours("Settings", spec={"pauseDisruption": "true", "priorityCutoff": -10, "impairedZones": [1]}),
    ]:
        assert submit(plane, manifest, "Strict").get("spec") == manifest.get("spec")
    assert submit(plane, ours("Settings", spec={"homeRegion": None, "policy": None}), "Strict")["spec"] == {}


def test_the_schema_of_a_claim_has_every_field_that_the_controller_writes():
    source = (ROOT / "kube/controller/claim_object.cc").read_text()
    written = set(re.findall(r'\.Set(?:Time|Span)?\("(\w+)"', source)) - {"name", "annotations", "finalizers"}
    schema, manifest = full("NodeClaim")
    assert written == {key for path, struct in structs(schema, manifest) if path for key in struct}


def test_a_pool_that_was_stored_with_no_schema_is_kept_whole_and_can_be_mended(cluster):
    (definition,) = (each for each in read_manifests(CRDS) if each["spec"]["names"]["kind"] == "NodePool")
    loose = copy.deepcopy(definition)
    loose["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {
        "type": "object",
        "x-kubernetes-preserve-unknown-fields": True,
    }
    node = {"kubelet": {"cgroups": {"driver": "systemd"}}, "requirements": [{"key": "a", "operater": "Exists"}]}
    spec = {"limit": {"cpu": 1}, "weight": "high", "template": {"spec": node}}

    def accepted():
        with contextlib.suppress(ApiError):
            return submit(cluster.plane, ours("NodePool", spec=spec) | {"metadata": {"name": "trial"}}, "Ignore")

    try:
        cluster.api.apply(loose)
        cluster.wait_until("the schema is gone", accepted)
        cluster.api.create(ours("NodePool", spec=spec))
    finally:
        cluster.api.apply(definition)
        cluster.wait_until("the schema is back", lambda: not accepted())

    assert cluster.api.get("nodepools", "default")["spec"] == spec
    mended = {"limit": None, "limits": {"cpu": 1}, "weight": None, "template": None}
    assert cluster.api.patch("nodepools", "default", {"spec": mended})["spec"] == {"limits": {"cpu": 1}}
    with pytest.raises(ApiError, match="has an unknown field"):
        cluster.api.patch("nodepools", "default", {"spec": {"limits": None, "limit": {"cpu": 1}}})


def test_it_runs_on_the_definitions_of_a_release_with_no_classes_or_conditions_of_claims(cluster):
    definitions = {each["spec"]["names"]["kind"]: each for each in read_manifests(CRDS)}
    earlier = copy.deepcopy(definitions["NodeClaim"])
    status = earlier["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"]
    del status["properties"]["conditions"]
    (check,) = status["x-kubernetes-validations"]
    check["rule"] = check["rule"].replace(", 'conditions'", "")
    trial = ours("NodeClaim", spec={}, status={"phase": "Ready", "conditions": [{}]})
    classes = ["awsnodeclasses", "azurenodeclasses"]

    def has_new_definitions(wanted):
        try:
            accepted = bool(submit(cluster.plane, trial, "Ignore"))
        except ApiError:
            accepted = False
        return {accepted, *(cluster.api.answers(f"/apis/stowage.dev/v1/{each}") for each in classes)} == {wanted}

    try:
        cluster.api.apply(earlier)
        for plural in classes:
            cluster.api.delete("customresourcedefinitions", f"{plural}.stowage.dev")
        cluster.wait_until("the new definitions are gone", lambda: has_new_definitions(False))
        cluster.api.apply(pool(), deployment("web", 1))
        controller = cluster.start_controller()
        cluster.wait_until_running(1)
        assert "claims get no conditions" in controller.output()
    finally:
        cluster.api.apply(definitions.values())
        cluster.wait_until("they are back", lambda: has_new_definitions(True))


def test_a_bad_value_is_refused(plane):
    for kind, field, spec in [
        ("NodePool", "spec.weight", {"weight": "high"}),
        ("NodePool", "spec.limits.memory", {"limits": {"memory": "8GB"}}),
        ("NodePool", "spec.disruption.repair", {"disruption": {"repair": "Sometimes"}}),
        ("NodePool", "spec.disruption.consolidateAfter", {"disruption": {"consolidateAfter": "1d"}}),
        ("NodePool", "spec.disruption.budgets[0].nodes", {"disruption": {"budgets": [{"nodes": "101%"}]}}),
        ("NodeOverlay", "spec.priceAdjustment", {"priceAdjustment": "20%"}),
        ("Quota", "spec.total", {"total": -1}),
        ("Settings", "spec.pauseDisruption", {"pauseDisruption": "please"}),
    ]:
        with pytest.raises(ApiError, match=re.escape(field)):
            submit(plane, ours(kind, spec=spec), "Ignore")


def test_kubectl_applies_the_definitions_and_shows_why_a_claim_failed(cluster):
    def kubectl(*arguments):
        command = [find_program("kubectl"), "--kubeconfig", cluster.plane.admin_kubeconfig]
        return subprocess.check_output([*command, "--cache-dir", cluster.folder, *arguments], text=True)

    kubectl("apply", "--dry-run=server", "-f", CRDS)
    cluster.api.create(ours("NodeClaim", spec={}, status={"phase": "Terminating", "failure": {"message": "no boot"}}))
    assert "no boot" in kubectl("get", "nodeclaims.stowage.dev", "-o", "wide")
