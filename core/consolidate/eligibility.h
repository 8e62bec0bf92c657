// Whether each node may go, and for what cause, before any price is weighed.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/explain/refusals/words.h"
#include "core/problem/budgets.h"
#include "core/problem/pod_loss.h"

namespace stowage::consolidate {

using explain::Verdict;

// The place of each of the problem's nodes, by name.
absl::flat_hash_map<std::string_view, size_t> IndexNodes(const Problem& problem);

// Why the pod may not be evicted now, if it may not.
Verdict Protection(const Problem& problem, const core::PodBudgets& budgets, int set, const Pod& pod);

struct RemovalEligibility {
  NodeState state = NodeState::kReady;  // before the step in hand marked it as deleting
  // Why it should go whatever it costs, if it should.
  std::optional<RemovalCause> due;
  // What keeps it, for that cause or for a saving. The reason is empty if nothing does.
  Verdict blocker;
  int pods = 0;  // that a drain would evict
  // By disruption budget, the pods that end with the node, which no wave can pace. Empty if its cause overrides them.
  std::map<int, int64_t> unpaced;
};
using Eligibilities = std::vector<RemovalEligibility>;  // by node

// The nodes in `in_hand` are judged for the cause that they are given there.
Eligibilities EligibilitiesOf(const core::Cluster& cluster, const core::PodBudgets& budgets,
                              const ConsolidateOptions& options, const std::vector<Removal>& in_hand = {});

// Says too why the node should have gone, if it is `due`.
KeptNode KeptFor(const Verdict& verdict, const Node& node, std::optional<RemovalCause> due);

// How long a drain for this cause may last.
absl::Duration GracePeriod(const Node& node, const NodePool& pool, RemovalCause cause);

}  // namespace stowage::consolidate
