// The instance profile through which machines get a node class's role.
#pragma once

#include <string>

#include "providers/aws/api.h"

namespace stowage::aws {

struct InstanceProfile {
  std::string name;
  std::string role;  // the name of the one that it holds, if any
  enum class State {
    kFound,
    kToBeMade,  // the role has none that will last, so `name` is of one of our own
    kMissing,   // IAM has no such role, or no such profile
  } state = State::kFound;
};

// These two change nothing.
absl::StatusOr<InstanceProfile> FindProfileOfRole(const Api& api, const std::string& role);
absl::StatusOr<InstanceProfile> FindNamedProfile(const Api& api, const std::string& name);
// May be repeated, also after it has failed half way. EC2 may take some seconds to know the profile.
absl::Status MakeProfile(const Api& api, const InstanceProfile& profile);
// Of those that were made for this cluster and region, the ones that no instance has.
absl::Status DeleteUnusedProfiles(const Api& api);
absl::StatusOr<bool> RoleExists(const Api& api, const std::string& role);

}  // namespace stowage::aws
