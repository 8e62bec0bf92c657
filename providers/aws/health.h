// What EC2's status checks and scheduled events say of instances.
#pragma once

#include <set>
#include <string>

#include "providers/aws/api.h"

namespace stowage::aws {

// The ids of the account's instances that have failed a status check for a while, or that are due to be stopped,
// retired or rebooted.
absl::StatusOr<std::set<std::string>> FetchAiling(const Api& api);

}  // namespace stowage::aws
