#include "providers/aws/instance_types.h"

#include <cmath>

#include "absl/strings/ascii.h"

namespace stowage::aws {
namespace {

constexpr char kLabelPrefix[] = "karpenter.k8s.aws/instance-";
constexpr char kDigits[] = "0123456789";

// "Radeon Pro V520" is "radeon-pro-v520".
std::string LabelValue(std::string text) {
  for (char& c : text) c = absl::ascii_isalnum(c) || c == '.' ? absl::ascii_tolower(c) : '-';
  text.resize(std::min<size_t>(text.size(), 63));
  text.erase(text.find_last_not_of("-.") + 1);
  return text.erase(0, text.find_first_not_of("-."));
}

void SetLabel(TypeInfo& type, const char* name, const std::string& value) {
  if (!value.empty()) type.labels[std::string(kLabelPrefix) + name] = LabelValue(value);
}

void SetPositive(TypeInfo& type, const char* name, int64_t value) {
  if (value > 0) SetLabel(type, name, std::to_string(value));
}

bool Lists(Xml node, const char* path, std::string_view word) {
  const auto items = Items(node, path);
  return std::any_of(items.begin(), items.end(), [&](Xml item) { return item.child_value() == word; });
}

// "m7i-flex.large" is category m, generation 7; "u-6tb1.metal" is category u, generation 1.
void LabelName(TypeInfo& type) {
  const size_t dot = type.name.find('.');
  const std::string family = type.name.substr(0, dot);
  const size_t letters = std::min(family.find_first_not_of("abcdefghijklmnopqrstuvwxyz"), family.size());
  const size_t terabytes = family.substr(letters).starts_with('-') ? family.find("tb", letters) : std::string::npos;
  const std::string rest = family.substr(terabytes == std::string::npos ? letters : terabytes + 2);
  SetLabel(type, "family", family);
  SetLabel(type, "size", dot == std::string::npos ? "" : type.name.substr(dot + 1));
  SetLabel(type, "category", family.substr(0, letters));
  SetLabel(type, "generation", rest.substr(0, rest.find_first_not_of(kDigits)));
  SetLabel(type, "capability-flex", family.ends_with("-flex") ? "true" : "false");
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
  SetPositive(type, "network-bandwidth", std::llround(gigabits * 1000));
  SetLabel(type, "encryption-in-transit-supported", Text(network, "encryptionInTransitSupported"));
}

void ReadStorage(Xml item, TypeInfo& type) {
  type.local_disk_gigabytes = Integer(item, "instanceStorageInfo/totalSizeInGB");
  if (Text(item, "instanceStorageInfo/nvmeSupport") != "unsupported") {
    SetPositive(type, "local-nvme", type.local_disk_gigabytes);
  }
  if (Text(item, "ebsInfo/ebsOptimizedSupport") == "default") {
    SetPositive(type, "ebs-bandwidth", Integer(item, "ebsInfo/ebsOptimizedInfo/maximumBandwidthInMbps"));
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
    SetLabel(type, "gpu-name", Text(gpu, "name"));
    SetLabel(type, "gpu-manufacturer", maker);
    SetLabel(type, "gpu-count", Text(gpu, "count"));
    SetLabel(type, "gpu-memory", Text(gpu, "memoryInfo/sizeInMiB"));
  }
  const auto label = [&](Xml device, const std::string& maker) {
    SetLabel(type, "accelerator-name", Text(device, "name"));
    SetLabel(type, "accelerator-manufacturer", maker);
    SetLabel(type, "accelerator-count", Text(device, "count"));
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
}

std::optional<TypeInfo> ReadType(Xml item) {
  TypeInfo type{.name = Text(item, "instanceType"),
                .hardware = {.vcpus = Integer(item, "vCpuInfo/defaultVCpus"),
                             .memory_mib = Integer(item, "memoryInfo/sizeInMiB"),
                             .arm64 = Lists(item, "processorInfo/supportedArchitectures", "arm64")},
                .on_demand = Lists(item, "supportedUsageClasses", "on-demand"),
                .spot = Lists(item, "supportedUsageClasses", "spot"),
                .xen = Text(item, "hypervisor") == "xen"};
  if (!type.hardware.arm64 && !Lists(item, "processorInfo/supportedArchitectures", "x86_64")) return std::nullopt;
  if (type.name.empty() || type.hardware.vcpus <= 0 || type.hardware.memory_mib <= 0) return std::nullopt;
  type.labels = {{kArchLabel, type.hardware.arm64 ? "arm64" : "amd64"}, {kOsLabel, "linux"}};
  LabelName(type);
  SetPositive(type, "cpu", type.hardware.vcpus);
  SetPositive(type, "memory", type.hardware.memory_mib);
  SetPositive(type, "cpu-sustained-clock-speed-mhz",
              std::llround(Real(item, "processorInfo/sustainedClockSpeedInGhz") * 1000));
  SetLabel(type, "cpu-manufacturer", Text(item, "processorInfo/manufacturer"));
  SetLabel(type, "hypervisor", Text(item, "hypervisor"));
  SetLabel(type, "tenancy", "default");
  ReadNetwork(item.child("networkInfo"), type);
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
