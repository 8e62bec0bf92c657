"""The cluster tests' ways to look and to wait, on real nodes. Each scenario has a pool and an app of its own name."""

import subprocess
from pathlib import Path

from rig.builders import POOL, deployment, pool
from rig.cluster import Cluster, name_of

from tools.cluster.api import Object, Objects
from tools.cluster.real.cluster import NAME, RealCluster
from tools.cluster.real.machine import PAUSE_IMAGE, Machine

CONTROLLER = "app.kubernetes.io/name=stowage"
OWNER = "example.com/owner"
SERVE = "trap exit TERM; echo serving; busybox sleep inf & wait"


def own_pool(name: str, labels: dict[str, str] | None = None, taints: Objects | None = None, **spec) -> Object:
    taint = {"key": OWNER, "value": name, "effect": "NoSchedule"}
    disruption = {"consolidateAfter": "0s", "budgets": [{"nodes": "100%"}]}
    return pool(name, labels=labels, node={"taints": [taint, *(taints or [])]}, disruption=disruption, **spec)


def own_app(name: str, replicas: int = 1, script: str = SERVE, **pod_fields) -> Object:
    made = deployment(name, replicas, tolerations=[{"key": OWNER, "value": name}], **pod_fields)
    made["spec"]["template"]["spec"]["containers"][0] |= {"image": PAUSE_IMAGE, "args": ["sh", "-c", script]}
    return made


class Nodes(Cluster):
    def __init__(self, real: RealCluster, stowage: Path, folder: Path) -> None:
        super().__init__(real.plane, stowage, folder)
        self.real = real

    def of_pool(self, name: str) -> Objects:
        return self.api.list("nodes", labels=f"{POOL}={name}")

    def machines(self, pool_name: str = "") -> set[str]:
        return {name for name in self.real.host.names(NAME) if name.startswith(pool_name)}

    def machine_of(self, node: Object) -> Machine:
        return self.real.host.machines[node["spec"]["providerID"].removeprefix("local://")]

    def claim_of(self, node: Object) -> Object:
        claim = self.api.get("nodeclaims", node["metadata"]["labels"]["stowage.dev/claim"])
        assert claim
        return claim

    def run_on(self, node: Object, *command: str) -> None:
        """In the machine's own namespaces."""
        launcher = self.machine_of(node).console.pid
        (first,) = Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split()
        subprocess.run(["nsenter", "--target", first, "--mount", "--pid", *command], check=True)

    def logs(self, pod: Object) -> str:
        return self.api.request("GET", f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{name_of(pod)}/log")

    def wait_until_serving(self, count: int, app: str) -> Objects:
        pods = self.wait_until_running(count, app)
        self.wait_until(f"the containers of {app} have run", lambda: all("serving" in self.logs(pod) for pod in pods))
        return pods

    def wind_up(self, name: str) -> None:
        self.scale(name, 0)
        self.wait_until(f"the machines of {name} are gone", lambda: not self.machines(name) and not self.of_pool(name))

    def describe(self) -> str:
        running = self.api.list("pods", "kube-system", CONTROLLER, "status.phase=Running")
        consoles = [machine.console.tail(5) for machine in list(self.real.host.machines.values())]
        return "\n".join([super().describe(), *consoles, *(self.logs(pod)[-6000:] for pod in running)])
