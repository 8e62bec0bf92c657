#include "core/solver/planning.h"

#include <fmt/format.h>

#include "core/problem/reasons.h"
#include "core/problem/spot_share.h"
#include "core/solver/bound/lower_bound.h"
#include "core/solver/compile/avoided_types.h"
#include "core/solver/finish/break_deadlocks.h"
#include "core/solver/finish/part_replicas.h"
#include "core/solver/finish/purchase.h"
#include "core/solver/finish/ready_first.h"
#include "core/solver/finish/spot_variety.h"
#include "core/solver/finish/stock_out.h"
#include "core/solver/finish/write_plan.h"
#include "core/solver/search/construct.h"
#include "core/solver/search/search.h"

namespace stowage::core::solver {
namespace {

// One model, and the best state found on it.
struct Attempt {
  std::unique_ptr<const Model> model;
  Found found;
  StockOut stock_out;
  std::optional<int64_t> price_with_crowd;  // of the attempt before it, if it caps a spot type

  LeftOut PodsLeftOut() const {
    const Score score = found.state.score();
    LeftOut pods;
    for (int level = 0; level < model->buying_levels; ++level) pods[model->precedences[level]] = score[level];
    return pods;
  }
  int64_t PolicyOffenders() const { return found.state.faults().penalty / kPolicyWeight; }
  void Unprove() {
    found.lower_bound = 0;
    found.optimal = false;
  }
  bool Has(bool Profile::*flag) const { return std::ranges::any_of(model->profiles, flag); }
};

class Planner {
 public:
  Planner(const Cluster& cluster, const Surroundings& around, Relaxations without, const SolveOptions& options,
          Stopper& stopper)
      : cluster_(cluster),
        policy_(cluster.problem().policy),
        around_(around),
        without_(std::move(without)),
        options_(options),
        stopper_(stopper) {}

  Planned Run(Detail detail) {
    estimates_ = detail == Detail::kPrice;
    Attempt best = Try(options_.effort);
    options_.on_progress = nullptr;
    rules_ = {.replica_cap = best.model->caps_replicas, .specialties = best.Has(&Profile::specialty)};
    PlaceMorePods(best);
    TryFewerDomains(best);
    LimitSpotPremium(best);
    ThinCrowdedType(best);
    return Finish(best, detail);
  }

 private:
  Attempt Try(Effort effort) {
    auto model = std::make_unique<const Model>(Compile(cluster_, without_, around_, &stopper_));
    if (options_.on_progress) options_.on_progress({"compile", Money(), model->pods});
    SolveOptions options = options_;
    options.effort = effort;
    Found found = Search(*model, options, {around_.work_percent, estimates_}, stopper_);
    Context context{&stopper_, Random(options_.seed)};
    StockOut stock_out = LeaveDearNodes(cluster_, found.state, context);
    if (stock_out.pods_left) {
      found.optimal = false;
      found.lower_bound = FluidBound(*model, Premises::Of(found.state), stopper_);
    }
    return {std::move(model), std::move(found), std::move(stock_out)};
  }

  // Placing pods comes before the type of their nodes, and before fallbacks.
  void PlaceMorePods(Attempt& best) {
    const bool may_lack_types = best.found.state.left_out() > 0 && best.Has(&Profile::specialty) &&
                                std::ranges::any_of(cluster_.pools(), HasMinValues);
    if (!(may_lack_types || LeavesOutPlaceablePods(best.found.state)) || stopper_.Stopped()) return;
    if (!may_lack_types && !AvoidedTypesOfferMore(*best.model)) return;
    std::vector<int> all_sets;
    std::vector<int> sets_left_out;
    for (const ClassId c : best.model->classes.ids()) {
      for (const int set : best.model->classes[c].sets) {
        all_sets.push_back(set);
        if (best.found.state.LeftOut(c) > 0) sets_left_out.push_back(set);
      }
    }
    const Relaxations before = without_;
    without_.spot_fallbacks = true;
    without_.specialty_rule_for = all_sets;
    Attempt freest = Try(options_.effort);
    if (freest.PodsLeftOut() >= best.PodsLeftOut()) {
      best.found.optimal = best.found.optimal && freest.found.optimal;
      without_ = before;
      return;
    }
    // As a rule it is enough that the pods which were left out have any type.
    if (best.Has(&Profile::specialty) && sets_left_out != all_sets) {
      without_.specialty_rule_for = sets_left_out;
      best = Try(options_.effort);
      if (best.PodsLeftOut() <= freest.PodsLeftOut()) return;
      without_.specialty_rule_for = all_sets;
    }
    best = std::move(freest);
  }

  // A node spread takes nodes in turns, so no search gets from a node or two in every domain to a few larger ones.
  void TryFewerDomains(Attempt& best) {
    constexpr int kFewNodes = 32;
    const auto has_spare_domains = [](const PoolSpread& spread) {
      bool any = false;
      for (size_t domain = 0; domain < spread.share.size(); ++domain) any = any || spread.IsSpare(domain);
      return any;
    };
    const int nodes = best.found.state.new_hosts();
    if (best.found.optimal || nodes == 0 || nodes > kFewNodes || stopper_.Stopped() ||
        std::ranges::none_of(best.model->pool_spreads, has_spare_domains)) {
      return;
    }
    without_.spare_domains = true;
    Attempt fewer = Try(options_.effort);
    without_.spare_domains =
        fewer.model->tiers == best.model->tiers && fewer.found.state.score() < best.found.state.score();
    if (!without_.spare_domains) return;
    // What was proven of the narrower model does not hold for the problem.
    fewer.Unprove();
    if (SharesPods(best.found.state, fewer.found.state)) fewer.found.lower_bound = best.found.lower_bound;
    best = std::move(fewer);
  }

  int64_t SpotPrice(const State& state) const {
    int64_t price = 0;
    for (const HostId host : state.NewHosts()) {
      const NodeOption& option = state.OptionOf(host);
      price += cluster_.offering(option.offering).capacity_type == kSpot ? option.price : 0;
    }
    return price;
  }

  // What variety may add to spot nodes of this price.
  int64_t Premium(int64_t price) const {
    constexpr int64_t kPlenty = std::numeric_limits<int64_t>::max() / 4;
    return std::min(internal::Saturate(internal::Wide{price} * policy_.spot_fallback_premium_percent / 100), kPlenty);
  }

  // Whether the nodes that a saving would give back cost about what varied ones do. Then they are what a purchase
  // would have chosen, and replacing them by others that are only more brittle saves nothing that the policy wants.
  bool MatchesGivenBack(int64_t varied, int64_t bare) const {
    const int64_t given_back = around_.spot_price_given_back.nanos();
    return std::abs(varied - given_back) <= given_back / 10 &&
           static_cast<double>(varied) <= kUnfairPriceRatio * static_cast<double>(bare);
  }

  // Gives the fallbacks up if they cost too much. Finish then buys back as many as the ceiling allows.
  void LimitSpotPremium(Attempt& best) {
    const State& state = best.found.state;
    ceiling_ = state.price() + Premium(SpotPrice(state));
    const auto could_be_bare = [&](HostId host) {
      const Profile& profile = state.ProfileOf(host);
      return profile.has_fallbacks || state.model().profile_groups[profile.profile_group].spot_twin >= 0;
    };
    if (!best.Has(&Profile::fragile) || std::ranges::none_of(state.NewHosts(), could_be_bare)) return;
    without_.spot_fallbacks = true;
    // A quick plan settles most cases.
    for (const Effort effort : std::set{Effort::kFast, options_.effort}) {
      if (stopper_.Stopped()) return;
      Attempt bare = Try(effort);
      const State& other = bare.found.state;
      if (bare.PodsLeftOut() > best.PodsLeftOut() || bare.PolicyOffenders() > best.PolicyOffenders()) return;
      if (without_.spare_domains) bare.Unprove();
      const bool alike = SharesPods(state, other);
      if (alike) bare_bound_ = bare.found.lower_bound;
      ceiling_ = other.price() + Premium(SpotPrice(other));
      if (state.price() <= ceiling_ || MatchesGivenBack(state.price(), other.price())) return;
      if (effort != options_.effort) continue;
      if (alike && SpotPrice(other) == other.price())
        bound_at_ceiling_ = std::min(best.found.lower_bound, bare_bound_ + Premium(bare_bound_));
      best = std::move(bare);
      return;
    }
  }

  // The purchases, with as much spot variety as the ceiling allows.
  struct Varied {
    OrderBook book;
    bool kept_spot = false;
    int64_t share_cost = 0;
  };
  Varied Vary(const Attempt& attempt) const {
    Varied varied = {OrderBook(cluster_, attempt.found.state)};
    if (attempt.price_with_crowd) varied.book.LiftQuota(static_cast<int>(attempt.model->quotas.size()) - 1);
    varied.kept_spot = attempt.Has(&Profile::fragile) && KeepSpot(varied.book);
    varied.share_cost = VarySpot(varied.book, around_, ceiling_ + Premium(around_.spot_price.nanos()));
    const int64_t price = attempt.found.state.price();
    varied.share_cost += std::max<int64_t>(price - attempt.price_with_crowd.value_or(price), 0);
    return varied;
  }

  // Giving nodes another type keeps their pods as they were packed for the old one. Where that is dear, a search that
  // knows the type's share does better.
  void ThinCrowdedType(Attempt& best) {
    constexpr int kFewNodes = 32;
    const State& state = best.found.state;
    if (state.new_hosts() <= kFewNodes || !around_.spot_nodes_by_type.empty() || stopper_.Stopped()) return;
    std::map<int, int> nodes_by_type;
    int nodes = 0;
    for (const HostId host : state.NewHosts()) {
      const int offering = state.OptionOf(host).offering;
      if (cluster_.offering(offering).capacity_type != kSpot) continue;
      ++nodes_by_type[CatalogIndex::Of(cluster_.catalog()).TypeOf(offering)];
      ++nodes;
    }
    const int share = MostSpotNodesOfOneType(policy_, nodes);
    const auto crowded = std::ranges::find_if(nodes_by_type, [&](const auto& each) { return each.second > share; });
    if (crowded == nodes_by_type.end()) return;
    const Varied retyped = Vary(best);
    if (retyped.share_cost <= state.price() / 100) return;
    without_.spot_fallbacks = !best.Has(&Profile::fragile);
    without_.capped_spot_type = crowded->first;
    without_.capped_at = share;
    Attempt thinned = Try(options_.effort);
    thinned.price_with_crowd = state.price();
    if (!SharesPods(state, thinned.found.state) || Vary(thinned).book.Price() >= retyped.book.Price()) return;
    thinned.Unprove();
    thinned.found.lower_bound = best.found.lower_bound;
    best = std::move(thinned);
  }

  int64_t Bound(const Attempt& best, int64_t price, bool kept_spot) const {
    // A node without fallbacks lies outside a model that has them.
    if (kept_spot || price < best.found.lower_bound) return std::min(bare_bound_, price);
    const bool at_ceiling = price >= ceiling_ - ceiling_ / 100;
    return std::min(std::max(best.found.lower_bound, at_ceiling ? bound_at_ceiling_ : 0), price);
  }

  Planned Finish(Attempt& best, Detail detail) {
    State& state = best.found.state;
    Context context{&stopper_, Random(options_.seed)};
    if (detail == Detail::kWhole) {
      if (policy_.part_replicas) PartReplicas(cluster_.problem(), state, context);
      PreferReadyNodes(cluster_.problem(), state);
    }
    const Deadlocks deadlocks = BreakDeadlocks(state, context);
    auto [book, kept_spot, share_cost] = Vary(best);
    Planned planned{.pods_left_out = best.PodsLeftOut(),
                    .score = state.score(),
                    .pod_cap_may_bind = PodCapMayBind(state),
                    .left_dear_nodes = best.stock_out.pods_left};
    planned.spot_share_cost = Money::Nanos(share_cost);
    const int64_t price = book.Price();
    const bool stopped = stopper_.tripped();
    Plan& plan = planned.plan;
    if (detail == Detail::kWhole) {
      SettlePurchases(book, around_.turn);
      plan =
          WritePlan(book, stopped ? reason::kNotAttempted : (best.found.optimal ? reason::kNoRoom : reason::kNotFound));
      std::ranges::move(best.stock_out.warnings, std::back_inserter(plan.warnings));
      WarnOf(deadlocks, *best.model, plan);
    }
    const bool optimal = best.found.optimal && deadlocks.broken == 0 && price == state.price();
    plan.status = stopped ? PlanStatus::kStopped : (optimal ? PlanStatus::kOptimal : PlanStatus::kFeasible);
    plan.price_per_hour = Money::Nanos(price);
    plan.lower_bound_per_hour = Money::Nanos(Bound(best, price, kept_spot));
    planned.rules_at_work = RulesAtWorkIn(book, rules_);
    if (around_.running_use == nullptr || detail != Detail::kWhole) return planned;
    planned.draws = DrawsOf(book);
    planned.provisos = ProvisosOf(state, best.found.optimal, plan.lower_bound_per_hour.nanos(), stopper_);
    return planned;
  }

  // Pods that are tied can be left out together though no node comes near the cap.
  bool PodCapMayBind(const State& state) const {
    const int cap = policy_.max_pods_per_node;
    const int daemons = static_cast<int>(cluster_.problem().daemon_sets.size());
    if (cap <= 0 || state.model().pods + daemons <= cap || state.left_out() == 0) return false;
    if (daemons >= cap) return true;
    const auto is_crowded = [&](HostId host) { return 2 * (state.PodCount(host) + daemons) > cap; };
    return LeavesOutPlaceablePods(state) &&
           (!state.model().units.empty() || std::ranges::any_of(state.NewHosts(), is_crowded));
  }

  void WarnOf(const Deadlocks& deadlocks, const Model& model, Plan& plan) const {
    for (const ClassId pod_class : deadlocks.standing) {
      const PodSet& set = cluster_.problem().pods[model.classes[pod_class].sets.front()];
      plan.warnings.push_back(
          fmt::format("{}/{}: its topology spreads hold once all its pods are placed, but kube-scheduler checks them "
                      "at each pod and will leave some pending; raise a maxSkew",
                      set.namespace_name, set.name));
    }
  }

  // Whether a bound on the rivals of one is about the other's too.
  static bool SharesPods(const State& a, const State& b) {
    const auto is_whole = [](const State& state) {
      const auto in_first_tier = [&](HostId host) { return state.ProfileOf(host).tier == 0; };
      return state.left_out() == 0 && std::ranges::all_of(state.NewHosts(), in_first_tier);
    };
    return is_whole(a) && is_whole(b) && a.faults().penalty == b.faults().penalty;
  }

  const Cluster& cluster_;
  const Policy& policy_;
  const Surroundings& around_;
  Relaxations without_;
  SolveOptions options_;
  Stopper& stopper_;
  bool estimates_ = false;
  RulesAtWork rules_;
  int64_t ceiling_ = 0;     // on the price with spot variety
  int64_t bare_bound_ = 0;  // on plans with no spot fallbacks
  // On plans that have all their fallbacks, and on those that give some up only at the ceiling.
  int64_t bound_at_ceiling_ = 0;
};

}  // namespace

Planned MakePlan(const Cluster& cluster, const Surroundings& around, Relaxations without, const SolveOptions& options,
                 Stopper& stopper, Detail detail) {
  return Planner(cluster, around, std::move(without), options, stopper).Run(detail);
}

Money BoundOnAll(const Cluster& cluster, const Surroundings& around, Stopper& stopper) {
  const Model model = Compile(cluster, {.spot_fallbacks = true}, around, &stopper);
  Premises premises{.last_tier = model.tiers - 1};
  for (const PodClass& pod_class : model.classes) premises.placed.push_back(pod_class.buys ? pod_class.count : 0);
  return Money::Nanos(stopper.Stopped() ? 0 : FluidBound(model, premises, stopper));
}

}  // namespace stowage::core::solver
