#include "core/verify/check.h"

#include "core/problem/validate.h"
#include "core/verify/rules.h"

namespace stowage {

// The policy's count of pods gives way where it would keep pods out, and such a node then states a higher one than the
// policy leaves it. One whose pool or class sets the count is no sign of that.
bool verify::LiftsPodCap(const core::Cluster& cluster, const Plan& plan) {
  const Quantity cap = Quantity::Units(cluster.problem().policy.max_pods_per_node);
  return std::ranges::any_of(plan.nodes, [&](const PlannedNode& node) {
    const NodePool* pool = cluster.FindPool(node.pool);
    const Offering* offering = cluster.catalog().FindOffering(node.offering_id);
    return pool != nullptr && offering != nullptr && node.allocatable.Get(kPods) > cap &&
           core::ShapeOf(cluster, *pool, node.labels, *offering).resources.allocatable.Get(kPods) == cap;
  });
}

std::vector<Violation> verify::Check(const core::Cluster& cluster, const Plan& plan,
                                     std::vector<std::string>* bind_order) {
  Outcome outcome(cluster, plan);
  for (const Refusal& refusal : plan.unschedulable) {
    if (refusal.message.empty()) outcome.Report("PODS", "pod {} is unschedulable with no message", refusal.pod);
  }
  if (!outcome.violations.empty()) return std::move(outcome.violations);
  CheckFit(outcome);
  CheckClaims(outcome);
  CheckAntiAffinity(outcome);
  CheckAffinity(outcome, bind_order);
  CheckPodSpreads(outcome);
  CheckNodeSpreads(outcome);
  CheckGroups(outcome);
  CheckAllowances(outcome);
  CheckFallbacks(outcome);
  CheckPurchases(outcome);
  return std::move(outcome.violations);
}

std::vector<Violation> verify::CheckRules(const Problem& problem, const Plan& plan) {
  if (const absl::Status status = core::ValidateProblem(problem); !status.ok()) {
    return {{reason::kInvalidProblem, std::string(status.message())}};
  }
  const core::Cluster cluster(problem);
  std::vector<Violation> violations = verify::Check(cluster, plan);
  if (violations.empty() || !LiftsPodCap(cluster, plan)) return violations;
  Problem uncapped = problem;
  uncapped.policy.max_pods_per_node = 0;
  return verify::Check(core::Cluster(uncapped), plan);
}

}  // namespace stowage
