// A pool's required spreads, over the domains where it can launch.
#include "core/verify/rules.h"

namespace stowage::verify {
namespace {

// By value of the key. Nodes that lack it are counted under no value.
using Amounts = std::map<std::optional<std::string_view>, int64_t>;

class NodeSpreadCheck {
 public:
  NodeSpreadCheck(Outcome& outcome, const NodePool& pool, const NodeSpread& spread)
      : outcome_(outcome), pool_(pool), spread_(spread) {}

  void Run() {
    for (const Host& host : outcome_.hosts) Count(host, /*kept=*/true);
    for (const Host& host : outcome_.removed) Count(host, /*kept=*/false);
    if (added_to_.empty() && !removes_) return;
    for (Launcher* launcher : outcome_.launchers.AllOf(pool_)) {
      for (const auto& [name, domain] : launcher->DomainsOf(spread_.topology_key)) {
        if (WeightOf(name) > 0) domains_.insert(name);
      }
    }
    for (const std::string_view domain : added_to_) CheckAddition(domain);
    if (removes_ && spread_.weights.empty() && Skew(after_) > std::max<int64_t>(spread_.max_skew, Skew(before_))) {
      outcome_.Report("NODE_SPREAD", "pool {}: the removals raise its skew over {} from {} to {}", pool_.name,
                      spread_.topology_key, Skew(before_), Skew(after_));
    }
  }

 private:
  int WeightOf(std::string_view domain) const {
    if (spread_.weights.empty()) return 1;
    const auto found = spread_.weights.find(std::string(domain));
    return found == spread_.weights.end() ? 0 : found->second;
  }

  void Count(const Host& host, bool kept) {
    if (host.pool != &pool_ || (host.existing != nullptr && host.existing->state == NodeState::kDeleting)) return;
    const std::string* label = FindLabel(host.labels(), spread_.topology_key);
    if (host.planned != nullptr && (label == nullptr || WeightOf(*label) == 0)) {
      return outcome_.Report("NODE_SPREAD", "node {} lies in no domain of pool {}'s spread over {}", host.name,
                             pool_.name, spread_.topology_key);
    }
    int64_t before = 0;
    int64_t added = 0;
    if (spread_.by == SpreadMeasure::kPods) {
      for (const Presence& each : host.pods) {
        if (outcome_.sets[each.set].role == PodRole::kDaemon) continue;
        before += each.running - each.terminating;
        added += each.added;
      }
    } else {
      (host.planned != nullptr ? added : before) =
          spread_.by == SpreadMeasure::kNodes ? 1 : host.shape->resources.capacity.Get(kCpu).units();
    }
    const auto domain = label == nullptr ? std::nullopt : std::optional<std::string_view>(*label);
    before_[domain] = internal::Saturate(internal::Wide{before_[domain]} + before);
    if (kept) after_[domain] = internal::Saturate(internal::Wide{after_[domain]} + before + added);
    removes_ = removes_ || !kept;
    const bool adds = spread_.by == SpreadMeasure::kPods ? added > 0 : host.planned != nullptr;
    if (adds && label != nullptr && WeightOf(*label) > 0) added_to_.insert(*label);
  }

  void CheckAddition(std::string_view domain) {
    const int64_t amount = after_[domain];
    for (const std::string_view other : domains_) {
      const internal::Wide share =
          (internal::Wide{after_[other]} * WeightOf(domain) + WeightOf(other) - 1) / WeightOf(other);
      if (amount - spread_.max_skew <= share) continue;
      const char* unit = spread_.by == SpreadMeasure::kCpu ? "cores" : "pods";
      return outcome_.Report("NODE_SPREAD", "pool {} allows a skew of {} over {}, but {} has {} {} and {} has {}",
                             pool_.name, spread_.max_skew, spread_.topology_key, domain, amount,
                             spread_.by == SpreadMeasure::kNodes ? "nodes" : unit, other, after_[other]);
    }
  }

  int64_t Skew(Amounts& amounts) const {
    int64_t most = 0;
    for (const auto& [domain, amount] : amounts) most = std::max(most, amount);
    int64_t least = domains_.empty() ? 0 : most;
    for (const std::string_view domain : domains_) least = std::min(least, amounts[domain]);
    return most - least;
  }

  Outcome& outcome_;
  const NodePool& pool_;
  const NodeSpread& spread_;
  Amounts before_;
  Amounts after_;
  std::set<std::string_view> added_to_;
  std::set<std::string_view> domains_;
  bool removes_ = false;
};

}  // namespace

void CheckNodeSpreads(Outcome& outcome) {
  for (const NodePool& pool : outcome.cluster.pools()) {
    for (const NodeSpread& spread : pool.spreads) {
      if (spread.required) NodeSpreadCheck(outcome, pool, spread).Run();
    }
  }
}

}  // namespace stowage::verify
