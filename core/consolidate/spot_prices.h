// What the policy's wish for fallbacks makes spot capacity cost, as far as the screens need to know.
#pragma once

#include <vector>

#include "core/consolidate/layout.h"

namespace stowage::consolidate {

// A node that could be launched.
struct MenuItem {
  double price = 0;  // in dollars an hour
  int tier = 0;
  Load room;
};

// `items` are spot nodes that may stand in for each other, the cheapest first. Returns for each what a node costs that
// has its room and the fallbacks that the policy wants. One that cannot have them keeps its price.
std::vector<double> PricesWithFallbacks(const std::vector<MenuItem>& items, const Policy& policy);

}  // namespace stowage::consolidate
