#include "stowage/consolidate.h"

#include <cassert>

#include "core/consolidate/protected_nodes.h"
#include "core/consolidate/recount.h"
#include "core/consolidate/reuse.h"
#include "core/consolidate/search.h"
#include "core/consolidate/steps.h"
#include "core/devices/lowered.h"
#include "core/problem/validate.h"
#include "core/verify/check.h"

namespace stowage {
namespace consolidate {
namespace {

constexpr char kNextPass[] = "NEXT_PASS";

absl::Status ValidateOptions(const ConsolidateOptions& options) {
  const auto is_percent = [](int value) { return value >= 0 && value <= 100; };
  if (options.eviction_charge < Money()) return absl::InvalidArgumentError("eviction_charge is negative");
  if (options.max_removals.value_or(0) < 0) return absl::InvalidArgumentError("max_removals is negative");
  if (!is_percent(options.min_saving_percent) || !is_percent(options.max_unhealthy_percent)) {
    return absl::InvalidArgumentError("min_saving_percent and max_unhealthy_percent must be from 0 to 100");
  }
  return absl::OkStatus();
}

absl::Status ValidateInput(const Problem& problem, const ConsolidateOptions& options) {
  absl::Status status = core::ValidateProblem(problem);
  status.Update(core::ValidateBudgets(problem));
  status.Update(ValidateOptions(options));
  return status;
}

// Checking a step takes a pass over the whole cluster, so a large one gets fewer, larger steps.
size_t MostSteps(const Layout& layout) {
  const size_t size = layout.pods().size() + 3 * layout.workloads().size() + 10 * layout.problem().nodes.size() + 1;
  return std::clamp<size_t>(400'000 / size, 2, 64);
}

struct Checked {
  Consolidation result;
  std::vector<Violation> violations;
};

Checked AssembleAndCheck(const Layout& layout, const RuleIndex& rules, const Mover& mover) {
  Checked checked;
  for (const size_t most_steps : {MostSteps(layout), size_t{1}}) {
    checked.result = Assemble(layout, rules, mover.refusals(), mover.topology_keys(), most_steps);
    checked.violations = VerifyConsolidation(layout.problem(), checked.result, layout.options());
    if (checked.violations.empty() || checked.result.steps.size() <= 1) break;
  }
  return checked;
}

void AddBindOrders(const core::Cluster& cluster, const RuleIndex& rules, Consolidation& result) {
  const auto orders_binding = [](const std::vector<IndexedRule>& own) {
    return std::ranges::any_of(own, [](const IndexedRule& rule) { return rule.Requires(RuleType::kAffinity); });
  };
  if (std::ranges::none_of(rules.own, orders_binding)) return;
  verify::Check(cluster, result.plan, &result.plan.bind_order);
  // Pods that wait for each other share a step.
  for (Step& step : result.steps) {
    std::set<std::string_view> placed;
    for (const PlannedNode& node : step.plan.nodes) placed.insert(node.pods.begin(), node.pods.end());
    for (const Assignment& each : step.plan.existing_nodes) placed.insert(each.pods.begin(), each.pods.end());
    std::copy_if(result.plan.bind_order.begin(), result.plan.bind_order.end(), std::back_inserter(step.plan.bind_order),
                 [&](const std::string& pod) { return placed.contains(pod); });
  }
}

// With `wary`, checks the whole result after each move, not just at the end.
absl::StatusOr<Checked> RunSearch(const core::Cluster& cluster, const ConsolidateOptions& options,
                                  core::Stopper& stopper, bool wary) {
  Layout layout(cluster, options);
  const RuleIndex rules(layout);
  Mover mover(layout, rules, stopper);
  if (wary) {
    mover.InspectEachMove([&]() -> Verdict {
      const std::vector<Violation> violations = AssembleAndCheck(layout, rules, mover).violations;
      if (violations.empty()) return {};
      return {kNextPass, "it cannot go along with the other changes: " + violations.front().message};
    });
  }
  Search search(layout, rules, mover);
  search.Run();
  if (!wary && ReuseRemovedNodes(layout)) search.Settle();
  if (options.solve.cancellation.cancelled()) return absl::CancelledError("the consolidation was cancelled");
  if (!mover.status().ok()) return mover.status();
  const bool stopped = stopper.Stopped();
  Checked checked = AssembleAndCheck(layout, rules, mover);
  if (!checked.violations.empty()) return checked;
  assert(MatchesRecount(layout));
  assert(checked.result.steps.empty() || MatchesOutcome(layout, checked.result.plan));
  AddBindOrders(cluster, rules, checked.result);
  checked.result.plan.status = stopped ? PlanStatus::kStopped : PlanStatus::kFeasible;
  checked.result.plan.warnings = mover.warnings();
  checked.result.kept = search.Kept();
  // A move of several nodes, or of a new one, has no kept node to tell of it.
  const auto waits = [](const KeptNode& node) { return node.reason == kNextPass; };
  if (const std::optional<Verdict> put_off = mover.PutOff();
      put_off && std::ranges::none_of(checked.result.kept, waits)) {
    checked.result.plan.warnings.push_back("a change is left for another pass, as " + put_off->fault);
  }
  if (options.solve.on_progress) options.solve.on_progress({"steps", layout.Price(), std::ssize(mover.refusals())});
  return checked;
}

}  // namespace
}  // namespace consolidate

absl::StatusOr<Consolidation> Consolidate(const Problem& problem, const ConsolidateOptions& options) {
  core::Stopper stopper(options.solve);
  if (absl::Status status = consolidate::ValidateInput(problem, options); !status.ok()) return status;
  const devices::Lowered lowered(problem);
  const core::Cluster cluster(lowered.problem());
  // Moves that are each sound can add up to a plan that is not, as when one needs the limit that another frees. That
  // is rare, so the slower search only runs after the quick one has failed.
  absl::StatusOr<consolidate::Checked> checked = consolidate::RunSearch(cluster, options, stopper, false);
  if (checked.ok() && !checked->violations.empty()) checked = consolidate::RunSearch(cluster, options, stopper, true);
  if (!checked.ok()) return checked.status();
  lowered.Raise(checked->result);
  if (checked->violations.empty()) return std::move(checked->result);
  return absl::InternalError("the consolidation failed its own check: " + checked->violations.front().message);
}

absl::StatusOr<std::vector<KeptNode>> consolidate::ProtectedNodes(const Problem& problem,
                                                                  const ConsolidateOptions& options) {
  if (absl::Status status = consolidate::ValidateInput(problem, options); !status.ok()) return status;
  const consolidate::Eligibilities eligibilities =
      consolidate::EligibilitiesOf(core::Cluster(problem), core::PodBudgets(problem), options);
  std::vector<KeptNode> kept;
  for (size_t at = 0; at < eligibilities.size(); ++at) {
    const consolidate::RemovalEligibility& each = eligibilities[at];
    if (!each.blocker.reason.empty()) kept.push_back(consolidate::KeptFor(each.blocker, problem.nodes[at], each.due));
  }
  return kept;
}

}  // namespace stowage
