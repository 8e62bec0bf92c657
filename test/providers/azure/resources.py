"""The resources of the Azure stand-in: how each is made, refused and deleted, in steps that a client must poll."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import market
from fitness import aks_misfit, vm_misfit
from market import Json
from surroundings import surroundings

VMS = "virtualmachines"
NICS = "networkinterfaces"


class Refusal(Exception):
    def __init__(self, status: int, code: str, message: str = "") -> None:
        self.status = status
        self.error = {"code": code, "message": message or code}


@dataclass
class Operation:
    key: str
    finish: Callable[[], Json | None]  # returns the error, if it fails
    polls_left: int
    error: Json | None = None


def kind_of(key: str) -> str:
    return key.split("/")[-2]


def disk_key(vm_key: str, name: str) -> str:
    return f"{vm_key.rsplit('/', 2)[0]}/disks/{name.lower()}"


def size_of(machine: Json) -> str:
    properties = machine["properties"]
    return str((properties.get("hardwareProfile") or properties["hardware"])["vmSize"])


@dataclass
class Resources:
    """Keys are resource ids in lower case."""

    settings: Json
    by_key: dict[str, Json] = field(default_factory=dict)
    given: dict[str, Json] = field(default_factory=surroundings)
    operations: list[Operation] = field(default_factory=list)
    pending: dict[str, Operation] = field(default_factory=dict)
    used: Counter[tuple[str, str]] = field(default_factory=Counter)
    reserved: set[str] = field(default_factory=set)  # interfaces of refused VMs, until the test lets time pass
    provisioned: int = 0  # machines, ever

    def start(self, key: str, finish: Callable[[], Json | None]) -> int:
        self.pending[key] = Operation(key, finish, self.settings["polls"])
        self.operations.append(self.pending[key])
        return len(self.operations) - 1

    def advance(self, key: str) -> None:
        """Time passes for an operation whenever it or its resource is looked at."""
        if operation := self.pending.get(key):
            operation.polls_left -= 1
            if operation.polls_left == 0:
                del self.pending[key]
                operation.error = operation.finish()

    def get(self, key: str) -> Json:
        self.advance(key)
        if key in self.given:
            return self.given[key]
        if key not in self.by_key:
            raise Refusal(404, "ResourceNotFound")
        return self.by_key[key]

    def put(self, path: str, body: Json) -> int:
        key = path.lower()
        kind = kind_of(key)
        if key in self.pending and self.by_key[key]["properties"]["provisioningState"] == "Deleting":
            self.advance(key)
            raise Refusal(409, "AnotherOperationInProgress")
        if kind in (VMS, "machines") and key in self.by_key:
            raise Refusal(409, "PropertyChangeNotAllowed")
        if kind in ("machines", "extensions"):
            self.get(key.rsplit("/", 2)[0])
        resource = {**body, "id": path, "name": path.split("/")[-1], "properties": dict(body["properties"])}
        properties = resource["properties"]
        if kind == NICS:
            self.prepare_interface(key, properties)
        if kind == "publicipaddresses":
            properties["ipAddress"] = "203.0.113.7"
        if kind in (VMS, "machines"):
            self.prepare_machine(key, resource)
        properties["provisioningState"] = "Creating"
        self.by_key[key] = resource
        return self.start(key, lambda: self.provision(key))

    def prepare_interface(self, key: str, properties: Json) -> None:
        if properties["ipConfigurations"][0]["properties"]["subnet"]["id"].endswith("/missing"):
            raise Refusal(400, "InvalidResourceReference", "The subnet was not found.")
        if owner := self.by_key.get(key, {}).get("properties", {}).get("virtualMachine"):
            properties["virtualMachine"] = owner

    def draws(self, machine: Json) -> Counter[tuple[str, str]]:
        names = market.quota_names(size_of(machine), machine["properties"].get("priority") == "Spot")
        return Counter(
            {(machine.get("location", "eastus"), name): market.ALL_SIZES[size_of(machine)].cpus for name in names}
        )

    def prepare_machine(self, key: str, machine: Json) -> None:
        properties = machine["properties"]
        if not set(machine.get("zones", [])) <= set(market.ZONES[machine.get("location", "eastus")]):
            raise Refusal(400, "AvailabilityZoneNotSupported")
        self.check_size(key, machine)
        nics = [each["id"].lower() for each in properties.get("networkProfile", {}).get("networkInterfaces", [])]
        if any(nic not in self.by_key for nic in nics):
            raise Refusal(404, "NotFound", "The network interface was not found.")
        for (region, name), cpus in self.draws(machine).items():
            if self.used[region, name] + cpus > self.limit(name):
                self.reserved.update(nics)
                raise Refusal(409, "OperationNotAllowed", market.quota_message(name))
        self.used += self.draws(machine)
        self.reserved.difference_update(nics)
        for nic in nics:
            self.by_key[nic]["properties"]["virtualMachine"] = {"id": machine["id"]}
        if kind_of(key) == VMS:
            name = properties["storageProfile"]["osDisk"]["name"]
            disk = {"name": name, "location": machine["location"], "tags": machine["tags"], "properties": {}}
            self.by_key[disk_key(key, name)] = {**disk, "managedBy": machine["id"]}

    def check_size(self, key: str, machine: Json) -> None:
        size = size_of(machine)
        if code := self.settings["unsupported"].get(size):
            message = f"Virtual Machine size: '{size}' is not supported for subscription sub in location 'eastus'."
            raise Refusal(400, code, message)
        if kind_of(key) == VMS:
            image = machine["properties"]["storageProfile"]["imageReference"].get("id", "").lower()
            misfit = vm_misfit(size, machine, self.get(image.split("/versions/")[0]) if image else None)
        else:
            misfit = aks_misfit(size, machine)
        if misfit:
            raise Refusal(400, "BadRequest", misfit)

    def evict(self, key: str) -> None:
        if kind_of(key) == VMS:
            self.remove(key)
        else:
            self.by_key[key]["properties"]["status"]["vmState"] = "Deleted"

    def limit(self, name: str) -> int:
        return int(self.settings["limits"].get(name, 100000))

    def provision(self, key: str) -> Json | None:
        resource = self.by_key[key]
        properties = resource["properties"]
        properties["provisioningState"] = "Succeeded"
        if kind_of(key) not in (VMS, "machines"):
            return None
        if code := self.settings["failing"].get(size_of(resource)):
            error = {"code": code, "message": "Allocation failed."}
            properties["provisioningState"] = "Failed"
            if kind_of(key) == VMS:
                properties["instanceView"] = {"statuses": [{**error, "code": "ProvisioningState/failed/" + code}]}
            else:
                properties["status"] = {"provisioningError": error}
            return error
        self.provisioned += 1
        if kind_of(key) == "machines":
            vms = "/subscriptions/sub/resourceGroups/MC_Nodes/providers/Microsoft.Compute/virtualMachines"
            properties["resourceId"] = f"{vms}/aks-{key.split('/')[-3]}-{resource['name']}-12345678-vm"
            properties["status"] = {"vmState": "Running", "driftAction": "Synced"}
            kubernetes = properties["kubernetes"]
            version = kubernetes.get("orchestratorVersion", "1.30.0")  # else the pool's, which may lag
            properties["kubernetes"] = {**kubernetes, "currentOrchestratorVersion": version}
        return None

    def delete(self, key: str) -> int | None:
        if key not in self.by_key:
            return None
        properties = self.by_key[key]["properties"]
        if properties.get("virtualMachine"):
            raise Refusal(400, "NicInUse")
        if key in self.reserved:
            raise Refusal(400, "NicReservedForAnotherVm", "Please retry in 180 seconds.")
        properties["provisioningState"] = "Deleting"
        return self.start(key, lambda: self.remove(key))

    def remove(self, key: str) -> None:
        self.pending.pop(key, None)
        resource = self.by_key.pop(key)
        properties = resource["properties"]
        if kind_of(key) in (VMS, "machines"):
            self.used -= self.draws(resource)
        if kind_of(key) != VMS:
            return
        if (extension := key + "/extensions/stowage-join") in self.by_key:
            self.remove(extension)
        disk = properties["storageProfile"]["osDisk"]
        del self.by_key[disk_key(key, disk["name"])]["managedBy"]
        if disk.get("deleteOption") == "Delete":
            self.remove(disk_key(key, disk["name"]))
        for reference in properties["networkProfile"]["networkInterfaces"]:
            nic = self.by_key[reference["id"].lower()]["properties"]
            del nic["virtualMachine"]
            if reference["properties"].get("deleteOption") == "Delete":
                self.remove(reference["id"].lower())
                address = nic["ipConfigurations"][0]["properties"].get("publicIPAddress", {})
                if address.get("properties", {}).get("deleteOption") == "Delete":
                    self.remove(address["id"].lower())
