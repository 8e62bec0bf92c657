#pragma once

#include <functional>
#include <memory>

#include "sim/referee/referee.h"
#include "stowage/simulator.h"

namespace stowage::sim {

// Makes a policy that may ask the referee before it acts. The referee outlives it.
using MakeInsider = std::function<std::unique_ptr<Provisioner>(const Referee&)>;

// As Simulate, but Stowage's own provisioner is trusted only if the options say so. An insider must not be.
absl::StatusOr<SimulationReport> RunScenario(Scenario scenario, const SimulationOptions& options,
                                             const MakeInsider& make_insider = {});

}  // namespace stowage::sim
