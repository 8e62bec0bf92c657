#include "providers/aws/instance_types.h"

#include <cmath>

#include "providers/aws/type_labels.h"

namespace stowage::aws {
namespace {

bool Lists(Xml node, const char* path, std::string_view word) {
  const auto items = Items(node, path);
  return std::any_of(items.begin(), items.end(), [&](Xml item) { return item.child_value() == word; });
}

void ReadNetwork(Xml network, TypeInfo& type) {
  type.hardware.interfaces = Integer(network, "maximumNetworkInterfaces");
  type.hardware.addresses_per_interface = Integer(network, "ipv4AddressesPerInterface");
  type.efa_interfaces = Integer(network, "efaInfo/maximumEfaInterfaces");
  double gigabits = 0;
  for (const Xml card : Items(network, "networkCards")) {
    if (Integer(card, "networkCardIndex") != Integer(network, "defaultNetworkCardIndex")) continue;
    type.hardware.interfaces = Integer(card, "maximumNetworkInterfaces");
    gigabits = Real(card, "baselineBandwidthInGbps");
  }
  // Several cards share a total, which only the description gives: "3200 Gigabit".
  if (Integer(network, "maximumNetworkCards") > 1) gigabits = std::max(gigabits, Real(network, "networkPerformance"));
  SetPositive(type.labels, "network-bandwidth", std::llround(gigabits * 1000));
  SetLabel(type.labels, "encryption-in-transit-supported", Text(network, "encryptionInTransitSupported"));
}

void ReadStorage(Xml item, TypeInfo& type) {
  type.local_disk_gigabytes = Integer(item, "instanceStorageInfo/totalSizeInGB");
  if (Text(item, "instanceStorageInfo/nvmeSupport") != "unsupported") {
    SetPositive(type.labels, "local-nvme", type.local_disk_gigabytes);
  }
  if (Text(item, "ebsInfo/ebsOptimizedSupport") == "default") {
    SetPositive(type.labels, "ebs-bandwidth", Integer(item, "ebsInfo/ebsOptimizedInfo/maximumBandwidthInMbps"));
  }
  type.volume_attachments = Integer(item, "ebsInfo/maximumEbsAttachments");
  type.interfaces_take_attachments = !type.xen && Text(item, "ebsInfo/attachmentLimitType") != "dedicated";
}

void AddDevices(TypeInfo& type, const char* resource, int64_t count) {
  if (count > 0) type.devices[resource] += Quantity::Units(count);
}

void ReadAccelerators(Xml item, TypeInfo& type) {
  for (const Xml gpu : Items(item, "gpuInfo/gpus")) {
    const std::string maker = LabelValue(Text(gpu, "manufacturer"));
    if (maker == "nvidia") AddDevices(type, kNvidiaGpu, Integer(gpu, "count"));
    if (maker == "amd") AddDevices(type, "amd.com/gpu", Integer(gpu, "count"));
    if (maker == "habana") AddDevices(type, "habana.ai/gaudi", Integer(gpu, "count"));
    SetLabel(type.labels, "gpu-name", Text(gpu, "name"));
    SetLabel(type.labels, "gpu-manufacturer", maker);
    SetLabel(type.labels, "gpu-count", Text(gpu, "count"));
    SetLabel(type.labels, "gpu-memory", Text(gpu, "memoryInfo/sizeInMiB"));
  }
  const auto label = [&](Xml device, const std::string& maker) {
    SetLabel(type.labels, "accelerator-name", Text(device, "name"));
    SetLabel(type.labels, "accelerator-manufacturer", maker);
    SetLabel(type.labels, "accelerator-count", Text(device, "count"));
  };
  // This one list's entries are <member>s, not <item>s.
  for (const Xml device : item.first_element_by_path("inferenceAcceleratorInfo/accelerators").children()) {
    label(device, Text(device, "manufacturer"));
  }
  for (const Xml device : Items(item, "neuronInfo/neuronDevices")) {
    AddDevices(type, kNeuron, Integer(device, "count"));
    AddDevices(type, "aws.amazon.com/neuroncore", Integer(device, "count") * Integer(device, "coreInfo/count"));
    label(device, "aws");
  }
  if (!type.devices.empty() || !item.child("fpgaInfo").empty())
    providers::LabelSpecialty(providers::kAccelerated, type.labels);
}

std::optional<TypeInfo> ReadType(Xml item) {
  TypeInfo type{.name = Text(item, "instanceType"),
                .hardware = {.vcpus = Integer(item, "vCpuInfo/defaultVCpus"),
                             .memory_mib = Integer(item, "memoryInfo/sizeInMiB"),
                             .arm64 = Lists(item, "processorInfo/supportedArchitectures", "arm64")},
                .on_demand = Lists(item, "supportedUsageClasses", "on-demand"),
                .spot = Lists(item, "supportedUsageClasses", "spot"),
                .xen = Text(item, "hypervisor") == "xen",
                .burstable = Text(item, "burstablePerformanceSupported") == "true"};
  if (!type.hardware.arm64 && !Lists(item, "processorInfo/supportedArchitectures", "x86_64")) return std::nullopt;
  if (type.name.empty() || type.hardware.vcpus <= 0 || type.hardware.memory_mib <= 0) return std::nullopt;
  type.labels = TypeLabels(type.name, type.hardware);
  SetPositive(type.labels, "cpu-sustained-clock-speed-mhz",
              std::llround(Real(item, "processorInfo/sustainedClockSpeedInGhz") * 1000));
  SetLabel(type.labels, "cpu-manufacturer", Text(item, "processorInfo/manufacturer"));
  SetLabel(type.labels, "hypervisor", Text(item, "hypervisor"));
  SetLabel(type.labels, "tenancy", "default");
  ReadNetwork(item.child("networkInfo"), type);
  // One type with an impossible number of pods would spoil the whole catalog.
  const auto [least, most] = std::minmax(type.hardware.interfaces, type.hardware.addresses_per_interface);
  if (least < 1 || most > 1024) return std::nullopt;
  ReadStorage(item, type);
  ReadAccelerators(item, type);
  return type;
}

}  // namespace

absl::StatusOr<Types> FetchTypes(const Api& api) {
  Types types;
  absl::Status status = api.Describe("DescribeInstanceTypes", {}, 100, "instanceTypeSet", [&](Xml item) {
    if (const std::optional<TypeInfo> type = ReadType(item)) types.emplace(type->name, *type);
  });
  if (!status.ok()) return status;
  if (types.empty()) return absl::UnavailableError("EC2 lists no instance types in " + api.region);
  return types;
}

}  // namespace stowage::aws
