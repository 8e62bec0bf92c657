"""Runs a cluster with real kubelets, and the chart's controller on it, until Ctrl-C."""

import argparse
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from tools.cluster.api import read_manifests
from tools.cluster.control_plane import ROOT, find_program
from tools.cluster.real import relay, sandbox
from tools.cluster.real.cluster import real_cluster
from tools.cluster.real.machine import PAUSE_IMAGE
from tools.cluster.session import ENDINGS, until_interrupted

FOLDER = ROOT / "build/real-cluster"
IMAGES = ROOT / "build/images"
LISTENER = "STOWAGE_LISTENER"

WELCOME = """\
The cluster is up. In another terminal:

  export KUBECONFIG={kubeconfig} PATH={programs}:"$PATH"
  kubectl create deployment web --image={image} --replicas=0
  kubectl set resources deployment web --requests=cpu=750m,memory=1Gi
  kubectl scale deployment web --replicas=8
  kubectl get nodeclaims,nodes,pods -o wide
  kubectl exec deploy/web -- busybox hostname
  kubectl -n kube-system logs -l app.kubernetes.io/name=stowage -f

Each machine's logs are in {folder}/machines. Ctrl-C stops everything.
"""


def run(stowage: Path, flags: list[str]) -> None:
    listener = socket.socket(fileno=int(os.environ[LISTENER]))
    with real_cluster(FOLDER, stowage, IMAGES) as cluster:
        cluster.install(flags)
        cluster.plane.api.apply(read_manifests(Path(__file__).with_name("pool.yaml")))
        relay.start(listener)
        kubeconfig = FOLDER / "admin.kubeconfig"
        kubeconfig.touch(mode=0o600)
        outside = f"https://127.0.0.1:{listener.getsockname()[1]}"
        kubeconfig.write_text(cluster.plane.admin_kubeconfig.read_text().replace(cluster.plane.server, outside))
        os.chown(kubeconfig, int(os.environ.get("SUDO_UID", 0)), -1)
        programs = ":".join(shlex.quote(str(each.parent)) for each in (stowage, Path(find_program("kubectl"))))
        words = {"kubeconfig": shlex.quote(str(kubeconfig)), "programs": programs, "folder": FOLDER}
        print(WELCOME.format(image=PAUSE_IMAGE, **words), flush=True)
        while True:
            cluster.plane.check_running()
            time.sleep(1)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="./dev cluster --real", description=__doc__, epilog="Other flags go to `stowage run`.", allow_abbrev=False
    )
    parser.add_argument("--real", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--stowage", type=Path, default=ROOT / "build/release/bin/stowage", help="the program to run")
    options, flags = parser.parse_known_args()
    if sandbox.is_inside():
        until_interrupted(FOLDER, lambda: run(options.stowage.resolve(), flags))
        return
    if why := sandbox.obstacle():
        sys.exit(f"Real nodes cannot run here: {why}")
    listener = socket.create_server(("127.0.0.1", 0))
    os.environ[LISTENER] = str(listener.fileno())
    command = sandbox.confined([sys.executable, "-m", "tools.cluster.real", *sys.argv[1:]])
    inside = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[listener.fileno()], process_group=0)
    for ending in ENDINGS:  # unshare passes no signal on, so its whole group is told
        signal.signal(ending, lambda *_: os.killpg(inside.pid, signal.SIGINT))
    sys.exit(inside.wait())


if __name__ == "__main__":
    main()
