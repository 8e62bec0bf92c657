// Branch and bound over every placement, for the everyday batch of a few pods.
#pragma once

#include <cstdint>

#include "core/solver/state/context.h"
#include "core/solver/state/state.h"

namespace stowage::core::solver {

// Whether a state is better for having fewer nodes and no other merit.
enum class NodeCount { kIgnored, kCounts };

// Replaces `best` with any better state that it finds. True if it ran to the end within `work`, so that the model
// holds none better.
bool SearchExhaustively(State& best, int64_t work, Context& context, NodeCount nodes = NodeCount::kIgnored);

}  // namespace stowage::core::solver
