#include "core/provision/narrow_view.h"

#include <algorithm>

#include "core/problem/closed_pool.h"
#include "core/problem/prefetch.h"
#include "core/provision/node_sample.h"
#include "core/provision/view.h"

namespace stowage::provision {
namespace {

// With more, the search takes longer than reading the whole cluster does.
constexpr int64_t kMostPodsToNarrowFor = 500;

class Narrower {
 public:
  Narrower(ProvisionPass& pass, Bearings bearings)
      : pass_(pass),
        bearings_(std::move(bearings)),
        spare_(pass, bearings_.wanted),
        nodes_(SampleNodes(pass, bearings_, spare_)) {}

  Problem Run(const std::set<std::string>& wanted) {
    Excerpt excerpt;
    for (size_t set = 0; set < pass_.problem.pods.size(); ++set) CopyPods(set, excerpt.pods);
    for (size_t at = 0; at < nodes_.size(); ++at) {
      if (nodes_[at].role != Role::kAbsent) excerpt.workers.push_back(&pass_.workers[at]);
    }
    Problem view = ViewForBuying(pass_, wanted, std::move(excerpt));
    for (Node& node : view.nodes) Reduce(node);
    ReduceLimits(view.pools);
    for (Quota& quota : view.quotas) ReduceQuota(quota);
    if (!bearings_.reader.spec.anti_affinity.empty()) view.pods.push_back(std::move(bearings_.reader));
    return view;
  }

 private:
  using Role = SampledNode::Role;

  bool Keeps(Bearing bearing, int seat) const {
    if (seat == Seating::kUnbound) return true;
    if (seat == Seating::kNowhere) return false;
    const Role role = nodes_[seat].role;
    return role == Role::kWhole || bearing >= Bearing::kByDomain ||
           (bearing == Bearing::kOnHost && role == Role::kOpen);
  }

  void CopyPods(size_t index, std::vector<PodSet>& sets) {
    const PodSet& set = pass_.problem.pods[index];
    if (set.role == PodRole::kHeadroom) return sets.push_back(set);
    const std::span<const int> seats = pass_.seating().SeatsOf(index);
    const Bearing bearing = bearings_.of_set[index];
    std::vector<Pod> pods;
    for (size_t at = 0; at < seats.size(); ++at) {
      const int seat = seats[at];
      if (!Keeps(bearing, seat)) continue;
      Pod& pod = pods.emplace_back(set.pods[at]);
      if (seat < 0) continue;
      if (nodes_[seat].role == Role::kAbsent) pod.node = pass_.workers[nodes_[seat].home].name();
      if (nodes_[seat].role == Role::kOpen) kept_on_[seat].push_back(&set);
    }
    if (pods.empty() && set.replicas <= 0) return;
    sets.push_back({set.name, set.namespace_name, set.replicas, std::move(pods), set.spec, set.role});
  }

  void Reduce(Node& node) {
    const int at = pass_.IndexOfWorker(node.name);
    if (nodes_[at].role == Role::kOpen) spare_.Fold(at, nodes_[at].pool, kept_on_[at], node);
    if (nodes_[at].role == Role::kShut && core::TakesPods(node)) node.state = NodeState::kUnhealthy;
  }

  void ReduceLimits(std::vector<NodePool>& pools) const {
    // The view has the pass's pools first, in their order.
    std::vector<std::vector<Quantity>> used(pass_.pools.size());
    for (const Node& node : pass_.problem.nodes) core::Prefetch(node.capacity);
    for (size_t at = 0; at < nodes_.size(); ++at) {
      if (nodes_[at].role != Role::kAbsent || nodes_[at].pool == nullptr) continue;
      const size_t pool = nodes_[at].pool - pass_.pools.data();
      const Resources& limits = pools[pool].limits;
      used[pool].resize(limits.end() - limits.begin());
      auto sum = used[pool].begin();
      for (const auto& [name, limit] : limits)
        *sum++ += name == kNodes ? Quantity::Units(1) : pass_.workers[at].node->capacity.Get(name);
    }
    for (size_t pool = 0; pool < used.size(); ++pool) {
      if (!used[pool].empty()) Deduct(used[pool], pools[pool]);
    }
  }

  static void Deduct(const std::vector<Quantity>& used, NodePool& pool) {
    const Resources limits = pool.limits;
    bool past = false;
    auto sum = used.begin();
    for (const auto& [name, limit] : limits) {
      past |= *sum > limit;
      pool.limits[name] = std::max(limit - *sum++, Quantity());
    }
    // A pool that is past any limit launches nothing.
    if (past) core::StopLaunches(pool);
  }

  void ReduceQuota(Quota& quota) const {
    for (size_t at = 0; at < nodes_.size() && quota.counts_running; ++at) {
      const Node* node = pass_.workers[at].node;
      if (nodes_[at].role == Role::kAbsent && Matches(quota.requirements, node->labels))
        quota.amount = std::max(quota.amount - core::QuotaDraw(quota, node->capacity), Quantity());
    }
  }

  ProvisionPass& pass_;
  Bearings bearings_;
  SpareRoom spare_;
  std::vector<SampledNode> nodes_;
  std::map<int, std::vector<const PodSet*>> kept_on_;  // by open worker, once for each pod
};

// The seating knows nothing of these.
bool IsBoundHeadroom(const PodSet* set) {
  return set->role == PodRole::kHeadroom && std::ranges::any_of(set->pods, [](auto& pod) { return !pod.node.empty(); });
}

}  // namespace

std::optional<Problem> NarrowViewForBuying(ProvisionPass& pass, const std::set<std::string>& wanted) {
  if (std::ssize(wanted) > kMostPodsToNarrowFor) return std::nullopt;
  Bearings bearings = BearingsOn(pass, wanted);
  if (bearings.pods > kMostPodsToNarrowFor || std::ranges::any_of(bearings.wanted, IsBoundHeadroom))
    return std::nullopt;
  return Narrower(pass, std::move(bearings)).Run(wanted);
}

}  // namespace stowage::provision
