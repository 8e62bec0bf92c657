"""Stand-ins for the kubelets of nodes that a test makes itself. The fake cloud plays its own."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime

from rig.builders import manifest
from rig.cluster import is_ready, name_of
from tools.cluster.api import Api


def renew_leases(api: Api) -> None:
    for node in api.list("nodes"):
        spec = {"holderIdentity": name_of(node), "renewTime": datetime.now(UTC).isoformat(timespec="microseconds")}
        lease = manifest("coordination.k8s.io/v1", "Lease", name_of(node), spec=spec)
        lease["metadata"]["namespace"] = "kube-node-lease"
        api.apply(lease)


def run_pods(api: Api) -> None:
    for pod in api.list("pods", fields="spec.nodeName!="):
        namespace = pod["metadata"]["namespace"]
        if "deletionTimestamp" in pod["metadata"]:
            api.delete("pods", name_of(pod), namespace, at_once=True)
        elif not is_ready(pod):
            status = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
            api.patch("pods", f"{name_of(pod)}/status", {"status": status}, namespace)


@contextmanager
def every(seconds: float, work: Callable[[], object]) -> Iterator[None]:
    """Repeats `work` in the background, and raises whatever it raised once the block ends."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(seconds):
            work()

    with ThreadPoolExecutor(1) as executor:
        repeating = executor.submit(repeat)
        try:
            yield
        finally:
            ended.set()
            repeating.result()
