#include "providers/aws/shape.h"

#include <cmath>

#include "providers/aws/pod_interfaces.h"
#include "providers/common/offerings.h"

namespace stowage::aws {
namespace {

constexpr int64_t kAddressesPerPrefix = 16;

// Windows pods all share the first network interface.
int64_t WindowsAddresses(const TypeInfo& type, const ClassSpec& spec) {
  const bool prefixes = spec.pod_network == AwsPodNetwork::kVpcPrefixes && !type.xen;
  return std::max<int64_t>(type.hardware.addresses_per_interface - 1, 0) * (prefixes ? kAddressesPerPrefix : 1);
}

int64_t DefaultPods(const TypeInfo& type, const ClassSpec& spec, const AwsOptions& options) {
  if (spec.pod_network == AwsPodNetwork::kOverlay || spec.windows()) return kKubeletDefaultPods;
  Hardware usable = type.hardware;
  usable.interfaces -= std::max(options.reserved_interfaces, options.custom_networking ? 1 : 0);
  // Only Nitro machines take prefixes.
  return spec.pod_network == AwsPodNetwork::kVpcPrefixes && !type.xen ? PrefixLimitedPods(usable)
                                                                      : InterfaceLimitedPods(usable);
}

KubeletSettings FullKubelet(const TypeInfo& type, const ClassSpec& spec, const AwsOptions& options) {
  const int64_t vcpus = type.hardware.vcpus;
  ImageDefaults image =
      spec.windows() ? WindowsDefaults(vcpus) : LinuxDefaults(vcpus, InterfaceLimitedPods(type.hardware));
  image.kubelet.max_pods = static_cast<int>(DefaultPods(type, spec, options));
  if (spec.family == ImageFamily::kBottlerocket) image.rules = BottlerocketRules();
  KubeletSettings kubelet = core::FullKubelet(image, spec.kubelet, vcpus);
  // Setting one threshold turns the kubelet's others off, so all are given.
  if (!spec.windows()) kubelet.eviction_hard.try_emplace("nodefs.inodesFree", "5%");
  return kubelet;
}

Quantity EphemeralStorage(const TypeInfo& type, const ClassSpec& spec) {
  if (spec.raid_local_disks && type.local_disk_gigabytes > 0) {
    return Quantity::Units(1'000'000'000) * type.local_disk_gigabytes;
  }
  const auto disk =
      std::find_if(spec.disks.begin(), spec.disks.end(), [](const Disk& d) { return d.ephemeral_storage; });
  return Quantity::Mebibytes(1024) * disk->gibibytes;
}

// Assumes that the CNI attaches every interface that it may, since a volume that cannot attach strands its pod.
int64_t FreeAttachments(const TypeInfo& type, const ClassSpec& spec) {
  int64_t taken = std::ssize(spec.disks);
  if (spec.family == ImageFamily::kBottlerocket) taken = std::max<int64_t>(taken, 2);
  if (type.interfaces_take_attachments && spec.pod_network != AwsPodNetwork::kOverlay && !spec.windows()) {
    taken += type.hardware.interfaces - 1;
  }
  return std::max<int64_t>(type.volume_attachments - taken, 0);
}

void AddNetworkResources(const TypeInfo& type, const ClassSpec& spec, const AwsOptions& options, Resources& capacity) {
  const auto offer = [&](const char* name, int64_t count) {
    if (count > 0) capacity[name] = Quantity::Units(count);
  };
  if (options.efa && !spec.windows()) offer("vpc.amazonaws.com/efa", type.efa_interfaces);
  if (spec.pod_network == AwsPodNetwork::kOverlay) return;
  if (!spec.windows()) return offer("vpc.amazonaws.com/pod-eni", PodInterfaces(type.name));
  offer("vpc.amazonaws.com/PrivateIPv4Address", WindowsAddresses(type, spec));
  // A webhook makes every Windows pod ask for an address, which its manifest does not show.
  capacity[kPods] = std::min(capacity.Get(kPods), Quantity::Units(WindowsAddresses(type, spec)));
}

}  // namespace

Shape ShapeOf(const TypeInfo& type, const ClassSpec& spec, const AwsOptions& options) {
  Shape shape{.capacity = type.devices, .kubelet = FullKubelet(type, spec, options)};
  Resources& capacity = shape.capacity;
  capacity[kCpu] = Quantity::Units(type.hardware.vcpus);
  capacity[kMemory] =
      Quantity::Mebibytes(VisibleMemoryMib(type.hardware, std::llround(options.memory_overhead_percent * 10)));
  capacity[kPods] = Quantity::Units(shape.kubelet.max_pods.value_or(0));
  capacity[kEphemeralStorage] = EphemeralStorage(type, spec);
  if (type.volume_attachments > 0) {
    capacity[std::string(kAttachLimitPrefix) + kDiskDriver] = Quantity::Units(FreeAttachments(type, spec));
  }
  AddNetworkResources(type, spec, options, capacity);

  shape.allocatable = providers::LeftForPods(capacity, shape.kubelet);
  return shape;
}

}  // namespace stowage::aws
