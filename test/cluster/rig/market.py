"""A small catalog, and the Node that each of its machines becomes, worked out here and not by Stowage."""

from dataclasses import dataclass
from pathlib import Path

from rig import builders
from rig.builders import CAPACITY_TYPE, INSTANCE_TYPE, REGION, ZONE
from tools.cluster.api import Object, Objects

ARCH = "kubernetes.io/arch"
CORES = "example.com/cores"
GPU = "nvidia.com/gpu"
HUGEPAGES = "hugepages-1Gi"
DISK_DRIVER = "disk.example.com"
DISKS_PER_NODE = 2
ZONES = ["home-a", "home-b", "home-c"]


@dataclass(frozen=True)
class MachineType:
    cores: int
    gibibytes: int
    pods: int
    arch: str
    price: float
    gpus: int = 0

    def labels(self) -> dict[str, str]:
        return {ARCH: self.arch, "kubernetes.io/os": "linux", CORES: str(self.cores)}

    def allocatable(self, hugepage_gibibytes: int = 0) -> dict[str, str]:
        return {
            "cpu": f"{self.cores * 1000 - 100}m",
            "memory": f"{(self.gibibytes - hugepage_gibibytes) * 1024 - 512}Mi",
            "pods": str(self.pods),
            GPU: str(self.gpus),
        }


TYPES = {
    "small": MachineType(2, 8, 6, "amd64", 0.10),
    "arm": MachineType(4, 8, 10, "arm64", 0.15),
    "roomy": MachineType(4, 32, 12, "amd64", 0.26),
    "large": MachineType(8, 16, 16, "amd64", 0.34),
    "gpu": MachineType(8, 32, 16, "amd64", 1.10, gpus=2),
}


def write_catalog(folder: Path, not_offered: set[tuple[str, str]]) -> Path:
    """Every type in every zone, but for these pairs."""
    types: Objects = [
        {"name": name, "capacity:cpu": each.cores, "capacity:memory": f"{each.gibibytes}Gi"}
        | {"capacity:pods": each.pods, f"capacity:{GPU}": each.gpus}
        | {f"capacity:attachable-volumes/{DISK_DRIVER}": DISKS_PER_NODE}
        | {f"allocatable:{resource}": amount for resource, amount in each.allocatable().items()}
        | {f"label:{key}": value for key, value in each.labels().items()}
        for name, each in TYPES.items()
    ]
    offerings: Objects = [
        {"instance_type": name, "region": "home", "zone": zone, "capacity_type": capacity_type}
        | {"price_per_hour": f"{each.price * share:.4f}"}
        for name, each in TYPES.items()
        for index, zone in enumerate(ZONES)
        for capacity_type, share in (("on-demand", 1), ("spot", 0.4 + index / 20))
        if (name, zone) not in not_offered
    ]
    folder.mkdir()
    for name, rows in (("instance_types.csv", types), ("offerings.csv", offerings)):
        lines = [list(rows[0]), *(list(row.values()) for row in rows)]
        (folder / name).write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    return folder


def machine(
    name: str,
    type_name: str,
    zone: str,
    capacity_type: str = "on-demand",
    labels: builders.Texts = None,
    resources: builders.Texts = None,
    **spec: object,
) -> Objects:
    """Its CSINode and its Node. `resources` are those that the type lacks, with hugepages in Gi."""
    kind, resources = TYPES[type_name], dict(resources or {})
    allocatable = kind.allocatable(int(resources.get(HUGEPAGES, "0").removesuffix("Gi"))) | resources
    bought = {INSTANCE_TYPE: type_name, REGION: "home", ZONE: zone, CAPACITY_TYPE: capacity_type}
    driver: Object = {"name": DISK_DRIVER, "nodeID": name, "allocatable": {"count": DISKS_PER_NODE}}
    return [
        builders.manifest("storage.k8s.io/v1", "CSINode", name, spec={"drivers": [driver]}),
        builders.node(name, allocatable, kind.labels() | bought | dict(labels or {}), **spec),
    ]
