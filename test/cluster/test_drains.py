"""How nodes go: when they are deleted, in what order, when the cloud will not wait, and when the controller is gone."""

import json

import pytest
from rig.builders import (
    CAPACITY_TYPE,
    INSTANCE_TYPE,
    daemon_set,
    deployment,
    disruption_budget,
    manifest,
    node,
    pool,
    replicas_may_share_a_node,
    requirement,
)
from rig.cluster import is_closed, is_going, name_of

from tools.cluster.api import ApiError

FINALIZER = "stowage.dev/termination"
OUT_OF_BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers"
ROOMY = requirement(INSTANCE_TYPE, "m6i.2xlarge")


def steady_pool(capacity_type="on-demand"):
    """One node holds all of a test's pods, and none goes to save money."""
    return pool(
        requirements=[ROOMY, requirement(CAPACITY_TYPE, capacity_type)], disruption={"consolidateAfter": "Never"}
    )


def start_on_one_node(cluster, pods, *objects):
    cluster.api.apply(replicas_may_share_a_node(), *objects)
    controller = cluster.start_controller()
    cluster.wait_until_running(pods)
    (only,) = cluster.nodes()
    return controller, name_of(only)


def lives(cluster, name):
    return name in [machine["claim"] for machine in cluster.cloud.machines()]


def removed(cluster, verb):
    """The pods that the controller has evicted, which it does by a `create`, or deleted."""
    return {
        request["objectRef"]["name"]
        for request in cluster.requests()
        if (request["verb"], request["objectRef"]["resource"]) == (verb, "pods")
        and request["responseStatus"]["code"] < 300
    }


@pytest.mark.smoke
def test_deleting_a_node_drains_it_within_budgets_before_its_machine_ends(cluster):
    _, name = start_on_one_node(
        cluster, 2, steady_pool(), deployment("web", 2), disruption_budget("web", maxUnavailable=0)
    )
    first = set(map(name_of, cluster.pods()))
    cluster.kubectl("delete", "node", name, "--wait=false")
    cluster.wait_until("the drain begins", lambda: cluster.api.get("nodeclaims", name)["status"].get("cause"))
    cluster.check_stays(
        "the budget holds the node",
        lambda: cluster.api.get("nodes", name) and lives(cluster, name) and not removed(cluster, "create"),
        seconds=3,
    )

    cluster.api.apply(disruption_budget("web", maxUnavailable=1))
    cluster.wait_until("the machine ends", lambda: not lives(cluster, name))
    assert removed(cluster, "create") == first
    cluster.wait_until("the node goes", lambda: not cluster.api.get("nodes", name))
    cluster.wait_until_running(2)


def test_the_order_of_a_drain(cluster):
    slow = {"terminationGracePeriodSeconds": 900}
    critical = deployment("dns", 1, priorityClassName="system-cluster-critical", **slow)
    _, name = start_on_one_node(
        cluster, 2, steady_pool(), deployment("web", 1, **slow), critical, daemon_set("agent", **slow)
    )
    cluster.wait_until_running(1, "agent")
    cluster.cloud.set_delays(shutdown="Never")
    cluster.api.patch("nodes", f"{name}/status", {"status": {"volumesAttached": [{"name": "disk", "devicePath": ""}]}})

    def on_node():
        pods = cluster.api.list("pods", fields=f"spec.nodeName={name}")
        return {pod["metadata"]["labels"]["app"]: pod for pod in pods}

    def check_only_going(*apps):
        cluster.check_stays(
            f"the machine runs, and only {apps} shut down",
            lambda: tuple(app for app, pod in on_node().items() if is_going(pod)) == apps and lives(cluster, name),
            seconds=1,
        )

    def see_off(app):
        cluster.wait_until(f"{app} is evicted", lambda: is_going(on_node()[app]))
        shown = cluster.api.get("nodes", name)
        assert OUT_OF_BALANCERS in shown["metadata"]["labels"]
        assert "stowage.dev/draining" in [taint["key"] for taint in shown["spec"]["taints"]]
        check_only_going(app)
        cluster.api.delete("pods", name_of(on_node()[app]), at_once=True)

    cluster.api.delete("nodeclaims", name)
    see_off("web")
    see_off("dns")
    check_only_going()
    cluster.api.patch("nodes", f"{name}/status", {"status": {"volumesAttached": None}})
    see_off("agent")
    cluster.wait_until("the machine ends", lambda: not lives(cluster, name))


def test_a_crash_in_a_drain_leaves_no_other_node_closed(cluster):
    cluster.api.apply(steady_pool(), deployment("web", 4, host_port=80))
    controller = cluster.start_controller()
    cluster.wait_until_running(4)
    cluster.scale("web", 1)
    (last,) = cluster.wait_until_running(1)
    cluster.api.delete("nodeclaims", last["spec"]["nodeName"])
    cluster.wait_until("the pod is evicted", lambda: last["metadata"]["uid"] not in cluster.pod_uids())
    controller.kill()
    assert {name_of(each) for each in cluster.nodes() if is_closed(each)} <= {last["spec"]["nodeName"]}
    cluster.wait_until("its successor finds a node", lambda: cluster.pod_uids() and not cluster.pending_pods())


def test_the_ways_out_of_the_finalizer(cluster):
    controller, name = start_on_one_node(cluster, 1, steady_pool(), deployment("web", 1))
    stray = node("stray", {"cpu": "0"}, providerID="fake://long-gone")
    stray["metadata"]["finalizers"] = [FINALIZER]
    cluster.api.create(stray)
    cluster.api.delete("nodes", "stray")
    cluster.wait_until("a node with no claim and no machine goes", lambda: not cluster.api.get("nodes", "stray"))

    controller.stop()
    # As docs/controller.md says.
    cluster.kubectl("delete", "node", name, "--wait=false")
    assert cluster.nodes()
    only_ours = {"metadata": {"$deleteFromPrimitiveList/finalizers": [FINALIZER]}}
    cluster.kubectl("patch", "node", name, "-p", json.dumps(only_ours))
    cluster.kubectl("delete", "stowclaim", name, "--wait=false")
    cluster.kubectl("patch", "stowclaim", name, "--type=merge", "-p", '{"metadata":{"finalizers":null}}')
    assert not cluster.nodes()
    assert not cluster.claims()


@pytest.fixture
def is_refused(cluster):
    """Keeps the load balancers' label off nodes, as a webhook might. Tells whether that holds for a node yet."""
    api = "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["nodes"]}
    check = {"expression": f"!('{OUT_OF_BALANCERS}' in object.metadata.labels)"}
    policy = {"matchConstraints": {"resourceRules": [rule]}, "validations": [check]}
    objects = [
        manifest(api, "ValidatingAdmissionPolicy", "keep", spec=policy),
        manifest(
            api, "ValidatingAdmissionPolicyBinding", "keep", spec={"policyName": "keep", "validationActions": ["Deny"]}
        ),
    ]
    cluster.api.apply(objects)

    def refused(name):
        try:
            cluster.api.patch("nodes", f"{name}?dryRun=All", {"metadata": {"labels": {OUT_OF_BALANCERS: "x"}}})
        except ApiError:
            return True
        return False

    yield refused
    for each in objects:
        cluster.api.delete(each["kind"], "keep")


def test_a_spot_notice_waits_for_no_budget_replacement_or_patch(cluster, is_refused):
    guarded = deployment("guarded", 1, terminationGracePeriodSeconds=592)
    budget = disruption_budget("guarded", maxUnavailable=0)
    _, name = start_on_one_node(cluster, 2, steady_pool("spot"), deployment("free", 1), guarded, budget)
    free_pod, guarded_pod = (name_of(cluster.pods(app)[0]) for app in ("free", "guarded"))
    cluster.wait_until("the patch would be refused", lambda: is_refused(name))
    cluster.cloud.set_delays(boot="Never")
    cluster.cloud.interrupt(name, notice="10m")
    cluster.wait_until("the machine is given back", lambda: not lives(cluster, name))
    assert removed(cluster, "create") & {free_pod, guarded_pod} == {free_pod}
    assert removed(cluster, "delete") & {free_pod, guarded_pod} == {guarded_pod}
    told = cluster.wait_until("the deleted pod is told", lambda: cluster.told("Deleted").get(guarded_pod))
    assert told == f"deleted from node {name}, whose deadline is near: Interrupted"
