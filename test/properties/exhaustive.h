// Exhaustive search over the plans for a tiny problem. Verify has the last word on which of them are valid.
#pragma once

#include <optional>

#include "test/properties/reference.h"

namespace stowage::testing {

struct Finding {
  bool complete = true;  // false if it gave up
  std::optional<Plan> plan;
  Score score;
};

// The best valid plan, of those that are at least as good as `known`.
Finding FindBest(const Reference& reference, const Layout& known);
// A valid plan that places the same pods as `known`, does as well on preferences and tiers, and costs under `price`.
Finding FindCheaper(const Reference& reference, const Layout& known, Money price);

}  // namespace stowage::testing
