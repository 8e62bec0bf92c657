// Prices per hour. One that is missing, unreadable or zero is left out.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "providers/aws/api.h"
#include "providers/aws/instance_types.h"

namespace stowage::aws {

using OnDemandPrices = std::map<std::string, Money>;                      // by type
using SpotPrices = std::map<std::pair<std::string, std::string>, Money>;  // by type and zone

absl::StatusOr<OnDemandPrices> FetchOnDemandPrices(const Api& api, bool windows);
absl::StatusOr<SpotPrices> FetchSpotPrices(const Api& api, bool windows);

// Estimates for the common families, from the built-in catalog.
OnDemandPrices BuiltInPrices(const std::string& region, bool windows);
// What unlimited credits add to an hour of a burstable type whose vCPUs are all busy. Zero for any other type.
Money SurplusCreditPrice(const TypeInfo& type, bool windows);

}  // namespace stowage::aws
