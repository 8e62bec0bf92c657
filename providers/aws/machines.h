// The cluster's instances, which their tags tell from all others.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "providers/aws/api.h"

namespace stowage::aws {

inline constexpr char kClusterTag[] = "stowage.dev/cluster";
// The fingerprint of the idempotency key, which unlike the key holds nothing that a filter reads as a wildcard.
inline constexpr char kLaunchTag[] = "stowage.dev/launch";

// "aws:///ZONE/i-ID", as the AWS cloud controller writes it.
struct MachineId {
  std::string zone;
  std::string instance;

  std::string ToString() const { return "aws:///" + zone + "/" + instance; }
  static std::optional<MachineId> Parse(std::string_view text);
};

struct Instance {
  std::string id;
  Machine machine;
  bool gone = false;  // terminated; EC2 goes on listing it for about an hour
};

// The tags that FindInstances reads a Machine back from.
Labels InstanceTags(const LaunchRequest& request, const Offering& offering);

// Only ever this cluster's.
absl::StatusOr<std::vector<Instance>> FindInstances(const Api& api, Filters filters);

// Takes the notices out of the queue, and returns those that concern this cluster beside the machines that they name.
absl::StatusOr<std::vector<std::pair<Interruption, Machine>>> ReceiveNotices(const Api& api, const std::string& queue);

}  // namespace stowage::aws
