// Decides which machines to give back or replace, and in what order. Link stowage::core.
//
//   absl::StatusOr<Consolidation> result = Consolidate(problem);
//   for (const Step& step : result->steps) {
//     if (!VerifyStep(Snapshot(), step).empty()) break;  // the cluster has moved on: ask again
//     Launch(step.plan.nodes);
//     WaitUntilReady(step.plan.nodes);
//     for (const auto& wave : step.waves) EvictAndWait(wave);
//     Terminate(step.plan.remove_nodes);
//   }
//
// These functions keep no state and no reference to their arguments, so any number of calls may run at once.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/plan.h"
#include "stowage/problem.h"
#include "stowage/solve.h"
#include "stowage/verify.h"

namespace stowage {

// Why a node goes. The first three wait for no pool budget.
enum class RemovalCause {
  kDeleting,  // already on its way out, and its pods still need a place
  kInterrupted,
  kUnhealthy,
  kExpired,
  kDrifted,  // marked so, or no longer what its pool would launch
  kEmpty,
  kPreferredCapacity,  // a heavier pool, or the home region, can take its pods again
  kUnderutilized,
};

// "Deleting", "Interrupted", ... The text lasts as long as the program.
std::string_view NameOf(RemovalCause cause);

struct Removal {
  std::string node;
  RemovalCause cause = RemovalCause::kUnderutilized;
  // How long the drain may last before the node is terminated with whatever pods it still has.
  absl::Duration grace_period = absl::InfiniteDuration();

  bool operator==(const Removal&) const = default;
};

// Launch, wait, drain, terminate. The cluster keeps every rule if nothing follows the step.
struct Step {
  // For the cluster as the steps before leave it, so `existing_nodes` can name nodes that they launched. It places the
  // pods of its `remove_nodes` and the headroom. One step also places the pods that were pending, if any.
  Plan plan;
  std::vector<Removal> removals;  // one for each of `plan.remove_nodes`
  // The pods to evict. Each wave fits the pod disruption budgets, once the pods of the one before are ready again.
  // A pod in no wave may not be evicted now. Keep trying: at the latest it goes when its node's grace period ends.
  std::vector<std::vector<std::string>> waves;

  bool operator==(const Step&) const = default;
};

struct KeptNode {
  std::string node;
  std::string reason;   // an open-ended code, such as "DO_NOT_DISRUPT" or "NO_SAVING"
  std::string message;  // one sentence

  bool operator==(const KeptNode&) const = default;
};

struct Consolidation {
  // All the steps as one. No pod moves twice, and no node is both launched and removed.
  Plan plan;
  std::vector<Step> steps;     // in order; together they stay within the pools' budgets
  std::vector<KeptNode> kept;  // every node of the problem that is not removed, in the problem's order

  bool operator==(const Consolidation&) const = default;
};

struct ConsolidateOptions {
  // The time limit is for the whole call. Progress reports the cluster's price.
  SolveOptions solve;
  // Lifts the pools' budgets, but not the pod disruption budgets.
  bool ignore_budgets = false;
  // False leaves nodes that are merely empty, underused or in a less wanted pool or region, which is much quicker.
  bool seek_savings = true;
  // A move must save more, by the hour, than this much for each pod that it evicts plus this share of the price of the
  // nodes that it evicts them from.
  Money eviction_charge = Money::Nanos(200'000);
  int min_saving_percent = 2;
  // An unhealthy node is replaced after this long, unless more than this share of its pool, rounded up, is unhealthy:
  // then the fault is unlikely to be the machines'.
  absl::Duration repair_after = absl::Minutes(30);
  int max_unhealthy_percent = 20;
  // The most nodes that may go in all, besides those that are kDeleting or kInterrupted.
  std::optional<int> max_removals;
};

// Returns a result that VerifyConsolidation accepts. A node goes only if all its pods find a place.
// Errors: as for Solve; InvalidArgument also for a budget's schedule that is no cron expression.
absl::StatusOr<Consolidation> Consolidate(const Problem& problem, const ConsolidateOptions& options = {});

// Empty if the step is safe to start on `problem`, which may be newer than the one that it was made for: Verify accepts
// its plan, limits and quotas hold while old and new nodes overlap, and nothing forbids its removals and evictions.
// Pending pods that the step does not name are ignored. To check again once its nodes are launched, move their pods
// from `plan.nodes` to `plan.existing_nodes`; its `remove_nodes` may be NodeState::kDeleting by then.
std::vector<Violation> VerifyStep(const Problem& problem, const Step& step, const ConsolidateOptions& options = {});

// Checks the plan, each step in turn, that the steps add up to the plan, and the budgets over all of them.
std::vector<Violation> VerifyConsolidation(const Problem& problem, const Consolidation& result,
                                           const ConsolidateOptions& options = {});

// The cluster once a valid plan is carried out: its nodes are ready and run their daemons, its pods run, and the stock
// and quotas that they took are gone. Headroom stays pending. InvalidArgument for an unknown pool or offering.
absl::StatusOr<Problem> ApplyPlan(Problem problem, const Plan& plan);

}  // namespace stowage
