"""Ready policies for `simulate`, which keep every rule.

Both take the pods as they come, and buy the cheapest node that holds a pod for which none has room. They give back
empty nodes, and never move a pod.
"""

from collections.abc import Iterator

from stowage.simulation_view import Action, Launch, NodeView, Place, PodView, Remove, View

__all__ = ["best_fit", "first_fit"]


def first_fit(view: View) -> Iterator[Action]:
    """Places each pod on the oldest node that it fits."""
    for pod in view.pending:
        yield from _settle(view, pod, next((node for node in view.nodes if view.fits(pod, node)), None))
    yield from _remove_empty_nodes(view)


def best_fit(view: View) -> Iterator[Action]:
    """Places each pod on the node that it leaves the least room on."""
    for pod in view.pending:
        slack = {node: _slack(pod, node) for node in view.nodes if view.fits(pod, node)}
        yield from _settle(view, pod, min(slack, key=slack.__getitem__, default=None))
    yield from _remove_empty_nodes(view)


def _slack(pod: PodView, node: NodeView) -> float:
    """The shares of the node that would be left, summed over the resources that the pod asks for."""
    free, whole = node.free, node.offering.free
    return sum((free[name] - amount) / whole[name] for name, amount in pod.requests.items() if whole.get(name, 0) > 0)


def _settle(view: View, pod: PodView, node: NodeView | None) -> Iterator[Action]:
    if node is not None:
        yield Place(pod, node)
    elif offering := next((each for each in view.offerings if view.fits(pod, each)), None):
        yield Launch(offering, [pod])


def _remove_empty_nodes(view: View) -> Iterator[Action]:
    return (Remove(node) for node in view.nodes if not node.pods and view.may_remove(node))
