// What the policy's rules and the pools' node spreads add to a plan's price, found by planning without them.
#pragma once

#include <vector>

#include "core/components/planner.h"

namespace stowage::core {

// Empty if it is stopped first. The rules that can only lower a price are not listed.
std::vector<PolicyCost> PricePolicy(const components::Solution& solution, const SolveOptions& options,
                                    Stopper& stopper);

Money PriceNodeSpreads(const components::Solution& solution, const SolveOptions& options, Stopper& stopper);

}  // namespace stowage::core
