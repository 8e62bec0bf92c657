#include "core/problem/running_use.h"

#include "core/problem/node_shape.h"

namespace stowage::core {

RunningUse::RunningUse(const Cluster& cluster) : quotas_(cluster.quotas().size()) {
  for (const Node& node : cluster.problem().nodes) {
    const Resources promised =
        node.state == NodeState::kBooting ? ShapeOf(cluster, node).resources.capacity : Resources();
    const Resources& capacity = node.state == NodeState::kBooting ? promised : node.capacity;
    for (size_t q = 0; q < quotas_.size(); ++q) {
      const Quota& quota = *cluster.quotas()[q];
      if (quota.counts_running && Matches(quota.requirements, node.labels)) quotas_[q] += QuotaDraw(quota, capacity);
    }
    const NodePool* pool = cluster.PoolOf(node);
    if (pool == nullptr || (pool->limits.empty() && !pool->replicas)) continue;
    OfPool& use = pools_[pool->name];
    use.capacity += capacity;
    use.capacity[kNodes] += Quantity::Units(1);
    use.staying += node.state == NodeState::kDeleting ? 0 : 1;
  }
}

}  // namespace stowage::core
