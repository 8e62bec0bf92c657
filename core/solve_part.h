// Solve, for a problem that is a part of a larger cluster.
#pragma once

#include "core/problem/surroundings.h"
#include "stowage/solve.h"

namespace stowage::core {

struct SolvedPart {
  Plan plan;
  bool left_dear_nodes = false;  // pods went to a less wanted tier, for a stock-out in theirs
};

// As Solve, but no node passes the policy's count of pods, and what node spreads cost is not worked out. With
// nothing `around` it, the part is the whole.
absl::StatusOr<SolvedPart> SolvePart(const Problem& problem, const Surroundings* around, const SolveOptions& options);

}  // namespace stowage::core
