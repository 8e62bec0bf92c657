// What a plan's nodes and pods become.
#pragma once

#include <map>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "core/problem/cluster.h"
#include "stowage/plan.h"

namespace stowage::core {

// Calls visit(pod, node) with the names of each placed pod, headroom aside.
template <typename Visitor>
void ForEachPlacement(const Plan& plan, Visitor visit) {
  for (const PlannedNode& node : plan.nodes) {
    for (const std::string& pod : node.pods) visit(pod, node.name);
  }
  for (const Assignment& each : plan.existing_nodes) {
    for (const std::string& pod : each.pods) visit(pod, each.node);
  }
}

// Names new nodes for their pools, with the next number that no running node has in its name or its host name.
class NodeNamer {
 public:
  explicit NodeNamer(const Problem& problem);
  std::string Next(const std::string& pool);

 private:
  absl::flat_hash_set<std::string> taken_;
  std::map<std::string, int> numbers_;
};

// Sets the plan's prices of the cluster, from that of its new nodes and those of the running ones.
void PriceCluster(const Problem& problem, const std::vector<std::optional<Money>>& by_node, Plan& plan);

// The node once it is ready. The cluster has its pool and offering.
Node ReadyNode(const Cluster& cluster, const PlannedNode& planned);
// What a new node with this many pods, daemon pods included, draws on the quota.
Quantity DrawOf(const Quota& quota, const PlannedNode& planned, const Node& node, int64_t pods);
// A catalog is shared and fixed, so stock that has shrunk to `left` is stated as a quota.
Quota StockQuota(const Offering& offering, int64_t left);

}  // namespace stowage::core
