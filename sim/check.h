#pragma once

#include "stowage/simulator.h"

namespace stowage::sim {

// InvalidArgument for a setting that is out of range, or an event that names nothing that exists.
absl::Status CheckScenario(const Scenario& scenario);

}  // namespace stowage::sim
