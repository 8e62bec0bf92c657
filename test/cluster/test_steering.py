"""Pods land where they were planned, and the controller changes no more of them than it must."""

import random
from contextlib import contextmanager

import pytest
from rig.builders import HOSTNAME, INSTANCE_TYPE, ZONE, deployment, pod, pool, requirement, spread
from rig.cluster import name_of
from rig.scaling import scale_up

from tools.cluster.api import ApiError, read_manifests
from tools.cluster.control_plane import ROOT

STEERING = "stowage.dev/steering"
COST, OUR_COST = "controller.kubernetes.io/pod-deletion-cost", "stowage.dev/pod-deletion-cost"
ACCOUNT = "system:serviceaccount:kube-system:stowage"
KEPT = {"consolidateAfter": "Never"}


def steering_taint(node):
    """Empty if it has none."""
    return next((taint for taint in node["spec"].get("taints", []) if taint["key"] == STEERING), {})


def tolerated_claims(pod):
    return [each["value"] for each in pod["spec"]["tolerations"] if each["key"] == STEERING]


def spread_deployments():
    """Twelve services of unlike sizes. Most spread across zones, hosts or both."""
    dice = random.Random(2)
    made = []
    for index, keys in enumerate([[ZONE], [HOSTNAME], [ZONE], [], [ZONE, HOSTNAME], [ZONE]] * 2):
        name, millis = f"app-{index}", dice.choice([100, 250, 500, 1000, 1500])
        size = {"cpu": f"{millis}m", "memory": f"{millis * dice.choice([1, 2, 4])}Mi"}
        spreads = [spread(name, key) for key in keys]
        made.append(deployment(name, 6 if HOSTNAME in keys else 14, **size, topologySpreadConstraints=spreads))
    return made


def test_a_steady_deploy_costs_what_was_planned_and_evicts_nothing(cluster):
    assert scale_up(cluster, spread_deployments()) <= 1.005
    assert all(tolerated_claims(each) == [each["spec"]["nodeName"]] for each in cluster.pods())


@pytest.mark.smoke
def test_an_early_node_does_not_take_the_pods_of_a_later_one(cluster):
    cluster.cloud.set_delays(boot="Never")
    own = [{"key": "team", "operator": "Exists"}]
    large = deployment("large", 2, cpu="1", host_port=80, tolerations=own)
    cluster.api.apply(pool(requirements=[requirement(INSTANCE_TYPE, "m6i.large")], disruption=KEPT), large)
    cluster.api.apply(deployment("small", 4, cpu="300m"))
    cluster.wait_until("all the pods are made", lambda: len(cluster.pending_pods()) == 6)
    cluster.start_controller()
    cluster.wait_until("each tolerates its machine", lambda: all(map(tolerated_claims, cluster.pods())))
    planned = {name_of(each): tolerated_claims(each)[0] for each in cluster.pods()}
    early, late = sorted(cluster.cloud.launches(), key=lambda each: list(planned.values()).count(each["claim"]))

    cluster.cloud.boot(early["machine"])
    cluster.wait_until("the early node has pods", lambda: len(cluster.pending_pods()) < 6)
    cluster.cloud.boot(late["machine"])
    assert {name_of(each): each["spec"]["nodeName"] for each in cluster.wait_until_running(6)} == planned
    assert all(own[0] in each["spec"]["tolerations"] for each in cluster.pods("large"))
    targets = [each.get("objectRef", {}) for each in cluster.requests()]
    assert not [each for each in targets if (each.get("resource"), each.get("subresource")) == ("pods", "status")]
    cluster.wait_until_open(2)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_reserved_node_is_opened_however_the_controller_ends(cluster, end):
    cluster.api.apply(pool(disruption=KEPT), pod("slow", schedulerName="absent"))
    unschedulable = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
    cluster.api.patch("pods", "slow/status", {"status": {"conditions": [unschedulable]}})
    controller = cluster.start_controller(lease_duration="4s")
    cluster.wait_until("it is reserved", lambda: any("value" in steering_taint(each) for each in cluster.nodes()))
    getattr(controller, end)()
    if end == "kill":
        cluster.api.delete("pods", "slow")
        cluster.start_controller(lease_duration="4s")
    cluster.wait_until_open(1)


@contextmanager
def no_right_to_patch_pods(cluster):
    (role,) = (
        each for each in read_manifests(ROOT / "deploy/rbac.yaml") if "rules" in each and name_of(each) == "stowage-act"
    )
    rules = [rule for rule in role["rules"] if (rule["resources"], rule["verbs"]) != (["pods"], ["patch"])]

    def is_allowed():
        asked = {"user": ACCOUNT, "resourceAttributes": {"verb": "patch", "resource": "pods"}}
        answer = cluster.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": asked})
        return answer["status"]["allowed"]

    cluster.api.apply(role | {"rules": rules})
    try:
        cluster.wait_until("the right is gone", lambda: not is_allowed())
        yield
    finally:
        cluster.api.apply(role)
        cluster.wait_until("the right is back", is_allowed)


def test_without_the_right_to_patch_pods_they_are_nominated(cluster):
    cluster.api.apply(pool(), deployment("web", 8))
    with no_right_to_patch_pods(cluster):
        controller = cluster.start_controller()
        pods = cluster.wait_until_running(8)
        cluster.wait_until("it warns", lambda: "may not add a toleration" in controller.output())
    assert not any(map(tolerated_claims, pods))
    assert controller.output().count("add a toleration") == 1
    assert any(
        each["verb"] == "patch" and each["requestURI"].endswith(f"/pods/{name_of(pods[0])}/status")
        for each in cluster.requests()
    )


def test_the_policy_lets_the_controller_change_nothing_else_in_a_pod(cluster):
    cluster.api.apply(pod("web", annotations={"note": "kept"}))
    tolerations = cluster.api.get("pods", "web")["spec"]["tolerations"]
    ours = {"key": STEERING, "operator": "Equal", "value": "a-claim", "effect": "NoSchedule"}
    stowage = cluster.api.acting_as(ACCOUNT)

    def is_allowed(change, name="web"):
        try:
            return bool(stowage.patch("pods", f"{name}?dryRun=All", change))
        except ApiError as error:
            assert "ValidatingAdmissionPolicy 'stowage-pods'" in str(error)
            assert "Stowage may" in str(error)
            return False

    image = {"spec": {"containers": [cluster.api.get("pods", "web")["spec"]["containers"][0] | {"image": "other"}]}}
    cluster.wait_until("the policy holds", lambda: not is_allowed(image))
    assert cluster.api.patch("pods", "web?dryRun=All", image)
    assert is_allowed({"spec": {"tolerations": [*tolerations, ours]}})
    assert is_allowed({"metadata": {"annotations": {COST: "-1", OUR_COST: "-1"}}})
    assert is_allowed({"status": {"nominatedNodeName": "a-node"}}, "web/status")
    for change in (
        {"spec": {"tolerations": [*tolerations, {"operator": "Exists"}]}},
        {"spec": {"tolerations": [*tolerations, ours | {"key": "team"}]}},
        {"spec": {"tolerations": [each | {"tolerationSeconds": 0} for each in tolerations]}},
        {"spec": {"activeDeadlineSeconds": 1}},
        {"metadata": {"annotations": {"note": None}}},
        {"metadata": {"annotations": {"new": "one"}}},
        {"metadata": {"labels": {"app": "other"}}},
        {"metadata": {"finalizers": ["example.com/hold"]}},
    ):
        assert not is_allowed(change), change
    assert not is_allowed({"metadata": {"labels": {"app": "other"}}}, "web/status")
    stowage.request(
        "POST",
        "/api/v1/namespaces/default/pods/web/eviction?dryRun=All",
        {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "web"}},
    )
    stowage.delete("pods", "web")
    assert not cluster.pods()
