#include "kube/controller/karpenter.h"

#include <algorithm>

#include "core/problem/pending.h"
#include "stowage/catalog.h"
#include "stowage/internal/clock.h"
#include "stowage/solve.h"

namespace stowage::controller {
namespace {

// With a catalog at hand, most verdicts come within this, and so need no further turn.
constexpr absl::Duration kQuickVerdict = absl::Milliseconds(100);

}  // namespace

absl::Status CatalogCache::Fill(Problem& problem, int64_t generation, const Cancellation& cancellation) {
  const bool changed = asked_.first != problem.pools || asked_.second != problem.node_classes;
  if (std::exchange(generation_, generation) != generation || changed || expires_ <= internal::SteadyNow()) {
    named_ = asked_ = {problem.pools, problem.node_classes};
    absl::StatusOr<Inventory> inventory = lister_(named_.first, named_.second, cancellation);
    auto fresh = inventory.ok() ? Catalog::Create(*std::move(inventory)) : inventory.status();
    expires_ = internal::SteadyNow() + (fresh.ok() ? absl::Minutes(5) : absl::Seconds(15));
    status_ = fresh.status();
    if (fresh.ok() || changed || !catalog_.ok()) catalog_ = std::move(fresh);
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

std::vector<Notice> KarpenterShare::Hide(const Mirror& mirror, Reading& reading, absl::Time now) {
  Problem& problem = reading.snapshot.problem;
  Problem rules = KarpenterRules(mirror);
  if (rules.pools != rules_.pools) is_theirs_.clear();
  rules_ = std::move(rules);
  std::vector<Notice> notices;
  TakeVerdicts(mirror, absl::ZeroDuration(), notices);
  // A machine is on its way for these, perhaps from an earlier leader.
  for (const auto& [name, object] : mirror.claims) {
    if (rules_.pools.empty()) break;
    for (const std::string& pod : object.claim.pods) is_theirs_[pod] = false;
  }
  std::erase_if(is_theirs_, [&](const auto& entry) {
    const auto pod = mirror.pods.find(entry.first);
    return pod == mirror.pods.end() || !pod->second.pending();
  });
  if (std::none_of(is_theirs_.begin(), is_theirs_.end(), [](const auto& entry) { return entry.second; })) {
    next_review_ = absl::InfiniteFuture();
  }
  if (rules_.pools.empty()) return notices;
  bool due = next_review_ <= internal::SteadyNow();
  for (const PodSet& set : problem.pods) {
    if (set.role == PodRole::kHeadroom) continue;
    set.ForEachPending([&](const std::string& pod) { due |= !is_theirs_.contains(pod); });
  }
  if (due && !judge_.busy()) {
    StartJudging(mirror, reading, now);
    TakeVerdicts(mirror, kQuickVerdict, notices);
  }
  core::HidePending(problem, [&](const std::string& pod) {
    const auto verdict = is_theirs_.find(pod);
    return verdict == is_theirs_.end() || verdict->second;
  });
  return notices;
}

void KarpenterShare::TakeVerdicts(const Mirror& mirror, absl::Duration patience, std::vector<Notice>& notices) {
  const std::optional<Verdicts> verdicts = judge_.Take(patience);
  if (!verdicts || verdicts->pools != rules_.pools) return;
  next_review_ = internal::SteadyNow() + absl::Seconds(30);
  for (const auto& [pod, theirs] : verdicts->is_theirs) {
    const auto facts = mirror.pods.find(pod);
    if (facts == mirror.pods.end()) continue;
    const bool is_new = is_theirs_.try_emplace(pod, theirs).second;
    if (!theirs) is_theirs_[pod] = false;
    if (!verdicts->status.ok()) {
      notices.push_back({kube::kPods, pod, facts->second.uid, "KarpenterUnknown",
                         "it is not known whether a Karpenter pool can take this pod, so Stowage buys for it: " +
                             std::string(verdicts->status.message())});
    } else if (theirs && is_new) {
      notices.push_back({kube::kPods, pod, facts->second.uid, "LeftToKarpenter",
                         "a Karpenter pool can take this pod, so Stowage buys nothing for it", false});
    }
  }
}

void KarpenterShare::StartJudging(const Mirror& mirror, const Reading& reading, absl::Time now) {
  Problem problem = reading.snapshot.problem;
  // A pod stays ours once it is, as a machine may be on its way for it.
  core::HidePending(problem, [&](const std::string& pod) { return is_theirs_.contains(pod) && !is_theirs_[pod]; });
  std::erase_if(problem.pods, [](const PodSet& set) { return set.role == PodRole::kHeadroom; });
  for (PodSet& set : problem.pods) {
    if (!set.spec.device_claims.empty())
      set.spec.unsupported.emplace_back("Karpenter buys nothing for a claim by default");
  }
  problem.pools = rules_.pools;
  problem.overlays = rules_.overlays;
  problem.node_classes = rules_.node_classes;
  problem.quotas.clear();
  problem.policy = Policy::Cheapest();
  problem.now = now;
  // Room on our own nodes may be kept for other pods, so it must not make a pod look like Karpenter's.
  const std::map<std::string, std::string>& ours = reading.claims_of_nodes;
  for (Node& node : problem.nodes) {
    const std::string* pool = FindLabel(node.labels, kNodePoolLabel);
    if (pool != nullptr && mirror.karpenter_pools.contains(*pool) && !ours.contains(node.name)) continue;
    node.allocatable = {};
    node.labels.erase(kNodePoolLabel);
  }
  const int64_t generation = reading.snapshot.provider_generation;
  judge_.Start([this, generation, problem = std::move(problem)](const Cancellation& cancellation) mutable {
    Verdicts verdicts{.pools = problem.pools};
    const absl::Status listed = catalogs_.Fill(problem, generation, cancellation);
    const absl::StatusOr<Plan> plan =
        listed.ok() ? Solve(problem, {.effort = Effort::kFast, .cancellation = cancellation}) : listed;
    verdicts.status = plan.status();
    for (const PodSet& set : problem.pods)
      set.ForEachPending([&](const std::string& pod) { verdicts.is_theirs[pod] = plan.ok(); });
    if (!plan.ok()) return verdicts;
    for (const Refusal& refusal : plan->unschedulable) verdicts.is_theirs[refusal.pod] = false;
    return verdicts;
  });
}

}  // namespace stowage::controller
