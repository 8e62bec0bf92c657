#include "core/solver/finish/stock_out.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "core/problem/matching.h"
#include "core/problem/node_shape.h"
#include "core/problem/specialty.h"
#include "core/solver/search/allot.h"
#include "core/solver/search/insert.h"
#include "core/solver/search/pack.h"

namespace stowage::core::solver {
namespace {

// A node that a pool could launch if it were in stock.
struct MissingNode {
  const NodePool* pool;
  const Offering* offering;
  NodeShape shape;
  Resources daemons;
  std::map<int, int64_t> pods_held;  // by shape
};

class StockOutJudge {
 public:
  StockOutJudge(const Cluster& cluster, State& state, Context& context)
      : cluster_(cluster), state_(state), model_(state.model()), context_(context) {}

  StockOut Run() {
    StockOut result;
    ListMissingNodes();
    for (int tier = 0; tier < model_.tiers && !missing_.empty(); ++tier) {
      std::vector<HostId> dear = state_.NewHosts();
      std::erase_if(dear, [&](HostId host) { return state_.ProfileOf(host).tier != tier || !FarCheaper(host); });
      // Together they pack best, but one pod that cannot leave must not keep the others.
      if (dear.size() > 1 && Leave(dear, tier)) {
        result.pods_left = true;
        continue;
      }
      for (const HostId host : dear) result.pods_left |= Leave({host}, tier);
    }
    std::set<std::pair<int, const Offering*>> named;
    for (const HostId host : missing_.empty() ? std::vector<HostId>() : state_.NewHosts()) {
      const std::optional<InStock> in_stock = FarCheaper(host);
      const int pool = state_.ProfileOf(host).pool;
      const Offering& bought = cluster_.offering(state_.OptionOf(host).offering);
      if (!in_stock || !named.emplace(pool, &bought).second) continue;
      result.warnings.push_back(fmt::format(
          "pool {} buys {} at ${} an hour for pods that would cost ${} on {}, which is out of stock; allow it more "
          "types, zones or regions",
          cluster_.pools()[pool].name, bought.instance_type, Money::Nanos(state_.OptionOf(host).price).ToString(),
          in_stock->price.ToString(), in_stock->offering->instance_type));
    }
    return result;
  }

 private:
  struct InStock {
    Money price;
    const Offering* offering;
  };

  void ListMissingNodes() {
    std::map<int, int64_t> taken;  // of the offerings whose stock is counted
    for (const HostId host : state_.NewHosts()) {
      const int offering = state_.OptionOf(host).offering;
      if (cluster_.offering(offering).available) ++taken[offering];
    }
    std::erase_if(taken, [&](const auto& each) { return each.second < cluster_.offering(each.first).available; });
    std::set<int> weights;
    for (const HostId host : state_.NewHosts()) weights.insert(cluster_.pools()[state_.ProfileOf(host).pool].weight);
    for (const NodePool& pool : cluster_.pools()) {
      if (!weights.contains(pool.weight)) continue;
      for (const Labels& own : cluster_.OwnLabelChoices(pool)) {
        std::vector<int> in_stock = cluster_.Launchable(pool, own);
        if (!taken.empty()) std::erase_if(in_stock, [&](int offering) { return taken.contains(offering); });
        std::vector<int> lacking;
        std::ranges::set_difference(cluster_.Launchable(pool, own, {.out_of_stock = true, .sold_out = true}), in_stock,
                                    std::back_inserter(lacking));
        for (const int offering : lacking) AddMissing(pool, own, offering);
      }
    }
  }

  void AddMissing(const NodePool& pool, const Labels& own, int index) {
    const Offering& offering = cluster_.offering(index);
    if (specialties_.Of(index) != nullptr && !specialties_.Names(pool, index)) {
      const auto alike = [&](HostId host) {
        return specialties_.Of(state_.OptionOf(host).offering) == specialties_.Of(index);
      };
      if (std::ranges::none_of(state_.NewHosts(), alike)) return;
    }
    MissingNode& node = missing_.emplace_back(MissingNode{&pool, &offering, ShapeOf(cluster_, pool, own, offering)});
    for (const int daemon : DaemonsAwaited(cluster_.problem(), node.shape.labels, pool.taints))
      node.daemons += DemandWithVolumes(cluster_.problem().daemon_sets[daemon].spec);
  }

  int64_t PodsHeld(MissingNode& node, ClassId pod_class) const {
    const auto [at, added] = node.pods_held.try_emplace(model_.classes[pod_class].shape, 0);
    const PodSpec& spec = cluster_.problem().pods[model_.classes[pod_class].sets.front()].spec;
    if (!added || !Admits(spec, node.shape.labels, node.pool->taints)) return at->second;
    at->second = kNoLimit;
    for (const auto& [name, amount] : DemandWithVolumes(spec)) {
      if (amount > Quantity())
        at->second = std::min(at->second, node.shape.resources.Spare(name, node.daemons) / amount.millis());
    }
    return at->second;
  }

  // What the host's pods would cost on a missing type of its tier, if the host costs too many times that.
  std::optional<InStock> FarCheaper(HostId host) {
    const NodeOption& option = state_.OptionOf(host);
    const Tier tier = model_.tier_names[state_.ProfileOf(host).tier];
    const double fair = static_cast<double>(option.price) / cluster_.problem().policy.stock_out_price_factor;
    std::optional<InStock> best;
    for (MissingNode& node : missing_) {
      const Money each = node.shape.price.value_or(Money());
      // What is free, such as a reservation, is no price to measure by.
      if (each <= Money() || cluster_.TierOf(*node.pool, node.offering->region) != tier) continue;
      const double most_nodes = std::ceil(fair / static_cast<double>(each.nanos())) - 1;
      double nodes = 0;
      for (int index = 0; index < state_.PodCount(host) && nodes <= most_nodes + 1; ++index) {
        const int64_t held = PodsHeld(node, state_.host(host).pods[index]);
        nodes += held > 0 ? 1 / static_cast<double>(held) : INFINITY;
      }
      nodes = std::ceil(nodes - 1e-9);
      if (nodes <= 0 || nodes > most_nodes) continue;
      const Money price = each * static_cast<int64_t>(nodes);
      if (!best || price < best->price) best = {price, node.offering};
    }
    return best;
  }

  bool Leave(const std::vector<HostId>& hosts, int tier) {
    if (context_.Stopped() || model_.tiers == 1) return false;
    const State::Mark mark = state_.Now();
    const Score before = state_.score();
    const int64_t price = state_.price();
    const std::vector<ClassId> classes = ClassesOf(Lift(state_, hosts, [](ClassId /*pod_class*/) { return true; }));
    ProfileSet elsewhere = model_.NoProfiles();
    for (const ProfileId p : model_.profiles.ids()) {
      if (model_.profiles[p].existing || model_.profiles[p].tier != tier) elsewhere.Set(p);
    }
    Pack(state_, Allot(state_, LeftOutOf(state_, classes, &elsewhere), context_), {}, context_);
    InsertAll(state_, classes, &elsewhere, {}, context_);
    ShrinkSince(state_, mark);
    const Score after = state_.score();
    const int levels = model_.buying_levels;
    const bool better = state_.Valid() && state_.price() < price &&
                        std::equal(after.begin(), after.begin() + levels, before.begin(), std::less_equal<>()) &&
                        after[levels] / kPolicyWeight <= before[levels] / kPolicyWeight;
    if (!better) state_.Rollback(mark);
    state_.Commit();
    return better;
  }

  const Cluster& cluster_;
  State& state_;
  const Model& model_;
  Context& context_;
  Specialties specialties_{cluster_};
  std::vector<MissingNode> missing_;
};

}  // namespace

StockOut LeaveDearNodes(const Cluster& cluster, State& state, Context& context) {
  if (cluster.problem().policy.stock_out_price_factor <= 0 || state.new_hosts() == 0) return {};
  return StockOutJudge(cluster, state, context).Run();
}

}  // namespace stowage::core::solver
