"""Seeded problems that mix every kind of constraint that kube-scheduler filters on."""

import random
from dataclasses import dataclass, field

from rig import builders, market
from rig.builders import CAPACITY_TYPE, HOSTNAME, INSTANCE_TYPE, ZONE, requirement
from rig.market import ARCH, CORES, GPU, HUGEPAGES, TYPES, ZONES
from tools.cluster.api import Object, Objects

TEAM = "example.com/team"
RACK = "example.com/rack"
FUSE = "example.com/fuse"
GROUP = "stowage.dev/group"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NAMESPACES = ["default", "kube-public"]


@dataclass
class Problem:
    pools: Objects = field(default_factory=list)
    machines: Objects = field(default_factory=list)  # running nodes and their CSINodes
    daemon_sets: Objects = field(default_factory=list)
    volumes: Objects = field(default_factory=list)
    volume_claims: Objects = field(default_factory=list)
    running: Objects = field(default_factory=list)
    pending: Objects = field(default_factory=list)
    not_offered: set[tuple[str, str]] = field(default_factory=set)
    policy: str = "cheapest"


class Generator(random.Random):
    def problem(self) -> Problem:
        self.made = Problem(policy=self.choice(["cheapest", "resilient"]))
        self.made.not_offered = {(name, zone) for name in TYPES for zone in ZONES if self.chance(15)}
        self.made.pools = [self.pool(index) for index in range(self.randint(1, 3))]
        self.made.daemon_sets = [self.daemon_set(index) for index in range(self.randint(0, 2))]
        self.hosts = [f"running-{index}" for index in range(self.choice([0, 2, 4]))]
        self.made.machines = [part for name in self.hosts for part in self.machine(name)]
        self.apps = [f"app{index}" for index in range(self.randint(5, 9))]
        self.free_hosts = self.hosts * 2
        for app in self.apps:
            self.add_workload(app)
        return self.made

    def chance(self, percent: int) -> bool:
        return self.randrange(100) < percent

    def some(self, values: list[str]) -> list[str]:
        return self.sample(values, self.randint(1, len(values) - 1))

    def taint(self, *effects: str) -> Object:
        return {"key": "dedicated", "value": self.choice(["a", "b"]), "effect": self.choice(effects)}

    def toleration(self) -> Object:
        by_value = {"key": "dedicated", "value": self.choice(["a", "b"])}
        by_effect = {"key": "dedicated", "operator": "Exists", "effect": "NoSchedule"}
        return self.choice([by_value, by_effect, {"key": "dedicated", "operator": "Exists"}, {"operator": "Exists"}])

    def node_requirement(self) -> Object:
        return self.choice(
            [
                requirement(ZONE, *self.some(ZONES), operator=self.choice(["In", "NotIn"])),
                requirement(INSTANCE_TYPE, *self.some(list(TYPES)), operator=self.choice(["In", "NotIn"])),
                requirement(ARCH, self.choice(["amd64", "arm64"])),
                requirement(CAPACITY_TYPE, self.choice(["spot", "on-demand"])),
                requirement(CORES, "4", operator=self.choice(["Gt", "Lt"])),
                requirement(TEAM, operator=self.choice(["Exists", "DoesNotExist"])),
                requirement(RACK, "r1", operator=self.choice(["In", "NotIn"])),
            ]
        )

    def pool(self, index: int) -> Object:
        requirements = [requirement(CAPACITY_TYPE, *self.choice([["on-demand"], ["on-demand", "spot"]]))]
        if self.chance(30):
            requirements.append(requirement(ZONE, *self.sample(ZONES, 2)))
        if self.chance(50):
            requirements.append(requirement(RACK, "r1", "r2"))
        tainted = index > 0 and self.chance(70)
        taints = [self.taint("NoSchedule", "NoExecute", "PreferNoSchedule")] if tainted else []
        resources = [{"name": FUSE, "quantity": "3"}, {"name": HUGEPAGES, "fromRequests": True}]
        return builders.pool(
            f"pool{index}",
            requirements,
            labels={TEAM: "blue"} if self.chance(50) else {},
            node={"taints": taints},
            resources=[each for each in resources if self.chance(75)],
            weight=self.choice([1, 1, 50]),
        )

    def machine(self, name: str) -> Objects:
        return market.machine(
            name,
            self.choice(["roomy", "large", "gpu"]),
            self.choice(ZONES),
            labels={key: value for key, value in ((TEAM, "blue"), (RACK, "r1")) if self.chance(50)},
            resources={HUGEPAGES: "2Gi", FUSE: "1"} if self.chance(30) else {},
            taints=[self.taint("NoSchedule")] if self.chance(25) else [],
            unschedulable=self.chance(10),
        )

    def daemon_set(self, index: int) -> Object:
        return builders.daemon_set(
            f"daemon{index}",
            cpu=self.choice(["100m", "300m"]),
            memory="256Mi",
            host_port=8000 + index if self.chance(40) else None,
            tolerations=[self.toleration()] if self.chance(60) else [],
            affinity=builders.on_nodes([self.node_requirement()]) if self.chance(40) else {},
        )

    def selector(self, app: str, own_percent: int) -> Object:
        if self.chance(own_percent):
            return builders.selecting(app)
        several = {"matchExpressions": [requirement("app", app, self.choice(self.apps))]}
        return self.choice([several, builders.selecting(self.choice([*self.apps, "daemon0"]))])

    def pod_term(self, app: str, own_percent: int, keys: list[str]) -> Object:
        term = {"topologyKey": self.choice(keys), "labelSelector": self.selector(app, own_percent)}
        return term | self.choice([{}, {}, {"namespaceSelector": {}}, {"namespaces": NAMESPACES}])

    def affinity(self, app: str) -> Object:
        affinity: Object = {}
        if self.chance(35):
            sizes = [self.randint(1, 2) for _ in range(self.randint(1, 2))]
            affinity |= builders.on_nodes(*([self.node_requirement() for _ in range(size)] for size in sizes))
        if self.chance(25):
            terms = [self.pod_term(app, 30, [ZONE, ZONE, HOSTNAME, RACK]) for _ in range(self.choice([1, 1, 1, 2]))]
            affinity["podAffinity"] = {REQUIRED: terms}
        if self.chance(25):
            affinity["podAntiAffinity"] = {REQUIRED: [self.pod_term(app, 50, [HOSTNAME, HOSTNAME, ZONE, RACK])]}
        return affinity

    def spread(self, app: str, key: str) -> Object:
        options = {"minDomains": 3, "nodeTaintsPolicy": "Honor", "nodeAffinityPolicy": "Ignore"}
        chosen = {name: value for name, value in options.items() if self.chance(20)}
        return builders.spread(app, key, maxSkew=self.choice([1, 1, 2]), labelSelector=self.selector(app, 75), **chosen)

    def helper(self) -> Object:
        """An init container, or a sidecar."""
        container = {"name": "helper", "image": "none", "resources": {"requests": {"cpu": self.choice(["200m", "1"])}}}
        return container | ({"restartPolicy": "Always"} if self.chance(50) else {})

    def disk(self, name: str, namespace: str) -> Object:
        """Adds a volume in one zone with its claim, and returns the pod's mention of it."""
        size, common = {"storage": "1Gi"}, {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
        volume = {
            "capacity": size,
            "csi": {"driver": market.DISK_DRIVER, "volumeHandle": name},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [self.in_one_zone()]}]}},
        }
        self.made.volumes.append(builders.manifest("v1", "PersistentVolume", name, spec=common | volume))
        wish = {"resources": {"requests": size}, "volumeName": name}
        claim = builders.manifest("v1", "PersistentVolumeClaim", name, spec=common | wish)
        claim["metadata"]["namespace"] = namespace
        self.made.volume_claims.append(claim)
        return {"name": "data", "persistentVolumeClaim": {"claimName": name}}

    def in_one_zone(self) -> Object:
        return requirement(ZONE, self.choice(ZONES))

    def add_workload(self, app: str) -> None:
        namespace = NAMESPACES[self.chance(15)]
        keys = self.sample([ZONE, ZONE, HOSTNAME, CAPACITY_TYPE, RACK], self.choice([0, 0, 0, 1, 1, 2]))
        fields: Object = {
            "affinity": self.affinity(app),
            "topologySpreadConstraints": [self.spread(app, key) for key in dict.fromkeys(keys)],
            "tolerations": [self.toleration()] if self.chance(50) else [],
            "host_port": self.choice([8000, 9000]) if self.chance(15) else None,
        }
        while self.free_hosts and self.chance(40):
            host = self.free_hosts.pop(self.randrange(len(self.free_hosts)))
            name = f"{app}-old{len(self.made.running)}"
            self.add_pod(self.made.running, name, app, namespace, cpu="1", nodeName=host, **fields)

        fields["cpu"] = self.choice(["100m", "450m", "900m", "1300m", "1900m"])
        fields["memory"] = self.choice(["256Mi", "1Gi", "2560Mi", "5Gi"])
        fields["limits"] = self.choice([{GPU: "1"}, {FUSE: "1"}, {HUGEPAGES: "2Gi"}]) if self.chance(30) else {}
        fields["initContainers"] = [self.helper()] if self.chance(20) else []
        if self.chance(15):
            fields |= {"labels": {GROUP: self.choice(["left", "right"])}, "annotations": {f"{GROUP}-topology": ZONE}}
        has_disks = self.chance(12)
        for name in (f"{app}-{index}" for index in range(self.randint(1, 8))):
            volumes = [self.disk(name, namespace)] if has_disks else []
            self.add_pod(self.made.pending, name, app, namespace, volumes=volumes, **fields)

    @staticmethod
    def add_pod(pods: Objects, name: str, app: str, namespace: str, **fields) -> None:
        pods.append(builders.pod(name, app, **fields))
        pods[-1]["metadata"]["namespace"] = namespace


def random_problem(seed: int) -> Problem:
    return Generator(seed).problem()
