"""Runs a control plane and `stowage run` on the fake cloud until Ctrl-C."""

import argparse
import shlex
import time
from itertools import pairwise
from pathlib import Path

from tools.cluster.api import read_manifests
from tools.cluster.control_plane import ROOT, ControlPlane, find_program
from tools.cluster.process import Process, free_ports
from tools.cluster.session import until_interrupted

FOLDER = ROOT / "build/cluster"

WELCOME = """\
The cluster is up. In another terminal:

  export KUBECONFIG={kubeconfig} PATH={programs}:"$PATH"
  kubectl create deployment web --image=none --replicas=0
  kubectl set resources deployment web --requests=cpu=750m,memory=1Gi
  kubectl scale deployment web --replicas=100
  kubectl get nodeclaims,nodes
  kubectl scale deployment web --replicas=10
  curl http://{address}/metrics

Logs are in {folder}. The controller's follows; Ctrl-C stops everything.
"""


def follow(controller: Process, plane: ControlPlane) -> None:
    with controller.log.open(errors="replace") as log:
        while True:
            print(log.read(), end="", flush=True)
            controller.check_running()
            plane.check_running()
            time.sleep(0.2)


def start_controller(plane: ControlPlane, folder: Path, stowage: Path, address: str, flags: list[str]) -> Process:
    plane.api.apply(read_manifests(Path(__file__).with_name("default-pool.yaml")))
    if "--steering=bind" in flags or ("--steering", "bind") in pairwise(flags):
        plane.api.apply(read_manifests(ROOT / "deploy/optional/bind.yaml"))
    command: list[str | Path] = [stowage, "run", "--kubeconfig", plane.stowage_kubeconfig, "--listen", address]
    command += ["--fake-cloud", folder / "cloud.journal", "--fake-kubeconfig", plane.admin_kubeconfig, *flags]
    return Process(command, folder / "stowage.log")


def run(stowage: Path, address: str, flags: list[str]) -> None:
    programs = [stowage.parent, Path(find_program("kubectl")).parent]
    with ControlPlane(FOLDER) as plane:
        plane.install_stowage()
        controller = start_controller(plane, FOLDER, stowage, address, flags)
        try:
            welcome = WELCOME.format(
                kubeconfig=shlex.quote(str(plane.admin_kubeconfig)),
                programs=":".join(shlex.quote(str(each)) for each in programs),
                address=address,
                folder=FOLDER,
            )
            print(welcome, flush=True)
            follow(controller, plane)
        finally:
            controller.stop(seconds=10)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev cluster", description=__doc__, epilog="Other flags go to `stowage run`.", allow_abbrev=False
    )
    parser.add_argument("--stowage", type=Path, default=ROOT / "build/release/bin/stowage", help="the program to run")
    parser.add_argument("--listen", metavar="HOST:PORT", help="for metrics; by default, a free port of 127.0.0.1")
    options, flags = parser.parse_known_args()
    address = options.listen or f"127.0.0.1:{free_ports(1)[0]}"
    until_interrupted(FOLDER, lambda: run(options.stowage.resolve(), address, flags))


if __name__ == "__main__":
    main()
