#pragma once

#include <functional>
#include <memory>

#include "sim/referee/referee.h"
#include "stowage/simulator.h"

namespace stowage::sim {

// Makes a policy that may ask the referee before it acts. The referee outlives it.
using MakeInsider = std::function<std::unique_ptr<Provisioner>(const Referee&)>;

// As Simulate, but the referee also watches Stowage's own provisioner.
absl::StatusOr<SimulationReport> RunScenario(Scenario scenario, const SimulationOptions& options,
                                             const MakeInsider& make_insider = {});

// With no referee: only what a node cannot hold and what a pod disruption budget forbids is refused. For Stowage's own
// provisioner, which verifies its plans, and for tests that show it another cluster than the simulator's.
absl::StatusOr<SimulationReport> RunOnTrust(Scenario scenario, const SimulationOptions& options);

}  // namespace stowage::sim
