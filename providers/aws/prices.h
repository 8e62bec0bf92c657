// Prices per hour. One that is missing, unreadable or zero is left out.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "providers/aws/api.h"

namespace stowage::aws {

using OnDemandPrices = std::map<std::string, Money>;                      // by type
using SpotPrices = std::map<std::pair<std::string, std::string>, Money>;  // by type and zone

absl::StatusOr<OnDemandPrices> FetchOnDemandPrices(const Api& api, bool windows);
absl::StatusOr<SpotPrices> FetchSpotPrices(const Api& api, bool windows);

}  // namespace stowage::aws
