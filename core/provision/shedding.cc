// Gives pods deletion costs, so that workloads that shrink all leave the same nodes first. Those then empty by
// themselves, or with few evictions.
#include <algorithm>
#include <limits>

#include "absl/hash/hash.h"
#include "core/problem/pod_loss.h"
#include "core/problem/pod_rules.h"
#include "core/problem/prefetch.h"
#include "core/provision/stages.h"

namespace stowage::provision {
namespace {

constexpr absl::Duration kOrderInterval = absl::Seconds(15);
// In case they were lost.
constexpr absl::Duration kSendAgainAfter = absl::Minutes(10);
// Each change of a cost is a write to the pod, so there are few of them.
constexpr int kCosts = 10;

size_t HashOfSeating(const ProvisionPass& pass) {
  size_t hash = 0;
  for (const Worker& worker : pass.workers) {
    if (worker.node != nullptr) hash = absl::HashOf(hash, worker.name(), worker.TakesPods());
  }
  for (size_t set = 0; set < pass.problem.pods.size(); ++set) {
    const std::vector<Pod>& pods = pass.problem.pods[set].pods;
    const std::span<const int> seats = pass.seating().SeatsOf(set);
    for (const Pod& pod : pods) core::Prefetch(pod.name);
    for (size_t at = 0; at < pods.size(); ++at) {
      if (seats[at] >= 0) hash = absl::HashOf(hash, seats[at], pods[at].name, pods[at].terminating);
    }
  }
  return hash;
}

// By worker.
std::vector<int64_t> PodsToPlace(const ProvisionPass& pass) {
  std::vector<int64_t> counts(pass.workers.size());
  for (size_t index = 0; index < pass.problem.pods.size(); ++index) {
    const PodSet& set = pass.problem.pods[index];
    const std::span<const int> seats = pass.seating().SeatsOf(index);
    for (size_t at = 0; at < seats.size(); ++at) {
      if (seats[at] >= 0 && core::NeedsPlace(set, set.pods[at])) ++counts[seats[at]];
    }
  }
  return counts;
}

// Each node's rank, from the one that is best kept: what they cost for each pod that would have to leave them.
std::vector<size_t> RankNodes(const ProvisionPass& pass) {
  const std::vector<int64_t> pods = PodsToPlace(pass);
  std::vector<std::pair<double, size_t>> nodes;
  constexpr double kMost = std::numeric_limits<double>::max();
  for (size_t at = 0; at < pass.problem.nodes.size(); ++at) {
    const Worker& worker = pass.workers[at];
    double worth = worker.Weight() / static_cast<double>(std::max<int64_t>(pods[at], 1));
    if (worker.claim == nullptr || worker.HoldsData() || worker.node->do_not_disrupt) worth = -kMost;
    if (!worker.TakesPods()) worth = kMost;
    nodes.emplace_back(worth, at);
  }
  std::ranges::sort(nodes);
  std::vector<size_t> ranks(nodes.size());
  for (size_t rank = 0; rank < nodes.size(); ++rank) ranks[nodes[rank].second] = rank;
  return ranks;
}

class DeletionOrder {
 public:
  explicit DeletionOrder(const ProvisionPass& pass) : pass_(pass), ranks_(RankNodes(pass)) {}

  // Each domain of a spread sheds alike, and the last two pods are on different nodes.
  void AddSet(size_t index, std::vector<DeletionCost>& costs) {
    const PodSet& set = pass_.problem.pods[index];
    std::map<std::string_view, std::vector<RankedPod>> domains = ByDomain(index);
    size_t largest = 0;
    for (const auto& [domain, pods] : domains) largest = std::max(largest, pods.size());
    if (largest < 2) return;
    for (auto& domain : domains) {
      std::vector<RankedPod>& pods = domain.second;
      std::ranges::sort(pods);
      const auto elsewhere = std::ranges::find_if(pods, [&](RankedPod pod) { return pod.first != pods.front().first; });
      if (domains.size() == 1 && elsewhere == pods.end()) return;
      if (domains.size() == 1) std::rotate(pods.begin() + 1, elsewhere, elsewhere + 1);
      for (size_t i = 0; i < pods.size(); ++i) {
        DeletionCost& cost = costs.emplace_back(DeletionCost{.cost = kCosts - static_cast<int>(i * kCosts / largest)});
        cost.pod.reserve(set.namespace_name.size() + 1 + pods[i].second.size());
        cost.pod.append(set.namespace_name).append(1, '/').append(pods[i].second);
      }
    }
  }

 private:
  using RankedPod = std::pair<size_t, std::string_view>;  // its node's rank, and its name

  std::map<std::string_view, std::vector<RankedPod>> ByDomain(size_t index) {
    const PodSet& set = pass_.problem.pods[index];
    const std::vector<core::PodRule> rules = core::RulesOf(pass_.problem.settings, set.namespace_name, set.spec);
    const core::PodRule* spread = core::SpreadOverPlaces(rules);
    const std::span<const int> seats = pass_.seating().SeatsOf(index);
    std::map<std::string_view, std::vector<RankedPod>> domains;
    for (size_t at = 0; at < seats.size(); ++at) {
      const Pod& pod = set.pods[at];
      if (pod.terminating || seats[at] < 0 || seats[at] >= std::ssize(ranks_)) continue;
      core::Prefetch(pod.name);
      domains[spread == nullptr ? std::string_view() : DomainOf(seats[at], spread->key)].emplace_back(ranks_[seats[at]],
                                                                                                      pod.name);
    }
    return domains;
  }

  // Empty if it has none.
  std::string_view DomainOf(int node, std::string_view key) {
    std::optional<std::string_view>& known = domains_.try_emplace(key, ranks_.size()).first->second[node];
    if (known) return *known;
    const std::string* value = FindLabel(pass_.problem.nodes[node].labels, key);
    return known.emplace(value == nullptr ? std::string_view() : std::string_view(*value));
  }

  const ProvisionPass& pass_;
  const std::vector<size_t> ranks_;
  std::map<std::string_view, std::vector<std::optional<std::string_view>>> domains_;  // by key, then node
};

}  // namespace

void OrderDeletions(ProvisionPass& pass) {
  State& state = pass.state;
  // The listings bring a pass often enough, so this asks for none.
  if (!pass.options.order_deletions || pass.now < state.next_deletion_costs) return;
  state.next_deletion_costs = pass.now + kOrderInterval;
  const bool fresh = pass.now < state.deletion_costs_sent + kSendAgainAfter;
  const size_t seating = HashOfSeating(pass);
  if (std::exchange(state.seating_hash, seating) == seating && fresh) return;
  DeletionOrder order(pass);
  std::vector<DeletionCost> costs;
  costs.reserve(state.deletion_costs.size());
  for (size_t set = 0; set < pass.problem.pods.size(); ++set) {
    if (pass.problem.pods[set].role == PodRole::kManaged) order.AddSet(set, costs);
  }
  if (costs == state.deletion_costs && fresh) return;
  state.deletion_costs_sent = pass.now;
  pass.actions.deletion_costs = state.deletion_costs = std::move(costs);
}

}  // namespace stowage::provision
