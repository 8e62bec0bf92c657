#include "core/problem/apply.h"

#include "absl/container/flat_hash_map.h"
#include "core/problem/matching.h"
#include "core/problem/node_devices.h"
#include "core/problem/node_shape.h"
#include "core/problem/pairing.h"
#include "stowage/consolidate.h"

namespace stowage {
namespace core {

NodeNamer::NodeNamer(const Problem& problem) {
  for (const Node& node : problem.nodes) {
    taken_.insert(node.name);
    if (const std::string* host = FindLabel(node.labels, kHostnameLabel)) taken_.insert(*host);
  }
}

std::string NodeNamer::Next(const std::string& pool) {
  while (true) {
    const auto [name, is_free] = taken_.insert(pool + '-' + std::to_string(++numbers_[pool]));
    if (is_free) return *name;
  }
}

void PriceCluster(const Problem& problem, const std::vector<std::optional<Money>>& by_node, Plan& plan) {
  for (size_t node = 0; node < by_node.size(); ++node) {
    plan.cluster_price_before += by_node[node].value_or(Money());
    if (!by_node[node]) plan.unpriced_nodes.push_back(problem.nodes[node].name);
  }
  plan.cluster_price_after = plan.cluster_price_before + plan.price_per_hour;
}

Node ReadyNode(const Cluster& cluster, const PlannedNode& planned) {
  const NodePool& pool = *cluster.FindPool(planned.pool);
  Labels own = planned.labels;
  own.insert(pool.labels.begin(), pool.labels.end());
  own[kNodePoolLabel] = pool.name;
  NodeShape shape = ShapeOf(cluster, pool, own, *cluster.catalog().FindOffering(planned.offering_id), planned.name);
  shape.labels.erase(kNodeNameField);
  shape.resources.BootWith(planned.hugepages);
  Node node{.name = planned.name,
            .labels = std::move(shape.labels),
            .taints = pool.taints,
            .capacity = std::move(shape.resources.capacity),
            .allocatable = std::move(shape.resources.allocatable),
            .offering_id = planned.offering_id};
  if (!planned.commitment.empty()) node.price_per_hour = planned.price_per_hour;
  node.created = node.last_pod_change = node.state_since = cluster.problem().now;
  return node;
}

Quantity DrawOf(const Quota& quota, const PlannedNode& planned, const Node& node, int64_t pods) {
  if ((quota.discount && planned.commitment != quota.name) || !Matches(quota.requirements, node.labels)) return {};
  return QuotaDraw(quota, node.capacity) + quota.per_pod * pods;
}

Quota StockQuota(const Offering& offering, int64_t left) {
  Quota stock{.name = "stock of " + offering.id, .amount = Quantity::Units(std::max<int64_t>(left, 0))};
  Labels labels = offering.labels;
  labels.merge(PlaceLabels(offering));
  for (const auto& [key, value] : labels) {
    if (!value.empty()) stock.requirements.push_back({key, Operator::kIn, {value}});
  }
  return stock;
}

namespace {

// Takes the new nodes out of the stock and of the quotas that state what is left.
absl::Status DrawDown(Problem& problem, const Plan& plan, const std::vector<Node>& launched) {
  const auto draw = [&](std::vector<Quota>& quotas) {
    bool changed = false;
    for (size_t at = 0; at < launched.size() && !quotas.empty(); ++at) {
      const Node& node = launched[at];
      const auto pods = std::ssize(plan.nodes[at].pods) + std::ssize(DaemonsAwaited(problem, node.labels, node.taints));
      for (Quota& quota : quotas) {
        const Quantity drawn = quota.counts_running ? Quantity() : DrawOf(quota, plan.nodes[at], node, pods);
        quota.amount = std::max(quota.amount - drawn, Quantity());
        changed = changed || drawn > Quantity();
      }
    }
    return changed;
  };
  draw(problem.quotas);
  std::vector<Quota> catalog_quotas = problem.catalog->inventory().quotas;
  std::map<std::string_view, int64_t> bought;
  for (const PlannedNode& node : plan.nodes) {
    if (problem.catalog->FindOffering(node.offering_id)->available) ++bought[node.offering_id];
  }
  if (!draw(catalog_quotas) && bought.empty()) return absl::OkStatus();
  Inventory inventory = problem.catalog->inventory();
  inventory.quotas = std::move(catalog_quotas);
  for (Offering& offering : inventory.offerings) {
    const auto taken = bought.find(offering.id);
    if (taken != bought.end())
      offering.available = std::max<int64_t>(offering.available.value_or(0) - taken->second, 0);
  }
  absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(std::move(inventory));
  if (catalog.ok()) problem.catalog = *catalog;
  return catalog.status();
}

void BindPods(Problem& problem, const Plan& plan, const absl::flat_hash_set<std::string_view>& removed) {
  absl::flat_hash_map<std::string_view, const std::string*> home_of;
  ForEachPlacement(plan, [&](const std::string& pod, const std::string& node) { home_of[pod] = &node; });
  for (PodSet& set : problem.pods) {
    const std::string prefix = set.namespace_name + '/';
    std::erase_if(set.pods, [&](const Pod& pod) {
      return (set.role == PodRole::kDaemon || pod.terminating) && removed.contains(pod.node);
    });
    bool places_replica = false;
    for (int i = 0; i < set.replicas && !places_replica; ++i) {
      places_replica = home_of.contains(prefix + set.name + '-' + std::to_string(i));
    }
    for (int i = 0; places_replica && i < set.replicas; ++i) set.pods.push_back({set.name + '-' + std::to_string(i)});
    if (places_replica) set.replicas = 0;
    for (Pod& pod : set.pods) {
      if (!pod.node.empty() && !removed.contains(pod.node)) continue;
      const auto home = home_of.find(prefix + pod.name);
      if (pod.node.empty() && home != home_of.end()) pod.ready = pod.started = true;
      pod.node = home == home_of.end() ? "" : *home->second;
    }
  }
}

void StartDaemons(Problem& problem, const std::vector<Node>& launched) {
  std::vector<std::vector<Pod>> started(problem.daemon_sets.size());
  for (const Node& node : launched) {
    for (const int daemon : DaemonsAwaited(problem, node.labels, node.taints)) {
      started[daemon].push_back({problem.daemon_sets[daemon].name + '.' + node.name, node.name});
    }
  }
  for (size_t at = 0; at < started.size(); ++at) {
    if (started[at].empty()) continue;
    const DaemonSet& daemon = problem.daemon_sets[at];
    auto set = std::find_if(problem.pods.begin(), problem.pods.end(), [&](const PodSet& each) {
      return each.role == PodRole::kDaemon && each.name == daemon.name &&
             each.namespace_name == daemon.namespace_name && each.spec == daemon.spec;
    });
    if (set == problem.pods.end()) {
      set = problem.pods.insert(set, {daemon.name, daemon.namespace_name, 0, {}, daemon.spec, PodRole::kDaemon});
    }
    set->pods.insert(set->pods.end(), started[at].begin(), started[at].end());
  }
}

}  // namespace
}  // namespace core

absl::StatusOr<Problem> ApplyPlan(Problem problem, const Plan& plan) {
  if (problem.catalog == nullptr) return absl::InvalidArgumentError("the problem has no catalog");
  std::vector<Node> launched;
  {
    const core::Cluster cluster(problem);
    std::optional<core::ExpectedDevices> expected;
    if (!problem.device_classes.empty()) expected.emplace(problem);
    for (const PlannedNode& node : plan.nodes) {
      if (cluster.FindPool(node.pool) == nullptr || cluster.catalog().FindOffering(node.offering_id) == nullptr) {
        return absl::InvalidArgumentError("node " + node.name + ": there is no pool \"" + node.pool +
                                          "\" or no offering \"" + node.offering_id + '"');
      }
      Node& ready = launched.emplace_back(core::ReadyNode(cluster, node));
      if (!expected) continue;
      const InstanceType& type = cluster.catalog().TypeOf(*cluster.catalog().FindOffering(node.offering_id));
      for (const DeviceSlice* slice : expected->Of(*cluster.FindPool(node.pool), type)) ready.devices.push_back(*slice);
    }
    // Home must not move with the first node.
    problem.home_region = cluster.home_region();
  }
  if (absl::Status status = core::DrawDown(problem, plan, launched); !status.ok()) return status;
  const absl::flat_hash_set<std::string_view> removed(plan.remove_nodes.begin(), plan.remove_nodes.end());
  core::BindPods(problem, plan, removed);
  core::StartDaemons(problem, launched);
  absl::flat_hash_set<std::string_view> changed;
  for (const Assignment& each : plan.existing_nodes) {
    if (!each.pods.empty()) changed.insert(each.node);
  }
  std::erase_if(problem.nodes, [&](const Node& node) { return removed.contains(node.name); });
  for (Node& node : problem.nodes) {
    if (changed.contains(node.name)) node.last_pod_change = problem.now;
  }
  std::move(launched.begin(), launched.end(), std::back_inserter(problem.nodes));
  return problem;
}

}  // namespace stowage
