"""Repeats with Microsoft's SDK the calls that launch_test.cc has made to the stand-in, and compares the requests.

Usage: sdk_check.py URL. The SDK's models are built by their Python names, so every name on the wire is the SDK's own.
"""

import json
import sys
import urllib.request
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError
from azure.core.pipeline.policies import HeadersPolicy
from azure.mgmt.compute import ComputeManagementClient
from azure.mgmt.compute import models as compute
from azure.mgmt.containerservice import ContainerServiceClient
from azure.mgmt.containerservice import models as aks
from azure.mgmt.network import NetworkManagementClient
from azure.mgmt.network import models as network
from surroundings import COMPUTE, NETWORK

URL = sys.argv[1]
ONLY_IF_ABSENT: Any = {"match_condition": MatchConditions.IfMissing}


def calls():
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(URL + "/test/calls", b"") as reply:
        return json.load(reply)


def client(kind):
    token = HeadersPolicy({"Authorization": "Bearer token-1"})
    return kind(object(), "sub", base_url=URL, authentication_policy=token, polling_interval=0, use_env_settings=False)


def spelt(call):
    url = urlsplit(call["url"])
    return json.dumps({**call, "url": [url.path, sorted(parse_qsl(url.query))]}, sort_keys=True)


def puts(ours, kind):
    return [
        (c["url"].split("?")[0].split("/")[-1], c["body"]) for c in ours if c["method"] == "PUT" and kind in c["url"]
    ]


def make_interface(networks, name, tags, public):
    address = None
    if public:
        static = network.PublicIPAddress(
            location="eastus",
            tags=tags,
            sku=network.PublicIPAddressSku(name="Standard"),
            properties=network.PublicIPAddressPropertiesFormat(public_ip_allocation_method="Static"),
        )
        networks.public_ip_addresses.begin_create_or_update("Nodes", name + "-ip", static).result()
        made = networks.public_ip_addresses.get("Nodes", name + "-ip")
        address = network.PublicIPAddress(
            id=made.id, properties=network.PublicIPAddressPropertiesFormat(delete_option="Delete")
        )
    addressing = network.NetworkInterfaceIPConfigurationPropertiesFormat(
        primary=True,
        private_ip_allocation_method="Dynamic",
        subnet=network.Subnet(id=NETWORK + "/virtualNetworks/east/subnets/nat"),
        load_balancer_backend_address_pools=[
            network.BackendAddressPool(id=NETWORK + "/loadBalancers/a/backendAddressPools/out")
        ],
        public_ip_address=address,
    )
    properties = network.NetworkInterfacePropertiesFormat(
        ip_configurations=[network.NetworkInterfaceIPConfiguration(name="primary", properties=addressing)],
        enable_accelerated_networking=True,
        enable_ip_forwarding=True,
        network_security_group=network.NetworkSecurityGroup(id=NETWORK + "/networkSecurityGroups/a"),
    )
    interface = network.NetworkInterface(location="eastus", tags=tags, properties=properties)
    return networks.network_interfaces.begin_create_or_update("Nodes", name + "-nic", interface).result().id


def vm_model(name, ours, interface_id):
    """An on-demand Linux machine from the marketplace, or a spot Windows one with every option."""
    given = ours["properties"]["osProfile"]
    windows = "adminPassword" in given
    os_profile = compute.OSProfile(computer_name=name, admin_username="stowage", custom_data=given["customData"])
    disk = compute.OSDisk(
        name=name + "-os",
        create_option="FromImage",
        caching="ReadWrite",
        disk_size_gb=128,
        delete_option="Delete",
        managed_disk=compute.ManagedDiskParameters(storage_account_type="Premium_LRS"),
    )
    image = compute.ImageReference(publisher="Canonical", offer="ubuntu-24_04-lts", sku="server", version="latest")
    attachment = compute.NetworkInterfaceReferenceProperties(primary=True, delete_option="Delete")
    properties = compute.VirtualMachineProperties(
        hardware_profile=compute.HardwareProfile(vm_size="Standard_D2s_v5"),
        storage_profile=compute.StorageProfile(
            image_reference=compute.ImageReference(id=COMPUTE + "/galleries/g/images/windows") if windows else image,
            os_disk=disk,
        ),
        os_profile=os_profile,
        network_profile=compute.NetworkProfile(
            network_interfaces=[compute.NetworkInterfaceReference(id=interface_id, properties=attachment)]
        ),
        priority="Spot" if windows else "Regular",
    )
    if windows:
        os_profile.admin_password = given["adminPassword"]
        os_profile.windows_configuration = compute.WindowsConfiguration(
            provision_vm_agent=True, enable_automatic_updates=False
        )
        properties.eviction_policy = "Delete"
        properties.billing_profile = compute.BillingProfile(max_price=-1)
        uefi = compute.UefiSettings(secure_boot_enabled=True, v_tpm_enabled=False)
        properties.security_profile = compute.SecurityProfile(
            encryption_at_host=True, security_type="TrustedLaunch", uefi_settings=uefi
        )
    else:
        key = compute.SshPublicKey(path="/home/stowage/.ssh/authorized_keys", key_data="ssh-ed25519 AAAA")
        os_profile.linux_configuration = compute.LinuxConfiguration(
            disable_password_authentication=True, ssh=compute.SshConfiguration(public_keys=[key])
        )
    identity = compute.VirtualMachineIdentity(
        type="UserAssigned", user_assigned_identities={"/identities/a": compute.UserAssignedIdentitiesValue()}
    )
    return compute.VirtualMachine(
        location="eastus",
        tags=ours["tags"],
        zones=["1"],
        identity=identity,
        properties=properties,
        plan=compute.Plan(name="n", publisher="p", product="o") if windows else None,
    )


def repeat_vms(ours):
    computes, networks = client(ComputeManagementClient), client(NetworkManagementClient)
    vms = computes.virtual_machines
    assert "Standard_D8s_v5" in [sku.name for sku in computes.resource_skus.list(filter="location eq 'eastus'")]
    assert {usage.name.value: usage.limit for usage in computes.usage.list("eastus")}["cores"] == 100000
    for name, body in puts(ours, "/virtualMachines/"):
        if name == "stowage-join":
            continue
        model = vm_model(name, body, make_interface(networks, name, body["tags"], True))
        made = vms.begin_create_or_update("Nodes", name, model, **ONLY_IF_ABSENT).result()
        assert made.properties.provisioning_state == "Succeeded"
        assert vms.get("Nodes", name, expand="instanceView").zones == ["1"]
        if made.properties.priority == "Spot":
            script = compute.VirtualMachineExtensionProperties(
                publisher="Microsoft.Compute",
                type="CustomScriptExtension",
                type_handler_version="1.10",
                auto_upgrade_minor_version=True,
                settings=puts(ours, "/extensions/")[0][1]["properties"]["settings"],
            )
            extension = compute.VirtualMachineExtension(location="eastus", properties=script)
            computes.virtual_machine_extensions.begin_create_or_update(
                "Nodes", name, "stowage-join", extension, polling=False
            )
        parts = [(computes.disks, "-os"), (networks.network_interfaces, "-nic"), (networks.public_ip_addresses, "-ip")]
        assert all(part.get("Nodes", name + suffix).tags == body["tags"] for part, suffix in parts)
        listings = [
            vms.list,
            computes.disks.list_by_resource_group,
            networks.network_interfaces.list,
            networks.public_ip_addresses.list,
        ]
        assert [len(list(listing("Nodes"))) for listing in listings] == [1, 1, 1, 1]
        vms.begin_delete("Nodes", name).result()
        make_interface(networks, name, body["tags"], True)
        for part, suffix in parts:
            part.begin_delete("Nodes", name + suffix).result()
        assert [len(list(listing("Nodes"))) for listing in listings] == [0, 0, 0, 0]
    return computes, networks


def repeat_inspections(computes, networks):
    subnets = {each.name: each.properties for each in networks.virtual_networks.get("Nodes", "east").properties.subnets}
    assert subnets["private"].default_outbound_access is False and subnets["nat"].nat_gateway.id
    assert subnets["firewalled"].route_table.id and subnets["old"].address_prefixes
    [route] = networks.route_tables.get("Nodes", "firewall").properties.routes
    assert (route.properties.address_prefix, route.properties.next_hop_type) == ("0.0.0.0/0", "VirtualAppliance")
    assert networks.network_security_groups.get("Nodes", "a").location == "eastus"
    assert networks.load_balancer_backend_address_pools.get("Nodes", "a", "out").properties.outbound_rules
    old = computes.images.get("Nodes", "old").properties
    assert (old.hyper_v_generation, old.storage_profile.os_disk.os_state) == ("V1", "Generalized")
    windows = computes.gallery_images.get("Nodes", "g", "windows").properties
    assert (windows.os_type, windows.architecture, windows.purchase_plan.product) == ("Windows", "x64", "o")
    assert computes.gallery_images.get("Nodes", "g", "a").properties.hyper_v_generation == "V2"
    pinned = computes.gallery_image_versions.get("Nodes", "g", "a", "1.0.0").properties
    assert pinned.publishing_profile.target_regions[-1].name == "East US"
    for sku in ("server", "server-gen1", "server-arm64"):
        assert computes.virtual_machine_images.list("eastus", "Canonical", "ubuntu-24_04-lts", sku, top=1)


def repeat_aks(ours):
    service = client(ContainerServiceClient)
    pool = ("Clusters", "shop", "stowage")
    cluster = service.managed_clusters.get(*pool[:2]).properties
    assert (cluster.current_kubernetes_version, cluster.network_profile.network_plugin) == ("1.33.9", "kubenet")
    mode = aks.AgentPool(properties=aks.AgentPoolManagedClusterAgentPoolProfileProperties(mode="Machines"))
    service.agent_pools.begin_create_or_update(*pool, mode).result()
    assert service.agent_pools.get(*pool).properties.mode == "Machines"
    [(name, body)] = puts(ours, "/machines/")
    kubelet = aks.KubeletConfig(
        cpu_manager_policy="static",
        cpu_cfs_quota=True,
        cpu_cfs_quota_period="100ms",
        image_gc_high_threshold=80,
        image_gc_low_threshold=70,
        topology_manager_policy="none",
        allowed_unsafe_sysctls=["net.*"],
        container_log_max_size_mb=50,
        container_log_max_files=5,
        pod_max_pids=99,
        fail_swap_on=False,
    )
    labels = body["properties"]["kubernetes"]["nodeLabels"]
    assert labels["team"] == "red" and not any("kubernetes" in key for key in labels), labels
    properties = aks.MachineProperties(
        hardware=aks.MachineHardwareProfile(
            vm_size="Standard_NC4as_T4_v3", gpu_profile=aks.GPUProfile(driver="Install")
        ),
        operating_system=aks.MachineOSProfile(
            os_type="Linux", os_sku="AzureLinux", os_disk_size_gb=64, enable_fips=True
        ),
        kubernetes=aks.MachineKubernetesProfile(
            node_labels=labels,
            node_initialization_taints=["gpu=yes:NoSchedule"],
            max_pods=50,
            orchestrator_version="1.33.9",
            kubelet_config=kubelet,
            artifact_streaming_profile=aks.AgentPoolArtifactStreamingProfile(enabled=True),
        ),
        security=aks.MachineSecurityProfile(
            enable_encryption_at_host=False, enable_vtpm=True, enable_secure_boot=False
        ),
        network=aks.MachineNetworkProperties(vnet_subnet_id="/subnets/b"),
        mode="System",
        priority="Spot",
        tags=body["properties"]["tags"],
    )
    machine = aks.Machine(properties=properties)
    machine.zones = ["1"]
    service.machines.begin_create_or_update(
        *pool, name, machine, headers={"AllowSpotVMSystemNode": "true"}, **ONLY_IF_ABSENT
    ).result()
    made = service.machines.get(*pool, name).properties
    assert name in made.resource_id and made.kubernetes.current_orchestrator_version == "1.33.9"
    assert (made.status.vm_state, made.status.drift_action) == (aks.VmState.RUNNING, aks.DriftAction.SYNCED)
    assert len(list(service.machines.list(*pool))) == 1
    service.agent_pools.begin_delete_machines(
        *pool, aks.AgentPoolDeleteMachinesParameter(machine_names=[name])
    ).result()


def check_errors(ours, computes, networks):
    name, body = puts(ours, "/virtualMachines/")[0]
    model = vm_model(name, body, make_interface(networks, name, body["tags"], False))
    model.properties.hardware_profile.vm_size = "Standard_D8s_v5"
    try:
        computes.virtual_machines.begin_create_or_update("Nodes", name, model).result()
    except HttpResponseError as error:
        assert error.error.code == "ZonalAllocationFailed", error
    else:
        raise AssertionError("the SDK saw no failure")


def main():
    ours = calls()
    clients = repeat_vms(ours)
    repeat_inspections(*clients)
    repeat_aks(ours)
    theirs = {spelt(call) for call in calls()[len(ours) :]}
    check_errors(ours, *clients)
    # Azure itself supplies the links to operations and later pages. These three packages have no client for prices,
    # resource groups or permissions.
    others = ("/operation", "skip", "/Nodes?", "/permissions?")
    chosen = [c for c in ours if c["url"].startswith("/subscriptions") and not any(part in c["url"] for part in others)]
    unmatched = [spelt(call) for call in chosen if spelt(call) not in theirs]
    assert not unmatched, "the SDK did not send:\n" + "\n".join(unmatched)
    print(f"{len(chosen)} requests match")


main()
