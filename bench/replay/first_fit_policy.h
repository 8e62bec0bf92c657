// A model of Karpenter's method, and not Karpenter: first-fit decreasing that looks at prices only at launch, and
// consolidation that removes empty nodes, then many nodes or one with at most one replacement. It knows only what the
// trace needs: CPU, memory, GPUs, taints and a cap on an app's pods per node, on a cloud with no faults. Pods are
// steered to where it plans them, as Stowage's are.
#pragma once

#include <memory>

#include "stowage/simulator.h"

namespace stowage::bench {

inline constexpr char kNvidiaGpu[] = "nvidia.com/gpu";

// Takes its batching, its consolidation interval and its budgets from the scenario, which outlives it.
std::unique_ptr<Provisioner> MakeFirstFitPolicy(const Scenario& scenario);

}  // namespace stowage::bench
