// EC2's common families, from AWS's instance specifications and its Linux list prices for us-east-1 in May 2026.
#include "providers/descriptor/catalog.h"

#include <algorithm>
#include <string>

#include "providers/aws/descriptor/bandwidth.h"
#include "providers/aws/descriptor/descriptor.h"
#include "providers/aws/pod_interfaces.h"
#include "providers/aws/type_labels.h"
#include "providers/common/offerings.h"
#include "providers/descriptor/nvidia_gpus.h"

namespace stowage::aws {
namespace {

constexpr std::string_view kIntel = "intel";
constexpr std::string_view kAmd = "amd";
constexpr std::string_view kGraviton = "aws";

// A family whose memory, local disk and price are in proportion to its vCPUs.
struct EvenFamily {
  std::string_view name;
  std::string_view processor;
  std::vector<int> vcpus;
  double gib_per_vcpu;
  double dollars_per_vcpu;
  int spot_percent;
  double disk_gb_per_vcpu = 0;
};

std::vector<EvenFamily> EvenFamilies() {
  const auto sizes = [](std::initializer_list<int> others) {
    std::vector<int> vcpus = {2, 4, 8, 16, 32, 48, 64};
    vcpus.insert(vcpus.end(), others);
    std::sort(vcpus.begin(), vcpus.end());
    return vcpus;
  };
  const std::vector<int> flex = sizes({});
  const std::vector<int> fifth = sizes({96});
  const std::vector<int> intel6 = sizes({96, 128});
  const std::vector<int> intel7 = sizes({96, 192});
  const std::vector<int> intel8 = sizes({96, 128, 192, 384});
  const std::vector<int> amd6 = sizes({96, 128, 192});
  const std::vector<int> amd7 = sizes({1, 96, 128, 192});
  const std::vector<int> graviton = sizes({1});
  const std::vector<int> graviton8 = sizes({1, 96, 192});
  return {
      {"m5", kIntel, fifth, 4, 0.048, 35},
      {"m5a", kAmd, fifth, 4, 0.043, 46},
      {"m5d", kIntel, fifth, 4, 0.0565, 53, 37.5},
      {"m6i", kIntel, intel6, 4, 0.048, 45},
      {"m6id", kIntel, intel6, 4, 0.059325, 38, 59.375},
      {"m6a", kAmd, amd6, 4, 0.0432, 43},
      {"m6g", kGraviton, graviton, 4, 0.0385, 43},
      {"m6gd", kGraviton, graviton, 4, 0.0452, 44, 59.375},
      {"m7i", kIntel, intel7, 4, 0.0504, 40},
      {"m7i-flex", kIntel, flex, 4, 0.04788, 44},
      {"m7a", kAmd, amd7, 4, 0.05796, 41},
      {"m7g", kGraviton, graviton, 4, 0.0408, 43},
      {"m7gd", kGraviton, graviton, 4, 0.05339, 35, 59.375},
      {"m8g", kGraviton, graviton8, 4, 0.04488, 35},
      {"m8i", kIntel, intel8, 4, 0.05292, 43},
      {"c5", kIntel, {2, 4, 8, 16, 36, 48, 72, 96}, 2, 0.0425, 38},
      {"c5a", kAmd, fifth, 2, 0.0385, 44},
      {"c6i", kIntel, intel6, 2, 0.0425, 42},
      {"c6id", kIntel, intel6, 2, 0.0504, 39, 59.375},
      {"c6a", kAmd, amd6, 2, 0.03825, 40},
      {"c6g", kGraviton, graviton, 2, 0.034, 35},
      {"c6gd", kGraviton, graviton, 2, 0.0384, 33, 59.375},
      {"c7i", kIntel, intel7, 2, 0.044625, 42},
      {"c7i-flex", kIntel, flex, 2, 0.042394, 42},
      {"c7a", kAmd, amd7, 2, 0.05132, 36},
      {"c7g", kGraviton, graviton, 2, 0.03625, 35},
      {"c7gd", kGraviton, graviton, 2, 0.04536, 34, 59.375},
      {"c8g", kGraviton, graviton8, 2, 0.03988, 35},
      {"c8i", kIntel, intel8, 2, 0.04686, 43},
      {"r5", kIntel, fifth, 8, 0.063, 32},
      {"r5a", kAmd, fifth, 8, 0.0565, 44},
      {"r6i", kIntel, intel6, 8, 0.063, 37},
      {"r6id", kIntel, intel6, 8, 0.0756, 48, 59.375},
      {"r6a", kAmd, amd6, 8, 0.0567, 37},
      {"r6g", kGraviton, graviton, 8, 0.0504, 37},
      {"r7i", kIntel, intel7, 8, 0.06615, 34},
      {"r7a", kAmd, amd7, 8, 0.07608, 29},
      {"r7g", kGraviton, graviton, 8, 0.05355, 34},
      {"r8g", kGraviton, graviton8, 8, 0.05891, 33},
      {"r8i", kIntel, intel8, 8, 0.06946, 39},
      {"i4i", kIntel, sizes({128}), 8, 0.0858, 42, 234.375},
  };
}

struct Ec2Size {
  int vcpus;
  double gib;
  double dollars;
  int interfaces;
  int addresses;
  int accelerators = 0;
  int disk_gb = 0;
  std::string_view name = {};  // if not the usual one for its vCPUs
};

struct Accelerator {
  std::string_view maker;
  std::string_view name;
  int memory_mib = 0;
};

struct Ec2Family {
  std::string_view name;
  std::string_view processor;
  int spot_percent;
  Accelerator accelerator;
  std::vector<Ec2Size> sizes;
};

std::vector<Ec2Family> AcceleratedFamilies() {
  // clang-format off
  return {
      {"g4dn", kIntel, 37, {"nvidia", "t4", 16384}, {
          {4, 16, 0.526, 3, 10, 1, 125}, {8, 32, 0.752, 3, 10, 1, 225}, {16, 64, 1.204, 3, 10, 1, 225},
          {32, 128, 2.176, 4, 15, 1, 900}, {48, 192, 3.912, 8, 30, 4, 900}, {64, 256, 4.352, 4, 15, 1, 900}}},
      {"g4ad", kAmd, 41, {"amd", "radeon-pro-v520", 8192}, {
          {4, 16, 0.37853, 2, 4, 1, 150}, {8, 32, 0.54117, 2, 4, 1, 300}, {16, 64, 0.867, 3, 10, 1, 600},
          {32, 128, 1.734, 4, 15, 2, 1200}, {64, 256, 3.468, 8, 30, 4, 2400}}},
      {"g5", kAmd, 53, {"nvidia", "a10g", 22888}, {
          {4, 16, 1.006, 4, 15, 1, 250}, {8, 32, 1.212, 4, 15, 1, 450}, {16, 64, 1.624, 8, 30, 1, 600},
          {32, 128, 2.448, 8, 30, 1, 900}, {48, 192, 5.672, 15, 50, 4, 3800}, {64, 256, 4.096, 8, 30, 1, 1900},
          {96, 384, 8.144, 15, 50, 4, 3800}, {192, 768, 16.288, 7, 50, 8, 7600}}},
      {"g5g", kGraviton, 31, {"nvidia", "t4g", 16384}, {
          {4, 8, 0.42, 4, 15, 1}, {8, 16, 0.556, 4, 15, 1}, {16, 32, 0.828, 8, 30, 1}, {32, 64, 1.372, 8, 30, 1},
          {64, 128, 2.744, 15, 50, 2}}},
      {"g6", kAmd, 55, {"nvidia", "l4", 22888}, {
          {4, 16, 0.8048, 4, 15, 1, 250}, {8, 32, 0.9776, 4, 15, 1, 450}, {16, 64, 1.3232, 8, 30, 1, 600},
          {32, 128, 2.0144, 8, 30, 1, 900}, {48, 192, 4.6016, 8, 30, 4, 3760}, {64, 256, 3.3968, 15, 50, 1, 1880},
          {96, 384, 6.6752, 15, 50, 4, 3760}, {192, 768, 13.3504, 15, 50, 8, 7520}}},
      {"g6e", kAmd, 36, {"nvidia", "l40s", 45776}, {
          {4, 32, 1.861, 4, 15, 1, 250}, {8, 64, 2.24208, 4, 15, 1, 450}, {16, 128, 3.00424, 8, 30, 1, 600},
          {32, 256, 4.52856, 8, 30, 1, 900}, {48, 384, 10.49264, 10, 30, 4, 3800}, {64, 512, 7.57719, 15, 50, 1, 1900},
          {96, 768, 15.06559, 10, 50, 4, 3800}, {192, 1536, 30.13118, 10, 50, 8, 7600}}},
      {"p4d", kIntel, 64, {"nvidia", "a100", 40960}, {{96, 1152, 21.95764, 15, 50, 8, 8000}}},
      {"p5", kAmd, 49, {"nvidia", "h100", 81920}, {{16, 256, 6.88, 4, 30, 1, 3800}, {192, 2048, 55.04, 2, 50, 8, 30400}}},
      {"inf2", kAmd, 30, {"aws", "inferentia2"}, {
          {4, 16, 0.7582, 4, 15, 1}, {32, 128, 1.96786, 8, 30, 1}, {96, 384, 6.49063, 15, 50, 6},
          {192, 768, 12.98127, 15, 50, 12}}},
  };
  // clang-format on
}

// Burstable types are priced by memory.
Ec2Family Burstable(std::string_view name, std::string_view processor, double dollars_per_gib, int spot_percent) {
  Ec2Family family = {name, processor, spot_percent};
  family.sizes = {{2, 0.5, 0, 2, 2, 0, 0, "nano"},
                  {2, 1, 0, 2, 2, 0, 0, "micro"},
                  {2, 2, 0, name == "t3a" ? 2 : 3, 4, 0, 0, "small"},
                  {2, 4, 0, 3, 6, 0, 0, "medium"},
                  {2, 8, 0, 3, 12},
                  {4, 16, 0, 4, 15},
                  {8, 32, 0, 4, 15}};
  for (Ec2Size& size : family.sizes) size.dollars = size.gib * dollars_per_gib;
  return family;
}

Ec2Family Spread(const EvenFamily& even) {
  struct Network {
    int most_vcpus;
    int interfaces;
    int addresses;
  };
  std::vector<Network> steps = {{1, 2, 4}, {2, 3, 10}, {8, 4, 15}, {48, 8, 30}, {384, 15, 50}};
  if (even.name.ends_with("8i")) {
    steps = {{2, 3, 20}, {8, 4, 30}, {16, 8, 50}, {32, 10, 50}, {48, 12, 50}, {96, 16, 64}, {384, 24, 64}};
  }
  Ec2Family family = {even.name, even.processor, even.spot_percent};
  for (const int vcpus : even.vcpus) {
    const Network network = *std::find_if(steps.begin(), steps.end(), [&](Network n) { return vcpus <= n.most_vcpus; });
    family.sizes.push_back({vcpus, vcpus * even.gib_per_vcpu, vcpus * even.dollars_per_vcpu, network.interfaces,
                            network.addresses, 0, static_cast<int>(vcpus * even.disk_gb_per_vcpu)});
  }
  // AWS states this one size as 474 GB.
  for (Ec2Size& size : family.sizes) size.disk_gb -= static_cast<int>(size.disk_gb == 475);
  return family;
}

std::string SizeName(const Ec2Size& size) {
  if (!size.name.empty()) return std::string(size.name);
  if (size.vcpus <= 2) return size.vcpus == 1 ? "medium" : "large";
  return (size.vcpus == 4 ? "" : std::to_string(size.vcpus / 4)) + "xlarge";
}

// An estimate. Newer families have a limit of their own, less the root volume. On older ones volumes share 28 slots
// with network interfaces, accelerators and local disks.
int AttachableVolumes(const Ec2Family& family, int generation, const Ec2Size& size) {
  if (generation >= 8 || (generation == 7 && family.processor != kGraviton)) return size.vcpus < 64 ? 31 : 47;
  return 25 - size.accelerators - std::min((size.disk_gb + 899) / 900, 8);
}

constexpr char kPodInterfacesResource[] = "vpc.amazonaws.com/pod-eni";
constexpr char kFabricResource[] = "vpc.amazonaws.com/efa";

bool IsBurstable(const Ec2Family& family) { return SpecialtyByName(family.name) == providers::kBurstable; }

Hardware HardwareOf(const Ec2Family& family, const Ec2Size& size) {
  return {.vcpus = size.vcpus,
          .memory_mib = static_cast<int64_t>(size.gib * 1024),
          .arm64 = family.processor == kGraviton,
          .interfaces = size.interfaces,
          .addresses_per_interface = size.addresses};
}

// Of those resources from which the image reserves.
Resources AllocatableUnder(const ImageDefaults& image, const Hardware& hardware, int64_t disk_mib) {
  return providers::LeftForPods({{kCpu, Quantity::Units(hardware.vcpus)},
                                 {kMemory, Quantity::Mebibytes(VisibleMemoryMib(hardware))},
                                 {kEphemeralStorage, Quantity::Mebibytes(disk_mib)}},
                                image.kubelet);
}

void DescribeNetwork(const Ec2Family& family, const Ec2Size& size, InstanceType& type) {
  const auto figure = [&](std::span<const FamilySteps> table) { return FigureOf(table, family.name, size.vcpus); };
  const bool burstable = IsBurstable(family);
  SetPositive(type.labels, "network-bandwidth", burstable ? static_cast<int64_t>(size.gib * 64) : figure(kNetworkMbps));
  SetPositive(type.labels, "ebs-bandwidth", burstable ? (size.gib < 8 ? 2085 : 2780) : figure(kEbsMbps));
  SetLabel(type.labels, "encryption-in-transit-supported", EncryptsInTransit(family.name) ? "true" : "false");
  if (const int64_t adapters = figure(kFabricAdapters); adapters > 0)
    type.capacity[kFabricResource] = Quantity::Units(adapters);
  if (const int branches = PodInterfaces(type.name); branches > 0)
    type.capacity[kPodInterfacesResource] = Quantity::Units(branches);
}

// The licence costs 4.6 cents a vCPU, and less on burstable types. All pods share the first network interface.
std::optional<catalog::WindowsVariant> WindowsOn(const Ec2Family& family, const Ec2Size& size,
                                                 const InstanceType& type) {
  if (family.processor == kGraviton || family.accelerator.maker == "aws") return std::nullopt;
  const double burstable =
      size.gib <= 4 ? std::min(size.gib, 2.0) * 0.0092 : (size.vcpus == 2 ? 0.0276 : size.vcpus * 0.0184);
  const Quantity addresses = Quantity::Units(size.addresses - 1);
  catalog::WindowsVariant windows = {
      .licence_dollars_per_hour = IsBurstable(family) ? burstable : size.vcpus * 0.046,
      .capacity = {{kPods, addresses},
                   {kEphemeralStorage, Quantity::Mebibytes(kDefaultWindowsDiskMib)},
                   {"vpc.amazonaws.com/PrivateIPv4Address", addresses}},
      .allocatable = AllocatableUnder(WindowsDefaults(size.vcpus), HardwareOf(family, size), kDefaultWindowsDiskMib)};
  for (const char* linux_only : {kPodInterfacesResource, kFabricResource}) {
    if (type.capacity.Has(linux_only)) windows.capacity[linux_only] = Quantity();
  }
  return windows.allocatable.Get(kMemory) > Quantity() ? std::optional(windows) : std::nullopt;
}

InstanceType Describe(const Ec2Family& family, const Ec2Size& size) {
  const Hardware hardware = HardwareOf(family, size);
  const int64_t pods = InterfaceLimitedPods(hardware);
  const size_t digit = family.name.find_first_of("0123456789");
  InstanceType type = {.name = std::string(family.name) + "." + SizeName(size), .provider = kProviderName};
  type.capacity = {{kCpu, Quantity::Units(size.vcpus)},
                   {kMemory, Quantity::Mebibytes(hardware.memory_mib)},
                   {kPods, Quantity::Units(pods)},
                   {kEphemeralStorage, Quantity::Mebibytes(kDefaultDiskMib)},
                   {std::string(kAttachLimitPrefix) + kDiskDriver,
                    Quantity::Units(AttachableVolumes(family, family.name[digit] - '0', size))}};
  type.image_defaults = DefaultsOfImages(size.vcpus, pods);
  type.allocatable = AllocatableUnder(type.image_defaults.front(), hardware, kDefaultDiskMib);
  type.labels = TypeLabels(type.name, hardware);
  SetLabel(type.labels, "cpu-manufacturer", family.processor);
  SetLabel(type.labels, "hypervisor", "nitro");
  SetLabel(type.labels, "tenancy", "default");
  SetPositive(type.labels, "cpu-sustained-clock-speed-mhz", FigureOf(kClockMhz, family.name, size.vcpus));
  SetPositive(type.labels, "local-nvme", size.disk_gb);
  DescribeNetwork(family, size, type);
  if (size.accelerators == 0) return type;

  const Accelerator& accelerator = family.accelerator;
  const std::string kind = accelerator.maker == "aws" ? "accelerator" : "gpu";
  SetLabel(type.labels, kind + "-manufacturer", accelerator.maker);
  SetLabel(type.labels, kind + "-name", accelerator.name);
  SetPositive(type.labels, kind + "-count", size.accelerators);
  if (kind == "gpu") {
    SetPositive(type.labels, "gpu-memory", accelerator.memory_mib);
    type.capacity[std::string(accelerator.maker) + ".com/gpu"] = Quantity::Units(size.accelerators);
    type.devices = providers::NvidiaDevicesOf(type);
  } else {
    type.capacity["aws.amazon.com/neuron"] = Quantity::Units(size.accelerators);
    type.capacity["aws.amazon.com/neuroncore"] = Quantity::Units(2) * size.accelerators;
  }
  return type;
}

}  // namespace

catalog::BuiltInCloud MakeCatalog() {
  std::vector<Ec2Family> families;
  for (const EvenFamily& even : EvenFamilies()) families.push_back(Spread(even));
  families.push_back(Burstable("t3", kIntel, 0.0104, 43));
  families.push_back(Burstable("t3a", kAmd, 0.0094, 47));
  families.push_back(Burstable("t4g", kGraviton, 0.0084, 41));
  for (Ec2Family& family : AcceleratedFamilies()) families.push_back(std::move(family));

  catalog::BuiltInCloud cloud{.month = "May 2026", .zone_id_label = kZoneIdLabel};
  for (const Ec2Family& family : families) {
    for (const Ec2Size& size : family.sizes) {
      InstanceType type = Describe(family, size);
      std::optional<catalog::WindowsVariant> windows = WindowsOn(family, size, type);
      cloud.types.push_back({std::move(type), size.dollars, family.spot_percent, std::move(windows)});
    }
  }
  // One zone of us-east-1, which most accounts call 1e, has none of these families.
  // Accounts differ in which name goes with which id.
  cloud.regions = {{"us-east-1", "a b c d f", 1, "use1-az6 use1-az1 use1-az2 use1-az4 use1-az5"},
                   {"us-east-2", "a b c", 1, "use2-az1 use2-az2 use2-az3"},
                   {"us-west-2", "a b c d", 1, "usw2-az2 usw2-az1 usw2-az3 usw2-az4"},
                   {"eu-west-1", "a b c", 1.115, "euw1-az3 euw1-az1 euw1-az2"},
                   {"eu-central-1", "a b c", 1.198, "euc1-az2 euc1-az3 euc1-az1"},
                   {"ap-northeast-1", "a c d", 1.259, "apne1-az4 apne1-az1 apne1-az2"}};
  return cloud;
}

std::vector<ImageDefaults> FindImageDefaults(const InstanceType& type) {
  std::vector<ImageDefaults> images =
      DefaultsOfImages(type.capacity.Get(kCpu).units(), type.capacity.Get(kPods).units());
  if (!type.capacity.Has(kPods) || !providers::Explains(images.front().kubelet, type)) images.clear();
  return images;
}

}  // namespace stowage::aws
