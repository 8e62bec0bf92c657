#pragma once

#include <vector>

#include "stowage/cloud_provider.h"

namespace stowage::providers {

// Lists once for each node class that the pools name, and joins the answers. It names classes as core::NameClasses
// does.
absl::StatusOr<Inventory> ListForPools(CloudProvider& provider, std::vector<NodePool>& pools,
                                       std::vector<NodeClass>& classes, const CallContext& context);

}  // namespace stowage::providers
