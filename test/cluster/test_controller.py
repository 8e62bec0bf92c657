"""The controller's manners: what it leaves alone, what it says, and what it takes over."""

import pytest
from rig.builders import daemon_set, deployment, manifest, node, pod, pool, replicas_may_share_a_node, requirement
from rig.cluster import condition, name_of


def writes(cluster):
    return [request for request in cluster.requests() if request["verb"] not in ("get", "list", "watch")]


@pytest.fixture
def karpenter_pool(cluster):
    """A Karpenter pool for arm64 pods."""
    names = {"kind": "NodePool", "plural": "nodepools"}
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    spec = {"group": "karpenter.sh", "scope": "Cluster", "names": names, "versions": versions}
    cluster.api.apply(
        manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", "nodepools.karpenter.sh", spec=spec)
    )
    path = "/apis/karpenter.sh/v1/nodepools"
    cluster.wait_until("Karpenter's kind is served", lambda: cluster.api.answers(path))
    made = pool("arm", [requirement("kubernetes.io/arch", "arm64")]) | {"apiVersion": "karpenter.sh/v1"}
    cluster.api.request("POST", path, made)
    yield f"{path}/arm"
    cluster.api.delete("customresourcedefinitions", "nodepools.karpenter.sh")
    cluster.wait_until("Karpenter's kind is gone", lambda: not cluster.api.answers(path))


@pytest.mark.smoke
def test_a_node_from_launch_to_release(cluster):
    labels = {"node-role.kubernetes.io/worker": "true"}
    cluster.api.apply(pool(labels=labels), daemon_set("agent", cpu="100m"), deployment("web", 2))
    cluster.api.apply(pod("huge", cpu="100000"), replicas_may_share_a_node())
    controller = cluster.start_controller()
    cluster.wait_until_running(2, "web")

    cluster.wait_until_open(1)
    (first,) = cluster.nodes()
    marks = dict.fromkeys(["stowage.dev/initialized", "karpenter.sh/registered", "karpenter.sh/initialized"], "true")
    assert first["metadata"]["labels"].items() >= (labels | marks).items()
    assert "cpu" in cluster.wait_until("the refusal is posted", lambda: cluster.told("Unschedulable"))["huge"]
    status = cluster.wait_until(
        "the pool shows its node",
        lambda: (shown := cluster.api.get("nodepools", "default").get("status", {})).get("nodes") and shown,
    )
    assert float(status["pricePerHour"]) == pytest.approx(cluster.cloud.price_per_hour())
    cluster.wait_until_metrics(
        {
            'stowage_claims{phase="Ready",pool="default"}': 1,
            'stowage_cloud_calls_total{call="Launch",code="OK"}': 1,
            "stowage_pending_pods": 1,
        }
    )
    assert controller.get("/healthz")[0] == 200

    cluster.api.delete("nodeclaims", name_of(first))
    cluster.wait_until("the claim is gone", lambda: not cluster.api.get("nodeclaims", name_of(first)))
    cluster.wait_until_running(2, "web")
    assert [machine["claim"] for machine in cluster.cloud.machines()] == [name_of(each) for each in cluster.nodes()]
    assert name_of(first) not in map(name_of, cluster.nodes())


def test_pods_that_select_labels_which_come_late_get_one_node(cluster):
    lifecycle = "node.kubernetes.io/lifecycle"
    cluster.api.apply(
        pool(requirements=[requirement(lifecycle, "normal")]),
        daemon_set("agent", cpu="100m", nodeSelector={"karpenter.sh/registered": "true"}),
        deployment("web", 1, nodeSelector={"karpenter.sh/initialized": "true", lifecycle: "normal"}),
    )
    cluster.start_controller()
    cluster.wait_until_running(1, "web")
    cluster.wait_until_running(1, "agent")
    cluster.wait_until_metrics({'stowage_cloud_calls_total{call="Launch",code="OK"}': 1})


def test_the_price_is_shown_beside_its_bound(cluster):
    cluster.api.apply(pool(), deployment("web", 3))
    controller = cluster.start_controller(consolidation_interval="200ms")
    cluster.wait_until_running(3)
    bound, price = "stowage_lower_bound_dollars_per_hour", "stowage_cluster_price_dollars_per_hour"
    cluster.wait_until("there is a bound", lambda: controller.metrics().get(bound))
    shown = controller.metrics()
    assert shown[bound] <= shown[price]
    cluster.wait_until(
        "the price is the cloud's", lambda: controller.metrics()[price] == pytest.approx(cluster.cloud.price_per_hour())
    )


def test_without_steering_neither_pods_nor_new_nodes_are_held(cluster):
    cluster.api.apply(pool(), deployment("web", 5))
    cluster.start_controller(steering="none", no_deletion_costs=True)
    cluster.wait_until_running(5)
    assert not any(launch["node"].get("taints") for launch in cluster.cloud.launches())
    assert not [request for request in writes(cluster) if request["objectRef"]["resource"] == "pods"]


def test_a_faulty_pool_is_reported_and_a_changed_one_replaces_its_nodes(cluster):
    impossible = requirement("kubernetes.io/arch", "amd64") | {"minValues": 2}
    cluster.api.apply(pool(requirements=[impossible]), deployment("web", 1, tolerations=[{"key": "team"}]))
    cluster.start_controller()
    ready = cluster.wait_until(
        "the pool has a status", lambda: condition(cluster.api.get("nodepools", "default"), "Ready")
    )
    assert ready["status"] == "False"
    assert "requirements[0].minValues" in ready["message"]
    assert not cluster.cloud.launches()

    cluster.api.apply(pool())
    cluster.wait_until(
        "the pool is ready",
        lambda: condition(cluster.api.get("nodepools", "default"), "Ready")["status"] == "True",
    )
    cluster.wait_until_running(1)
    taints = [{"key": "team", "effect": "NoSchedule"}]
    cluster.api.apply(pool(node={"taints": taints}))
    cluster.wait_until(
        "only a tainted node is left", lambda: [each["spec"].get("taints") for each in cluster.nodes()] == [taints]
    )
    cluster.wait_until_running(1)


def test_statuses_events_and_metrics_follow_a_node_that_drifts(cluster):
    def node_class(role):
        return manifest("stowage.dev/v1", "AWSNodeClass", "main", spec={"role": role})

    def wait_for(resource, name, kind, reason):
        def found():
            shown = condition(cluster.api.get(resource, name), kind)
            return shown.get("reason") == reason and shown

        return cluster.wait_until(f"{kind} of {name} is {reason}", found)

    subnet = {"id": "subnet-1", "region": "us-east-1", "details": {"zone": "us-east-1a"}}
    no_queue = {"check": "NOTICES", "verdict": "warning", "message": "there is no queue"}
    cluster.cloud.set_inspection([subnet | {"kind": "subnets", "provider": "aws"}], [no_queue])
    reference = {"group": "stowage.dev", "kind": "AWSNodeClass", "name": "main"}
    spot = [requirement("karpenter.sh/capacity-type", "spot")]
    cluster.api.apply(node_class("a"), pool(requirements=spot, node={"nodeClassRef": reference}, limits={"cpu": 100}))
    cluster.api.apply(deployment("web", 1, annotations={"karpenter.sh/do-not-disrupt": "true"}))
    controller = cluster.start_controller(consolidation_interval="500ms")
    (web,) = cluster.wait_until_running(1)
    claim = web["spec"]["nodeName"]

    wait_for("awsnodeclasses", "main", "Ready", "Sound")
    assert cluster.api.get("awsnodeclasses", "main")["status"]["subnets"] == [subnet]
    wait_for("nodepools", "default", "InterruptionNotices", "SpotWithoutNotices")
    assert name_of(web) in wait_for("nodeclaims", claim, "Kept", "DoNotDisrupt")["message"]
    cluster.kubectl("wait", "--for=condition=Ready", f"stowclaim/{claim}", "awsnodeclass/main", "stowpool/default")

    cluster.api.apply(node_class("b"))
    wait_for("nodeclaims", claim, "Drifted", "NodeClassChanged")
    header, row = (line.split() for line in cluster.kubectl("get", "stowclaims").splitlines())
    assert row[header.index("DRIFTED")] == "True"
    cluster.wait_until_metrics({'stowage_nodes_drifted{pool="default"}': 1})

    cluster.api.patch("pods", name_of(web), {"metadata": {"annotations": None}})
    told = cluster.wait_until("the pod is told", lambda: cluster.told("Evicted"))
    assert told == {name_of(web): f"evicted from node {claim}, which is going: Drifted"}
    cluster.wait_until_metrics(
        {
            'stowage_disruptions_total{cause="Drifted",pool="default"}': 1,
            'stowage_drain_seconds_count{pool="default"}': 1,
            'stowage_launch_seconds_count{pool="default"}': 2,
            'stowage_pool_limit{pool="default",resource="cpu"}': 100,
            'stowage_pool_usage{pool="default",resource="nodes"}': 1,
            'stowage_pool_condition{pool="default",type="NodeClassReady"}': 1,
            'stowage_cloud_calls_total{call="Sweep",code="OK"}': 1,
        }
    )
    assert controller.metrics()["stowage_pod_pending_seconds_count"] >= 1
    assert controller.metrics()["stowage_catalog_age_seconds"] > 0
    assert len(cluster.events("SpotWithoutNotices")) == 1


def test_pods_are_left_to_a_live_karpenter_pool(cluster, karpenter_pool):
    cluster.api.apply(
        pool(),
        pod("theirs", nodeSelector={"kubernetes.io/arch": "arm64"}),
        pod("ours", nodeSelector={"kubernetes.io/arch": "amd64"}),
    )
    cluster.start_controller()
    cluster.wait_until_running(1, "ours")
    assert list(cluster.wait_until("the other pod is told", lambda: cluster.told("LeftToKarpenter"))) == ["theirs"]
    assert len(cluster.cloud.launches()) == 1

    # As docs/controller.md says to move a pool over.
    closed = {"spec": {"limits": {"cpu": "0"}, "disruption": {"budgets": [{"nodes": "0"}]}}}
    cluster.api.request("PATCH", karpenter_pool, closed, "application/merge-patch+json")
    cluster.wait_until_running(2)

    cluster.api.request("PATCH", karpenter_pool, {"spec": {"limits": None}}, "application/merge-patch+json")
    cluster.api.apply(pod("later", cpu="30", nodeSelector={"kubernetes.io/arch": "arm64"}))
    cluster.wait_until("the later pod is told", lambda: "later" in cluster.told("LeftToKarpenter"))
    cluster.api.request("DELETE", karpenter_pool)
    cluster.wait_until_running(3)


def test_a_dry_run_reports_and_writes_nothing(cluster, karpenter_pool):
    cluster.api.apply(pod("web"))
    controller = cluster.start_controller(dry_run=True, fake_cloud=None, fake_kubeconfig=None)
    cluster.wait_until("it reports", lambda: "for the pool arm" in controller.tail())
    cluster.wait_until_metrics({'stowage_dry_run_nodes{action="launch"}': 1})
    assert not writes(cluster)


def test_only_the_nodes_that_it_is_told_to_are_adopted(cluster):
    cluster.api.apply(pool(), deployment("web", 1, annotations={"karpenter.sh/do-not-disrupt": "true"}))
    cluster.start_controller()
    cluster.wait_until_running(1)
    cluster.cloud.start_by_hand("spare", like=cluster.cloud.launches()[0])
    cluster.api.create(node("stranger", {"cpu": "1"}, providerID="other://stranger"))
    cluster.wait_until_open(3)

    adopt = {"metadata": {"annotations": {"stowage.dev/adopt": "default"}}}
    cluster.api.patch("nodes", "stranger", adopt)
    assert "not tagged" in cluster.wait_until("it declines", lambda: cluster.told("NotAdopted"))["stranger"]
    cluster.check_undisturbed()
    assert not [each for each in writes(cluster) if each["objectRef"].get("name") in ("spare", "stranger")]

    cluster.api.patch("nodes", "spare", adopt)
    cluster.wait_until("the empty node is given back", lambda: not cluster.api.get("nodes", "spare"))
    assert len(cluster.cloud.machines()) == 1
