// How little a plan could cost that places the same pods as a given one and does as well on preferences and tiers.
#pragma once

#include "core/solver/bound/rivals.h"
#include "core/solver/state/context.h"

namespace stowage::core::solver {

// Both are in nano-dollars, and true under every rule, as each only leaves rules out.
int64_t FluidBound(const Model& model, const Premises& premises, Stopper& stopper);
// Tighter and slower. 0 where it does not apply.
int64_t PatternBound(const Model& model, const Premises& premises, int rounds, Context& context);

}  // namespace stowage::core::solver
