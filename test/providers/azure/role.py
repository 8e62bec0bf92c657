"""The actions that Azure asks of each request, and the role that we ship."""

import json
from collections.abc import Iterator
from pathlib import Path

from market import Json

SHIPPED: list[str] = json.loads((Path(__file__).parents[3] / "docs/providers/azure-role.json").read_text())["Actions"]
GRANTED = {action.lower() for action in SHIPPED}

VERBS = {"GET": "read", "PUT": "write", "DELETE": "delete", "POST": "action"}
# Naming another resource in a body takes an action on that one too.
LINKS = {
    "subnet": "network/virtualnetworks/subnets/join/action",
    "vnetSubnetID": "network/virtualnetworks/subnets/join/action",
    "networkSecurityGroup": "network/networksecuritygroups/join/action",
    "publicIPAddress": "network/publicipaddresses/join/action",
    "loadBalancerBackendAddressPools": "network/loadbalancers/backendaddresspools/join/action",
    "networkInterfaces": "network/networkinterfaces/join/action",
    "userAssignedIdentities": "managedidentity/userassignedidentities/assign/action",
}


def field_names(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from field_names(each)


def actions_of(method: str, key: str, body: Json | None) -> set[str]:
    """`key` is the path. It and the actions are in lower case."""
    if "/providers/" not in key:
        return {f"microsoft.resources/subscriptions/resourcegroups/{VERBS[method]}"}
    namespace, *rest = key.rsplit("/providers/", 1)[1].split("/")
    kind = "/".join([namespace, *rest[::2]])
    actions = {f"{kind}/{VERBS[method]}"}
    actions.update("microsoft." + LINKS[name] for name in field_names(body) if name in LINKS)
    if kind == "microsoft.compute/virtualmachines":
        # For its OS disk.
        verbs = {"PUT": ["read", "write"], "DELETE": ["delete"]}.get(method, [])
        actions.update(f"microsoft.compute/disks/{verb}" for verb in verbs)
    return actions
