"""What the stand-in sells, in the SDK's form. The shapes are real; the prices are made up."""

import csv
import io
import json
from pathlib import Path

from wire import Json

COLUMNS = "name,arch,hypervisor,vcpus,memory_mib,default_card_max_enis,ipv4_per_eni,local_nvme_gb,nvidia_gpu_count"
USUAL = f"""{COLUMNS},efa_count
m5.large,amd64,nitro,2,8192,3,10,0,0,0
m5.xlarge,amd64,nitro,4,16384,4,15,0,0,0
m5.metal,amd64,,96,393216,15,50,0,0,0
c5.large,amd64,nitro,2,4096,3,10,0,0,0
m4.large,amd64,xen,2,8192,2,10,0,0,0
m6g.large,arm64,nitro,2,8192,3,10,0,0,0
g4dn.8xlarge,amd64,nitro,32,131072,4,15,900,1,1
r5.unpriced,amd64,nitro,2,16384,3,10,0,0,0
"""
BURSTABLE = f"""{COLUMNS}
t3.large,amd64,nitro,2,8192,3,12,0,0
t4g.small,arm64,nitro,2,2048,3,4,0,0
"""


def instance_type(row: dict[str, str]) -> Json:
    def number(column: str) -> int:
        return int(row.get(column) or 0)

    gpus = [("NVIDIA", number("nvidia_gpu_count")), ("AMD", number("amd_gpu_count"))]
    neurons = number("neuron_count")
    return {
        "InstanceType": row["name"],
        "SupportedUsageClasses": ["on-demand", "spot"],
        "Hypervisor": row["hypervisor"] or None,
        "BurstablePerformanceSupported": row["name"].startswith(("t2", "t3", "t4")),
        "ProcessorInfo": {"SupportedArchitectures": [row["arch"].replace("amd64", "x86_64")]},
        "VCpuInfo": {"DefaultVCpus": number("vcpus")},
        "MemoryInfo": {"SizeInMiB": number("memory_mib")},
        "InstanceStorageInfo": {"TotalSizeInGB": number("local_nvme_gb"), "NvmeSupport": "required"},
        "EbsInfo": {"MaximumEbsAttachments": 40 if row["hypervisor"] == "xen" else 27, "AttachmentLimitType": "shared"},
        "NetworkInfo": {
            "MaximumNetworkInterfaces": number("max_enis") or number("default_card_max_enis"),
            "DefaultNetworkCardIndex": 0,
            "NetworkCards": [{"NetworkCardIndex": 0, "MaximumNetworkInterfaces": number("default_card_max_enis")}],
            "Ipv4AddressesPerInterface": number("ipv4_per_eni"),
            "EfaInfo": {"MaximumEfaInterfaces": number("efa_count")},
        },
        "GpuInfo": {"Gpus": [{"Name": "T4", "Manufacturer": maker, "Count": count} for maker, count in gpus if count]},
        "NeuronInfo": {
            "NeuronDevices": [{"Count": neurons, "CoreInfo": {"Count": number("neuroncore_count") // neurons}}]
        }
        if neurons
        else None,
    }


def instance_types(files: list[str], burstable: bool = False) -> list[Json]:
    """From a saved DescribeInstanceTypes reply, or CSV files whose rows are joined by name, or the usual few."""
    if files and files[0].endswith(".json"):
        saved: list[Json] = json.loads(Path(files[0]).read_text())["InstanceTypes"]
        return saved
    rows: dict[str, dict[str, str]] = {}
    for text in [Path(file).read_text() for file in files] or [USUAL] + [BURSTABLE] * burstable:
        for row in csv.DictReader(io.StringIO(text)):
            rows[row["name"]] = row | rows.get(row["name"], {})
    return [instance_type(row) for row in rows.values()]


def price(info: Json, region: str, windows: bool) -> float:
    vcpus: int = info["VCpuInfo"]["DefaultVCpus"]
    mebibytes: int = info["MemoryInfo"]["SizeInMiB"]
    linux = (vcpus * 0.03 + mebibytes / 1024 * 0.005) * (1 if region == "us-east-1" else 1.1)
    return 0 if info["InstanceType"] == "r5.unpriced" else linux + windows * vcpus * 0.05


def products(info: Json, region: str) -> list[Json]:
    """The two prices that count, among look-alikes that a query has to leave out."""
    metal = ".metal" in info["InstanceType"]
    linux = {
        "instanceType": info["InstanceType"],
        "productFamily": "Compute Instance (bare metal)" if metal else "Compute Instance",
        "regionCode": region,
        "operatingSystem": "Linux",
        "operation": "RunInstances",
        "preInstalledSw": "NA",
        "capacitystatus": "Used",
        "marketoption": "OnDemand",
        "tenancy": "Dedicated" if metal else "Shared",
    }
    windows = linux | {"operatingSystem": "Windows", "operation": "RunInstances:0002"}
    others = [{"tenancy": "Host"}, {"preInstalledSw": "SQL Std"}, {"marketoption": "CapacityBlock"}]
    priced = [(linux, price(info, region, False)), (windows, price(info, region, True))]
    priced += [(linux | other, 999) for other in others] + [(windows | {"operation": "RunInstances:0800"}, 999)]
    return [
        {
            "product": {"attributes": attributes},
            "terms": {
                "OnDemand": {"a": {"priceDimensions": {"b": {"unit": "Hrs", "pricePerUnit": {"USD": f"{usd:.10f}"}}}}}
            },
        }
        for attributes, usd in priced
    ]


def image(name: str) -> Json:
    windows = "Windows" in name
    root = "/dev/sda1" if windows or "ubuntu" in name else "/dev/xvda"
    return {
        "ImageId": name,
        "Name": name,
        "State": "available",
        "Architecture": "arm64" if "arm64" in name else "x86_64",
        "Platform": "windows" if windows else None,
        "CreationDate": "2025-01-01T00:00:00.000Z" if "old" in name else "2026-01-01T00:00:00.000Z",
        "RootDeviceName": root,
        "BlockDeviceMappings": [{"DeviceName": root, "Ebs": {"VolumeSize": 8}}],
    }
