// What EC2 says of its instance types, and the labels that Karpenter's users select them by.
#pragma once

#include <map>
#include <string>

#include "providers/aws/allocatable.h"
#include "providers/aws/api.h"
#include "providers/aws/descriptor/descriptor.h"

namespace stowage::aws {

inline constexpr char kCategoryLabel[] = "karpenter.k8s.aws/instance-category";
inline constexpr char kReservationLabel[] = "karpenter.k8s.aws/capacity-reservation-id";
inline constexpr char kReservationTypeLabel[] = "karpenter.k8s.aws/capacity-reservation-type";
inline constexpr char kCapacityBlock[] = "capacity-block";
// On an offering: the subnet that it launches into.
inline constexpr char kSubnetLabel[] = "stowage.dev/aws-subnet";

inline constexpr char kNvidiaGpu[] = "nvidia.com/gpu";
inline constexpr char kNeuron[] = "aws.amazon.com/neuron";

inline bool IsCapacityBlock(const Offering& offering) {
  const std::string* type = FindLabel(offering.labels, kReservationTypeLabel);
  return type != nullptr && *type == kCapacityBlock;
}

struct TypeInfo {
  std::string name;
  Hardware hardware;
  Labels labels;
  Resources devices;
  bool on_demand = false;
  bool spot = false;
  bool xen = false;
  bool burstable = false;  // runs on CPU credits
  int64_t local_disk_gigabytes = 0;
  int64_t efa_interfaces = 0;
  int64_t volume_attachments = 0;
  bool interfaces_take_attachments = false;  // beyond the first, each network interface costs one
};

using Types = std::map<std::string, TypeInfo, std::less<>>;

// Leaves out the Mac types, which only run on dedicated hosts.
absl::StatusOr<Types> FetchTypes(const Api& api);

}  // namespace stowage::aws
