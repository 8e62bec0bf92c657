"""Seeded problems whose pods claim devices in every way that Kubernetes allows.

They keep clear of these faults of Kubernetes 1.34's allocator:
- distinctAttribute compares addresses, not values. So it is used only of attributes that no two devices have alike.
- For a request's nth device, it checks the room of the slice's nth, and crashes if there is none. So a shared device
  is alone in its slice, and a request that can span slices asks for no more than the smallest has.
- A partition that a taint or a constraint rules out keeps its counters drawn. So partitions have neither.
- A constraint that `All` cannot keep is an error, which stops the pod on every node. So `All` has none.
"""

import random
from dataclasses import dataclass, field

from rig import builders, market
from rig.builders import CAPACITY_TYPE, INSTANCE_TYPE, claim, claim_template, device_class, requirement
from rig.hardware import CARD, MIG, NIC, POOL, WORN, Hardware, random_hardware, random_taint
from tools.cluster.api import Object, Objects

EXTENDED_RESOURCE = "example.com/card"
CLASSES = [
    device_class("card", f"device.driver == '{CARD}'", extendedResourceName=EXTENDED_RESOURCE),
    device_class("mig", f"device.driver == '{MIG}'"),
    device_class("nic", f"device.driver == '{NIC}'"),
    device_class("accelerator", f"device.driver in ['{CARD}', '{MIG}']"),
]
CARD_SELECTORS = [
    f"device.attributes['{CARD}'].model == 'new'",
    f"device.attributes['{CARD}'].model.startsWith('o')",
    f"device.attributes['{CARD}'].numa < 1",
    f"device.attributes['{CARD}'].firmware.isGreaterThan(semver('1.9.0'))",
    f"device.capacity['{CARD}'].memory.compareTo(quantity('40Gi')) >= 0",
    f"cel.bind(card, device.attributes['{CARD}'], has(card.serial) && card.serial != 's0' || card.numa == 1)",
]
TOLERATIONS: Objects = [
    {"key": WORN, "operator": "Exists"},
    {"key": WORN, "operator": "Equal", "value": "fan"},
    {"operator": "Exists", "effect": "NoSchedule"},
]
# Each seed takes the next few, so that a handful of seeds has them all.
KINDS = """
    count capacity shared partition all matchAttribute extendedResourceName firstAvailable tolerations
    distinctAttribute selector several-requests several-claims doubtful
""".split()
KINDS_IN_TURN = 4


@dataclass
class DeviceProblem:
    hardware: list[Hardware] = field(default_factory=list)
    types_of_pools: dict[str, list[str]] = field(default_factory=dict)
    machines: Objects = field(default_factory=list)  # running nodes, their CSINodes and their slices
    claims: Objects = field(default_factory=list)  # and templates
    earlier: list[tuple[Object, str]] = field(default_factory=list)  # pods to offer to these nodes before planning
    pending: Objects = field(default_factory=list)
    features: dict[str, set[str]] = field(default_factory=dict)  # by app

    def pools(self) -> Objects:
        rules = [each.rule() for each in self.hardware if each.source == POOL]
        on_demand = requirement(CAPACITY_TYPE, "on-demand")
        return [
            builders.pool(name, [on_demand, requirement(INSTANCE_TYPE, *types)], devices=rules)
            for name, types in self.types_of_pools.items()
        ]

    def machine(self, name: str, type_name: str, pool: str, zone: str = market.ZONES[0]) -> Objects:
        slices = [each.slice_on(name) for each in self.hardware if each.type_name == type_name]
        return [*market.machine(name, type_name, zone, labels={builders.POOL: pool}), *slices]


def choice(class_name: str, selector: str = "", **fields: object) -> Object:
    return {"deviceClassName": class_name, "selectors": [{"cel": {"expression": selector}}] * bool(selector), **fields}


def exactly(*choices: Object, constraints: Objects | None = None) -> Object:
    """A claim's `devices`, with a request for each choice."""
    requests = [{"name": f"r{index}", "exactly": each} for index, each in enumerate(choices)]
    return {"requests": requests, "constraints": constraints or []}


class ClaimGenerator(random.Random):
    def problem(self, seed: int) -> DeviceProblem:
        types = self.sample(["small", "arm", "roomy", "large"], 3)
        running = self.choices(types, k=self.choice([0, 1, 2, 2]))
        self.made = DeviceProblem(random_hardware(self, types, running))
        self.made.types_of_pools = self.choice([{"one": types}, {"one": types[:2], "two": types[1:]}])
        self.hosts = [f"running-{index}" for index in range(len(running))]
        for name, type_name in zip(self.hosts, running, strict=True):
            self.add_running_machine(name, type_name)
        kinds = [KINDS[(seed * KINDS_IN_TURN + index) % len(KINDS)] for index in range(KINDS_IN_TURN)]
        for index, kind in enumerate([*kinds, *self.sample(KINDS, 2)]):
            self.add_workload(f"app{index}", kind)
        return self.made

    def add_running_machine(self, name: str, type_name: str) -> None:
        pool = self.choice([pool for pool, types in self.made.types_of_pools.items() if type_name in types])
        for part in self.made.machine(name, type_name, pool):
            if part["spec"].get("driver") == CARD and self.random() < 0.4:
                self.choice(part["spec"]["devices"])["taints"] = [random_taint(self)]
            self.made.machines.append(part)

    def add_workload(self, app: str, kind: str) -> None:
        self.used = self.made.features[app] = {kind}
        fields: Object = {"cpu": self.choice(["100m", "100m", "600m"]), "memory": "64Mi"}
        uses: Objects = []
        if kind == "shared":
            self.made.claims.append(claim(app, self.any_claim()))
            uses.append({"name": "shared", "resourceClaimName": app})
        if kind == "extendedResourceName":
            fields["limits"] = {EXTENDED_RESOURCE: str(self.randint(1, 2))}
        if kind in ("shared", "extendedResourceName"):
            own = [self.small_claim()] if self.random() < 0.3 else []
        else:
            own = [self.any_claim(), self.small_claim()] if kind == "several-claims" else [self.claim_of(kind)]
        for index, devices in enumerate(own):
            self.made.claims.append(claim_template(f"{app}-{index}", devices))
            uses.append({"name": f"own{index}", "resourceClaimTemplateName": f"{app}-{index}"})
        if len(self.made.types_of_pools) > 1 and self.random() < 0.25:
            fields["nodeSelector"] = {builders.POOL: self.choice(list(self.made.types_of_pools))}
        replicas = 1 if kind == "doubtful" else self.randint(2 if kind == "shared" else 1, 4)
        self.made.pending += [
            builders.pod(f"{app}-{index}", app, resourceClaims=uses, **fields) for index in range(replicas)
        ]
        if self.hosts and self.random() < 0.5:
            earlier = builders.pod(f"{app}-earlier", app, resourceClaims=uses, **fields)
            self.made.earlier.append((earlier, self.choice(self.hosts)))

    def any_claim(self) -> Object:
        return self.claim_of(self.choice(["count", "selector", "capacity", "partition", "matchAttribute"]))

    def small_claim(self) -> Object:
        return exactly(self.choice([self.bandwidth, lambda: choice("card")])())

    def claim_of(self, kind: str) -> Object:
        self.used.add(kind)
        match kind:
            case "firstAvailable":
                scarce = [choice("card", count=self.randint(4, 7))] if self.random() < 0.6 else []
                options = [*scarce, self.any_choice(), self.any_choice()]
                choices = [{"name": f"c{index}", **each} for index, each in enumerate(options)]
                return {"requests": [{"name": "r0", "firstAvailable": choices}]}
            case "several-requests":
                return exactly(self.any_choice(), self.any_choice())
            case "matchAttribute":
                same = {"matchAttribute": f"{CARD}/{self.choice(['numa', 'model', 'firmware'])}"}
                return self.choice(
                    [
                        exactly(choice("card", count=2), constraints=[same]),
                        exactly(choice("card"), choice("card", self.choice(CARD_SELECTORS)), constraints=[same]),
                        exactly(choice("card", count=2), choice("nic"), constraints=[same | {"requests": ["r0"]}]),
                    ]
                )
            case "distinctAttribute":
                if self.random() < 0.5:
                    return exactly(choice("card", count=2), constraints=[{"distinctAttribute": f"{CARD}/serial"}])
                return exactly(self.bandwidth(), self.bandwidth(), constraints=[{"distinctAttribute": f"{NIC}/port"}])
            case "doubtful":
                return self.doubtful_claim()
        return exactly(self.choice_of(kind))

    def doubtful_claim(self) -> Object:
        """At or just past the edge of what the types have."""
        return self.choice(
            [
                exactly(choice("card", count=self.randint(4, 6))),
                exactly(choice("card", count=4), constraints=[{"matchAttribute": f"{CARD}/numa"}]),
                exactly(choice("card", f"device.attributes['{CARD}'].model == 'next'")),
                exactly(choice("nic", capacity={"requests": {"bandwidth": self.choice(["11", "17"])}})),
                exactly(self.profile("whole", count=2), self.profile("quarter")),
                exactly(choice("mig", allocationMode="All")),
            ]
        )

    def any_choice(self) -> Object:
        return self.choice_of(self.choice(["count", "selector", "capacity", "partition", "tolerations"]))

    def choice_of(self, kind: str) -> Object:
        self.used.add(kind)
        match kind:
            case "count":
                class_name, count = self.choice(["card", "card", "accelerator"]), self.randint(1, 3)
                return choice(class_name, count=count if class_name == "card" else min(count, 2))
            case "selector":
                return choice("card", self.choice(CARD_SELECTORS), count=self.choice([1, 1, 2]))
            case "all":
                return choice("card", self.choice(["", *CARD_SELECTORS[:3]]), allocationMode="All")
            case "tolerations":
                return choice("card", count=self.randint(1, 2), tolerations=[self.choice(TOLERATIONS)])
            case "partition":
                name = self.choice(["whole", "half", "half", "quarter", "quarter"])
                return self.profile(name, count=1 if name == "whole" else self.randint(1, 2))
        return self.bandwidth()

    def profile(self, name: str, count: int = 1) -> Object:
        return choice("mig", f"device.attributes['{MIG}'].profile == '{name}'", count=count)

    def bandwidth(self) -> Object:
        self.used.add("capacity")
        amount = self.choice([None, 1, 2, 3, 3, 5, 7])
        return choice("nic", capacity={"requests": {"bandwidth": str(amount)}}) if amount else choice("nic")


def random_device_problem(seed: int) -> DeviceProblem:
    return ClaimGenerator(seed).problem(seed)
