// A VM size, and the instance type that Karpenter's users expect of it. Header only, as the built-in catalog uses it
// too.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "providers/azure/allocatable.h"
#include "providers/azure/descriptor/descriptor.h"
#include "providers/descriptor/nvidia_gpus.h"
#include "stowage/offering.h"

namespace stowage::azure {

struct Size {
  std::string name;  // "Standard_NC24ads_A100_v4"
  int64_t cpus = 0;
  int64_t memory_mib = 0;
  bool arm64 = false;
  int64_t gpus = 0;
  int64_t data_disks = 0;
  bool premium_storage = true;
  bool accelerated_networking = true;
};

// The parts of a size's name, after "Azure virtual machine sizes naming conventions".
struct SizeName {
  std::string letters;      // the family and its subfamilies: "NC"
  std::string series;       // "NCads_v4"
  std::string accelerator;  // "A100"
  std::string version = "1";

  explicit SizeName(std::string_view name) {
    const auto take = [&](size_t count) {
      const std::string_view taken = name.substr(0, count);
      name.remove_prefix(taken.size());
      return taken;
    };
    take(name.find('_') + 1);
    letters = take(name.find_first_of("0123456789_"));
    take(name.find_first_not_of("0123456789-"));
    series = letters + std::string(take(name.find('_')));
    while (take(1) == "_") {
      const std::string_view part = take(name.find('_'));
      if (part.size() == 2 && (part[0] == 'v' || part[0] == 'V')) {
        version = part.substr(1);
        series += "_v" + version;
      } else if (letters.starts_with('N') && part != "Promo" && part != "xl" && accelerator.empty()) {
        accelerator = part;
      }
    }
  }

  // NP has FPGAs and NM video processors, though Azure counts both as GPUs.
  bool has_gpus() const { return letters.starts_with('N') && letters != "NP" && letters != "NM"; }
  bool has_amd_gpus() const {
    return series == "NVas_v4" || accelerator.starts_with("MI") || accelerator == "V620" || accelerator == "V710";
  }
};

// As a Linux node with the default settings.
inline InstanceType DescribeSize(const Size& size) {
  const SizeName name(size.name);
  InstanceType type = {.name = size.name, .provider = kProviderName};
  type.capacity = {{kCpu, Quantity::Units(size.cpus)},
                   {kMemory, Quantity::Mebibytes(size.memory_mib)},
                   {kPods, Quantity::Units(kDefaultMaxPods)},
                   {kEphemeralStorage, DiskCapacity(kDefaultDiskGb)},
                   {std::string(kAttachLimitPrefix) + kDiskDriver, Quantity::Units(size.data_disks)}};
  type.allocatable = DefaultAllocatable(false, size.cpus, size.memory_mib);
  type.image_defaults = DefaultsOfImages(size.cpus, size.memory_mib);
  type.labels = {{kArchLabel, size.arm64 ? "arm64" : "amd64"}, {kOsLabel, "linux"}};
  const auto label = [&](const std::string& key, const std::string& value) {
    if (!value.empty()) type.labels["karpenter.azure.com/sku-" + key] = value;
  };
  label("name", size.name);
  label("family", name.letters.substr(0, 1));
  label("series", name.series);
  label("version", name.version);
  label("cpu", std::to_string(size.cpus));
  label("memory", std::to_string(size.memory_mib));
  label("storage-premium-capable", size.premium_storage ? "true" : "false");
  label("networking-accelerated", size.accelerated_networking ? "true" : "false");
  const int64_t gpus = name.has_gpus() ? size.gpus : 0;
  label("gpu-count", std::to_string(gpus));
  if (gpus > 0) {
    const std::string maker = name.has_amd_gpus() ? "amd" : "nvidia";
    label("gpu-manufacturer", maker);
    label("gpu-name", name.accelerator);
    type.capacity[maker + ".com/gpu"] = Quantity::Units(gpus);
    type.devices = providers::NvidiaDevicesOf(type);
  }
  providers::LabelSpecialty(SpecialtyByName(size.name), type.labels);
  return type;
}

}  // namespace stowage::azure
