"""One test's use of the control plane: its controllers, its fake cloud, and ways to look and to wait."""

import subprocess
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import pytest

from rig.controller import Controller, bare_environment
from rig.fake_cloud import FakeCloud
from tools.cluster.api import ApiError, Object, Objects
from tools.cluster.control_plane import ControlPlane, find_program

T = TypeVar("T")

# Owners come before what they would make again.
RESOURCES_OF_TESTS = """
    deployments replicasets statefulsets daemonsets jobs poddisruptionbudgets pods persistentvolumeclaims
    persistentvolumes storageclasses csinodes nodepools nodeclaims nodeoverlays quotas settings nodes leases events
    awsnodeclasses azurenodeclasses resourceclaimtemplates resourceclaims resourceslices deviceclasses
""".split()


def name_of(item: Object) -> str:
    return item["metadata"]["name"]


def condition(item: Object, kind: str) -> Object:
    """Empty if it has none."""
    return next((each for each in item.get("status", {}).get("conditions", []) if each["type"] == kind), {})


def is_going(item: Object) -> bool:
    return "deletionTimestamp" in item["metadata"]


def is_closed(node: Object) -> bool:
    effects = [taint["effect"] for taint in node["spec"].get("taints", [])]
    return node["spec"].get("unschedulable", False) or "NoSchedule" in effects


def is_ready(item: Object) -> bool:
    return condition(item, "Ready").get("status") == "True" and not is_going(item)


def is_daemon(pod: Object) -> bool:
    return any(owner["kind"] == "DaemonSet" for owner in pod["metadata"].get("ownerReferences", []))


class Cluster:
    def __init__(self, plane: ControlPlane, stowage: Path, folder: Path) -> None:
        self.plane = plane
        self.api = plane.api
        self.folder = folder
        self.cloud = FakeCloud(folder / "cloud.journal")
        self.controllers: list[Controller] = []
        self._stowage = stowage
        self._audit_offset = plane.audit_log.stat().st_size

    def start_controller(self, environment: Mapping[str, str] | None = None, **flags: object) -> Controller:
        """Under the shipped RBAC, and on the fake cloud unless `config` is given. See `command_line` for the flags."""
        if "config" not in flags:
            flags = {"fake_cloud": self.cloud.journal, "fake_kubeconfig": self.plane.admin_kubeconfig} | flags
        return self.start_program([self._stowage, "run"], environment, **flags)

    def start_program(
        self, program: Sequence[str | Path], environment: Mapping[str, str] | None = None, **flags: object
    ) -> Controller:
        defaults: dict[str, object] = {"kubeconfig": self.plane.stowage_kubeconfig, "consolidation_interval": "2s"}
        log = self.folder / f"controller-{len(self.controllers) + 1}.log"
        environment = bare_environment(self.folder) | dict(environment or {})
        self.controllers.append(Controller(program, defaults | flags, log, environment))
        return self.controllers[-1]

    def stowage(self, *arguments: str | Path, exit_codes: tuple[int, ...] = (0,)) -> str:
        """Runs another command to its end, and returns its standard output."""
        command = [self._stowage, *arguments]
        result = subprocess.run(command, capture_output=True, text=True, env=bare_environment(self.folder))
        assert result.returncode in exit_codes, result.stderr
        return result.stdout

    def kubectl(self, *arguments: str) -> str:
        command = [find_program("kubectl"), f"--kubeconfig={self.plane.admin_kubeconfig}", *arguments]
        return subprocess.check_output(command, text=True, env=bare_environment(self.folder))

    def requests(self) -> Objects:
        """The audit events of this test's controllers, with `verb`, `objectRef` and `responseStatus`."""
        return self.plane.audited_requests(self._audit_offset)

    def evictions(self) -> Objects:
        return [each for each in self.requests() if each.get("objectRef", {}).get("subresource") == "eviction"]

    def pods(self, app: str | None = None) -> Objects:
        """Those of the app, or else all but daemon pods."""
        pods = self.api.list("pods", labels=f"app={app}" if app else "")
        return [pod for pod in pods if app or not is_daemon(pod)]

    def pending_pods(self) -> Objects:
        return self.api.list("pods", fields="spec.nodeName=")

    def nodes(self) -> Objects:
        return self.api.list("nodes")

    def claims(self) -> Objects:
        return self.api.list("nodeclaims")

    def events(self, reason: str | None = None) -> Objects:
        return self.api.list("events", fields=f"reason={reason}" if reason else "")

    def told(self, reason: str) -> dict[str, str]:
        """The messages of these Events, by the name of their object."""
        return {event["involvedObject"]["name"]: event["message"] for event in self.events(reason)}

    def pod_uids(self, app: str | None = None) -> set[str]:
        """Of those that are not terminating."""
        return {pod["metadata"]["uid"] for pod in self.pods(app) if not is_going(pod)}

    def check_undisturbed(self, seconds: float = 3) -> None:
        """That no pod is evicted and no node or machine comes or goes, for longer than a look for savings takes."""

        def state() -> object:
            staying = [name_of(node) for node in self.nodes() if not is_going(node) and not is_closed(node)]
            return self.pod_uids(), staying, self.cloud.machines()

        before = state()
        self.check_stays("nothing is disturbed", lambda: state() == before, seconds)

    def domains(self, key: str, app: str | None = None) -> Counter[str]:
        """How many of the app's bound pods there are under each value of a node label."""
        pods = self.pods(app)
        values = {name_of(node): node["metadata"]["labels"].get(key, "") for node in self.nodes()}
        return Counter(values[pod["spec"]["nodeName"]] for pod in pods if pod["spec"].get("nodeName") in values)

    def scale(self, deployment: str, replicas: int) -> None:
        assert self.api.patch("deployments", f"{deployment}/scale", {"spec": {"replicas": replicas}})

    def wait_until(self, what: str, check: Callable[[], T | None], seconds: float = 180) -> T:
        """Returns the first true result of `check`. The limit only ends a test that is stuck."""
        deadline = time.monotonic() + seconds
        while True:
            began = time.monotonic()
            if result := check():
                return result
            self._check_running()
            if began > deadline:
                pytest.fail(f"Gave up waiting until {what}.\n{self.describe()}", pytrace=False)
            time.sleep(min(2, max(0.1, 3 * (time.monotonic() - began))))  # leaves the cores to what is being tested

    def check_stays(self, what: str, check: Callable[[], object], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if not check():
                pytest.fail(f"It did not stay true that {what}.\n{self.describe()}", pytrace=False)
            self._check_running()
            time.sleep(0.25)

    def wait_until_running(self, count: int, app: str | None = None, seconds: float = 180) -> Objects:
        """Until there are exactly `count` such pods, and all are Ready."""
        pods: Objects = []

        def running() -> bool:
            pods[:] = self.pods(app)
            return len(pods) == count and all(map(is_ready, pods))

        self.wait_until(f"exactly {count} pods of {app or 'any app'} run", running, seconds)
        return pods

    def wait_until_metrics(self, wanted: Mapping[str, float]) -> None:
        """Of the newest controller. They are as of its last look at the cluster, so they trail what a test sees."""
        self.wait_until(f"the metrics show {wanted}", lambda: self.controllers[-1].metrics().items() >= wanted.items())

    def wait_until_open(self, count: int) -> None:
        """Until so many nodes take pods. Kubernetes taints each new one for a moment."""
        self.wait_until(f"{count} nodes are open", lambda: sum(not is_closed(node) for node in self.nodes()) == count)

    def describe(self) -> str:
        try:
            lines = self._describe_objects()
        except ApiError as error:
            lines = [str(error)]
        return "\n".join([*lines, *(controller.tail() for controller in self.controllers)])

    def empty(self) -> None:
        """Deletes what earlier tests left. Namespaces and PriorityClasses stay."""
        self.plane.start_api_server()

        def finds_nothing() -> bool:
            return sum(map(self._delete_all, RESOURCES_OF_TESTS)) == 0

        # The first sweep is slow, and a wait would then pause for three times as long.
        if not finds_nothing():
            self.wait_until("the cluster is empty", finds_nothing)

    def finish(self) -> None:
        running = [controller for controller in self.controllers if controller.should_run]
        for controller in running:
            controller.resume()
            controller.stop()
        for controller in running:
            assert controller.exit_code == 0, controller.tail(60)
        forbidden = {
            f"{request['verb']} {request['requestURI']}"
            for request in self.requests()
            if request.get("annotations", {}).get("authorization.k8s.io/decision") == "forbid"
            and not self._is_allowed_now(request)
        }
        assert not forbidden, "deploy/rbac.yaml does not allow all that the controller does"

    def _is_allowed_now(self, request: Object) -> bool:
        """An API server that is starting forbids everything until it has read the roles."""
        self.plane.start_api_server()
        review = {"user": request["user"]["username"], "groups": request["user"]["groups"]}
        if target := request.get("objectRef"):
            named = {key: target.get(key, "") for key in ("namespace", "resource", "subresource", "name")}
            review["resourceAttributes"] = named | {"verb": request["verb"], "group": target.get("apiGroup", "")}
        else:
            review["nonResourceAttributes"] = {"verb": request["verb"], "path": request["requestURI"].split("?")[0]}
        answer = self.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": review})
        return answer["status"]["allowed"]

    def _check_running(self) -> None:
        self.plane.check_running()
        for controller in self.controllers:
            if controller.should_run:
                controller.check_running()

    def _delete_all(self, resource: str) -> int:
        items = self.api.list(resource)
        for namespace in {item["metadata"].get("namespace", "") for item in items}:
            self.api.delete(resource, "", namespace, at_once=True)
        for metadata in (item["metadata"] for item in items if item["metadata"].get("finalizers")):
            change = {"metadata": {"finalizers": None}}
            self.api.patch(resource, metadata["name"], change, metadata.get("namespace", ""))
        # The API server renews a Lease of its own, and the control plane may yet post Events.
        return 0 if resource in ("leases", "events") else len(items)

    def _describe_objects(self) -> list[str]:
        pods, nodes, claims = self.api.list("pods"), self.nodes(), self.claims()
        pending = [pod for pod in pods if "nodeName" not in pod["spec"]]
        lines = [f"--- {len(pods)} pods: {sum(map(is_ready, pods))} ready, {len(pending)} pending"]
        for pod in pending[:10]:
            nominated = pod["status"].get("nominatedNodeName", "none")
            lines.append(f"{name_of(pod)}, nominated {nominated}: {condition(pod, 'PodScheduled').get('message')}")
        lines.append(f"--- {len(nodes)} nodes")
        load = Counter(pod["spec"].get("nodeName") for pod in pods)
        for node in nodes[:20]:
            taints = [taint["key"] for taint in node["spec"].get("taints", [])]
            lines.append(f"{name_of(node)}: ready {is_ready(node)}, {load[name_of(node)]} pods, taints {taints}")
        lines.append(f"--- {len(claims)} claims")
        for claim in claims[:20]:
            status = claim.get("status", {})
            lines.append(f"{name_of(claim)}: {status.get('phase')} {status.get('cause', '')}")
        return lines
