"""The real kube-scheduler accepts every placement that `stowage plan` makes."""

import json
from collections import defaultdict

import pytest
from rig import market
from rig.builders import CAPACITY_TYPE, POOL, ZONE, apart_from, near, pod, pool, requirement, spread
from rig.cluster import name_of
from rig.judge import Judge
from rig.kubelets import every, renew_leases
from rig.random_problem import GROUP, Problem, random_problem


@pytest.fixture(scope="module")
def judge(plane):
    with Judge(plane) as judge, every(15, lambda: renew_leases(plane.api)):
        yield judge


def full_name(item):
    return f"{item['metadata'].get('namespace', 'default')}/{name_of(item)}"


def add_machines(cluster, machines, daemon_sets):
    """The control plane decides where daemon pods go, so a node that is too small for its own fails here."""
    for manifest in machines:
        cluster.api.create(manifest)
    cluster.wait_until(
        "the nodes are untainted",
        lambda: not any("not-ready" in str(node["spec"].get("taints")) for node in cluster.nodes()),
    )
    # A change to the spec makes the status say when it has taken these nodes in.
    cluster.api.apply(each | {"spec": each["spec"] | {"minReadySeconds": len(cluster.nodes())}} for each in daemon_sets)

    def has_its_pods(daemon_set):
        status = daemon_set["status"]
        is_current = status.get("observedGeneration") == daemon_set["metadata"]["generation"]
        return is_current and status["currentNumberScheduled"] == status["desiredNumberScheduled"]

    cluster.wait_until(
        "the daemon pods are bound",
        lambda: all(map(has_its_pods, cluster.api.list("daemonsets"))) and not cluster.pending_pods(),
    )


def make_plan(cluster, problem):
    """Builds the running part of the problem, and plans on what the API server then says of it."""
    cluster.api.apply(problem.volumes)
    add_machines(cluster, problem.machines, problem.daemon_sets)
    cluster.api.apply(problem.volume_claims, problem.running)
    cluster.wait_until(
        "the volumes are bound",
        lambda: all(claim["status"]["phase"] == "Bound" for claim in cluster.api.list("persistentvolumeclaims")),
    )
    resources = "namespaces nodes csinodes pods daemonsets persistentvolumes persistentvolumeclaims".split()
    objects = [item for resource in resources for item in cluster.api.list(resource)]
    manifests = cluster.folder / "problem.json"
    manifests.write_text(json.dumps([*objects, *problem.pools, *problem.pending], indent=1))
    catalog = market.write_catalog(cluster.folder / "catalog", problem.not_offered)
    flags = ["-f", manifests, "--catalog", catalog, "--policy", problem.policy, "--effort", "fast", "-o", "json"]
    text = cluster.stowage("plan", *flags, exit_codes=(0, 3))
    (cluster.folder / "plan.json").write_text(text)
    return json.loads(text)


def launch(cluster, problem, plan):
    pools = {name_of(each): each["spec"] for each in problem.pools}
    machines = []
    for node in plan["nodes"]:
        spec = pools[node["nodePool"]]
        declared = {rule["name"]: rule["quantity"] for rule in spec.get("resources", []) if "quantity" in rule}
        machines += market.machine(
            node["name"],
            node["instanceType"],
            node["zone"],
            node["capacityType"],
            labels=node["labels"] | {POOL: node["nodePool"]},
            resources=declared | node["hugepages"],
            taints=spec["template"]["spec"].get("taints", []),
        )
    add_machines(cluster, machines, problem.daemon_sets)


def placements_of(plan):
    """The node of each pod, with those of bindOrder first."""
    homes = {name: node["name"] for node in plan["nodes"] + plan["existingNodes"] for name in node["pods"]}
    return {name: homes[name] for name in plan["bindOrder"]} | homes


def objections_to(judge, problem, placements):
    """Binds the pods in turn. A spread may make one wait for later pods, so those are offered again."""
    judge.catch_up()
    pods = {full_name(each): each for each in problem.pending}
    waiting = dict.fromkeys(placements, "")
    while True:
        objections: dict[str, str] = {}
        for name in waiting:
            if objection := judge.objection(pods[name], placements[name]):
                objections[name] = f"on {placements[name]}: {objection}"
                if len(objections) == 1 and not pods[name]["spec"].get("topologySpreadConstraints"):
                    return objections
        if len(objections) == len(waiting):
            return objections
        waiting = objections


def test_every_planned_placement_is_accepted(cluster, judge, seed):
    problem = random_problem(seed)
    plan = make_plan(cluster, problem)
    launch(cluster, problem, plan)
    placements = placements_of(plan)
    assert len(placements) + len(plan["unschedulable"]) == len(problem.pending)
    if not placements:
        pytest.skip("every pod of this problem is refused")

    assert objections_to(judge, problem, placements) == {}, f"see {cluster.folder}"
    assert not cluster.pending_pods()

    zones = {name_of(node): node["metadata"]["labels"][ZONE] for node in cluster.nodes()}
    groups = defaultdict(set)
    for each in problem.pending:
        if group := each["metadata"]["labels"].get(GROUP):
            groups[each["metadata"]["namespace"], group].add(zones.get(placements.get(full_name(each))))
    assert all(len(homes) == 1 for homes in groups.values()), "a group is in one zone, or is not placed at all"


def test_spreads_over_zones_and_capacity_types_do_not_block_each_other(cluster, judge):
    spreads = [spread("web", ZONE), spread("web", CAPACITY_TYPE)]
    problem = Problem(
        pools=[pool(requirements=[requirement(CAPACITY_TYPE, "spot", "on-demand")])],
        pending=[pod(f"web-{index}", "web", cpu="450m", topologySpreadConstraints=spreads) for index in range(7)],
    )
    plan = make_plan(cluster, problem)
    launch(cluster, problem, plan)
    assert not plan["unschedulable"]
    assert objections_to(judge, problem, placements_of(plan)) == {}


@pytest.mark.parametrize(
    ("fields", "objection"),
    [
        ({"cpu": "5"}, "Insufficient cpu"),
        ({"host_port": 80}, "didn't have free ports"),
        ({"affinity": apart_from("web")}, "didn't match pod anti-affinity rules"),
        ({"topologySpreadConstraints": [spread("web")]}, "didn't match pod topology spread constraints"),
    ],
    ids=["resources", "ports", "anti-affinity", "spread"],
)
def test_a_pod_moved_beside_its_twin_is_rejected(cluster, judge, fields, objection):
    problem = Problem(pools=[pool()], pending=[pod(name, "web", **fields) for name in ("web-0", "web-1")])
    plan = make_plan(cluster, problem)
    launch(cluster, problem, plan)
    placements = placements_of(plan)

    tampered = placements | {"default/web-1": placements["default/web-0"]}
    (rejection,) = objections_to(judge, problem, tampered).values()
    assert objection in rejection


@pytest.mark.smoke
def test_pods_bind_in_the_planned_order_and_not_in_reverse(cluster, judge):
    problem = Problem(pools=[pool()], pending=[pod("app", affinity=near("store")), pod("store")])
    plan = make_plan(cluster, problem)
    launch(cluster, problem, plan)
    placements = placements_of(plan)

    (rejection,) = objections_to(judge, problem, dict(reversed(placements.items()))).values()
    assert "didn't match pod affinity rules" in rejection
    assert objections_to(judge, problem, placements) == {}
