// From a region's sizes, prices and quotas to an Inventory.
#pragma once

#include <string>

#include "providers/azure/node_settings.h"

namespace stowage::azure {

// The vCPUs that a size draws from quotas, which for a constrained size are more than its node has.
inline constexpr char kQuotaCpus[] = "stowage.dev/azure-quota-vcpus";

Inventory OfferingsOf(const std::string& region, const Skus& skus, const Prices& prices, const Allowances& allowances,
                      const NodeSettings& settings, absl::Time now);

// What to avoid after this offering failed to launch; nothing if the error is not about capacity or quota.
std::optional<Shortage> ShortageOf(const absl::Status& error, const Offering& offering, const Skus& skus);

}  // namespace stowage::azure
