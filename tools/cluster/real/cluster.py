"""The whole: a control plane, two nodes of no pool, and the chart's controller running on them."""

import json
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import urllib3
import yaml

from tools.cluster.api import Object
from tools.cluster.control_plane import ROOT, find_program
from tools.cluster.real import sandbox
from tools.cluster.real.host import Host
from tools.cluster.real.machine import PAUSE_IMAGE
from tools.cluster.real.plane import KubeadmPlane

NAME = "local"
SYSTEM_NODES = ("system-1", "system-2")


@dataclass(frozen=True)
class RealCluster:
    plane: KubeadmPlane
    host: Host

    def run(self, program: str, *arguments: str | Path) -> str:
        """Runs helm or kubectl on the cluster, and returns its output."""
        command = [find_program(program), f"--kubeconfig={self.plane.admin_kubeconfig}", *arguments]
        environment = {"HOME": str(self.plane.folder)}
        result = subprocess.run(command, capture_output=True, text=True, env=environment)
        if result.returncode != 0:
            raise RuntimeError(f"{program} failed: {result.stdout}{result.stderr}")
        return result.stdout

    def providers_file(self) -> Object:
        join = {"kind": "kubeadm", "server": self.plane.server, "caCertHash": self.plane.authority_hash()}
        local = {"url": self.host.url, "http": {"allowPlainHttp": True}}
        return {"cluster": NAME, "bootstrap": join, "providers": [{"local": local}]}

    def install(self, flags: list[str]) -> None:
        """Installs or upgrades the chart, and waits for its pods. `flags` go to `stowage run`."""
        values = self.plane.folder / "values.yaml"
        image = {"tag": "local", "pullPolicy": "Never"}
        values.write_text(yaml.safe_dump({"image": image, "config": self.providers_file(), "extraArgs": flags}))
        chart = ROOT / "deploy/chart"
        self.run("helm", "upgrade", "--install", "stowage", chart, "--namespace=kube-system", "--wait", "-f", values)


def _pack_images(stowage: Path, images: Path) -> None:
    pack = ROOT / "tools/image.sh"
    subprocess.run([pack, stowage, "localhost/stowage:local", images / "stowage.tar"], check=True)
    subprocess.run([pack, find_program("busybox"), PAUSE_IMAGE, images / "busybox.tar", "sleep", "inf"], check=True)


def _start_system_nodes(plane: KubeadmPlane, host: Host) -> None:
    token = f"{secrets.token_hex(3)}.{secrets.token_hex(8)}"
    plane.admit_machines(token)
    discovery = {"apiServerEndpoint": f"{sandbox.API_ADDRESS}:443", "caCertHashes": [plane.authority_hash()]}
    join = {
        "apiVersion": "kubeadm.k8s.io/v1beta4",
        "kind": "JoinConfiguration",
        "discovery": {"bootstrapToken": discovery | {"token": token}},
        # Other pods are to need machines of their own.
        "nodeRegistration": {"taints": [{"key": "CriticalAddonsOnly", "effect": "NoSchedule"}]},
    }
    boot_data = f"echo '{json.dumps(join)}' >/run/join.yaml && kubeadm join --config /run/join.yaml"
    for index, name in enumerate(SYSTEM_NODES):
        order = {"name": name, "type": "small", "bootData": boot_data}
        urllib3.request("PUT", f"{host.url}/clusters/system/machines/system{index}", json=order)
    for machine in host.machines.values():
        machine.wait_until_joined()
    plane.api.delete("secrets", f"bootstrap-token-{token[:6]}", "kube-system")


@contextmanager
def real_cluster(folder: Path, stowage: Path, images: Path) -> Iterator[RealCluster]:
    """Only in a sandbox. Its state and logs go in `folder`, and two images in `images`. It installs no chart."""
    sandbox.lay_network()
    _pack_images(stowage, images)
    with KubeadmPlane(folder / "plane") as plane, Host(folder / "machines", images) as host:
        _start_system_nodes(plane, host)
        yield RealCluster(plane, host)
