"""`stowage plan` and `consolidate` read a live cluster."""

import json

import pytest
from rig import market
from rig.builders import POOL, deployment, disruption_budget, pod, pool
from rig.cluster import name_of
from rig.kubelets import every, renew_leases, run_pods


@pytest.fixture
def read(cluster):
    catalog = market.write_catalog(cluster.folder / "catalog", set())

    def run(command, *flags):
        source = ["--cluster", "--kubeconfig", cluster.plane.admin_kubeconfig, "--catalog", catalog]
        return json.loads(cluster.stowage(command, *source, "--policy", "cheapest", "-o", "json", *flags))

    with every(15, lambda: renew_leases(cluster.api)):
        yield run


def add_node(cluster, name, type_name):
    for manifest in market.machine(name, type_name, "home-a", labels={POOL: "live"}):
        cluster.api.create(manifest)


@pytest.mark.smoke
def test_plan_buys_for_the_pending_pods_and_for_a_file_beside_them(cluster, read):
    add_node(cluster, "old", "small")
    cluster.api.apply(pool("live"), deployment("web", 3, cpu="1500m"))
    cluster.wait_until("one of three is bound", lambda: len(cluster.pods()) == 3 and len(cluster.pending_pods()) == 2)
    pending = sorted(f"default/{name_of(each)}" for each in cluster.pending_pods())

    plan = read("plan")
    (node,) = plan["nodes"]
    assert (node["nodePool"], node["instanceType"], sorted(node["pods"])) == ("live", "arm", pending)
    assert plan["clusterPriceBefore"] == market.TYPES["small"].price

    extra = cluster.folder / "extra.json"
    extra.write_text(json.dumps(pod("trainer", limits={market.GPU: "1"})))
    (node,) = read("plan", "-f", extra)["nodes"]
    assert (node["instanceType"], sorted(node["pods"])) == ("gpu", ["default/trainer", *pending])


def test_consolidate_replaces_a_node_unless_a_live_budget_forbids_it(cluster, read):
    add_node(cluster, "oversized", "large")
    cluster.api.apply(pool("live", disruption={"consolidateAfter": "0s"}), deployment("web", 2))
    with every(0.2, lambda: run_pods(cluster.api)):
        cluster.wait_until_running(2)

    plan = read("consolidate")
    assert plan["removeNodes"] == ["oversized"]
    assert [node["instanceType"] for node in plan["nodes"]] == ["small"]

    cluster.api.apply(disruption_budget("web", maxUnavailable=0))
    assert read("consolidate")["removeNodes"] == []
