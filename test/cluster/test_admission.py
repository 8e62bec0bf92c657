"""ProvisioningRequests, written as Kueue's admission check writes them."""

import pytest
from rig.builders import CAPACITY_TYPE, INSTANCE_TYPE, ZONE, deployment, manifest, pool, requirement, template
from rig.cluster import condition, is_closed, is_ready

GROUP = "autoscaling.x-k8s.io"
BUYING = f"best-effort-atomic-scale-up.{GROUP}"
CHECKING = f"check-capacity.{GROUP}"
QUICK = {"lease_duration": "4s", "batch_idle": "0s"}
HEAD = {"cpu": "1500m", "nodeSelector": {INSTANCE_TYPE: "m6i.large"}}
WORKER = {"cpu": "3", "limits": {"nvidia.com/gpu": "1"}}


@pytest.fixture(autouse=True)
def requests_are_served(cluster):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    names = {"kind": "ProvisioningRequest", "plural": "provisioningrequests"}
    spec = {"group": GROUP, "scope": "Namespaced", "names": names, "versions": [version]}
    kind = manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"provisioningrequests.{GROUP}", spec=spec)
    kind["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
    cluster.api.apply(kind)
    cluster.wait_until("the kind is served", lambda: cluster.api.serves("provisioningrequests"))
    cluster.api.delete("provisioningrequests", "")
    types = requirement(INSTANCE_TYPE, "g5.xlarge", "m6i.large")
    cluster.api.apply(pool(requirements=[requirement(CAPACITY_TYPE, "on-demand"), types]))


def ask(cluster, name, of_class, pod_sets, **parameters):
    """The templates come first, each named for its request and pod set."""
    labels = {"kueue.x-k8s.io/managed": "true"}
    sets = []
    for role, (count, fields) in pod_sets.items():
        made = manifest("v1", "PodTemplate", f"ppt-{name}-{role}", template=template(role, **fields))
        made["metadata"]["labels"] = labels
        cluster.api.apply(made)
        sets.append({"podTemplateRef": {"name": f"ppt-{name}-{role}"}, "count": count})
    spec = {"provisioningClassName": of_class, "podSets": sets, "parameters": parameters}
    request = manifest(f"{GROUP}/v1", "ProvisioningRequest", name, spec=spec)
    request["metadata"]["labels"] = labels
    cluster.api.create(request)


def wait_for(cluster, name, kind):
    def holds():
        request = cluster.api.get("provisioningrequests", name)
        return request if condition(request, kind).get("status") == "True" else None

    return cluster.wait_until(f"{name} is {kind}", holds)


def crash_while_launching(cluster, name, **parameters):
    cluster.cloud.set_delays(launch="3s", resources="0s")
    first = cluster.start_controller(**QUICK)
    ask(cluster, name, BUYING, {"head": (1, HEAD), "worker": (3, WORKER)}, **parameters)
    cluster.wait_until("launches are under way", cluster.cloud.launches)
    first.kill()
    cluster.cloud.set_delays(launch="0s")
    return cluster.start_controller(**QUICK)


def test_a_request_gets_all_its_nodes_and_keeps_them_for_its_pods(cluster):
    second = crash_while_launching(cluster, "job-train-1", topologyKey=ZONE)
    request = wait_for(cluster, "job-train-1", "Provisioned")
    zone = request["status"]["provisioningClassDetails"][ZONE]
    assert condition(request, "Accepted")["status"] == "True"
    assert [node["metadata"]["labels"][ZONE] for node in cluster.nodes() if is_ready(node)] == [zone] * 4

    # The pool would give empty nodes back at once.
    second.kill()
    third = cluster.start_controller(**QUICK)
    ask(cluster, "job-late-1", CHECKING, {"worker": (1, WORKER)}, noRetry="true")
    assert condition(wait_for(cluster, "job-late-1", "Failed"), "Failed")["reason"] == "CapacityIsNotFound"
    assert third.is_ready()
    cluster.check_undisturbed()
    assert not any(map(is_closed, cluster.nodes()))

    consumes = {"annotations": {f"{GROUP}/consume-provisioning-request": "job-train-1"}}
    cluster.api.apply(deployment("head", 1, **HEAD, **consumes), deployment("worker", 3, **WORKER, **consumes))
    cluster.wait_until_running(4)
    expired = condition(wait_for(cluster, "job-train-1", "BookingExpired"), "BookingExpired")
    assert expired["reason"] == "CapacityBookingConsumed"
    assert len(cluster.cloud.launches()) == 4


def test_a_request_that_fails_leaves_no_machine(cluster):
    cluster.cloud.sell_out(instanceType="g5.xlarge")
    crash_while_launching(cluster, "job-train-2", ValidUntilSeconds="0")
    request = wait_for(cluster, "job-train-2", "Failed")
    assert cluster.cloud.machines() == []
    assert condition(request, "Provisioned")["status"] == "False"
    assert "SOLD_OUT" in condition(request, "Failed")["message"]
