"""The real kube-scheduler allocates devices to every pod that `stowage plan` places, and to none that it refuses."""

import json
import random
from collections import Counter, defaultdict

import pytest
from rig import hardware, market
from rig.builders import claim, claim_template, deployment, device_class, pod, pool, resource_slice
from rig.cluster import name_of
from rig.judge import Judge
from rig.kubelets import every, renew_leases
from rig.random_claims import CLASSES, KINDS, DeviceProblem, choice, exactly, random_device_problem

SEEDS = range(4, 8)  # unless --seeds is given; these few use every feature
ENOUGH_OF_ANY_SEEDS = 30
GATES = ["DRAConsumableCapacity", "DRADeviceTaints", "DRAExtendedResource", "DRAPartitionableDevices"]
IMPOSSIBLE = ["DEVICES", "UNKNOWN_RESOURCE", "TOO_LARGE"]  # the last two, of a class's extended resource
# What the allocations must show, beside what the claims ask.
OUTCOMES = [
    hardware.POOL,
    hardware.CATALOG,
    hardware.TAUGHT,
    "beside an earlier allocation",
    "two drivers on a node",
    "a later choice",
    "a tainted device",
    "a request policy",
]


@pytest.fixture(scope="module")
def plane(start_plane):
    with start_plane(GATES) as plane:
        yield plane


@pytest.fixture(scope="module")
def judge(plane):
    with Judge(plane) as judge, every(15, lambda: renew_leases(plane.api)):
        yield judge


@pytest.fixture(scope="module")
def tally():
    """Of problems and pods, and of the bound pods that used each feature."""
    return Counter()


def add_machines(cluster, judge, machines):
    """Returns when the scheduler knows them. It hears of each kind in order, so the last of each vouches for all."""
    for manifest in machines:
        cluster.api.create(manifest)
    if not (count := len(cluster.nodes())):
        return
    cluster.wait_until_open(count)
    last = "last-" + cluster.api.request("GET", "/api/v1/nodes?limit=1")["metadata"]["resourceVersion"]
    cluster.api.apply(
        device_class(last, f"device.driver == '{last}.example.com'"),
        resource_slice("everywhere", f"{last}.example.com", [{"name": "marker"}], allNodes=True),
        claim(last, exactly(choice(last))),
    )
    judge.catch_up(resourceClaims=[{"name": "marker", "resourceClaimName": last}])


def make_plan(cluster, judge, problem):
    """Builds the running part of the problem, and plans from the live cluster."""
    cluster.api.apply(CLASSES, problem.claims, problem.pools())
    add_machines(cluster, judge, problem.machines)
    for manifest, node in problem.earlier:
        judge.objection(manifest, node)  # those that do not fit are no part of the problem
    manifests = cluster.folder / "pending.json"
    manifests.write_text(json.dumps(problem.pending, indent=1))
    catalog = market.write_catalog(cluster.folder / "catalog", set())
    hardware.write_devices_csv(catalog, problem.hardware)
    flags = ["--kubeconfig", cluster.plane.admin_kubeconfig, "-f", manifests, "--catalog", catalog]
    text = cluster.stowage("plan", *flags, "--policy", "cheapest", "--effort", "fast", "-o", "json", exit_codes=(0, 3))
    (cluster.folder / "plan.json").write_text(text)
    return json.loads(text)


def launch(cluster, judge, problem, plan):
    """Makes the planned nodes and, if a pod is refused, one of each pool and type. Returns the names of the latter."""
    spares = {
        f"spare-{pool_name}-{type_name}": (type_name, pool_name)
        for pool_name, types in problem.types_of_pools.items()
        for type_name in types
        if plan["unschedulable"]
    }
    planned = {node["name"]: (node["instanceType"], node["nodePool"], node["zone"]) for node in plan["nodes"]}
    machines = [part for name, kind in (planned | spares).items() for part in problem.machine(name, *kind)]
    add_machines(cluster, judge, machines)
    return set(spares)


def placements_of(plan):
    nodes = plan["nodes"] + plan["existingNodes"]
    return {name.removeprefix("default/"): node["name"] for node in nodes for name in node["pods"]}


def names_its_claims(bound):
    templated = [use for use in bound["spec"].get("resourceClaims", []) if "resourceClaimTemplateName" in use]
    return len(bound["status"].get("resourceClaimStatuses", [])) == len(templated)


def allocations(cluster):
    """The devices of each bound pod, by the name that it has in the problem. Every claim of one must be allocated."""
    # Even a bound pod's status can lack a claim for a moment.
    cluster.wait_until("the pods name their claims", lambda: all(map(names_its_claims, cluster.pods())))
    claims = {name_of(each): each["status"] for each in cluster.api.list("resourceclaims")}
    found = {}
    for each in cluster.pods():
        made = [*each["status"].get("resourceClaimStatuses", []), each["status"].get("extendedResourceClaimStatus", {})]
        uses, limits = (
            each["spec"].get("resourceClaims", []),
            each["spec"]["containers"][0]["resources"].get("limits", {}),
        )
        names = [use["resourceClaimName"] for use in uses + made if "resourceClaimName" in use]
        assert len(names) == len(uses) + len(limits)
        assert all(each["metadata"]["uid"] in [user["uid"] for user in claims[name]["reservedFor"]] for name in names)
        results = [result for name in names for result in claims[name]["allocation"]["devices"]["results"]]
        assert {result["pool"] for result in results} == {each["spec"]["nodeName"]}
        found[each["metadata"]["generateName"].removesuffix("-")] = results
    return found


def outcomes_of(cluster, problem, plan):
    """Which of OUTCOMES each planned pod shows."""
    held, placements = allocations(cluster), placements_of(plan)
    specs = [each["spec"] for each in cluster.api.list("resourceslices")]
    devices = {(spec["pool"]["name"], spec["driver"], each["name"]): each for spec in specs for each in spec["devices"]}
    types = {node["name"]: node["instanceType"] for node in plan["nodes"]}
    sources = {(each.type_name, each.driver): each.source for each in problem.hardware}
    used_earlier = {results[0]["pool"] for name, results in held.items() if name not in placements}
    drivers = defaultdict(set)
    for result in (result for results in held.values() for result in results):
        drivers[result["pool"]].add(result["driver"])

    def shown_by(result):
        node, device = result["pool"], devices[result["pool"], result["driver"], result["device"]]
        shown = {
            "beside an earlier allocation": node in used_earlier,
            "two drivers on a node": len(drivers[node]) > 1,
            "a later choice": "/" in result["request"] and not result["request"].endswith("/c0"),
            "a tainted device": "taints" in device,
            "a request policy": any("requestPolicy" in each for each in device["capacity"].values()),
        }
        source = {sources[types[node], result["driver"]]} if node in types else set()
        return source | {outcome for outcome, holds in shown.items() if holds}

    return {name: set().union(*map(shown_by, held[name])) for name in placements}


def test_planned_pods_get_their_devices_and_refused_pods_do_not(cluster, judge, tally, seed):
    problem = random_device_problem(seed)
    plan = make_plan(cluster, judge, problem)
    spares = launch(cluster, judge, problem, plan)
    pods = {name_of(each): each for each in problem.pending}
    placements = placements_of(plan)
    refusals = {each["pod"].removeprefix("default/"): each["reason"] for each in plan["unschedulable"]}
    assert sorted([*placements, *refusals]) == sorted(pods)

    for name, reason in refusals.items():
        features = problem.features[pods[name]["metadata"]["labels"]["app"]]
        # Pods that share a claim can also be refused for each other's sake.
        assert reason in IMPOSSIBLE or "shared" in features, f"{name}: see {cluster.folder}"
        if reason in IMPOSSIBLE:
            assert not judge.nodes_that_take(pods[name]) & spares, f"{name}: see {cluster.folder}"

    for name in random.Random(seed).sample(sorted(placements), len(placements)):
        assert judge.objection(pods[name], placements[name]) is None, f"{name}: see {cluster.folder}"

    for name, outcomes in outcomes_of(cluster, problem, plan).items():
        tally.update(outcomes | problem.features[pods[name]["metadata"]["labels"]["app"]])
    tally.update(problems=1, pods=len(pods), bound=len(placements))
    tally.update(f"refused for {reason}" for reason in refusals.values())


def test_the_seeds_used_every_feature_and_placed_most_pods(tally, request):
    if tally["problems"] < (ENOUGH_OF_ANY_SEEDS if request.config.getoption("--seeds") else len(SEEDS)):
        pytest.skip("too few problems have passed")
    print(json.dumps(dict(sorted(tally.items())), indent=1))
    wanted = [*(kind for kind in KINDS if kind != "doubtful"), *OUTCOMES, "refused for DEVICES"]
    assert [feature for feature in wanted if not tally[feature]] == []
    assert tally["bound"] > 0.75 * tally["pods"]


def test_a_pod_moved_to_a_card_that_is_taken_is_rejected(cluster, judge):
    uses = [{"name": "card", "resourceClaimTemplateName": "card"}]
    problem = DeviceProblem(
        hardware=[hardware.Hardware("large", hardware.CARD, hardware.POOL, [{"name": "only"}])],
        types_of_pools={"one": ["large"]},
        claims=[claim_template("card", exactly(choice("card")))],
        pending=[pod(name, resourceClaims=uses) for name in ("first", "second")],
    )
    plan = make_plan(cluster, judge, problem)
    launch(cluster, judge, problem, plan)
    placements, (first, second) = placements_of(plan), problem.pending

    assert judge.objection(first, placements["first"]) is None
    assert "cannot allocate all claims" in judge.objection(second, placements["first"])
    assert judge.nodes_that_take(second) == {placements["second"]}


def test_the_controller_buys_gpus_for_claims_and_gives_them_back(cluster):
    uses = [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]
    cluster.api.apply(
        device_class("gpu", "device.driver == 'gpu.nvidia.com'"),
        claim_template("gpu", exactly(choice("gpu"))),
        pool(disruption={"consolidateAfter": "0s", "budgets": [{"nodes": "100%"}]}),
        deployment("train", 3, resourceClaims=uses),
    )
    cluster.wait_until("the pods exist", lambda: len(cluster.pods()) == 3)
    plan = json.loads(cluster.stowage("plan", "--kubeconfig", cluster.plane.admin_kubeconfig, "-o", "json"))
    cluster.cloud.set_delays(boot="0s", resources="1s")
    cluster.start_controller()
    cluster.wait_until_running(3)

    results = [each["status"]["allocation"]["devices"]["results"] for each in cluster.api.list("resourceclaims")]
    assert len({(gpu["pool"], gpu["device"]) for (gpu,) in results}) == 3
    cluster.scale("train", 0)
    cluster.wait_until("the machines are gone", lambda: not cluster.cloud.machines())
    assert len(cluster.cloud.launches()) == len(plan["nodes"])
    assert not cluster.events("PodsNotTaken")
