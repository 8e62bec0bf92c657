#include "stowage/solve.h"

#include "core/components/planner.h"
#include "core/devices/lowered.h"
#include "core/explain/refusals/refusals.h"
#include "core/left_out.h"
#include "core/problem/reasons.h"
#include "core/problem/validate.h"
#include "core/rule_costs.h"
#include "core/solve_part.h"
#include "core/verify/check.h"

namespace stowage {
namespace {

using core::components::Solution;

void Explain(const core::Cluster& cluster, const SolveOptions& options, core::Stopper& stopper, Plan& plan) {
  // Words are worth a little time past the limit.
  const absl::Duration grace = std::max(options.time_limit / 10, absl::Milliseconds(100));
  explain::ExplainRefusals(cluster, plan, [&] {
    return stopper.Stopped() && (options.cancellation.cancelled() || stopper.left() < -grace);
  });
}

absl::Status ExplainAndCheck(const core::Cluster& cluster, const SolveOptions& options, core::Stopper& stopper,
                             Plan& plan) {
  if (options.cancellation.cancelled()) return absl::CancelledError("the solve was cancelled");
  const int64_t left_out = std::ssize(plan.unschedulable);
  const auto report = [&](std::string_view stage) {
    if (options.on_progress) options.on_progress({stage, plan.price_per_hour, left_out});
  };
  Explain(cluster, options, stopper, plan);
  if (stopper.tripped()) plan.status = PlanStatus::kStopped;
  report("finish");
  const std::vector<Violation> violations = verify::Check(cluster, plan, &plan.bind_order);
  if (!violations.empty()) {
    return absl::InternalError("the plan failed its own check, which is a bug in Stowage: " +
                               violations.front().message);
  }
  report("verify");
  return absl::OkStatus();
}

// The search can miss a place that is plain to see, above all when it is stopped before it has placed a pod.
void PlaceWhatPlainlyFits(const core::Cluster& cluster, const SolveOptions& options, core::Stopper& stopper,
                          Plan& plan) {
  if (!core::FillOpenings(cluster, plan, stopper)) return;
  for (Refusal& refusal : plan.unschedulable)
    refusal.reason = plan.status == PlanStatus::kStopped ? reason::kNotAttempted : reason::kNotFound;
  Explain(cluster, options, stopper, plan);
  if (stopper.tripped()) plan.status = PlanStatus::kStopped;
}

absl::StatusOr<Plan> Complete(const core::Cluster& cluster, Solution solution, const SolveOptions& options,
                              const SolveOptions& quiet, core::Stopper& stopper) {
  Plan& plan = solution.planned.plan;
  absl::Status status = ExplainAndCheck(cluster, options, stopper, plan);
  if (absl::IsInternal(status) && solution.is_joined()) {
    solution = core::components::PlanWhole(cluster, quiet, stopper);
    status = ExplainAndCheck(cluster, options, stopper, plan);
  }
  if (!status.ok()) return status;
  PlaceWhatPlainlyFits(cluster, options, stopper, plan);
  plan.node_spread_cost_per_hour = core::PriceNodeSpreads(solution, quiet, stopper);
  if (stopper.tripped()) plan.status = PlanStatus::kStopped;
  if (options.price_policy) plan.policy_costs = core::PricePolicy(solution, quiet, stopper);
  if (options.cancellation.cancelled()) return absl::CancelledError("the solve was cancelled");
  if (options.on_progress && !plan.policy_costs.empty())
    options.on_progress({"policy", plan.price_per_hour, std::ssize(plan.unschedulable)});
  return std::move(plan);
}

absl::StatusOr<Plan> SolveLowered(const Problem& problem, const SolveOptions& options, core::Stopper& stopper) {
  const core::Cluster cluster(problem);
  Solution solution = core::components::PlanCluster(cluster, options, stopper);
  SolveOptions quiet = options;
  quiet.on_progress = nullptr;
  if (solution.planned.pod_cap_may_bind && !stopper.Stopped()) {
    Problem uncapped = problem;
    uncapped.policy.max_pods_per_node = 0;
    const core::Cluster roomier(uncapped);
    Solution fuller = core::components::PlanCluster(roomier, quiet, stopper);
    const auto passes_cap = [&](const PlannedNode& node) {
      return node.requested.Get(kPods) > Quantity::Units(problem.policy.max_pods_per_node);
    };
    if (fuller.planned.pods_left_out < solution.planned.pods_left_out) {
      if (std::ranges::any_of(fuller.planned.plan.nodes, passes_cap)) {
        fuller.planned.plan.warnings.push_back("some new nodes take more than the policy's " +
                                               std::to_string(problem.policy.max_pods_per_node) +
                                               " pods, as pods would otherwise be left out");
      }
      return Complete(roomier, std::move(fuller), options, quiet, stopper);
    }
  }
  return Complete(cluster, std::move(solution), options, quiet, stopper);
}

}  // namespace

absl::StatusOr<Plan> Solve(const Problem& problem, const SolveOptions& options) {
  core::Stopper stopper(options);
  if (absl::Status status = core::ValidateProblem(problem); !status.ok()) return status;
  const devices::Lowered lowered(problem);
  absl::StatusOr<Plan> plan = SolveLowered(lowered.problem(), options, stopper);
  if (plan.ok()) lowered.Raise(*plan);
  return plan;
}

absl::StatusOr<core::SolvedPart> core::SolvePart(const Problem& problem, const Surroundings* around,
                                                 const SolveOptions& options) {
  Stopper stopper(options);
  if (absl::Status status = ValidateProblem(problem); !status.ok()) return status;
  const Cluster cluster(problem);
  solver::Planned planned =
      solver::MakePlan(cluster, around != nullptr ? *around : Surroundings(), {}, options, stopper);
  if (absl::Status status = ExplainAndCheck(cluster, options, stopper, planned.plan); !status.ok()) return status;
  if (around == nullptr) PlaceWhatPlainlyFits(cluster, options, stopper, planned.plan);
  return SolvedPart{std::move(planned.plan), planned.left_dear_nodes};
}

}  // namespace stowage
