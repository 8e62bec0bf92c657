"""What the stand-in's subscription holds before any launch: a group, networks, images and an AKS cluster."""

from market import Json

GROUP = "/subscriptions/sub/resourceGroups/Nodes"
NETWORK = GROUP + "/providers/Microsoft.Network"
COMPUTE = GROUP + "/providers/Microsoft.Compute"
CLUSTER = "/subscriptions/sub/resourceGroups/Clusters/providers/Microsoft.ContainerService/managedClusters/shop"


def resource(location: str = "eastus", **properties: object) -> Json:
    return {"location": location, "properties": properties}


def subnet(name: str, **properties: object) -> Json:
    """As in a network that is made today."""
    return {"name": name, "properties": {"addressPrefix": "10.0.0.0/24", "defaultOutboundAccess": False, **properties}}


def routes(prefix: str, next_hop: str) -> Json:
    return resource(routes=[{"properties": {"addressPrefix": prefix, "nextHopType": next_hop}}])


def definition(**properties: object) -> Json:
    usual = {"osType": "Linux", "osState": "Generalized", "hyperVGeneration": "V2", "architecture": "x64"}
    return {"location": "eastus", "properties": usual | properties}


def version(*regions: str) -> Json:
    return resource("westus", publishingProfile={"targetRegions": [{"name": name} for name in ("West US", *regions)]})


def surroundings() -> dict[str, Json]:
    """By resource id in lower case."""
    images = COMPUTE + "/galleries/g/images"
    by_id = {
        GROUP: resource(provisioningState="Succeeded"),
        NETWORK + "/virtualNetworks/east": resource(
            subnets=[
                subnet("nat", natGateway={"id": NETWORK + "/natGateways/a"}),
                subnet("private"),
                {"name": "old", "properties": {"addressPrefixes": ["10.1.0.0/24"]}},
                subnet("firewalled", routeTable={"id": NETWORK + "/routeTables/firewall"}),
                subnet("routed", routeTable={"id": NETWORK + "/routeTables/pods"}),
            ]
        ),
        NETWORK + "/virtualNetworks/west": resource("westcentralus", subnets=[subnet("a", defaultOutboundAccess=True)]),
        NETWORK + "/routeTables/firewall": routes("0.0.0.0/0", "VirtualAppliance"),
        NETWORK + "/routeTables/pods": routes("10.42.0.0/24", "VirtualAppliance"),
        NETWORK + "/networkSecurityGroups/a": resource(),
        NETWORK + "/loadBalancers/a/backendAddressPools/out": resource(outboundRules=[{"id": "rule"}]),
        NETWORK + "/loadBalancers/a/backendAddressPools/idle": resource(),
        COMPUTE + "/images/old": resource(
            hyperVGeneration="V1", storageProfile={"osDisk": {"osType": "Linux", "osState": "Generalized"}}
        ),
        images + "/a": definition(),
        images + "/a/versions/1.0.0": version("East US"),
        images + "/a/versions/0.1.0": version(),
        images + "/nvme": definition(features=[{"name": "DiskControllerTypes", "value": "SCSI, NVMe"}]),
        images + "/arm": definition(architecture="Arm64"),
        images + "/clone": definition(osState="Specialized"),
        images + "/windows": definition(osType="Windows", purchasePlan={"name": "n", "publisher": "p", "product": "o"}),
    }
    return {key.lower(): {"id": key, **each} for key, each in by_id.items()}


def cluster(settings: Json) -> Json:
    return {"name": "shop"} | resource(
        provisioningState=settings["aks_state"],
        currentKubernetesVersion=settings["aks_version"],
        networkProfile=settings["aks_network"],
        agentPoolProfiles=[{"name": "system", "podSubnetID": settings["aks_pod_subnet"]}],
    )
