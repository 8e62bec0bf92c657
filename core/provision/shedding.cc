// Gives pods deletion costs, so that workloads that shrink all leave the same nodes first. Those then empty by
// themselves, or with few evictions.
#include <algorithm>
#include <limits>

#include "absl/hash/hash.h"
#include "core/problem/pod_rules.h"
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
    if (worker.node == nullptr) continue;
    hash = absl::HashOf(hash, worker.name(), worker.TakesPods());
    for (const BoundPod& each : worker.pods) hash = absl::HashOf(hash, each.pod->name, each.pod->terminating);
  }
  return hash;
}

// The nodes, from the one that is best kept: what they cost for each pod that would have to leave them.
absl::flat_hash_map<std::string_view, size_t> RankNodes(const ProvisionPass& pass) {
  std::vector<std::pair<double, const Worker*>> nodes;
  constexpr double kMost = std::numeric_limits<double>::max();
  for (const Worker& worker : pass.workers) {
    if (worker.node == nullptr) continue;
    double worth = worker.Price().dollars() / static_cast<double>(std::max<int64_t>(worker.PodsToPlace(), 1));
    if (worker.claim == nullptr || worker.HoldsData() || worker.node->do_not_disrupt) worth = -kMost;
    if (!worker.TakesPods()) worth = kMost;
    nodes.emplace_back(worth, &worker);
  }
  std::ranges::stable_sort(nodes, {}, [](const auto& each) { return each.first; });
  absl::flat_hash_map<std::string_view, size_t> ranks;
  for (const auto& [worth, worker] : nodes) ranks.emplace(worker->node->name, ranks.size());
  return ranks;
}

// Each domain of a spread sheds alike, and the last two pods are on different nodes.
void OrderSet(ProvisionPass& pass, const PodSet& set, const absl::flat_hash_map<std::string_view, size_t>& ranks,
              std::vector<DeletionCost>& costs) {
  const std::vector<core::PodRule> rules = core::RulesOf(pass.problem.settings, set.namespace_name, set.spec);
  const core::PodRule* spread = core::SpreadOverPlaces(rules);
  std::map<std::string_view, std::vector<const Pod*>> domains;
  size_t largest = 0;
  for (const Pod& pod : set.pods) {
    if (pod.terminating || !ranks.contains(pod.node)) continue;
    const std::string* domain =
        spread == nullptr ? nullptr : FindLabel(pass.FindWorker(pod.node)->node->labels, spread->key);
    std::vector<const Pod*>& pods = domains[domain == nullptr ? std::string_view() : std::string_view(*domain)];
    pods.push_back(&pod);
    largest = std::max(largest, pods.size());
  }
  if (largest < 2) return;
  for (auto& domain : domains) {
    std::vector<const Pod*>& pods = domain.second;
    std::ranges::sort(pods, {},
                      [&](const Pod* pod) { return std::pair(ranks.at(pod->node), std::string_view(pod->name)); });
    const auto elsewhere = std::ranges::find_if(pods, [&](const Pod* pod) { return pod->node != pods.front()->node; });
    if (domains.size() == 1 && elsewhere == pods.end()) return;
    if (domains.size() == 1) std::rotate(pods.begin() + 1, elsewhere, elsewhere + 1);
    for (size_t i = 0; i < pods.size(); ++i) {
      costs.push_back({set.namespace_name + '/' + pods[i]->name, kCosts - static_cast<int>(i * kCosts / largest)});
    }
  }
}

}  // namespace

void OrderDeletions(ProvisionPass& pass) {
  State& state = pass.state;
  // The listings bring a pass often enough, so this asks for none.
  if (!pass.options.order_deletions || pass.now < state.next_deletion_costs) return;
  state.next_deletion_costs = pass.now + kOrderInterval;
  const bool fresh = pass.now < state.deletion_costs_sent + kSendAgainAfter;
  const size_t seating = HashOfSeating(pass);
  if (std::exchange(state.seating_hash, seating) == seating && fresh) return;
  const absl::flat_hash_map<std::string_view, size_t> ranks = RankNodes(pass);
  std::vector<DeletionCost> costs;
  for (const PodSet& set : pass.problem.pods) {
    if (set.role == PodRole::kManaged) OrderSet(pass, set, ranks, costs);
  }
  if (costs == state.deletion_costs && fresh) return;
  state.deletion_costs_sent = pass.now;
  pass.actions.deletion_costs = state.deletion_costs = std::move(costs);
}

}  // namespace stowage::provision
