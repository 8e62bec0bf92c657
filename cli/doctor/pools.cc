// Whether the cluster's objects can be read, and each pool can launch something.
#include <algorithm>

#include "cli/doctor/checks.h"
#include "core/problem/budgets.h"
#include "core/problem/reasons.h"
#include "fmt/format.h"
#include "stowage/solve.h"

namespace stowage::cli::doctor {
namespace {

void TellNotices(const Cluster& cluster, Report& report) {
  constexpr int kMostOfOthers = 10;
  Check check(report, "OBJECTS");
  int others = 0;
  for (const controller::Notice& notice : cluster.notices) {
    const bool own = notice.resource.group() == kube::kOwnGroup;
    if (!own && ++others > kMostOfOthers) continue;
    const bool named = notice.message.find(notice.key) != std::string::npos;
    check.Add(own && notice.reason == "Unreadable" ? Finding::Verdict::kFault : Finding::Verdict::kWarning,
              named ? notice.message : fmt::format("{} {}: {}", notice.resource.kind, notice.key, notice.message),
              fmt::format("Edit or delete the {} {}.", notice.resource.kind, notice.key));
  }
  if (others > kMostOfOthers) {
    check.Warn(text::Counted(others - kMostOfOthers, "more object") + " cannot be read, or have likely slips",
               "Mend those above, and run the doctor again.");
  }
  if (cluster.problem().settings.pause_disruption) {
    check.Warn("disruption is paused, so no node is given back",
               "See that there is one Settings object at most, without pauseDisruption.");
  }
  check.Otherwise("all objects that were listed can be read");
}

void TryPool(const Cluster& cluster, const Supply& supply, const NodePool& pool, Check& check) {
  if (const absl::Status budgets = core::ValidateBudgets({.pools = {pool}}); !budgets.ok())
    check.Fault(Why(budgets), fmt::format("Mend that budget; until then the nodes of {} all stay.", pool.name));
  if (!supply.catalogs.contains(pool.node_class)) {
    return check.Warn(fmt::format("the pool {} could not be tried, as there are no offerings to try it on", pool.name),
                      "Mend the other faults first.");
  }
  const absl::StatusOr<PlannedNode> node = PlanOneNode(cluster, supply, pool, {});
  if (node.ok()) {
    check.Sound(fmt::format("the pool {} can launch {} {} in {}", pool.name, node->capacity_type, node->instance_type,
                            node->zone.empty() ? node->region : node->zone));
  } else if (absl::IsResourceExhausted(node.status())) {
    check.Warn(fmt::format("the limits of the pool {} leave room for no node: {}", pool.name, Why(node.status())),
               "Raise its limits, unless it is meant to launch nothing.");
  } else {
    check.Fault(fmt::format("the pool {} can launch nothing: {}", pool.name, Why(node.status())),
                "Loosen its requirements, or give it a node class, region or quota that suits them; `stowage catalog` "
                "lists what is on offer.");
  }
}

}  // namespace

absl::StatusOr<PlannedNode> PlanOneNode(const Cluster& cluster, const Supply& supply, const NodePool& pool,
                                        std::vector<Node> nodes) {
  const Problem& live = cluster.problem();
  Problem problem{.catalog = supply.catalogs.at(pool.node_class),
                  .pools = {pool},
                  .pods = {{.name = "any-pod", .replicas = 1}},
                  .daemon_sets = live.daemon_sets,
                  .nodes = std::move(nodes),
                  .node_classes = supply.classes,
                  .overlays = live.overlays,
                  .quotas = live.quotas,
                  .home_region = controller::KnownHome(cluster.reading),
                  .policy = live.policy,
                  .settings = {.impaired_zones = live.settings.impaired_zones}};
  problem.pools.front().replicas.reset();
  for (const Taint& taint : pool.taints) problem.pods.front().spec.tolerations.push_back({taint.key});
  for (Node& node : problem.nodes) node.allocatable[kPods] = Quantity();
  absl::StatusOr<Plan> plan = Solve(problem, {.effort = Effort::kFast});
  if (!plan.ok()) return absl::FailedPreconditionError(plan.status().message());
  if (!plan->nodes.empty()) return std::move(plan->nodes.front());
  const Refusal refusal = plan->unschedulable.empty() ? Refusal() : plan->unschedulable.front();
  return refusal.reason == reason::kPoolLimit ? absl::ResourceExhaustedError(refusal.message)
                                              : absl::FailedPreconditionError(refusal.message);
}

void CheckPools(const Cluster& cluster, const Supply& supply, Report& report) {
  TellNotices(cluster, report);
  if (!cluster.Saw({kube::Role::kPool})) return;
  Check check(report, "POOLS");
  if (cluster.mirror.pools.empty() && cluster.reading.snapshot.faulty_pools.empty()) {
    check.Fault("there is no NodePool of stowage.dev, so nothing is bought",
                "Create one; `stowage migrate` prints the twins of Karpenter's.");
  }
  for (const auto& [name, why] : cluster.reading.snapshot.faulty_pools) {
    const auto pool = cluster.mirror.pools.find(name);
    // Its class may be among those that the doctor could not list.
    const bool doubtful = !cluster.Saw({kube::Role::kNodeClass}) && pool != cluster.mirror.pools.end() &&
                          !pool->second.node_class.empty();
    check.Add(doubtful ? Finding::Verdict::kWarning : Finding::Verdict::kFault,
              fmt::format("the pool {} {} closed: {}", name, doubtful ? "may be" : "is", why),
              "Create or mend the object that is named, or edit the pool.");
  }
  for (const NodePool& pool : supply.pools) TryPool(cluster, supply, pool, check);
}

}  // namespace stowage::cli::doctor
