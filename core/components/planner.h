// Solves the components of a problem apart, on all threads, and joins those that compete for a limit, a quota or stock.
#pragma once

#include <memory>
#include <vector>

#include "core/components/piece.h"
#include "core/problem/running_use.h"

namespace stowage::core::components {

// It keeps a reference to the cluster.
struct Solution {
  solver::Planned planned;
  std::vector<Piece> pieces;  // their plans have lost their nodes and pods to the whole's
  std::unique_ptr<const RunningUse> running_use;

  bool is_joined() const { return running_use != nullptr; }
};

// A joined plan can break a pod's spread, if another component's node is the first in a domain that the spread counts.
// The caller checks it, and falls back on PlanWhole.
Solution PlanComponents(const Ties& ties, std::vector<Component> components, const SolveOptions& options,
                        Stopper& stopper);
Solution PlanWhole(const Cluster& cluster, const SolveOptions& options, Stopper& stopper);
// Whichever of the two suits the problem.
Solution PlanCluster(const Cluster& cluster, const SolveOptions& options, Stopper& stopper);

// Calls visit(index, options) for each of these pieces, the largest first, with the threads that it may use itself.
void ForEachPiece(const std::vector<Piece>& pieces, std::vector<size_t> which, const SolveOptions& options,
                  const std::function<void(size_t, const SolveOptions&)>& visit);

}  // namespace stowage::core::components
