// Sees to it that no pod is left out while pods of a lower priority hold room that it could have.
#pragma once

#include "core/solver/state/context.h"
#include "core/solver/state/state.h"

namespace stowage::core::solver {

// On a valid state, which it leaves valid and no worse. It is quick, and runs to its end even once stopped.
void ServeByPrecedence(State& state, Context& context);

}  // namespace stowage::core::solver
