#include "core/solver/finish/write_plan.h"

#include <cassert>

#include "core/problem/apply.h"
#include "core/problem/matching.h"
#include "core/problem/node_shape.h"
#include "fmt/format.h"

namespace stowage::core::solver {
namespace {

struct HostedPods {
  std::vector<std::string> pods;
  std::vector<std::string> headroom;
  std::vector<std::pair<int, int>> sets;  // and how many pods of each
};

// By class: a host for each placed pod. With `deal`, the hosts take turns, which parts the pods of one set.
IdVector<ClassId, std::vector<HostId>> Seats(const State& state, bool deal) {
  IdVector<ClassId, std::vector<HostId>> seats(state.model().classes.size());
  for (const HostId host : state.all_slots()) {
    for (const ClassId pod_class : state.host(host).pods) seats[pod_class].push_back(host);
  }
  std::vector<std::pair<double, HostId>> turns;
  for (const ClassId c : seats.ids()) {
    std::vector<HostId>& hosts = seats[c];
    if (!deal || state.model().classes[c].sets.size() == 1) continue;
    turns.clear();
    for (auto first = hosts.begin(); first != hosts.end();) {
      const auto last = std::upper_bound(first, hosts.end(), *first);
      for (auto seat = first; seat != last; ++seat)
        turns.emplace_back((static_cast<double>(seat - first) + 0.5) / static_cast<double>(last - first), *seat);
      first = last;
    }
    std::sort(turns.begin(), turns.end());
    for (size_t i = 0; i < hosts.size(); ++i) hosts[i] = turns[i].second;
  }
  return seats;
}

IdVector<HostId, HostedPods> NamePods(const Problem& problem, const State& state, const std::string& refusal,
                                      Plan& plan) {
  const Model& model = state.model();
  std::vector<ClassId> class_of_set(problem.pods.size());
  for (const ClassId c : model.classes.ids()) {
    for (const int set : model.classes[c].sets) class_of_set[set] = c;
  }
  const IdVector<ClassId, std::vector<HostId>> seats = Seats(state, problem.policy.part_replicas);
  IdVector<ClassId, size_t> seated(seats.size());
  IdVector<HostId, HostedPods> hosted(state.slots());
  for (const HostId host : state.all_slots()) hosted[host].pods.reserve(state.host(host).pods.size());
  for (int s = 0; s < static_cast<int>(problem.pods.size()); ++s) {
    const PodSet& set = problem.pods[s];
    const ClassId c = class_of_set[s];
    int missing_headroom = 0;
    set.ForEachPending([&](std::string name) {
      const bool headroom = set.role == PodRole::kHeadroom;
      if (!c || seated[c] == seats[c].size()) {
        missing_headroom += headroom ? 1 : 0;
        if (!headroom) plan.unschedulable.push_back({.pod = std::move(name), .reason = refusal});
        return;
      }
      HostedPods& host = hosted[seats[c][seated[c]++]];
      (headroom ? host.headroom : host.pods).push_back(std::move(name));
      if (host.sets.empty() || host.sets.back().first != s) host.sets.emplace_back(s, 0);
      ++host.sets.back().second;
    });
    if (missing_headroom == 0) continue;
    plan.warnings.push_back(fmt::format("headroom {}/{}: no room could be kept for {} of its {} pods",
                                        set.namespace_name, set.name, missing_headroom, set.PendingCount()));
  }
  return hosted;
}

PlannedNode Describe(const Cluster& cluster, const Model& model, const Purchase& purchase, HostedPods hosted) {
  const NodeOption& option = model.options[purchase.option];
  const Offering& offering = cluster.offering(option.offering);
  const NodePool& pool = cluster.pools()[model.ProfileOf(purchase.option).pool];
  const Labels& own_labels = model.own_labels[model.ProfileOf(purchase.option).own_labels];
  NodeShape shape = ShapeOf(cluster, pool, own_labels, offering);
  PlannedNode node{.pool = pool.name,
                   .offering_id = offering.id,
                   .instance_type = offering.instance_type,
                   .region = offering.region,
                   .zone = offering.zone,
                   .capacity_type = offering.capacity_type,
                   .price_per_hour = Money::Nanos(option.price),
                   .commitment = option.commitment < 0 ? "" : cluster.quotas()[option.commitment]->name,
                   .labels = own_labels,
                   .pods = std::move(hosted.pods),
                   .headroom = std::move(hosted.headroom)};
  node.labels.erase(kNodePoolLabel);
  int64_t pods = static_cast<int64_t>(node.pods.size() + node.headroom.size());
  for (const int daemon : DaemonsAwaited(cluster.problem(), shape.labels, pool.taints)) {
    node.requested += cluster.problem().daemon_sets[daemon].spec.requests;
    ++pods;
  }
  for (const auto& [set, count] : hosted.sets) {
    for (const auto& [name, amount] : cluster.problem().pods[set].spec.requests) node.requested[name] += amount * count;
  }
  node.requested[kPods] = Quantity::Units(pods);
  node.hugepages = shape.resources.Hugepages(node.requested);
  shape.resources.BootWith(node.hugepages);
  node.allocatable = std::move(shape.resources.allocatable);
  node.fallbacks.reserve(purchase.fallbacks.size());
  for (const OptionId id : purchase.fallbacks) {
    const Offering& other = cluster.offering(model.options[id].offering);
    node.fallbacks.push_back(
        {other.id, other.instance_type, other.zone, other.capacity_type, Money::Nanos(model.options[id].price)});
  }
  return node;
}

void WarnOfShortStaticPools(const Cluster& cluster, const Model& model, Plan& plan) {
  for (const auto& [index, lacking] : model.static_shortfalls) {
    const NodePool& pool = cluster.pools()[index];
    const auto launched =
        std::ranges::count_if(plan.nodes, [&](const PlannedNode& node) { return node.pool == pool.name; });
    if (launched >= lacking) continue;
    plan.warnings.push_back(
        fmt::format("pool {} stays {} short of its {} replicas: its requirements, limits or quotas allow no more",
                    pool.name, lacking - launched, pool.replicas.value_or(0)));
  }
}

}  // namespace

Plan WritePlan(OrderBook& book, const std::string& refusal) {
  const Cluster& cluster = book.cluster();
  const State& state = book.state();
  assert(state.MatchesRecount());
  const Problem& problem = cluster.problem();
  const Model& model = state.model();
  Plan plan;
  IdVector<HostId, HostedPods> hosted = NamePods(problem, state, refusal, plan);
  std::vector<Purchase>& purchases = book.purchases();
  const auto rank = [&](const Purchase& purchase) {
    const NodeOption& option = model.options[purchase.option];
    return std::tuple{model.ProfileOf(purchase.option).pool, -option.price, option.offering};
  };
  std::stable_sort(purchases.begin(), purchases.end(),
                   [&](const Purchase& a, const Purchase& b) { return rank(a) < rank(b); });
  plan.nodes.reserve(purchases.size());
  for (const Purchase& purchase : purchases) {
    plan.nodes.push_back(Describe(cluster, model, purchase, std::move(hosted[purchase.host])));
    plan.price_per_hour += plan.nodes.back().price_per_hour;
  }
  NodeNamer namer(problem);
  for (PlannedNode& node : plan.nodes) node.name = namer.Next(node.pool);
  WarnOfShortStaticPools(cluster, model, plan);
  for (int n = 0; n < state.running_hosts(); ++n) {
    const Node& node = problem.nodes[n];
    HostedPods& added = hosted[HostId(n)];
    if (!added.sets.empty())
      plan.existing_nodes.push_back({node.name, std::move(added.pods), std::move(added.headroom)});
  }
  PriceCluster(problem, model.node_prices, plan);
  return plan;
}

}  // namespace stowage::core::solver
