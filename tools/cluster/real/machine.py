"""One machine: its network, its files, and the process that its namespaces end with."""

import json
import uuid
from dataclasses import dataclass
from pathlib import Path

from tools.cluster.control_plane import find_program
from tools.cluster.process import Process
from tools.cluster.real import cgroups
from tools.cluster.real.sandbox import BRIDGE, CNI_PLUGINS, GATEWAY, ip

HERE = Path(__file__).parent
PAUSE_IMAGE = "localhost/busybox:1"
DISK_MEBIBYTES = 4096

CONTAINERD = f"""\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "{PAUSE_IMAGE}"
  restrict_oom_score_adj = true
  disable_apparmor = true
  disable_hugetlb_controller = true
  cni = {{bin_dir = "{CNI_PLUGINS}", conf_dir = "/run/machine/cni"}}
"""

# The kubelet would set these for the whole computer, so it is shown files that hold what it wants.
KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


@dataclass(frozen=True)
class Size:
    cpus: int
    mebibytes: int


def _hardware(size: Size) -> dict[str, object]:
    """What is laid over /proc and /sys. Real hugepages belong to the whole computer, so these are only counts."""
    files: dict[str, object] = {f"sysctl/{name}": value for name, value in KERNEL_SETTINGS.items()}
    files["meminfo"] = f"MemTotal: {size.mebibytes * 1024} kB\nSwapTotal: 0 kB\nSwapFree: 0 kB"
    files["system/cpu/online"] = f"0-{size.cpus - 1}"
    for cpu in range(size.cpus):
        files[f"system/cpu/cpu{cpu}/topology/core_id"] = cpu
        files[f"system/cpu/cpu{cpu}/topology/physical_package_id"] = 0
    for kibibytes in (2048, 1024**2):
        files[f"mm/hugepages/hugepages-{kibibytes}kB/nr_hugepages"] = 0
    return files


class Machine:
    """`number` is its place in the network, from 2 to 254. Its logs stay in `folder`. Start it as a `Process`."""

    def __init__(self, folder: Path, name: str, number: int, size: Size, boot_data: str, images: Path) -> None:
        self.folder = folder
        self.number = number
        self._namespace = f"machine-{number}"
        self._pods = f"10.78.{number}.0/24"
        ipam = {"type": "host-local", "subnet": self._pods, "routes": [{"dst": "0.0.0.0/0"}]}
        network = {"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": ipam}]}
        files = _hardware(size) | {"containerd.toml": CONTAINERD, "cni/10.conflist": json.dumps(network)}
        folder.mkdir(mode=0o700, parents=True)
        for path, content in (files | {"boot-data": boot_data, "hostname": name}).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(f"{content}\n")
        self._connect()
        self._groups = cgroups.make(f"stowage-{uuid.uuid4().hex[:12]}")
        programs = [find_program(each) for each in ("kubelet", "kubeadm", "containerd", "ctr", "runc")]
        command: list[str | Path] = ["nsenter", f"--net=/run/netns/{self._namespace}"]
        command += ["unshare", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child", HERE / "boot.sh"]
        environment = {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "FOLDER": str(folder),
            "IMAGES": str(images),
            "DISK": f"{DISK_MEBIBYTES}m",
            "CGROUPS": "\n".join(map(str, self._groups)),
            "PROGRAMS": "\n".join(programs),
        }
        self.console = Process(command, folder / "console.log", environment)

    def wait_until_joined(self) -> None:
        self.console.wait_for(lambda: "The boot data" in self.console.output())
        if "The boot data is done" not in self.console.output():
            raise RuntimeError(f"a machine could not join\n{self.console.tail()}")

    def destroy(self) -> None:
        self.console.kill()
        cgroups.remove(self._groups)
        ip(f"route del {self._pods}", f"link del {self._namespace}", f"netns del {self._namespace}")

    def _connect(self) -> None:
        address = f"{GATEWAY.rpartition('.')[0]}.{self.number}"
        ip(
            f"netns add {self._namespace}",
            f"link add {self._namespace} master {BRIDGE} up type veth peer eth0 netns {self._namespace}",
            f"route add {self._pods} via {address}",
        )
        ip(
            "link set lo up",
            f"link set eth0 address 02:00:00:00:00:{self.number:02x} up",
            f"address add {address}/24 dev eth0",
            f"route add default via {GATEWAY}",
            namespace=self._namespace,
        )
