"""What a policy sees of a simulated cluster, and what it can do.

Times are in seconds from the start, prices in dollars an hour, and amounts in cores, bytes and units.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from stowage import _native


@dataclass(frozen=True)
class PodView:
    """A pod. One that is evicted comes back as another, with a new name."""

    name: str
    workload: str = field(compare=False)
    requests: Mapping[str, float] = field(compare=False)
    labels: Mapping[str, str] = field(compare=False)
    priority: int = field(compare=False)
    created: float = field(compare=False)


@dataclass(frozen=True)
class OfferingView:
    """A node that a pool can launch. `free` is its room beside the daemon pods, and `labels` are those of the pool."""

    id: str
    pool: str
    instance_type: str
    zone: str
    capacity_type: str
    price_per_hour: float = field(compare=False)
    free: Mapping[str, float] = field(compare=False)
    labels: Mapping[str, str] = field(compare=False)
    _index: int = field(repr=False)


@dataclass(frozen=True)
class NodeView:
    """A node, ready or booting. Its properties follow the policy's actions, and can be read only while it is called."""

    name: str
    launched: float = field(compare=False)
    _index: int = field(repr=False, compare=False)
    _view: "View" = field(repr=False, compare=False)

    @property
    def offering(self) -> OfferingView:
        return self._view._offering(self._index)

    @property
    def ready(self) -> bool:
        return self._view._desk.node(self.name)[2]

    @property
    def interrupted(self) -> bool:
        """Whether the cloud is about to take it back."""
        return self._view._desk.node(self.name)[3]

    @property
    def free(self) -> dict[str, float]:
        """The room that its pods leave."""
        return self._view._desk.free(self.name)

    @property
    def pods(self) -> list[PodView]:
        """Those that run on it, or have been placed on it. Daemon pods are left out."""
        return [self._view._pod(name) for name in self._view._desk.pods_on(self.name)]


@dataclass(frozen=True)
class Launch:
    """Buys a node, and places these pods on it."""

    offering: OfferingView
    pods: Sequence[PodView] = ()


@dataclass(frozen=True)
class Place:
    """Binds a pending pod to a node, once that is ready."""

    pod: PodView
    node: NodeView


@dataclass(frozen=True)
class Remove:
    """Ends a node. Its pods count as evicted, and are pending again."""

    node: NodeView


Action = Launch | Place | Remove


class View:
    """The cluster as a policy sees it. An action that the policy yields shows here at once."""

    def __init__(self, desk: _native.Desk) -> None:
        self._desk = desk
        self._menu_version: tuple[int, int] | None = None
        self._offerings: dict[int, OfferingView] = {}
        self._pods: dict[str, PodView] = {}
        self._nodes: dict[str, NodeView] = {}
        # These are made when they are first read.
        self._on_sale: tuple[OfferingView, ...] | None = None
        self._node_list: tuple[NodeView, ...] | None = None

    @property
    def time(self) -> float:
        return self._desk.time()

    @property
    def pending(self) -> Sequence[PodView]:
        """The pods that have no place yet, by priority and then oldest first."""
        return tuple(map(self._pod, self._desk.pending()))

    @property
    def nodes(self) -> Sequence[NodeView]:
        """Oldest first, with those that are still booting."""
        if self._node_list is None:
            self._nodes = {name: self._nodes.get(name) or self._new_node(name) for name in self._desk.nodes()}
            self._node_list = tuple(self._nodes.values())
        return self._node_list

    @property
    def offerings(self) -> Sequence[OfferingView]:
        """All that the pools allow, cheapest first. What has just been found sold out is left out."""
        if self._on_sale is None:
            self._on_sale = tuple(map(self._offering, self._desk.on_sale()))
        return self._on_sale

    def fits(self, pod: PodView, where: NodeView | OfferingView) -> bool:
        """Whether the pending pod may go there, by every hard rule, and whether an offering may be launched."""
        if isinstance(where, NodeView):
            return self._desk.fits_node(pod.name, where.name)
        return self._desk.fits_choice(pod.name, where._index)

    def may_remove(self, node: NodeView) -> bool:
        """Whether the budgets, its pool and its pods let the node go now."""
        return self._desk.may_remove(node.name)

    def _pod(self, name: str) -> PodView:
        if name not in self._pods:
            self._pods[name] = PodView(*self._desk.pod(name))
        return self._pods[name]

    def _offering(self, index: int) -> OfferingView:
        if index not in self._offerings:
            self._offerings[index] = OfferingView(*self._desk.choice(index))
        return self._offerings[index]

    def _new_node(self, name: str) -> NodeView:
        index, launched, _, _ = self._desk.node(name)
        return NodeView(name, launched, index, self)

    def _refresh(self) -> None:
        self._node_list = None
        if (version := self._desk.menu_version()) != self._menu_version:
            self._menu_version, self._offerings, self._on_sale = version, {}, None

    def _carry_out(self, action: object) -> None:
        match action:
            case Place(PodView() as pod, NodeView() as node):
                self._desk.place(pod.name, node.name)
            case Remove(NodeView() as node):
                self._node_list = None
                self._desk.remove(node.name)
            case Launch(OfferingView() as offering, [*pods]) if all(isinstance(each, PodView) for each in pods):
                self._node_list = None
                name = self._desk.launch(offering._index)
                for pod in pods:
                    self._desk.place(pod.name, name)
            case _:
                raise TypeError(
                    "a policy gives Launch(offering, [pod, ...]), Place(pod, node) or Remove(node), "
                    f"with the view's objects, and not {action!r}"
                )


SimulationPolicy = Callable[[View], Iterable[Action] | None]


def decider(policy: SimulationPolicy) -> Callable[[_native.Desk], None]:
    """The policy as the library calls it, for one run."""
    view: View | None = None

    def decide(desk: _native.Desk) -> None:
        nonlocal view
        view = view or View(desk)
        view._refresh()
        actions = policy(view)
        for action in [actions] if isinstance(actions, Action) else actions or ():
            view._carry_out(action)

    return decide
