// CloudProvider::Inspect, which only reads.
#pragma once

#include "providers/azure/node_settings.h"

namespace stowage::azure {

absl::StatusOr<Inspection> InspectSetUp(Arm& arm, const AzureOptions& options, const InspectRequest& request);

}  // namespace stowage::azure
