// One launch: takes up where an earlier try stopped, works down the fallbacks, and cleans up after a failure.
#pragma once

#include "providers/azure/fleet.h"

namespace stowage::azure {

struct LaunchSite {
  const AzureOptions& options;
  Arm& arm;
  Fleet& fleet;
  const Skus& skus;              // of the region of the request's first offering
  const NodeSettings& settings;  // with what Azure says of them there
};

// InvalidArgument for a field or a tag that no launch could honour.
absl::Status CheckSettings(const AzureOptions& options, const NodeSettings& settings);

// The caller holds the lock on `name`, the request's MachineName.
LaunchResult LaunchMachine(const LaunchSite& site, const std::string& name, const LaunchRequest& request);

}  // namespace stowage::azure
