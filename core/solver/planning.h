// From a cluster to a plan: compiles, searches and finishes, and does so again where the policy has to give way.
#pragma once

#include <map>

#include "core/problem/cluster.h"
#include "core/problem/stopper.h"
#include "core/solver/compile/compile.h"
#include "core/solver/finish/summary.h"

namespace stowage::core::solver {

// It has every level of the pods that may buy nodes, so two for the same pods compare as plans do.
using LeftOut = std::map<Precedence, int64_t>;

// Not yet explained or verified.
struct Planned {
  Plan plan;
  LeftOut pods_left_out;
  Score score;
  bool pod_cap_may_bind = false;  // more pods might be placed without the policy's cap on those of a node
  bool left_dear_nodes = false;   // for another tier, in a stock-out
  Money spot_share_cost;          // what holding each spot type to its share has added
  RulesAtWork rules_at_work;
  // For components.
  std::vector<Draw> draws;
  Provisos provisos;
};

// With kPrice, the plan has only its price, from a shorter search, and a loose bound.
enum class Detail { kWhole, kPrice };

Planned MakePlan(const Cluster& cluster, const Surroundings& around, Relaxations without, const SolveOptions& options,
                 Stopper& stopper, Detail detail = Detail::kWhole);

// A quick bound on the price of placing every pod, which takes no search.
Money BoundOnAll(const Cluster& cluster, const Surroundings& around, Stopper& stopper);

}  // namespace stowage::core::solver
