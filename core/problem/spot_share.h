// The policy's rule on how much of a spot purchase one type may be.
#pragma once

#include <algorithm>
#include <limits>

#include "stowage/problem.h"

namespace stowage::core {

inline int MostSpotNodesOfOneType(const Policy& policy, int spot_nodes) {
  if (policy.max_spot_type_percent <= 0 || spot_nodes < std::max(policy.large_spot_purchase, 2))
    return std::numeric_limits<int>::max();
  return std::max(spot_nodes * policy.max_spot_type_percent / 100, 1);
}

}  // namespace stowage::core
