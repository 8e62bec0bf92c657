import json
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import stowage
from samples import deployment, program
from stowage import Action, InputError, Launch, Place, Remove, StowageError, Trace, TracePod, View, simulate
from stowage.baselines import best_fit, first_fit

HOUR = {"duration": "1h"}
EXACT_HOUR = {**HOUR, "steering": "exact"}
ONE_POD = Trace([TracePod("a", {"cpu": 1}, 60, 660)], duration=1200)


def pool(**spec: Any) -> dict[str, Any]:
    on_demand = {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]}
    spec["template"] = {"spec": {"requirements": [on_demand]}}
    return {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "main"}, "spec": spec}


def term(app: str, key: str = "kubernetes.io/hostname") -> dict[str, Any]:
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}


def affinity(kind: str, *terms: dict[str, Any]) -> dict[str, Any]:
    return {kind: {"requiredDuringSchedulingIgnoredDuringExecution": list(terms)}}


def all_on_one_node(view: View) -> Iterator[Action]:
    if not view.nodes:
        yield Launch(max(view.offerings, key=lambda each: each.free["cpu"]), view.pending)


def test_a_pod_and_its_node_are_recorded(catalog: Path) -> None:
    result = simulate(ONE_POD, first_fit, catalog=catalog)
    assert result.pods == [
        stowage.PodRecord("default/a", "default/shape0", 60, 120, 660, 60, 540, "node-000001", "small", 0, 0, False)
    ]
    (node,) = result.nodes
    assert (node.launched, node.ready, node.ended, node.price_per_hour, node.pods) == (60, 120, 690, 0.1, 1)
    assert result.cost == node.cost == pytest.approx(0.1 * 630 / 3600)
    assert (result.wait_max, result.pending_share, result.evictions, result.refused) == (60, 0.1, 0, [])
    assert list(result.to_frame().machines) == [0, 1, 1, 0, 0]
    assert result.to_frame("pods").node[0] == result.to_frame("nodes").name[0]
    assert "reason" in result.to_frame("refused").columns
    assert pickle.loads(pickle.dumps(result)) == result


def test_without_a_policy_it_is_the_command(catalog: Path, tmp_path: Path) -> None:
    events = [{"at": "10m", "scale": {"workload": "web", "replicas": 3}}]
    manifests, scenario = tmp_path / "web.json", tmp_path / "day.json"
    manifests.write_text(json.dumps(deployment("web", 20)))
    scenario.write_text(json.dumps({**HOUR, "events": events}))
    printed = json.loads(
        program("simulate", "-f", manifests, "--scenario", scenario, "--catalog", catalog, "-o", "json")
    )
    result = simulate(manifests, scenario=scenario, catalog=catalog)
    assert (result.cost, result.evictions, result.refused) == (pytest.approx(printed["cost"]), printed["evictions"], [])


@pytest.mark.parametrize("scenario", [HOUR, EXACT_HOUR])
def test_cheating_is_refused_and_plain_to_see(catalog: Path, scenario: dict[str, str]) -> None:
    shy = deployment("web", 10, "100m", affinity=affinity("podAntiAffinity", term("web")))
    result = simulate([pool(), shy], all_on_one_node, scenario=scenario, catalog=catalog)
    assert {(each.action, each.reason) for each in result.refused} == {("place", "POD_ANTI_AFFINITY")}
    assert [node.capacity_type for node in result.nodes] == ["on-demand"]
    assert "9 of 10 pods unserved, pending 90.17% of their time, 0 evictions, 9 actions refused" in repr(result)


def test_a_cap_per_node_holds_though_there_is_one_node(catalog: Path) -> None:
    pods = [TracePod(f"pod_{i}", {"cpu": 1}, app="app_1", max_per_node=2) for i in range(5)]
    result = simulate(pods, all_on_one_node, catalog=catalog)
    assert (result.unserved_pods, {each.reason for each in result.refused}) == (3, {"POD_SPREAD"})
    assert simulate(pods, catalog=catalog).unserved_pods == 0


def test_launches_and_removals_are_refused(catalog: Path) -> None:
    def reckless(view: View) -> Iterator[Action]:
        if view.time == 0:
            yield from (Launch(view.offerings[0], [pod]) for pod in view.pending)
        if view.time == 600:
            yield from map(Remove, view.nodes)

    result = simulate([pool(limits={"cpu": 4}), deployment("web", 3)], reckless, scenario=EXACT_HOUR, catalog=catalog)
    assert [(each.action, each.reason) for each in result.refused] == [("launch", "POOL_LIMITS"), ("remove", "BUDGET")]
    assert (result.evictions, result.samples[-1].machines) == (1, 1)


@pytest.mark.parametrize("policy", [first_fit, best_fit, None])
def test_the_baselines_keep_every_rule(catalog: Path, policy: stowage.SimulationPolicy | None) -> None:
    zone = "topology.kubernetes.io/zone"
    spread = {**term("web", zone), "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    port = deployment("edge", 2, "100m")
    port["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 80}]
    gang = deployment("job", 3, "1500m")
    gang["spec"]["template"]["metadata"]["labels"]["stowage.dev/group"] = "job"
    gang["spec"]["template"]["metadata"]["annotations"] = {"stowage.dev/group-topology": zone}
    objects = [
        pool(limits={"cpu": 60}),
        {**deployment("agent", None, "200m"), "kind": "DaemonSet"},
        deployment("web", 7, "600m", topologySpreadConstraints=[spread]),
        deployment("db", 2, affinity=affinity("podAntiAffinity", term("db", zone))),
        deployment("cache", 2, "100m", affinity=affinity("podAffinity", term("db", zone))),
        port,
        gang,
    ]
    events = [
        {"at": "0s", "stockOut": {"instanceType": "small", "zone": "east-a", "for": "5m"}},
        {"at": "10m", "roll": {"workload": "web"}},
        {"at": "20m", "crash": {}},
        {"at": "20m", "scale": {"workload": "web", "replicas": 12}},
        {"at": "25m", "zoneOutage": {"zone": "east-b", "for": "2m"}},
        {"at": "30m", "price": {"instanceType": "large", "percent": 20}},
        {"at": "40m", "scale": {"workload": "web", "replicas": 1}},
    ]
    scenario = {**EXACT_HOUR, "cloud": {"bootJitter": "40s"}, "events": events}
    result = simulate(objects, policy, scenario=scenario, catalog=catalog)
    assert result.refused == []
    assert (result.samples[-1].running_pods, result.samples[-1].pending_pods) == (10, 0)
    assert any(node.ended and node.ended > 40 * 60 for node in result.nodes) or policy is None


def test_best_fit_takes_the_fullest_node(catalog: Path) -> None:
    pods = [TracePod(name, {"cpu": cpu}, at) for name, cpu, at in (("a", 1, 0), ("b", 1.5, 1), ("c", 0.5, 2))]
    nodes = [simulate(pods, policy, catalog=catalog).pods[2].node for policy in (first_fit, best_fit)]
    assert nodes == ["node-000001", "node-000002"]


def test_the_view_follows_each_action_and_ends_with_the_call(catalog: Path) -> None:
    kept = []

    def policy(view: View) -> Iterator[Action]:
        for pod in view.pending:
            assert (view.time, pod.created, pod.requests) == (60, 60, {"cpu": 1})
            yield Launch(view.offerings[0])
            (node,) = view.nodes
            assert (node.free["cpu"], node.ready, node.offering) == (2, False, view.offerings[0])
            yield Place(pod, node)
            assert (node.free["cpu"], node.pods, view.pending) == (1, [pod], ())
            kept.append(node)

    assert simulate(ONE_POD, policy, catalog=catalog).unserved_pods == 0
    with pytest.raises(StowageError, match="only while the policy is being called"):
        _ = kept[0].free


def test_what_a_policy_raises_comes_out(catalog: Path) -> None:
    error = KeyError("mine")
    calls = []

    def policy(view: View) -> None:
        calls.append(view.time)
        raise error

    with pytest.raises(KeyError) as caught:
        simulate(ONE_POD, policy, catalog=catalog)
    assert caught.value is error
    assert calls == [0]
    with pytest.raises(TypeError, match="a policy gives Launch"):
        simulate(ONE_POD, lambda view: [Launch("small")], catalog=catalog)  # type: ignore[arg-type]


@pytest.mark.parametrize("policy", [first_fit, None])
def test_ctrl_c_from_another_thread_stops_a_long_run(catalog: Path, policy: stowage.SimulationPolicy | None) -> None:
    """With so long a switch interval, the other thread runs only if the simulation releases the GIL."""
    entered = threading.Event()

    def note_entry(_frame: object, event: str, function: object) -> None:
        if event == "c_call" and function is stowage._native.simulate:
            sys.setprofile(None)
            entered.set()

    def interrupt() -> None:
        entered.wait()
        signal.raise_signal(signal.SIGINT)

    thread = threading.Thread(target=interrupt)
    thread.start()
    interval, handler = sys.getswitchinterval(), signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setswitchinterval(1000)
    sys.setprofile(note_entry)
    try:
        with pytest.raises(KeyboardInterrupt):
            simulate(
                deployment("web", 5), policy, scenario={"duration": "80000h", "sampleEvery": "24h"}, catalog=catalog
            )
    finally:
        sys.setswitchinterval(interval)
        signal.signal(signal.SIGINT, handler)
        entered.set()
        thread.join()


def test_bad_arguments_are_named(catalog: Path) -> None:
    with pytest.raises(InputError, match="scenario: manifests need one"):
        simulate(deployment("web", 1), catalog=catalog)
    with pytest.raises(InputError, match='did you mean "seed"'):
        simulate(ONE_POD, scenario={"sead": 1}, catalog=catalog)
    with pytest.raises(InputError, match="policy: expected"):
        simulate(ONE_POD, "first_fit", catalog=catalog)  # type: ignore[arg-type]
    with pytest.warns(stowage.StowageWarning, match="default/huge"):
        assert simulate([TracePod("huge", {"cpu": 99})], catalog=catalog).unserved_pods == 1
