"""What the chart renders. It needs only helm."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tools.cluster.api import read_manifests
from tools.cluster.control_plane import ROOT, MissingProgram, find_program
from tools.cluster.real.sandbox import SKIPPED

CHART = ROOT / "deploy/chart"


@pytest.fixture(scope="module")
def helm():
    try:
        return find_program("helm")
    except MissingProgram as error:
        pytest.exit(f"Skipped: {error}", SKIPPED)


def by_name(objects):
    return {(each["kind"], each["metadata"]["name"]): each for each in objects if each}


def render(helm, namespace="kube-system", **values):
    command = [helm, "template", "stowage", CHART, "--namespace", namespace, "--kube-version", "1.34.0", "-f", "-"]
    result = subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)
    if result.returncode != 0:
        raise ValueError(result.stderr)
    return by_name(yaml.safe_load_all(result.stdout))


def test_the_plain_manifests_are_the_charts(helm, tmp_path):
    path = os.pathsep.join([str(Path(helm).parent), *os.get_exec_path()])
    subprocess.run([ROOT / "tools/manifests.sh", tmp_path], check=True, env=os.environ | {"PATH": path})
    for written in tmp_path.rglob("*.yaml"):
        shipped = ROOT / "deploy" / written.relative_to(tmp_path)
        assert by_name(read_manifests(shipped)) == by_name(read_manifests(written)), "run tools/manifests.sh"
    rendered = render(helm)
    for each in rendered.values():
        if each["kind"] == "CustomResourceDefinition":
            assert each["metadata"].pop("annotations")["helm.sh/resource-policy"] == "keep"
    assert rendered == by_name(each for file in (ROOT / "deploy").glob("*.yaml") for each in read_manifests(file))


def test_it_has_the_programs_version():
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    assert f"project(stowage VERSION {chart['appVersion']} " in (ROOT / "CMakeLists.txt").read_text()


@pytest.mark.parametrize(
    "values", [{"replica": 3}, {"steering": "fast"}, {"config": {"provider": []}}, {"files": {"providers.yaml": ""}}]
)
def test_a_slip_in_the_values_is_refused(helm, values):
    with pytest.raises(ValueError, match="schema"):
        render(helm, **values)


@pytest.mark.parametrize(
    ("section", "shared", "mints"),
    [
        ({}, {"kind": "k3s"}, True),
        ({}, {"kind": "kubeadm", "tokenFile": "join-token"}, False),
        ({"bootstrap": {"kind": "eks"}}, {"kind": "k3s"}, False),
        ({"bootstrap": {"kind": "template", "templateFile": "boot.sh"}}, {}, True),
        ({"aks": {"name": "shop"}}, {"kind": "k3s"}, False),
        ({}, {}, False),
    ],
)
def test_it_may_create_tokens_only_where_they_are_minted(helm, section, shared, mints):
    config = {"providers": [{"catalog": "racks"}, {"name": "one", "azure": section}], "bootstrap": shared}
    rendered = render(helm, config=config, files={"boot.sh": "join {{stowage.token}}"})
    assert (("Role", "stowage-tokens") in rendered) == mints
    assert (("ValidatingAdmissionPolicyBinding", "stowage-tokens") in rendered) == mints
    assert yaml.safe_load(rendered["ConfigMap", "stowage"]["data"]["providers.yaml"]) == config


def test_identity_and_rights_follow_the_namespace(helm):
    role = "arn:aws:iam::123456789012:role/stowage"
    identity = {"aws": {"roleArn": role}, "azure": {"clientId": "client"}}
    odd = '--region=a"b: #c\n'
    rendered = render(helm, "scaling", workloadIdentity=identity, steering="bind", mintTokens=True, extraArgs=[odd])
    annotations = rendered["ServiceAccount", "stowage"]["metadata"]["annotations"]
    assert annotations == {"eks.amazonaws.com/role-arn": role, "azure.workload.identity/client-id": "client"}
    template = rendered["Deployment", "stowage"]["spec"]["template"]
    assert template["metadata"]["labels"]["azure.workload.identity/use"] == "true"
    assert template["spec"]["containers"][0]["args"][-1] == odd
    assert ("ClusterRoleBinding", "stowage-bind") in rendered
    for (kind, _), each in rendered.items():
        if kind.endswith("RoleBinding"):
            assert [subject["namespace"] for subject in each["subjects"]] == ["scaling"]
        if kind == "ValidatingAdmissionPolicy":
            assert "system:serviceaccount:scaling:stowage" in each["spec"]["matchConditions"][0]["expression"]


def test_alerts_and_panels_ask_only_for_metrics_that_exist(helm):
    on = {"enabled": True}
    rendered = render(helm, serviceMonitor=on, alerts=on, dashboard=on)
    wanted = rendered["ServiceMonitor", "stowage"]["spec"]["selector"]["matchLabels"]
    assert rendered["Service", "stowage"]["metadata"]["labels"].items() >= wanted.items()
    queries = [rule["expr"] for rule in rendered["PrometheusRule", "stowage"]["spec"]["groups"][0]["rules"]]
    panels = json.loads(rendered["ConfigMap", "stowage-dashboard"]["data"]["stowage.json"])["panels"]
    queries += [target["expr"] for panel in panels for target in panel["targets"]]
    asked = {name.removesuffix("_bucket") for name in re.findall(r"stowage_\w+", " ".join(queries))}
    assert len(asked) > 15
    assert asked <= set(re.findall(r'"(stowage_\w+)"', (ROOT / "kube/controller/metrics.h").read_text()))
