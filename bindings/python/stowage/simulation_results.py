"""What comes of a simulation. Times are in seconds from the start, and None for what had not happened by the end."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Literal

from stowage._arguments import one_of
from stowage._display import frame

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Sample:
    """The cluster at one time. The last four are totals since the start."""

    seconds: float
    machines: int
    running_pods: int
    pending_pods: int
    price_per_hour: float
    cost: float
    launches: int
    evictions: int
    lost_pods: int


@dataclass(frozen=True)
class PodRecord:
    """A pod and its successors. `node` is its last. It is `unserved` if it was pending when it or the run ended."""

    name: str
    workload: str
    created: float
    bound: float | None
    ended: float | None
    pending_seconds: float
    running_seconds: float
    node: str | None
    instance_type: str | None
    evictions: int
    losses: int
    unserved: bool


@dataclass(frozen=True)
class NodeRecord:
    """A machine, which is billed from `launched` until `ended`. `pods` counts all that were ever bound to it."""

    name: str
    pool: str
    offering_id: str
    instance_type: str
    zone: str
    capacity_type: str
    launched: float
    ready: float | None
    ended: float | None
    price_per_hour: float
    cost: float
    pods: int
    evictions: int
    lost_pods: int


@dataclass(frozen=True)
class RefusedAction:
    """What the policy asked for against a rule, `count` times. `message` and `seconds` are of the first."""

    action: str
    subject: str
    reason: str
    message: str
    seconds: float
    count: int


_RECORDS = {"samples": Sample, "pods": PodRecord, "nodes": NodeRecord, "refused": RefusedAction}


@dataclass(frozen=True, repr=False)
class Simulation:
    """The bill, and what it bought. Pods that wait cost nothing, so read `cost` beside `pending_share`."""

    samples: list[Sample]
    pods: list[PodRecord]
    nodes: list[NodeRecord]
    refused: list[RefusedAction]
    wait_median: float
    wait_p99: float
    wait_max: float

    @property
    def cost(self) -> float:
        """In dollars."""
        return self.samples[-1].cost

    @property
    def evictions(self) -> int:
        return self.samples[-1].evictions

    @property
    def unserved_pods(self) -> int:
        return sum(pod.unserved for pod in self.pods)

    @property
    def pending_share(self) -> float:
        """The part of all the pods' time that they spent pending, from 0 to 1."""
        pending = sum(pod.pending_seconds for pod in self.pods)
        return pending / (pending + sum(pod.running_seconds for pod in self.pods)) if pending else 0.0

    def to_frame(self, rows: Literal["samples", "pods", "nodes", "refused"] = "samples") -> "pandas.DataFrame":
        columns = [each.name for each in fields(_RECORDS[one_of("rows", rows, _RECORDS)])]
        return frame(columns, ([getattr(record, name) for name in columns] for record in getattr(self, rows)))

    def __repr__(self) -> str:
        return (
            f"<Simulation: ${self.cost:,.2f}, {self.unserved_pods} of {len(self.pods)} pods unserved, "
            f"pending {self.pending_share:.2%} of their time, {self.evictions} evictions, "
            f"{sum(each.count for each in self.refused)} actions refused>"
        )
