#include "kube/controller/karpenter.h"

#include <algorithm>

#include "kube/controller/snapshot.h"
#include "stowage/catalog.h"
#include "stowage/solve.h"

namespace stowage::controller {

absl::Status CatalogCache::Fill(Problem& problem, absl::Time now) {
  if (expires_ <= now || asked_.first != problem.pools || asked_.second != problem.node_classes) {
    named_ = asked_ = {problem.pools, problem.node_classes};
    absl::StatusOr<Inventory> inventory = lister_(named_.first, named_.second);
    catalog_ = inventory.ok() ? Catalog::Create(*std::move(inventory)) : inventory.status();
    expires_ = now + (catalog_.ok() ? absl::Minutes(5) : absl::Seconds(15));
  }
  if (!catalog_.ok()) return catalog_.status();
  problem.catalog = *catalog_;
  std::tie(problem.pools, problem.node_classes) = named_;
  return absl::OkStatus();
}

Problem KarpenterRules(const Mirror& mirror) {
  if (mirror.karpenter_pools.empty()) return {};
  absl::StatusOr<Manifests> manifests = mirror.karpenter_reader.Build();
  if (!manifests.ok()) return {};
  std::erase_if(manifests->problem.pools, [&](const NodePool& pool) {
    const PoolFacts& facts = mirror.karpenter_pools.at(pool.name);
    return facts.deleting || facts.failing;
  });
  return std::move(manifests->problem);
}

absl::StatusOr<std::vector<Notice>> KarpenterShare::Hide(const Mirror& mirror, Problem& problem, absl::Time now) {
  Problem rules = KarpenterRules(mirror);
  if (rules.pools != rules_.pools) is_theirs_.clear();
  rules_ = std::move(rules);
  std::erase_if(is_theirs_, [&](const auto& entry) {
    const auto pod = mirror.pods.find(entry.first);
    return pod == mirror.pods.end() || !pod->second.pending();
  });
  bool due = next_review_ <= now;
  if (due || is_theirs_.empty()) next_review_ = absl::InfiniteFuture();
  if (rules_.pools.empty()) return std::vector<Notice>();
  for (const PodSet& set : problem.pods) {
    if (set.role == PodRole::kHeadroom) continue;
    set.ForEachPending([&](const std::string& pod) { due |= !is_theirs_.contains(pod); });
  }
  absl::StatusOr<std::vector<Notice>> notices = due ? Judge(mirror, problem, now) : std::vector<Notice>();
  HidePending(problem, [&](const std::string& pod) {
    const auto verdict = is_theirs_.find(pod);
    return verdict == is_theirs_.end() || verdict->second;
  });
  return notices;
}

absl::StatusOr<std::vector<Notice>> KarpenterShare::Judge(const Mirror& mirror, Problem problem, absl::Time now) {
  next_review_ = now + absl::Seconds(30);
  // A pod stays ours once it is, as a machine may be on its way for it.
  HidePending(problem, [&](const std::string& pod) { return is_theirs_.contains(pod) && !is_theirs_[pod]; });
  std::erase_if(problem.pods, [](const PodSet& set) { return set.role == PodRole::kHeadroom; });
  problem.pools = rules_.pools;
  problem.overlays = rules_.overlays;
  problem.node_classes = rules_.node_classes;
  problem.quotas.clear();
  problem.policy = Policy::Cheapest();
  problem.now = now;
  // Room on our own nodes may be kept for other pods, so it must not make a pod look like Karpenter's.
  const std::map<std::string, std::string> ours = ClaimsOfNodes(mirror);
  for (Node& node : problem.nodes) {
    const std::string* pool = FindLabel(node.labels, kNodePoolLabel);
    if (pool != nullptr && mirror.karpenter_pools.contains(*pool) && !ours.contains(node.name)) continue;
    node.allocatable = {};
    node.labels.erase(kNodePoolLabel);
  }
  if (absl::Status status = catalogs_.Fill(problem, now); !status.ok()) return status;
  const absl::StatusOr<Plan> plan = Solve(problem, {.effort = Effort::kFast});
  if (!plan.ok()) return plan.status();

  for (const Refusal& refusal : plan->unschedulable) is_theirs_[refusal.pod] = false;
  std::vector<Notice> notices;
  for (const PodSet& set : problem.pods) {
    set.ForEachPending([&](const std::string& pod) {
      if (!is_theirs_.try_emplace(pod, true).second) return;
      notices.push_back({kube::kPods, pod, mirror.pods.at(pod).uid, "LeftToKarpenter",
                         "a Karpenter pool can take this pod, so Stowage buys nothing for it", false});
    });
  }
  return notices;
}

}  // namespace stowage::controller
