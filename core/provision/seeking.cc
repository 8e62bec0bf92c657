// Asks consolidation for steps: for savings now and then, and at once for pods that are stranded on a draining node.
#include <algorithm>
#include <limits>

#include "core/consolidate/protected_nodes.h"
#include "core/problem/due.h"
#include "core/problem/reasons.h"
#include "core/provision/keeping.h"
#include "core/provision/payback.h"
#include "core/provision/stages.h"
#include "core/provision/view.h"

namespace stowage::provision {
namespace {

constexpr absl::Duration kAfterBudgetFrees = absl::Seconds(5);

// Draining, with no step to take its pods: after a crash, an interruption or a release.
bool IsStranded(const ProvisionPass& pass, const Worker& worker) {
  return worker.In(ClaimPhase::kDraining) && worker.step() == nullptr && !IsPaused(pass, *worker.claim) &&
         worker.PodsToPlace() > 0;
}

bool IsAnyNodeDue(ProvisionPass& pass, const Problem& view) {
  return std::ranges::any_of(view.nodes, [&](const Node& node) {
    const NodePool* pool = pass.rules().PoolOf(node);
    return pool == nullptr ? pass.FindWorker(node.name)->claim != nullptr
                           : core::DueCause(node, node.state, *pool, view.now).has_value();
  });
}

void AskForSteps(ProvisionPass& pass, bool seek_savings) {
  State& state = pass.state;
  const Payback payback(pass);
  ConsolidateOptions options = payback.options();
  options.solve = pass.Hurried(std::move(options.solve));
  options.max_removals =
      std::min(options.max_removals.value_or(std::numeric_limits<int>::max()), TerminationsLeft(pass));
  Problem view = ViewForConsolidating(pass);
  AddExpectedPods(pass, view);
  options.seek_savings = options.seek_savings && seek_savings && options.max_removals > 0 && !pass.paused() &&
                         state.search_pace.IsDue(pass, view, payback);
  state.next_rescue = pass.now + pass.options.retry_interval;
  const bool capped = options.max_removals == 0;
  // What is wrong with the view is told when it is consolidated.
  const auto protections = [&] { return consolidate::ProtectedNodes(view, options).value_or(std::vector<KeptNode>()); };
  if (seek_savings && !options.seek_savings && !HasStandingDemand(view) && !IsAnyNodeDue(pass, view))
    return ReportKept(pass, protections(), capped);
  absl::StatusOr<Consolidation> result = Consolidate(view, options);
  if (!result.ok()) return pass.Warn("CONSOLIDATION_FAILED", "", result.status().ToString());
  const auto unpaid = std::stable_partition(result->steps.begin(), result->steps.end(),
                                            [&](const Step& step) { return payback.Pays(step); });
  if (options.seek_savings) NoteSearch(pass, result->kept, protections(), {unpaid, result->steps.end()});
  result->steps.erase(unpaid, result->steps.end());
  if (options.seek_savings) state.search_pace.Note(pass, std::move(view), payback, *result);
  state.budget_bound = options.seek_savings && !result->steps.empty() &&
                       std::ranges::count(result->kept, reason::kBudget, &KeptNode::reason) > 0;
  state.queue.assign(std::move_iterator(result->steps.begin()), std::move_iterator(result->steps.end()));
  ReportKept(pass, result->kept, capped);
  for (const KeptNode& kept : result->kept) {
    const Worker& worker = *pass.FindWorker(kept.node);
    if (IsStranded(pass, worker)) GiveUpDrain(pass, worker, kept.message);
  }
}

}  // namespace

void SeekSteps(ProvisionPass& pass) {
  State& state = pass.state;
  if (state.budget_bound && state.queue.empty() && state.active_steps.empty() &&
      std::ranges::none_of(pass.workers, [](const Worker& worker) { return worker.State() == NodeState::kDeleting; })) {
    state.budget_bound = false;
    state.next_consolidation = std::min(state.next_consolidation, pass.now + kAfterBudgetFrees);
  }
  const bool any_ready = std::any_of(pass.workers.begin(), pass.workers.end(),
                                     [](const Worker& worker) { return worker.In(ClaimPhase::kReady); });
  if (std::ranges::any_of(pass.workers, [&](const Worker& worker) { return IsStranded(pass, worker); }) &&
      pass.Due(state.next_rescue)) {
    AskForSteps(pass, false);
    pass.Due(state.next_rescue);
  } else if (any_ready && state.queue.empty() && state.batch.empty() && pass.Due(state.next_consolidation)) {
    AskForSteps(pass, true);
    state.next_consolidation = pass.now + pass.options.consolidation_interval;
    pass.Due(state.next_consolidation);
  }
}

}  // namespace stowage::provision
