"""Namespaces that hold a whole cluster, reach nothing else, and end with their first process.

`python -m tools.cluster.real.sandbox COMMAND...` runs a command in new ones, or exits with 77 if it cannot.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tools.cluster.control_plane import MissingProgram, find_program

SKIPPED = 77
UNSHARE = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
MARK = "STOWAGE_SANDBOX"
CNI_PLUGINS = Path("/usr/lib/cni")

BRIDGE = "machines"
GATEWAY = "10.77.0.1"
# The API server has the address of its own Service, so pods reach it with no kube-proxy.
API_ADDRESS = "10.96.0.1"


def obstacle() -> str:
    """Why machines cannot run here, if they cannot."""
    try:
        for program in ("kubelet", "kubeadm", "helm", "containerd", "ctr", "runc", "busybox", "ip", "umoci"):
            find_program(program)
    except MissingProgram as error:
        return str(error)
    if not (CNI_PLUGINS / "ptp").exists():
        return f"{CNI_PLUGINS} has no CNI plugins"
    if not shutil.which("unshare"):
        return "there is no unshare on PATH"
    trial = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    return f"namespaces cannot be made, which takes root: {trial.stderr.strip()}" if trial.returncode else ""


def is_inside() -> bool:
    return os.environ.get(MARK) == os.readlink("/proc/self/ns/net")


def confined(command: list[str]) -> list[str]:
    """What runs `command` in new namespaces. They also end with the process that starts it."""
    marked = ["sh", "-c", f'{MARK}=$(readlink /proc/self/ns/net) exec "$@"', "sh", *command]
    return ["setpriv", "--pdeathsig", "KILL", "--", *UNSHARE, *marked]


def ip(*commands: str, namespace: str = "") -> None:
    selector = ["-netns", namespace] if namespace else []
    subprocess.run([find_program("ip"), *selector, "-batch", "-"], input="\n".join(commands), text=True, check=True)


def lay_network() -> None:
    if not is_inside():
        raise RuntimeError("real machines run only in a sandbox; see tools/cluster/real/sandbox.py")
    Path("/run/netns").mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/run/netns"], check=True)
    ip(
        "link set lo up",
        f"link add {BRIDGE} address 02:00:00:00:00:01 up type bridge",
        f"address add {GATEWAY}/24 dev {BRIDGE}",
        f"address add {API_ADDRESS}/32 dev {BRIDGE}",
    )
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")  # of this network namespace alone


if __name__ == "__main__":
    if why := obstacle():
        print(f"Skipped: {why}")
        sys.exit(SKIPPED)
    words = confined(sys.argv[1:])
    os.execvp(words[0], words)
