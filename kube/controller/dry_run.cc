#include "kube/controller/dry_run.h"

#include <algorithm>

#include "core/problem/node_classes.h"
#include "fmt/format.h"
#include "kube/controller/snapshot.h"
#include "kube/kinds/names.h"
#include "stowage/catalog.h"
#include "stowage/consolidate.h"

namespace stowage::controller {
namespace {

template <typename Named>
void AddUnlessNamed(const std::vector<Named>& more, std::vector<Named>& all) {
  for (const Named& each : more) {
    const auto same = [&](const Named& other) { return other.name == each.name; };
    if (std::none_of(all.begin(), all.end(), same)) all.push_back(each);
  }
}

// Our pools may have left Karpenter's classes for twins of the same names.
void AddClassesOf(Problem& karpenter, Problem& ours) {
  for (NodePool& pool : karpenter.pools) {
    std::vector<NodeClass> classes = core::ClassesNamed(pool.node_class, karpenter.node_classes);
    if (classes == core::ClassesNamed(pool.node_class, ours.node_classes)) continue;
    pool.node_class.append(1, kClassKindMark).append("karpenter.sh");
    if (std::ranges::count(ours.node_classes, pool.node_class, &NodeClass::name) > 0) continue;
    for (NodeClass& each : classes) ours.node_classes.emplace_back(std::move(each)).name = pool.node_class;
  }
}

std::vector<std::string> Describe(const Consolidation& result) {
  const Plan& plan = result.plan;
  std::vector<std::string> lines = {
      fmt::format("dry run: would launch {} and remove {} nodes, taking the cluster from ${:.4f} to ${:.4f} an hour",
                  plan.nodes.size(), plan.remove_nodes.size(), plan.cluster_price_before.dollars(),
                  plan.cluster_price_after.dollars())};
  std::map<std::string, int> tally;
  for (const PlannedNode& node : plan.nodes) {
    ++tally[fmt::format("launch {} {} in {} for the pool {}", node.capacity_type, node.instance_type,
                        node.zone.empty() ? node.region : node.zone, node.pool)];
  }
  for (const Step& step : result.steps) {
    for (const Removal& removal : step.removals) {
      ++tally[fmt::format("remove {}: {}", removal.node, stowage::NameOf(removal.cause))];
    }
  }
  for (const Refusal& refusal : plan.unschedulable) ++tally["refuse a pod: " + refusal.message];
  for (const auto& [what, times] : tally) {
    lines.push_back(fmt::format("dry run: would {}{}", what, times > 1 ? fmt::format(" ({} times)", times) : ""));
  }
  return lines;
}

}  // namespace

absl::Status DryRun::Report(const Mirror& mirror, absl::Time now) {
  absl::StatusOr<Reading> reading = TakeReading(mirror, *options_, now);
  if (!reading.ok()) return reading.status();
  CloseFaultyPools(reading->snapshot);
  Problem& problem = reading->snapshot.problem;
  Problem karpenter = KarpenterRules(mirror);
  AddClassesOf(karpenter, problem);
  AddUnlessNamed(karpenter.pools, problem.pools);
  AddUnlessNamed(karpenter.overlays, problem.overlays);
  problem.now = now;
  const ConsolidateOptions& consolidate = options_->driver.provisioner.consolidate;
  if (absl::Status status =
          catalogs_.Fill(problem, reading->snapshot.provider_generation, consolidate.solve.cancellation);
      !status.ok())
    return status;
  if (!catalogs_.status().ok()) {
    reporter_->Warn("dry run: the prices are old, as they cannot be listed: " +
                    std::string(catalogs_.status().message()));
  }
  const absl::StatusOr<Consolidation> result = Consolidate(problem, consolidate);
  if (!result.ok()) return result.status();

  const Plan& plan = result->plan;
  metrics_->Set(kDryRunNodes, {{{{"action", "launch"}}, static_cast<double>(plan.nodes.size())},
                               {{{"action", "remove"}}, static_cast<double>(plan.remove_nodes.size())}});
  metrics_->Set(kDryRunPrice, {{{{"when", "before"}}, plan.cluster_price_before.dollars()},
                               {{{"when", "after"}}, plan.cluster_price_after.dollars()}});
  std::vector<std::string> lines = Describe(*result);
  for (const auto& [pool, why] : reading->snapshot.faulty_pools)
    lines.push_back(fmt::format("dry run: the pool {} is closed: {}", pool, why));
  for (const std::string& note : problem.catalog->inventory().notes) lines.push_back("dry run: " + note);
  if (std::exchange(said_, lines) == lines) return absl::OkStatus();
  for (const std::string& line : lines) reporter_->Say(line);
  return absl::OkStatus();
}

}  // namespace stowage::controller
