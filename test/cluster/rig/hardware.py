"""Seeded devices for the market's types, and the three ways in which Stowage can come to know of them."""

import csv
import random
from dataclasses import dataclass, field
from pathlib import Path

from rig.builders import INSTANCE_TYPE, requirement, resource_slice
from tools.cluster.api import Object, Objects

CARD = "card.example.com"  # whole devices
MIG = "mig.example.com"  # partitions that draw on counters
NIC = "nic.example.com"  # devices whose bandwidth claims share
POOL, CATALOG, TAUGHT = "from a pool", "from a catalog", "from a running node"
WORN = "example.com/worn"

REQUEST_POLICIES: Objects = [
    {"default": "2", "validValues": ["2", "5", "10"]},
    {"default": "2", "validRange": {"min": "2", "step": "2"}},
    {"default": "3", "validRange": {"min": "1", "max": "6"}},
]
QUARTERS_OF_PROFILES = {"whole": ["abcd"], "half": ["ab", "cd"], "quarter": ["a", "b", "c", "d"]}


@dataclass
class Hardware:
    """One slice of a type's devices. A device with `count` stands for so many, as in a pool."""

    type_name: str
    driver: str
    source: str
    devices: Objects = field(default_factory=list)
    counters: Objects = field(default_factory=list)
    index: int = 0
    slices_of_driver: int = 1

    def each_device(self) -> Objects:
        devices: Objects = []
        for device in self.devices:
            body = {key: value for key, value in device.items() if key != "count"}
            copies = [body | {"name": f"{body['name']}-{index}"} for index in range(device.get("count", 0))]
            devices += copies or [body]
        return devices

    def slice_on(self, node: str) -> Object:
        place = self.index, self.slices_of_driver
        return resource_slice(
            node, self.driver, self.each_device(), *place, nodeName=node, sharedCounters=self.counters
        )

    def rule(self) -> Object:
        where = [requirement(INSTANCE_TYPE, self.type_name)]
        return {"driver": self.driver, "devices": self.devices, "sharedCounters": self.counters, "requirements": where}

    def catalog_rows(self) -> Objects:
        rows = []
        for device in self.devices:
            row = {"instance_type": self.type_name, "driver": self.driver, "name": device["name"]}
            row["count"] = device.get("count", "")
            row["allow_multiple_allocations"] = str(device.get("allowMultipleAllocations", False)).lower()
            for name, attribute in device["attributes"].items():
                ((kind, value),) = attribute.items()
                row[f"attribute:{name}" if kind == "string" else f"attribute:{kind}:{name}"] = value
            rows.append(row | {f"capacity:{name}": each["value"] for name, each in device["capacity"].items()})
        return rows


def write_devices_csv(catalog: Path, hardware: list[Hardware]) -> None:
    if rows := [row for each in hardware if each.source == CATALOG for row in each.catalog_rows()]:
        with (catalog / "devices.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(column for row in rows for column in row)))
            writer.writeheader()
            writer.writerows(rows)


def random_taint(dice: random.Random) -> Object:
    return {"key": WORN, "value": dice.choice(["fan", "memory"]), "effect": dice.choice(["NoSchedule", "NoExecute"])}


def random_cards(dice: random.Random, type_name: str, source: str) -> list[Hardware]:
    made = Hardware(type_name, CARD, source)
    counted = dice.random() < 0.25
    models = dice.choice([["old"], ["new"], ["old", "new"], ["old", "new"]])
    for index in range(2 if counted else dice.choice([2, 3, 4, 4, 6])):
        model = dice.choice(models)
        attributes: Object = {
            "model": {"string": model},
            "numa": {"int": index if counted else dice.randrange(2)},
            "firmware": {"version": "2.1.0" if model == "new" else "1.10.3"},
        }
        memory = {"value": "80Gi" if model == "new" else "16Gi"}
        card: Object = {"name": f"card{index}", "attributes": attributes, "capacity": {"memory": memory}}
        if counted:
            card["count"] = dice.randint(1, 3)
        else:
            attributes["serial"] = {"string": f"s{index}"}
        # A catalog cannot hold a taint, and one node's says nothing of the next.
        if source == POOL and dice.random() < 0.4:
            card["taints"] = [random_taint(dice)]
        made.devices.append(card)
    return [made]


def random_partitions(dice: random.Random, type_name: str, source: str) -> list[Hardware]:
    def counters(quarters: str) -> Object:
        return {f"slice-{each}": {"value": "1"} for each in quarters} | {"memory": {"value": f"{10 * len(quarters)}Gi"}}

    made = Hardware(type_name, MIG, source)
    for parent in (f"gpu{index}" for index in range(dice.randint(1, 2))):
        made.counters.append({"name": parent, "counters": counters("abcd")})
        made.devices += [
            {
                "name": f"{parent}-{quarters}",
                "attributes": {"profile": {"string": profile}, "parent": {"string": parent}},
                "capacity": {"memory": counters(quarters)["memory"]},
                "consumesCounters": [{"counterSet": parent, "counters": counters(quarters)}],
            }
            for profile, placements in QUARTERS_OF_PROFILES.items()
            for quarters in placements
        ]
    if dice.random() < 0.5:
        dice.shuffle(made.devices)
    return [made]


def random_nics(dice: random.Random, type_name: str, source: str) -> list[Hardware]:
    bandwidth: Object = {"value": dice.choice(["10", "16"])}
    if source != CATALOG and dice.random() < 0.8:
        bandwidth["requestPolicy"] = dice.choice(REQUEST_POLICIES)
    shared = {"allowMultipleAllocations": True, "capacity": {"bandwidth": bandwidth}}
    # Each has its own slice, and a catalog makes only one. random_claims.py says why.
    ports = range(1 if source == CATALOG else dice.randint(1, 2))
    nics = [{"name": f"nic{port}", "attributes": {"port": {"int": port}}, **shared} for port in ports]
    return [Hardware(type_name, NIC, source, [nics[port]], [], port, len(nics)) for port in ports]


def random_hardware(dice: random.Random, type_names: list[str], running: list[str]) -> list[Hardware]:
    """The first type has every driver. `running` are the types of which a node runs."""
    made = []
    for name in type_names:
        for make in (random_cards, random_partitions, random_nics):
            sources = [POOL] * 2 + [TAUGHT] * 2 * (name in running) + [CATALOG] * (make is not random_partitions)
            if name == type_names[0] or dice.random() < 0.5:
                made += make(dice, name, dice.choice(sources))
    return made
