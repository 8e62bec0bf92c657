"""The made-up sizes, prices and quotas of the Azure stand-in, in the forms of Azure's listings."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

Json = dict[str, Any]

ZONES = {"eastus": ["1", "2", "3"], "westcentralus": []}


@dataclass
class Size:
    family: str
    cpus: int
    gib: float
    price: float
    extra: tuple[tuple[str, str], ...] = ()
    barred_zones: tuple[str, ...] = ()
    barred: bool = False


SIZES = {
    "Standard_B1s": Size("standardBSFamily", 1, 1, 0.5, (("LowPriorityCapable", "False"), ("HyperVGenerations", "V1"))),
    "Standard_D2s_v5": Size("standardDSv5Family", 2, 8, 0.096),
    "Standard_D4s_v5": Size("standardDSv5Family", 4, 16, 0.192, barred_zones=("2",)),
    "Standard_D8s_v5": Size("standardDSv5Family", 8, 32, 0.384),
    "Standard_D2ps_v5": Size(
        "standardDPSv5Family", 2, 8, 0.1, (("CpuArchitectureType", "Arm64"), ("HyperVGenerations", "V2"))
    ),
    "Standard_E8-2s_v5": Size("standardESv5Family", 8, 64, 0.504, (("vCPUsAvailable", "2"),)),
    "Standard_NC4as_T4_v3": Size("Standard NCASv3_T4 Family", 4, 28, 0.526, (("GPUs", "1"),)),
    "Standard_DC2as_v5": Size("standardDCASv5Family", 2, 8, 0.09, (("ConfidentialComputingType", "SNP"),)),
    "Standard_M8ms": Size("standardMSFamily", 8, 218.75, 1.5, barred=True),
    "Standard_F2s_v9": Size("standardFSv9Family", 2, 4, 0),
}
GPU = (("GPUs", "1"),)
SOON = f"{date.today() + timedelta(days=7):%m/%d/%Y}"
# Those that only some machines can have. They are listed on request.
ODD_SIZES = {
    "Standard_B2ts_v2": Size("standardBsv2Family", 2, 1, 0.01, (("RetirementDateUtc", "11/15/2998"),)),
    "Standard_D2_v2": Size("standardDv2Family", 2, 7, 0.1, (("HyperVGenerations", "V1"),)),
    "Standard_D2s_v6": Size(
        "StandardDsv6Family", 2, 8, 0.1, (("HyperVGenerations", "V2"), ("DiskControllerTypes", "NVMe"))
    ),
    "Standard_M8-2ms": Size("standardMSFamily", 8, 218, 1.5, (("TrustedLaunchDisabled", "True"),)),
    "Standard_NV6": Size("standardNVFamily", 6, 56, 1.1, (*GPU, ("RetirementDateUtc", "08/31/2023"))),
    "Standard_NC6s_v3": Size("standardNCSv3Family", 6, 112, 3, (*GPU, ("RetirementDateUtc", SOON))),
    "Standard_NV4as_v4": Size("standardNVSv4Family", 4, 14, 0.2, GPU),
    "Standard_ND96isr_MI300X_v5": Size("standardNDISv5MI300XFamily", 96, 1850, 48, GPU),
    "Standard_NP10s": Size("standardNPSFamily", 10, 168, 1.6, GPU),
}
ALL_SIZES = SIZES | ODD_SIZES


def capabilities(size: Size) -> dict[str, str]:
    return {
        "vCPUs": str(size.cpus),
        "MemoryGB": str(size.gib),
        "MaxDataDiskCount": str(2 * size.cpus),
        "HyperVGenerations": "V1,V2",
        **dict.fromkeys(
            ["LowPriorityCapable", "PremiumIO", "AcceleratedNetworkingEnabled", "EncryptionAtHostSupported"], "True"
        ),
        **dict(size.extra),
    }


def skus(region: str, odd: bool) -> list[Json]:
    items: list[Json] = [{"resourceType": "disks", "name": "Premium_LRS", "locations": [region]}]
    for name, size in (ALL_SIZES if odd else SIZES).items():
        info = {"locations": [region], "zones": size.barred_zones}
        restriction = {"type": "Location" if size.barred else "Zone", "values": [region], "restrictionInfo": info}
        items.append(
            {
                "resourceType": "virtualMachines",
                "name": name,
                "family": size.family,
                "locations": [region],
                "locationInfo": [{"location": region.title(), "zones": ZONES[region][::-1]}],
                "capabilities": [{"name": key, "value": value} for key, value in capabilities(size).items()],
                "restrictions": [restriction] if size.barred or size.barred_zones else [],
            }
        )
    return items


def prices(region: str) -> list[Json]:
    def item(name: str, price: float, meter: str = "", product: str = "", **rest: str) -> Json:
        return {
            "currencyCode": "USD",
            "retailPrice": round(price, 6),
            "armRegionName": region,
            "effectiveStartDate": "2020-01-01T00:00:00Z",
            "productName": "Virtual Machines Some Series" + product,
            "skuName": name + meter,
            "serviceName": "Virtual Machines",
            "unitOfMeasure": "1 Hour",
            "type": "Consumption",
            "armSkuName": name,
            **rest,
        }

    return [
        each
        for name, size in ALL_SIZES.items()
        for each in (
            item(name, size.price),
            item(name, size.price / 4, " Spot"),
            item(name, size.price * 2, product=" Windows"),
            item(name, size.price / 2, " Spot", " Windows"),
            # None of these is today's price of a VM.
            item(name, size.price * 3, " Low Priority"),
            item(name, size.price * 3, product=" Cloud Services"),
            item(name, size.price * 3, product=" Windows", type="DevTestConsumption"),
            item(name, size.price * 3, effectiveStartDate="2019-01-01T00:00:00Z"),
            item(name, size.price * 3, effectiveStartDate="2999-01-01T00:00:00Z"),
        )
    ]


def quota_names(size: str, spot: bool) -> list[str]:
    return ["lowPriorityCores"] if spot else [ALL_SIZES[size].family, "cores"]


def quota_message(name: str) -> str:
    spelt = {"cores": "Total Regional Cores", "lowPriorityCores": "LowPriorityCores"}.get(name, name + " Cores")
    return f"Operation could not be completed as it results in exceeding approved {spelt} quota. Additional details"
