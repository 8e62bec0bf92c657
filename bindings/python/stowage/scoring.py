"""Judges a rival's placement of pods on nodes, or of items in bins."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, Unpack, overload

from stowage import _native
from stowage._arguments import Effort, SolveOptions, integer, solve_options
from stowage._display import Reported, frame
from stowage._inputs import InputOptions, Source, read_problem
from stowage._vectors import Numbers, Vectors, read_vectors, total
from stowage.errors import bad_argument
from stowage.packing import Packing, pack_vectors
from stowage.planning import PlanSource, plan_text
from stowage.results import Plan, Violation, plan_from

if TYPE_CHECKING:
    import pandas


class NodeType(TypedDict):
    """A rival's new node. What is left out is that of the cheapest such node that admits its pods."""

    instance_type: str
    zone: NotRequired[str]
    region: NotRequired[str]
    capacity_type: NotRequired[str]
    node_pool: NotRequired[str]
    labels: NotRequired[Mapping[str, str]]


def _gap(price: float, bound: float) -> float:
    if price <= bound:
        return 0.0
    return price / bound - 1 if bound > 0 else math.inf


@dataclass(frozen=True)
class Score(Reported):
    """How good a placement of pods is. It is true if it is valid.

    Attributes:
        price_per_hour: Of the new nodes, by the catalog. Infinite unless the placement is valid, so that no ranking
            rewards broken rules or pods left out. `plan.price_per_hour` is what its nodes cost regardless.
        lower_bound_per_hour: No valid placement of these pods is cheaper, whatever policy and preferences it ignores.
        gap: By what share the price is above the bound.
        utilisation: By resource, the share of the new nodes' allocatable that pods request, daemon pods included.
        unplaced: The pods without a node. That is a violation only if more pods could have had one.
        plan: The placement, with all that it left out filled in.
    """

    valid: bool
    violations: list[Violation]
    price_per_hour: float
    lower_bound_per_hour: float
    gap: float
    utilisation: dict[str, float]
    unplaced: list[str] = field(repr=False)
    plan: Plan = field(repr=False)

    def __bool__(self) -> bool:
        return self.valid

    def to_frame(self) -> "pandas.DataFrame":
        """One row, to be joined with other rivals'."""
        row = {name: getattr(self, name) for name in ("valid", "price_per_hour", "lower_bound_per_hour", "gap")}
        row |= {"nodes": len(self.plan.nodes), "unplaced": len(self.unplaced), "violations": len(self.violations)}
        row |= {f"{name}_utilisation": share for name, share in self.utilisation.items()}
        return frame(list(row), [list(row.values())])


@dataclass(frozen=True)
class PackingScore:
    """How good a packing is, with the fields of a Score. `utilisation` is by dimension, and `unplaced` are items."""

    valid: bool
    violations: list[Violation]
    price: float
    lower_bound: float
    gap: float
    bins: int
    utilisation: list[float]
    unplaced: list[int] = field(repr=False)

    def __bool__(self) -> bool:
        return self.valid

    def to_frame(self) -> "pandas.DataFrame":
        """One row, to be joined with other rivals'."""
        row = {name: getattr(self, name) for name in ("valid", "price", "lower_bound", "gap", "bins")}
        row |= {"unplaced": len(self.unplaced), "violations": len(self.violations)}
        row |= {f"utilisation_{dimension}": share for dimension, share in enumerate(self.utilisation)}
        return frame(list(row), [list(row.values())])


@overload
def score(
    problem: Numbers,
    placement: Packing | Iterable[int | None],
    /,
    *,
    capacity: Numbers,
    prices: Numbers | None = None,
    bin_types: Iterable[int] | Mapping[int, int] | None = None,
    tolerance: float | None = None,
    **options: Unpack[SolveOptions],
) -> PackingScore: ...


@overload
def score(
    problem: Source,
    placement: PlanSource | Mapping[str, str | None],
    /,
    *,
    nodes: Mapping[str, str | NodeType] | None = None,
    effort: Effort = "balanced",
    seed: int = 0,
    threads: int = 0,
    time_limit: float | timedelta | None = None,
    **options: Unpack[InputOptions],
) -> Score: ...


def score(problem: Any, placement: Any, /, **options: Any) -> Score | PackingScore:
    """Judges a rival's placement: its validity, price, utilisation and distance from a proven bound.

        score("deploy/", {"default/web-0": "a", "default/web-1": "a"}, nodes={"a": "m5.large"})
        score(sizes, [0, 1, 0], capacity=[4, 16])

    With `capacity`, the problem is that of `pack`, and the placement is a Packing or the bin of each item: any number,
    or -1 or None for no bin. If there are several types, `bin_types` has that of each bin, by its number.

    Otherwise the problem and its options are those of `plan`. The placement gives each pod's node, and `nodes` the
    instance type or the NodeType of those that are new. Without `nodes`, it may also be a plan, as `verify` takes.

    `effort`, `seed`, `threads` and `time_limit` are for the solve that finds the bound.
    """
    solving = solve_options(**{name: options.pop(name) for name in SolveOptions.__annotations__ if name in options})
    if "capacity" in options:
        return _score_packing(problem, placement, solving, **options)
    return _score_placement(problem, placement, solving, **options)


def _new_node(name: str, kind: str | NodeType) -> dict[str, Any]:
    fields: dict[str, Any] = dict(kind) if isinstance(kind, Mapping) else {"instance_type": kind}
    for key in fields.keys() - NodeType.__annotations__.keys():
        raise bad_argument(f"nodes[{name!r}]", f"{key!r} is none of {', '.join(NodeType.__annotations__)}")
    if not fields.get("instance_type") or not isinstance(fields["instance_type"], str):
        raise bad_argument(f"nodes[{name!r}]", f"expected the name of an instance type, found {kind!r}")
    return fields


def _as_plan(placement: Any, nodes: Mapping[str, str | NodeType]) -> dict[str, Any]:
    if not hasattr(placement, "items"):
        raise bad_argument("placement", f"expected the node of each pod, found a {type(placement).__name__}")
    if not hasattr(nodes, "items"):
        raise bad_argument("nodes", f"expected the type of each new node, found a {type(nodes).__name__}")
    pods: dict[Hashable, list[str]] = defaultdict(list)
    for pod, node in placement.items():
        if not isinstance(pod, str) or not isinstance(node, Hashable):
            raise bad_argument(f"placement[{pod!r}]", f"expected the names of a pod and a node, found {node!r:.60}")
        if node is not None:
            pods[node].append(pod if "/" in pod else f"default/{pod}")
    return {
        "nodes": [{"name": name, "pods": pods.pop(name, []), **_new_node(name, kind)} for name, kind in nodes.items()],
        "existingNodes": [{"name": name, "pods": names} for name, names in pods.items()],
    }


def _score_placement(
    source: Source,
    placement: Any,
    solving: _native.SolveOptions,
    nodes: Mapping[str, str | NodeType] | None = None,
    **options: Unpack[InputOptions],
) -> Score:
    if isinstance(placement, Iterable) and not isinstance(placement, str) and not hasattr(placement, "items"):
        raise bad_argument("placement", "expected a plan or the node of each pod; a list of bins needs `capacity`")
    # A plan has lists, and a placement has none.
    by_pod = isinstance(placement, Mapping) and not any(isinstance(each, list | tuple) for each in placement.values())
    if nodes is not None or by_pod:
        placement = _as_plan(placement, {} if nodes is None else nodes)
    name, text = plan_text(placement)
    result = _native.score(read_problem(source, **options), name, text, solving)
    plan = plan_from(Plan, result)
    violations = [Violation(*each) for each in result.violations()]
    price = math.inf if violations else plan.price_per_hour
    bound = plan.lower_bound_per_hour
    unplaced = [each.pod for each in plan.unschedulable]
    judged = Score(not violations, violations, price, bound, _gap(price, bound), _utilisation(plan), unplaced, plan)
    judged._attach(result)
    return judged


def _utilisation(plan: Plan) -> dict[str, float]:
    shares = {}
    for name in sorted({name for node in plan.nodes for name in node.requested}):
        requested = total(_native.units(node.requested.get(name, "0")) for node in plan.nodes)
        if room := total(_native.units(node.allocatable.get(name, "0")) for node in plan.nodes):
            shares[name] = requested / room
    return shares


def _read_bins(placement: Any, items: int) -> tuple[dict[int, list[int]], list[int]]:
    """The items of each bin, and those of none."""
    if isinstance(placement, str | bytes | Mapping) or not isinstance(placement, Iterable):
        raise bad_argument("placement", f"expected the bin of each item, found a {type(placement).__name__}")
    numbers = placement.tolist() if hasattr(placement, "tolist") else list(placement)
    if len(numbers) != items:
        raise bad_argument("placement", f"expected a bin for each of {items} items, found {len(numbers)}")
    contents: dict[int, list[int]] = defaultdict(list)
    for item, number in enumerate(numbers):
        contents[-1 if number is None else integer(f"placement[{item}]", number, -1, 2**63)].append(item)
    unplaced = contents.pop(-1, [])
    return contents, unplaced


def _read_types(bin_types: Any, numbers: Iterable[int], types: int) -> dict[int, int]:
    if bin_types is None:
        if types > 1:
            raise bad_argument("bin_types", "with several types of bin, each bin's is needed")
        return dict.fromkeys(numbers, 0)
    listed = bin_types if isinstance(bin_types, Mapping) else dict(enumerate(bin_types))
    return {number: integer(f"bin_types[{number}]", listed.get(number), 0, types - 1) for number in numbers}


def _overfull(vectors: Vectors, number: int, kind: int, items: list[int]) -> Iterable[Violation]:
    loads = map(total, zip(*(vectors.row(vectors.sizes, item) for item in items), strict=True))
    rows = zip(loads, vectors.row(vectors.limits, kind), vectors.row(vectors.capacities, kind), strict=True)
    for dimension, (load, limit, capacity) in enumerate(rows):
        if load > limit:
            yield Violation(
                "RESOURCES", f"bin {number} holds {load} in dimension {dimension}, and has room for {capacity}"
            )


def _score_packing(
    sizes: Numbers,
    placement: Any,
    solving: _native.SolveOptions,
    capacity: Numbers,
    prices: Numbers | None = None,
    bin_types: Any = None,
    tolerance: float | None = None,
) -> PackingScore:
    vectors = read_vectors(sizes, capacity, prices, tolerance)
    if isinstance(placement, Packing):
        placement, bin_types = placement.assignment, placement.bin_types if bin_types is None else bin_types
    contents, unplaced = _read_bins(placement, vectors.items)
    kinds = _read_types(bin_types, contents, len(vectors.prices))
    violations = [
        each for number, items in contents.items() for each in _overfull(vectors, number, kinds[number], items)
    ]
    if unplaced:
        message = f"{len(unplaced)} of {vectors.items} items have no bin, the first being item {unplaced[0]}"
        violations.append(Violation("LEFT_OUT", message))

    utilisation = []
    for dimension in range(vectors.dimensions):
        column = vectors.sizes[dimension :: vectors.dimensions]
        room = total(vectors.row(vectors.capacities, kind)[dimension] for kind in kinds.values())
        utilisation.append(total(column[item] for items in contents.values() for item in items) / room if room else 0.0)
    price = math.inf if violations else total(vectors.prices[kind] for kind in kinds.values())
    bound = pack_vectors(vectors, solving).lower_bound
    return PackingScore(not violations, violations, price, bound, _gap(price, bound), len(kinds), utilisation, unplaced)
