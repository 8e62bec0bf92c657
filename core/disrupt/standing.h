// Whether each node may go, and for what cause, before any price is weighed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/disrupt/budgets.h"
#include "core/explain/words.h"

namespace stowage::disrupt {

using explain::Verdict;

// Whether the pod needs another node when its own goes.
inline bool NeedsPlace(const PodSet& set, const Pod& pod) { return set.role != PodRole::kDaemon && !pod.terminating; }

// Why the pod may not be evicted now, if it may not.
Verdict Protection(const Problem& problem, const PodBudgets& budgets, int set, const Pod& pod);

struct Standing {
  // Why it should go whatever it costs, if it should.
  std::optional<RemovalCause> due;
  // What keeps it, for that cause or for a saving. The reason is empty if nothing does.
  Verdict blocker;
  int pods = 0;  // that a drain would evict
};

// By node. `own` names nodes that are leaving by the step in hand, and so are judged as if they were ready.
std::vector<Standing> StandingsOf(const core::Cluster& cluster, const PodBudgets& budgets,
                                  const ConsolidateOptions& options, const std::set<std::string_view>& own = {});

// How long a drain for this cause may last.
absl::Duration GracePeriod(const NodePool& pool, RemovalCause cause);

}  // namespace stowage::disrupt
