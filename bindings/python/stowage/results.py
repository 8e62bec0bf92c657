"""Plans, consolidations and verdicts. Their fields are those of `-o json`, in Python's spelling.

Prices are in dollars an hour, and amounts are Kubernetes quantities, such as "500m".
"""

import functools
import json
import typing
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from stowage import _native
from stowage._arguments import one_of
from stowage._display import Reported, frame

if TYPE_CHECKING:
    import pandas

Status = Literal["OPTIMAL", "FEASIBLE", "STOPPED"]
_Table = tuple[Sequence[str], Iterator[Sequence[Any]]]


@dataclass(frozen=True)
class Fallback:
    offering_id: str
    instance_type: str
    zone: str
    capacity_type: str
    price_per_hour: float


@dataclass(frozen=True)
class PlannedNode:
    name: str
    node_pool: str
    offering_id: str
    instance_type: str
    region: str
    zone: str
    capacity_type: str
    price_per_hour: float
    labels: dict[str, str]
    pods: list[str]
    commitment: str
    allocatable: dict[str, str]
    requested: dict[str, str]
    hugepages: dict[str, str]
    headroom: list[str]
    fallbacks: list[Fallback]


@dataclass(frozen=True)
class ExistingNode:
    """What a plan adds to a node that runs."""

    name: str
    pods: list[str]
    headroom: list[str]


@dataclass(frozen=True)
class Refusal:
    pod: str
    reason: str
    message: str


@dataclass(frozen=True)
class PolicyCost:
    rule: str
    price_per_hour: float


@dataclass(frozen=True, repr=False)
class Plan(Reported):
    """The nodes to launch, and a place or a refusal for each pending pod. `print` shows the command line's table."""

    format_version: int
    status: Status
    nodes: list[PlannedNode]
    existing_nodes: list[ExistingNode]
    unschedulable: list[Refusal]
    remove_nodes: list[str]
    price_per_hour: float
    lower_bound_per_hour: float
    cluster_price_before: float
    cluster_price_after: float
    node_spread_cost_per_hour: float
    bind_order: list[str]
    unpriced_nodes: list[str]
    warnings: list[str]
    policy_costs: list[PolicyCost]

    @property
    def assignment(self) -> dict[str, str]:
        """The node of each pod that is placed, by the pod's "namespace/name"."""
        nodes: list[PlannedNode | ExistingNode] = [*self.nodes, *self.existing_nodes]
        return {pod: node.name for node in nodes for pod in node.pods}

    def to_dict(self) -> dict[str, Any]:
        """As `-o json` has it."""
        document: dict[str, Any] = _to_document(self)
        return document

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2) + "\n"

    def to_frame(self, rows: str = "nodes") -> "pandas.DataFrame":
        """A row for each of the new "nodes", or of the "pods". A consolidation also has "steps" and "kept_nodes"."""
        tables = self._tables()
        return frame(*tables[one_of("rows", rows, tables)])

    def _tables(self) -> dict[str, _Table]:
        return {"nodes": (_NODE_COLUMNS, map(_node_row, self.nodes)), "pods": (_POD_COLUMNS, self._pod_rows())}

    def _pod_rows(self) -> Iterator[Sequence[Any]]:
        for new in self.nodes:
            yield from ((pod, new.name, True, new.instance_type, None, None) for pod in new.pods)
        for old in self.existing_nodes:
            yield from ((pod, old.name, False, None, None, None) for pod in old.pods)
        yield from ((each.pod, None, False, None, each.reason, each.message) for each in self.unschedulable)

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} {self.status}: {len(self.nodes)} new nodes at ${self.price_per_hour:g} an hour, "
            f"{len(self.remove_nodes)} to remove, {len(self.unschedulable)} unschedulable pods>"
        )

    def __str__(self) -> str:
        return repr(self) if self._writer is None else self._writer.table()


_NODE_FIELDS = ("name", "node_pool", "instance_type", "region", "zone", "capacity_type", "price_per_hour")
_NODE_COLUMNS = (*_NODE_FIELDS, "pods", "cpu_requested", "cpu_allocatable", "memory_requested", "memory_allocatable")
_POD_COLUMNS = ("pod", "node", "new_node", "instance_type", "reason", "message")


def _node_row(node: PlannedNode) -> Sequence[Any]:
    amounts = [each.get(name, "0") for name in ("cpu", "memory") for each in (node.requested, node.allocatable)]
    return [*(getattr(node, name) for name in _NODE_FIELDS), len(node.pods), *map(_native.units, amounts)]


@dataclass(frozen=True)
class Removal:
    node: str
    cause: str
    grace_period_seconds: float | None


@dataclass(frozen=True)
class Wave:
    """Pods that may be evicted together."""

    pods: list[str]


@dataclass(frozen=True)
class Step:
    """Launch the plan's nodes, evict the waves in turn, and end the nodes of `removals`."""

    plan: Plan
    removals: list[Removal]
    waves: list[Wave]


@dataclass(frozen=True)
class KeptNode:
    name: str
    reason: str
    message: str


@dataclass(frozen=True, repr=False)
class Consolidation(Plan):
    """All the steps as one plan. As in any plan, `price_per_hour` is that of the new nodes alone."""

    steps: list[Step]
    kept_nodes: list[KeptNode]

    @property
    def saving_per_hour(self) -> float:
        return _saving(self)

    def _tables(self) -> dict[str, _Table]:
        steps = (
            (
                number,
                [node.name for node in step.plan.nodes],
                step.plan.remove_nodes,
                sum(len(wave.pods) for wave in step.waves),
                _saving(step.plan),
            )
            for number, step in enumerate(self.steps, 1)
        )
        return {
            **super()._tables(),
            "steps": (("step", "launch", "remove", "evictions", "saving_per_hour"), steps),
            "kept_nodes": (("name", "reason", "message"), ((k.name, k.reason, k.message) for k in self.kept_nodes)),
        }


def _saving(plan: Plan) -> float:
    return round(plan.cluster_price_before - plan.cluster_price_after, 9)


@dataclass(frozen=True)
class Violation:
    """`rule` is an open-ended code, such as "RESOURCES" or "POD_SPREAD"."""

    rule: str
    message: str


@dataclass(frozen=True)
class Verdict(Reported):
    """True if the plan is valid. `price_per_hour` is what the plan states, which is checked like the rest."""

    violations: list[Violation]
    price_per_hour: float

    @property
    def valid(self) -> bool:
        return not self.violations

    def __bool__(self) -> bool:
        return self.valid

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each violation."""
        return frame(("rule", "message"), ((each.rule, each.message) for each in self.violations))


@functools.cache
def _key(field: str) -> str:
    first, *others = field.split("_")
    return first + "".join(word.capitalize() for word in others)


def _to_document(value: Any) -> Any:
    if is_dataclass(value):
        return {_key(each.name): _to_document(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, list):
        return [item if isinstance(item, str) else _to_document(item) for item in value]
    return dict(value) if isinstance(value, dict) else value


@functools.cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    """From a value of a document to one of this type."""
    if isinstance(kind, type) and is_dataclass(kind):
        parts = [(_key(each.name), _reader(typing.cast(Any, each.type))) for each in fields(kind)]
        return lambda document: kind(*[read(document[key]) for key, read in parts])
    if typing.get_origin(kind) is list and is_dataclass(typing.get_args(kind)[0]):
        read_item = _reader(typing.get_args(kind)[0])
        return lambda items: [read_item(item) for item in items]
    return float if kind is float else lambda value: value


_P = TypeVar("_P", bound=Plan)


def plan_from(kind: type[_P], result: _native.Result) -> _P:
    plan: _P = _reader(kind)(json.loads(result.json()))  # type: ignore[arg-type]
    plan._attach(result)
    return plan
