// The actions that launches need, and whether the caller's roles grant them. docs/providers/azure-role.json has them
// all, with those that only an inspection needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "providers/azure/node_settings.h"

namespace stowage::azure {

// By the id of the resource or group that they act on. Ids that are malformed are left out.
std::map<std::string, std::vector<std::string>> ActionsNeeded(const Arm& arm, const AzureOptions& options,
                                                              const AzureRegion& region, const NodeSettings& settings);

// Those of `actions` that no role grants at `scope`. Azure does not tell of deny assignments or policies here.
absl::StatusOr<std::vector<std::string>> ActionsLacking(Arm& arm, const std::string& scope,
                                                        std::vector<std::string> actions, const CallContext& context);

}  // namespace stowage::azure
