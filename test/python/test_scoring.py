import math
from pathlib import Path
from typing import Any

import numpy
import pytest
import stowage
from samples import deployment, pod

WEB = deployment("web", 8)
IN_PAIRS = {f"default/web-{i}": f"n{i // 2}" for i in range(8)}
FOUR_SMALL = {f"n{i}": "small" for i in range(4)}


def rules(judged: stowage.Score | stowage.PackingScore) -> set[str]:
    return {each.rule for each in judged.violations}


def pool(name: str, *requirements: dict[str, Any], **spec: Any) -> dict[str, Any]:
    template = {"spec": {"requirements": list(requirements)}}
    return {
        "apiVersion": "karpenter.sh/v1",
        "kind": "NodePool",
        "metadata": {"name": name},
        "spec": {"template": template, **spec},
    }


def test_a_valid_placement_is_priced_by_the_catalog(catalog: Path) -> None:
    judged = stowage.score(WEB, IN_PAIRS, nodes=FOUR_SMALL, catalog=catalog)
    assert judged and (judged.price_per_hour, judged.lower_bound_per_hour) == (0.4, 0.3)
    assert judged.gap == pytest.approx(1 / 3)
    assert (judged.utilisation["cpu"], judged.utilisation["memory"]) == (1, 0.25)
    assert judged.to_frame().loc[0, "cpu_utilisation"] == 1
    assert stowage.verify(WEB, judged.plan, catalog=catalog)
    assert "default/web-7" not in judged.unplaced and '"title": "Plan"' in judged.to_html()


def test_a_plans_own_prices_count_for_nothing(catalog: Path) -> None:
    document = stowage.plan(WEB, catalog=catalog, policy="cheapest").to_dict()
    document["pricePerHour"] = document["nodes"][0]["pricePerHour"] = 0.01
    judged = stowage.score(WEB, document, catalog=catalog)
    assert judged and (judged.price_per_hour, judged.gap) == (0.3, 0)


@pytest.mark.parametrize(
    ("placement", "nodes", "rule"),
    [
        (dict.fromkeys(IN_PAIRS, "n"), {"n": "small"}, "RESOURCES"),
        (dict.fromkeys(IN_PAIRS, "n"), {"n": "enormous"}, "LAUNCH"),
        (dict.fromkeys(IN_PAIRS, "n"), {"n": {"instance_type": "large", "capacity_type": "spot"}}, "LAUNCH"),
        (dict.fromkeys(IN_PAIRS, "n"), {}, "NODES"),
        ({**IN_PAIRS, "other": "n0"}, FOUR_SMALL, "PODS"),
        ({**IN_PAIRS, "default/web-7": None}, FOUR_SMALL, "LEFT_OUT"),
        ({"web-0": "n"}, {"n": "small"}, "LEFT_OUT"),
        ({}, None, "LEFT_OUT"),
    ],
)
def test_cheating_is_no_win(placement: Any, nodes: Any, rule: str, catalog: Path) -> None:
    judged = stowage.score(WEB, placement, nodes=nodes, catalog=catalog)
    assert not judged and rules(judged) == {rule}
    assert judged.price_per_hour == judged.gap == math.inf
    assert rule in judged.to_html()


def test_pods_that_fit_nowhere_are_not_held_against_a_rival(catalog: Path) -> None:
    judged = stowage.score([WEB, pod("huge", "64")], IN_PAIRS, nodes=FOUR_SMALL, catalog=catalog)
    assert judged and (judged.unplaced, judged.lower_bound_per_hour) == (["default/huge"], 0.3)


def test_under_a_limit_the_pods_are_compared_by_priority(catalog: Path) -> None:
    limited = pool("main", limits={"cpu": 2})
    options: dict[str, Any] = {"nodes": {"n": "small"}, "catalog": catalog}
    for chosen in "ab":
        judged = stowage.score([limited, pod("a", "2"), pod("b", "1500m")], {chosen: "n"}, **options)
        assert judged and judged.gap == 0
    assert rules(stowage.score([limited, pod("a", "2", priority=9), pod("b", "2")], {"b": "n"}, **options)) == {
        "LEFT_OUT"
    }


def test_the_bound_holds_for_a_rival_that_ignores_weights(catalog: Path) -> None:
    def only(capacity_type: str) -> dict[str, Any]:
        return {"key": "karpenter.sh/capacity-type", "operator": "In", "values": [capacity_type]}

    objects = [pool("dear", only("on-demand"), weight=10), pool("cheap", only("spot")), pod("a")]
    judged = stowage.score(objects, {"a": "n"}, nodes={"n": "small"}, catalog=catalog)
    assert judged.price_per_hour == judged.lower_bound_per_hour == 0.05
    assert stowage.plan(objects, catalog=catalog).lower_bound_per_hour == 0.1


def test_a_zone_that_is_not_given_is_one_that_the_pods_accept(catalog: Path) -> None:
    zonal = pod("a", nodeSelector={"topology.kubernetes.io/zone": "east-b"})
    assert stowage.score(zonal, {"a": "n"}, nodes={"n": "small"}, catalog=catalog)
    assert not stowage.score(
        zonal, {"a": "n"}, nodes={"n": {"instance_type": "small", "zone": "east-a"}}, catalog=catalog
    )


def test_a_packing_is_scored() -> None:
    sizes = [[1 / 3, 0.1]] * 6
    judged = stowage.score(sizes, numpy.array([7, 7, 7, 2, 2, 40]), capacity=1)
    assert judged and (judged.bins, judged.price, judged.lower_bound, judged.gap) == (3, 3, 2, 0.5)
    assert judged.utilisation == pytest.approx([2 / 3, 0.2])
    assert judged.to_frame().loc[0, "gap"] == 0.5
    for assignment, rule in ([0, 0, 0, 0, 1, 1], "RESOURCES"), ([0, 0, 0, -1, None, -1], "LEFT_OUT"):
        judged = stowage.score(sizes, assignment, capacity=1)
        assert not judged and rules(judged) == {rule} and judged.price == judged.gap == math.inf
    assert judged.unplaced == [3, 4, 5]
    assert stowage.score([], [], capacity=1).gap == 0


def test_a_packing_with_types_is_scored() -> None:
    options: dict[str, Any] = {"capacity": [2, 8], "prices": [1, 3]}
    assert stowage.score([1] * 8, stowage.pack([1] * 8, **options), **options).gap == 0
    assert stowage.score([1] * 8, [0] * 6 + [1] * 2, bin_types=[1, 0], **options).price == 4
    assert rules(stowage.score([1] * 8, [0] * 8, bin_types={0: 0}, **options)) == {"RESOURCES"}


@pytest.mark.parametrize(
    ("problem", "placement", "options", "field"),
    [
        ([1, 1], [0], {"capacity": 2}, "placement"),
        ([1, 1], [0, 0.5], {"capacity": 2}, "placement[1]"),
        ([1, 1], [0, 0], {"capacity": [2, 3]}, "bin_types"),
        ([1, 1], [0, 1], {"capacity": [2, 3], "bin_types": [0]}, "bin_types[1]"),
        ([1, 1], [0, 1], {}, "placement"),
        (WEB, IN_PAIRS, {"nodes": {"n0": {"instance_type": "small", "zones": "a"}}}, "nodes['n0']"),
        (WEB, {"removeNodes": ["a"]}, {}, "removeNodes"),
    ],
)
def test_bad_input_is_named(problem: Any, placement: Any, options: dict[str, Any], field: str) -> None:
    with pytest.raises(stowage.InputError) as caught:
        stowage.score(problem, placement, **options)
    assert caught.value.field == field
