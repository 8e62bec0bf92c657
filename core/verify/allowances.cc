// What new nodes draw on: stock, pool limits, a static pool's replicas, quotas and commitments.
#include "core/verify/rules.h"

namespace stowage::verify {
namespace {

// New nodes that differ in nothing but their pods.
struct Purchase {
  const Host* sample = nullptr;
  int64_t nodes = 0;
  int64_t pods = 0;
  Resources capacity;  // of all the nodes, with the hugepages that they boot with
};

std::vector<Purchase> ListPurchases(const Outcome& outcome) {
  std::vector<Purchase> purchases;
  absl::flat_hash_map<std::pair<const core::NodeShape*, std::string_view>, size_t> position;
  for (const Host& host : outcome.hosts) {
    if (host.planned == nullptr) continue;
    const auto [at, added] = position.try_emplace({host.shape, host.planned->commitment}, purchases.size());
    if (added) purchases.push_back({.sample = &host});
    Purchase& purchase = purchases[at->second];
    ++purchase.nodes;
    purchase.pods += host.requested.Get(kPods).units();
    for (const std::string& pages : host.shape->resources.sized_to_requests) {
      purchase.capacity[pages] += host.requested.Get(pages);
    }
  }
  for (Purchase& each : purchases) each.capacity += each.sample->shape->resources.capacity * each.nodes;
  return purchases;
}

void CheckStock(Outcome& outcome, const std::vector<Purchase>& purchases) {
  std::map<int, int64_t> bought;
  for (const Purchase& each : purchases) bought[each.sample->offering] += each.nodes;
  for (const auto& [index, nodes] : bought) {
    const Offering& offering = outcome.cluster.offering(index);
    if (!offering.available || nodes <= *offering.available) continue;
    outcome.Report("STOCK", "the plan buys {} of {}, and {} can be had", nodes, offering.id, *offering.available);
  }
}

void CheckPool(Outcome& outcome, const NodePool& pool, const std::vector<Purchase>& purchases) {
  if (pool.limits.empty() && !pool.replicas) return;
  Resources used;
  int64_t nodes = 0;
  int64_t leaving = 0;
  for (const Purchase& each : purchases) {
    if (each.sample->pool != &pool) continue;
    used += each.capacity;
    nodes += each.nodes;
  }
  if (nodes == 0) return;
  for (const Host& host : outcome.hosts) {
    if (host.existing == nullptr || host.pool != &pool) continue;
    used += host.shape->resources.capacity;
    ++nodes;
    if (host.existing->state == NodeState::kDeleting) ++leaving;
  }
  used[kNodes] = Quantity::Units(nodes);
  for (const auto& [name, limit] : pool.limits) {
    if (used.Get(name) <= limit) continue;
    outcome.Report("POOL_LIMITS", "pool {} is limited to {} of {}, and would have {}", pool.name, limit.ToString(),
                   name, used.Get(name).ToString());
  }
  if (pool.replicas && nodes - leaving > *pool.replicas) {
    outcome.Report("STATIC_POOL", "pool {} is set to {} nodes, and would have {}", pool.name, *pool.replicas,
                   nodes - leaving);
  }
}

void CheckQuota(Outcome& outcome, const Quota& quota, const std::vector<Purchase>& purchases) {
  Quantity drawn;
  for (const Purchase& each : purchases) {
    if (quota.discount && each.sample->planned->commitment != quota.name) continue;
    if (!Matches(quota.requirements, each.sample->labels())) continue;
    // QuotaDraw charges for one node, whatever capacity it is handed.
    drawn += core::QuotaDraw(quota, each.capacity) + core::QuotaDraw(quota, {}) * (each.nodes - 1);
    drawn += quota.per_pod * each.pods;
  }
  if (drawn == Quantity()) return;
  if (quota.counts_running) {
    for (const Host& host : outcome.hosts) {
      if (host.existing == nullptr || !Matches(quota.requirements, host.labels())) continue;
      drawn += core::QuotaDraw(quota, host.shape->resources.capacity);
    }
  }
  if (drawn <= quota.amount) return;
  outcome.Report(quota.discount ? "COMMITMENT" : "QUOTA", "{} {} has {} to give, and {} would be drawn",
                 quota.discount ? "commitment" : "quota", quota.name, quota.amount.ToString(), drawn.ToString());
}

}  // namespace

void CheckAllowances(Outcome& outcome) {
  const std::vector<Purchase> purchases = ListPurchases(outcome);
  CheckStock(outcome, purchases);
  for (const NodePool& pool : outcome.cluster.pools()) CheckPool(outcome, pool, purchases);
  for (const Quota* quota : outcome.cluster.quotas()) CheckQuota(outcome, *quota, purchases);
}

}  // namespace stowage::verify
