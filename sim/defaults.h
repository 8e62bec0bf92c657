#pragma once

#include "stowage/simulator.h"

namespace stowage::sim {

// Sets what is unset. A scenario from a file and one from code both pass through here, so they cannot disagree.
void FillDefaults(Scenario& scenario);

}  // namespace stowage::sim
