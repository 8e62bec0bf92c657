// The canary is a claim and not a static pool: a claim that is left behind expires, while a pool would go on buying.
#include <algorithm>
#include <random>

#include "absl/time/clock.h"
#include "cli/doctor/canary.h"
#include "core/problem/schedule.h"
#include "fmt/format.h"

namespace stowage::cli::doctor {
namespace {

constexpr char kCanaryTaint[] = "stowage.dev/canary";

bool MayForbidExpiry(const DisruptionBudget& budget, absl::Duration within) {
  if (budget.nodes.value > 0 || (!budget.reasons.empty() && std::ranges::count(budget.reasons, "Expired") == 0))
    return false;
  const std::optional<core::Schedule> schedule = core::Schedule::Parse(budget.schedule);
  return !schedule || schedule->Holds(absl::Now() + within, budget.duration + within);
}

// Empty if it suits.
std::string WhyPoolIsUnfit(const Cluster& cluster, const Supply& supply, const NodePool& pool, absl::Duration life) {
  if (!supply.catalogs.contains(pool.node_class)) return "its offerings cannot be listed";
  if (pool.replicas || !pool.spreads.empty())
    return "it has replicas or a node spread, so another node might go in the canary's place";
  const absl::Duration until_expired = ProvisionerOptions().registration_timeout + life;
  if (std::ranges::any_of(pool.disruption.budgets,
                          [&](const DisruptionBudget& each) { return MayForbidExpiry(each, until_expired); })) {
    return "a budget of zero would keep the canary if the doctor were killed";
  }
  for (const PodSet& set : cluster.problem().pods) {
    const auto tolerated = [&](const Taint& each) { return Tolerates(set.spec.tolerations, each); };
    if (set.role != PodRole::kDaemon && set.PendingCount() > 0 && tolerated({kCanaryTaint})) {
      return fmt::format("pending pods of {}/{} tolerate every taint, and might land on the canary", set.namespace_name,
                         set.name);
    }
  }
  return "";
}

Claim CanaryClaim(const Cluster& cluster, const Catalog& catalog, const NodePool& pool, PlannedNode node,
                  absl::Duration life) {
  std::random_device entropy;
  const std::string random = fmt::format("{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
  const Offering& offering = *catalog.FindOffering(node.offering_id);
  const absl::Time now = absl::Now();
  Claim claim{.name = "canary-" + random.substr(0, 10),
              .uid = MarkOfCluster(cluster) + '-' + random,
              .revision = 1,
              .pool = pool.name,
              .created = now,
              .phase_since = now,
              .offerings = {offering},
              .labels = std::move(node.labels),
              .taints = pool.taints,
              .hugepages = std::move(node.hugepages),
              .capacity = catalog.CapacityOf(offering),
              .allocatable = std::move(node.allocatable),
              .expire_after = life,
              .termination_grace_period = pool.disruption.termination_grace_period};
  claim.labels[kNodePoolLabel] = pool.name;
  claim.labels[kClaimLabel] = claim.name;
  claim.taints.insert(claim.taints.end(), pool.startup_taints.begin(), pool.startup_taints.end());
  claim.taints.push_back({kCanaryTaint});
  // Pages that are a share of memory differ from type to type.
  if (!claim.hugepages.empty()) return claim;
  for (const Fallback& each : node.fallbacks) claim.offerings.push_back(*catalog.FindOffering(each.offering_id));
  return claim;
}

}  // namespace

absl::StatusOr<Claim> PlanCanary(const Cluster& cluster, const Supply& supply, const CanaryOptions& options) {
  if (!cluster.Saw({kube::Role::kPod, kube::Role::kNode, kube::Role::kPool, kube::Role::kRule}))
    return absl::FailedPreconditionError("the cluster could not be read in full");
  if (cluster.problem().settings.pause_disruption)
    return absl::FailedPreconditionError("disruption is paused, so it could not be given back");
  std::vector<std::string> refusals;
  for (const NodePool& pool : supply.pools) {
    if (!options.pool.empty() && pool.name != options.pool) continue;
    std::string why = WhyPoolIsUnfit(cluster, supply, pool, options.timeout);
    if (why.empty()) {
      absl::StatusOr<PlannedNode> node = PlanOneNode(cluster, supply, pool, cluster.problem().nodes);
      if (node.ok())
        return CanaryClaim(cluster, *supply.catalogs.at(pool.node_class), pool, *std::move(node), options.timeout);
      why = Why(node.status());
    }
    refusals.push_back(fmt::format("the pool {} does not suit: {}", pool.name, why));
  }
  if (!refusals.empty()) return absl::FailedPreconditionError(text::SomeOf(refusals, 5, ", "));
  return absl::FailedPreconditionError(options.pool.empty() ? "there is no open pool"
                                                            : "there is no open pool called " + options.pool);
}

}  // namespace stowage::cli::doctor
