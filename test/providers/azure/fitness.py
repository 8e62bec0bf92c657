"""Why Azure or AKS would refuse a machine of some size."""

from datetime import datetime

import market
from market import Json


def vm_misfit(size: str, vm: Json, image: Json | None) -> str | None:
    has = market.capabilities(market.ALL_SIZES[size])
    if datetime.strptime(has.get("RetirementDateUtc", "01/01/2999"), "%m/%d/%Y") < datetime.now():
        return "The size has been retired."
    trusted = vm["properties"].get("securityProfile", {}).get("securityType") == "TrustedLaunch"
    if trusted and (has.get("TrustedLaunchDisabled") == "True" or "V2" not in has["HyperVGenerations"]):
        return "The size does not support TrustedLaunch."
    if image is None:
        return None
    properties = image["properties"]
    if properties.get("architecture", "x64") != has.get("CpuArchitectureType", "x64"):
        return "The size does not support the image's architecture."
    if properties["hyperVGeneration"] not in has["HyperVGenerations"]:
        return "The size cannot boot the image's hypervisor generation."
    if has.get("DiskControllerTypes") == "NVMe" and "NVMe" not in str(properties.get("features")):
        return "The size cannot boot with the image's disk controller."
    return None if properties.get("purchasePlan") == vm.get("plan") else "The image requires plan information."


def aks_misfit(size: str, machine: Json) -> str | None:
    shape = market.ALL_SIZES[size]
    properties = machine["properties"]
    system = properties["operatingSystem"]
    kubernetes = properties["kubernetes"]
    if shape.cpus < 2 or shape.gib < 2 or size in ("Standard_NV4as_v4", "Standard_NP10s"):
        return "The size is not allowed in AKS."
    if any(key.startswith(("kubernetes.azure.com/", "kubernetes.io/")) for key in kubernetes["nodeLabels"]):
        return "A label has a reserved prefix."
    if "MI300X" in size and properties["hardware"]["gpuProfile"]["driver"] != "None":
        return "AKS installs no driver for AMD's GPUs."
    trusted = properties["security"]["enableVTPM"] or properties["security"]["enableSecureBoot"]
    fips_ubuntu = system["enableFIPS"] and system["osSKU"].startswith("Ubuntu")
    arm = market.capabilities(shape).get("CpuArchitectureType") == "Arm64"
    if arm and (trusted or fips_ubuntu or "artifactStreamingProfile" in kubernetes or system["osType"] == "Windows"):
        return "AKS has no such image for Arm64."
    return None
