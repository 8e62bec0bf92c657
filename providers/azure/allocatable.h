// What AKS leaves of a VM for pods, after "Node resource reservations in Azure Kubernetes Service" (AKS 1.29 and
// later). Header only, as the built-in catalog uses it too.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "providers/common/offerings.h"
#include "stowage/kubelet.h"

namespace stowage::azure {

inline constexpr int kDefaultMaxPods = 110;
inline constexpr int kOverlayMaxPods = 250;
inline constexpr int kNodeSubnetMaxPods = 30;
inline constexpr int kDefaultWindowsMaxPods = kNodeSubnetMaxPods;  // Windows nodes use Azure CNI
inline constexpr int kDefaultDiskGb = 128;
inline constexpr int64_t kLeastAksCpus = 2;
inline constexpr int64_t kLeastAksMemoryMib = 3584;

// 6% of the first core, 4% of the second, 2% of the next two and 1% of the rest.
inline Quantity ReservedCpu(int64_t cpus) {
  const auto cores = [&](int64_t most) { return std::min(cpus, most); };
  return Quantity::Millis(20 * cores(1) + 20 * cores(2) + 10 * cores(4) + 10 * cpus);
}

// Memory is reserved at 20 MiB for each pod and 50 more, up to a quarter of it. Windows takes 2 GiB besides.
// `max_pods` is what an AKS cluster's network decides, if that is known.
inline ImageDefaults DefaultsOfImage(bool windows, int64_t cpus, int64_t memory_mib, std::optional<int> max_pods = {}) {
  ImageDefaults image = {.os = windows ? "windows" : "linux",
                         .kubelet = {.max_pods = max_pods.value_or(windows ? kDefaultWindowsMaxPods : kDefaultMaxPods),
                                     .kube_reserved = {{kCpu, ReservedCpu(cpus)}},
                                     .eviction_hard = {{"memory.available", "100Mi"}, {"nodefs.available", "10%"}}},
                         .rules = {.memory_per_pod = Quantity::Mebibytes(20),
                                   .memory_base = Quantity::Mebibytes(50),
                                   .most_memory = Quantity::Mebibytes(memory_mib / 4)}};
  if (windows) image.kubelet.system_reserved[kMemory] = Quantity::Mebibytes(2048);
  return image;
}

inline std::vector<ImageDefaults> DefaultsOfImages(int64_t cpus, int64_t memory_mib, std::optional<int> max_pods = {}) {
  return {DefaultsOfImage(false, cpus, memory_mib, max_pods), DefaultsOfImage(true, cpus, memory_mib, max_pods)};
}

// What the kernel sees. The 7.5% that the VM keeps is an estimate.
inline Quantity VisibleMemory(int64_t memory_mib) { return Quantity::Mebibytes(memory_mib * 925 / 1000); }

// Azure's disks are sized in GiB. Counting them as GB leaves 7% for the image and the file system, as Karpenter does.
inline Quantity DiskCapacity(int64_t disk_gb) { return Quantity::Units(1'000'000'000) * disk_gb; }

// `kubelet` leaves nothing to the image's defaults.
inline Resources AllocatableUnder(const KubeletSettings& kubelet, int64_t cpus, int64_t memory_mib, int64_t disk_gb) {
  return providers::LeftForPods(
      {{kCpu, Quantity::Units(cpus)}, {kMemory, VisibleMemory(memory_mib)}, {kEphemeralStorage, DiskCapacity(disk_gb)}},
      kubelet);
}

inline Resources DefaultAllocatable(bool windows, int64_t cpus, int64_t memory_mib) {
  return AllocatableUnder(core::FullKubelet(DefaultsOfImage(windows, cpus, memory_mib), {}, cpus), cpus, memory_mib,
                          kDefaultDiskGb);
}

}  // namespace stowage::azure
