// Chooses one domain for a whole unit at once, by building it in each promising domain and keeping the best.
#pragma once

#include <vector>

#include "core/solver/state/backlog.h"
#include "core/solver/state/context.h"

namespace stowage::core::solver {

// Places the unit's left-out pods, and leaves the state valid. It goes on until `successes` domains have held all of
// it.
void PlaceUnit(State& state, int unit, int successes, Context& context);

// As Allot, with each unit given a domain before the other demands are. It is far quicker than placing the units, but
// blind to spare room and to what they use up. None of the units is by host.
std::vector<Demand> AllotUnits(State& state, const std::vector<int>& units, const std::vector<Demand>& others,
                               Context& context);

}  // namespace stowage::core::solver
