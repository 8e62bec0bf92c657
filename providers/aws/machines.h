// The cluster's instances, which their tags tell from all others.
#pragma once

#include <optional>
#include <set>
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
  std::string node_class;
  std::string image;
  std::string subnet;
  std::set<std::string> security_groups;  // of its first interface; the CNI and others own the rest
  std::string capacity_block;             // the id of the one that it runs in
  // If EC2 ended it because it could not start it: a code such as "Client.InternalError", and what EC2 says of it.
  std::string failure_code;
  std::string failure;
};

// The tags that FindInstances reads a Machine back from.
Labels InstanceTags(const LaunchRequest& request, const Offering& offering);

// Only ever this cluster's.
absl::StatusOr<std::vector<Instance>> FindInstances(const Api& api, Filters filters);
// The same by instance id. Unlike a search, this works while another zone is down. NotFound if EC2 lacks any of them.
absl::StatusOr<std::vector<Instance>> GetInstances(const Api& api, const std::vector<std::string>& ids);
// Those of them that can be had, for when a search has failed. `status` takes the failure of any other.
std::vector<Instance> GetEachInstance(const Api& api, const std::vector<std::string>& ids, absl::Status& status);

// Whether a search may have failed only because one zone is down.
inline bool MayBeOutage(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
}

struct Notices {
  std::vector<std::pair<Interruption, Machine>> ours;  // each beside the machine that it names
  absl::Status failure;                                // may come with some, which have left the queue
  std::optional<absl::Status> legibility;              // whether all the messages were events, if there were any
};

// Takes the notices out of the queue, and returns those that concern this cluster.
Notices ReceiveNotices(const Api& api, const std::string& queue);

}  // namespace stowage::aws
