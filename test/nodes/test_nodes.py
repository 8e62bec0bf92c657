"""What only real kubelets can show. It runs in tools.cluster.real.sandbox."""

import base64
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from nodes_rig import CONTROLLER, own_app, own_pool
from rig.builders import INSTANCE_TYPE, ZONE, manifest, requirement
from rig.cluster import condition, is_ready, name_of

from tools.cluster.api import ApiError
from tools.cluster.real.cluster import SYSTEM_NODES

ACCOUNT = "system:serviceaccount:kube-system:stowage"


def amount(quantity):
    for suffix, factor in {"m": 0.001, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "": 1}.items():
        if quantity.endswith(suffix):
            return float(quantity.removesuffix(suffix)) * factor


def check_as_planned(cluster, node):
    planned = cluster.claim_of(node)["spec"]["expected"]["allocatable"]
    for resource in {"cpu", "memory", "pods", *(name for name in planned if name.startswith("hugepages"))}:
        assert amount(node["status"]["allocatable"][resource]) == amount(planned[resource]), resource
    # The kubelet takes its tenth in single precision.
    disk = amount(node["status"]["allocatable"]["ephemeral-storage"])
    assert disk == pytest.approx(amount(planned["ephemeral-storage"]), rel=1e-6)


def a_deployment_grows_shrinks_and_leaves_nothing(cluster):
    # No kubelet may give itself the last two.
    labels = {"team": "red", "node-role.kubernetes.io/web": "", "node-restriction.kubernetes.io/tier": "gold"}
    taints = [{"key": "example.com/shy", "effect": "PreferNoSchedule"}]
    small = [requirement(INSTANCE_TYPE, "small")]
    app = own_app("web", 6, cpu="600m", nodeSelector=labels)
    cluster.api.apply(own_pool("web", labels, taints, requirements=small), app)
    pods = cluster.wait_until_serving(6, "web")
    nodes = cluster.of_pool("web")
    assert {pod["spec"]["nodeName"] for pod in pods} == set(map(name_of, nodes)) == cluster.machines("web")
    assert len(nodes) == 2
    for node in nodes:
        assert node["metadata"]["labels"].items() >= (labels | {INSTANCE_TYPE: "small"}).items()
        assert node["metadata"]["labels"][ZONE].startswith("local-")
        assert all(taint in node["spec"]["taints"] for taint in taints)
        assert node["spec"]["providerID"] == cluster.claim_of(node)["status"]["providerID"]
        check_as_planned(cluster, node)
    kubelet = cluster.api.request("GET", f"/api/v1/nodes/{name_of(nodes[0])}/proxy/configz")["kubeletconfig"]
    assert len(kubelet["evictionHard"]) == 5

    cluster.scale("web", 1)
    cluster.wait_until("one node is left", lambda: len(cluster.machines("web")) == len(cluster.of_pool("web")) == 1)
    cluster.wait_until_serving(1, "web")
    cluster.wind_up("web")


def a_large_node_is_consolidated_into_a_small_one(cluster):
    app = own_app("shrinking", cpu="600m")
    ballast = own_app("ballast", cpu="5")
    ballast["spec"]["template"]["spec"]["tolerations"] = app["spec"]["template"]["spec"]["tolerations"]
    cluster.api.apply(own_pool("shrinking"), ballast)
    cluster.wait_until_serving(1, "ballast")
    cluster.api.apply(app)
    (before,) = cluster.wait_until_serving(1, "shrinking")
    assert cluster.machines("shrinking") == {before["spec"]["nodeName"]}
    cluster.scale("ballast", 0)
    cluster.wait_until("the large node is gone", lambda: before["spec"]["nodeName"] not in cluster.machines())
    (after,) = cluster.wait_until_serving(1, "shrinking")
    assert cluster.api.get("nodes", after["spec"]["nodeName"])["metadata"]["labels"][INSTANCE_TYPE] == "small"
    cluster.wind_up("shrinking")


def a_pod_gets_all_of_its_shutdown(cluster):
    # It counts the seconds that it gets, in a folder that outlasts the machine.
    script = """trap 'for i in $(busybox seq 20); do busybox sleep 1; echo $i >/out/seconds; done; exit' TERM
        echo serving; busybox sleep inf & wait"""
    volume = {"name": "out", "hostPath": {"path": "/run/machine/out", "type": "DirectoryOrCreate"}}
    app = own_app("slow", script=script, volumes=[volume], securityContext={"runAsUser": 0})
    app["spec"]["template"]["spec"]["containers"][0]["volumeMounts"] = [{"name": "out", "mountPath": "/out"}]
    cluster.api.apply(own_pool("slow"), app)
    cluster.wait_until_serving(1, "slow")
    (node,) = cluster.of_pool("slow")
    seconds = cluster.machine_of(node).folder / "out/seconds"
    cluster.api.delete("nodes", name_of(node))
    cluster.wait_until("the drained machine is gone", lambda: name_of(node) not in cluster.machines())
    assert seconds.read_text() == "20\n"
    cluster.wait_until_serving(1, "slow")
    cluster.wind_up("slow")


def hugepages_are_reported_as_planned(cluster):
    rules = [{"name": "hugepages-2Mi", "percent": 10, "of": "memory"}, {"name": "hugepages-1Gi", "fromRequests": True}]
    cluster.api.apply(own_pool("huge", resources=rules))
    cluster.api.apply(own_app("huge", limits={"hugepages-2Mi": "100Mi", "hugepages-1Gi": "2Gi"}))
    cluster.wait_until_serving(1, "huge")
    (node,) = cluster.of_pool("huge")
    assert node["status"]["allocatable"].items() >= {"hugepages-2Mi": "408Mi", "hugepages-1Gi": "2Gi"}.items()
    check_as_planned(cluster, node)
    cluster.wind_up("huge")


def pods_that_the_kubelet_refuses_buy_no_more_machines(cluster):
    unsafe = {"sysctls": [{"name": "net.core.somaxconn", "value": "1024"}]}
    # The node is empty between a refused pod and its successor, when a pool with no wait may rightly give it back.
    patient = own_pool("refused")
    patient["spec"]["disruption"]["consolidateAfter"] = "1h"
    cluster.api.apply(patient, own_app("refused", securityContext=unsafe))
    seen = set()

    def refused_often():
        seen.update(cluster.machines("refused"))
        return sum(pod["status"].get("reason") == "SysctlForbidden" for pod in cluster.pods("refused")) >= 20

    cluster.wait_until("the kubelet has refused twenty pods", refused_often)
    cluster.api.apply(own_pool("refused"))
    cluster.wind_up("refused")
    assert len(seen) == 1


def a_dead_kubelet_keeps_its_machine_until_the_node_is_deleted(cluster):
    cluster.api.apply(own_pool("dead"), own_app("dead", terminationGracePeriodSeconds=1))
    (pod,) = cluster.wait_until_serving(1, "dead")
    (node,) = cluster.of_pool("dead")
    name = name_of(node)
    cluster.run_on(node, "/run/bin/systemctl", "stop", "kubelet")
    cluster.wait_until("the node is lost", lambda: not is_ready(cluster.api.get("nodes", name)))
    cluster.check_stays("its container may run on", lambda: cluster.machines("dead") == {name}, 5)
    cluster.api.delete("nodes", name)
    cluster.wait_until("its machine is gone", lambda: name not in cluster.machines())
    cluster.wait_until("its pod is gone", lambda: not cluster.api.get("pods", name_of(pod)))
    cluster.wait_until_serving(1, "dead")
    cluster.wind_up("dead")


SCENARIOS = [
    a_deployment_grows_shrinks_and_leaves_nothing,
    a_large_node_is_consolidated_into_a_small_one,
    a_pod_gets_all_of_its_shutdown,
    hugepages_are_reported_as_planned,
    pods_that_the_kubelet_refuses_buy_no_more_machines,
    a_dead_kubelet_keeps_its_machine_until_the_node_is_deleted,
]


@pytest.fixture(scope="module")
def outcomes(cluster):
    """The scenarios run side by side, as they mostly wait."""
    with ThreadPoolExecutor(len(SCENARIOS)) as threads:
        yield {scenario: threads.submit(scenario, cluster) for scenario in SCENARIOS}


def test_the_replicas_run_apart_under_their_own_account(cluster):
    pods = cluster.wait_until(
        "both replicas are ready",
        lambda: (found := cluster.api.list("pods", "kube-system", CONTROLLER)) and all(map(is_ready, found)) and found,
    )
    assert sorted(pod["spec"]["nodeName"] for pod in pods) == list(SYSTEM_NODES)
    assert {pod["spec"]["serviceAccountName"] for pod in pods} == {"stowage"}
    assert cluster.api.get("poddisruptionbudgets", "stowage", "kube-system")["spec"]["maxUnavailable"] == 1


def test_the_account_creates_no_other_secret(cluster):
    account = cluster.api.acting_as(ACCOUNT)
    token = {"type": "bootstrap.kubernetes.io/token", "metadata": {"name": "bootstrap-token-abcdef"}}
    for secret in [
        {"type": "Opaque", "metadata": {"name": "other"}},
        token | {"stringData": {"auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token"}},
        token | {"stringData": {"expiration": "2099-01-01T00:00:00Z", "auth-extra-groups": "system:bootstrappers:x"}},
    ]:

        def refused(secret=secret):
            try:
                account.request("POST", "/api/v1/namespaces/kube-system/secrets?dryRun=All", secret)
            except ApiError as error:
                return "may create no Secret but" in str(error)

        cluster.wait_until("the policy refuses it", refused)


@pytest.mark.parametrize("scenario", SCENARIOS[:-1])
def test_scenario(outcomes, scenario):
    outcomes[scenario].result()


def test_the_provider_conforms(cluster, pytestconfig):
    program = pytestconfig.getoption("--stowage").with_name("local_conformance")
    result = subprocess.run([program, cluster.real.host.url], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def test_the_longest_scenario(outcomes):
    outcomes[SCENARIOS[-1]].result()


def test_a_node_waits_for_a_cloud_controller_where_there_is_one(cluster):
    lease = manifest("coordination.k8s.io/v1", "Lease", "cloud-controller-manager")
    lease["metadata"]["namespace"] = "kube-system"
    cluster.api.apply(lease | {"spec": {"renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}})
    cluster.api.apply(own_pool("managed"), own_app("managed"))
    uninitialized = "node.cloudprovider.kubernetes.io/uninitialized"
    (node,) = cluster.wait_until("the node has registered", lambda: cluster.of_pool("managed"))
    assert uninitialized in [taint["key"] for taint in node["spec"]["taints"]]
    cluster.real.run("kubectl", "taint", "node", name_of(node), f"{uninitialized}-")
    cluster.wait_until_running(1, "managed")
    cluster.wind_up("managed")
    cluster.api.delete("leases", name_of(lease), "kube-system")


def test_each_machine_joined_with_a_short_lived_token_of_its_own(cluster):
    tokens = {}
    for secret in cluster.api.list("secrets", "kube-system", fields="type=bootstrap.kubernetes.io/token"):
        fields = {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
        assert datetime.fromisoformat(fields["expiration"]) < datetime.now(UTC) + timedelta(minutes=30)
        tokens[fields["description"].split()[-1]] = f"{fields['token-id']}.{fields['token-secret']}"
    assert len(set(tokens.values())) == len(tokens) >= 10
    logs = "".join(map(cluster.logs, cluster.api.list("pods", "kube-system", CONTROLLER)))
    for name, token in tokens.items():
        (boot_data,) = cluster.folder.glob(f"machines/*-{name}/boot-data")
        assert token in boot_data.read_text()
        assert token not in logs


def test_nothing_is_left(cluster):
    cluster.wait_until("no claim is left", lambda: not cluster.claims())
    assert sorted(map(name_of, cluster.nodes())) == list(SYSTEM_NODES)
    assert len(cluster.real.host.machines) == len(SYSTEM_NODES)
    for pod in cluster.api.list("pods", "kube-system", CONTROLLER):
        assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    cluster.finish()  # nothing was forbidden, as some of what the doctor asks will be


def test_the_doctor_passes_in_the_pod_and_its_canary_joins(cluster):
    doctor = ["stowage", "doctor", "--config=/etc/stowage/providers.yaml", "--canary", "--pool=web", "-o", "json"]
    report = cluster.real.run("kubectl", "--namespace=kube-system", "exec", "deploy/stowage", "--", *doctor)
    sound = {each["check"] for each in json.loads(report)["findings"] if each["verdict"] == "sound"}
    assert sound >= {"RBAC", "POOLS", "IDENTITY", "PLACEMENT", "LEASE", "CANARY"}


def test_uninstalling_the_chart_keeps_the_pools(cluster):
    cluster.real.run("helm", "uninstall", "stowage", "--namespace=kube-system", "--wait")
    assert condition(cluster.api.get("customresourcedefinitions", "nodeclaims.stowage.dev"), "Established")
    assert cluster.api.list("nodepools")
