#include "core/solver/search/pack.h"

#include <deque>

#include "core/solver/search/insert.h"
#include "core/solver/search/lots.h"

namespace stowage::core::solver {
namespace {

constexpr int kGreedyItems = 48;
// For fewer pods the pattern program has nothing to round.
constexpr int kFewestForFleet = 30;

// The best of the profiles that a demand has yet to try.
struct Rung {
  int penalty = kNoCap;
  int tier = kNoCap;  // stays so where there is only spare room
};

class Packer {
 public:
  Packer(State& state, std::vector<Demand> demands, const PackStyle& style, Context& context)
      : state_(state), model_(state.model()), demands_(std::move(demands)), style_(style), context_(context) {
    hosts_ = style.hosts != nullptr ? *style.hosts : state.all_slots().ToVector();
    std::erase_if(hosts_, [&](HostId host) { return !state.IsOpen(host); });
    for (const Demand& demand : demands_) untried_.push_back(demand.where);
  }

  // The least wanted tier goes first, so that its nodes are sized for the pods that need it and no others.
  void Run() {
    while (!context_.Stopped()) {
      std::vector<Rung> rungs(demands_.size());
      int tier = -1;
      for (size_t i = 0; i < demands_.size(); ++i) {
        if (demands_[i].count == 0 || !untried_[i].Any()) continue;
        rungs[i] = RungOf(i);
        tier = std::max(tier, rungs[i].tier);
      }
      if (tier < 0) return;
      std::vector<size_t> batch;
      for (size_t i = 0; i < demands_.size(); ++i) {
        if (rungs[i].penalty < kNoCap && rungs[i].tier == tier) batch.push_back(i);
      }
      context_.work += 30 * static_cast<int64_t>(demands_.size());
      FillSpareRoom(batch, rungs);
      Buy(batch, rungs);
    }
  }

 private:
  Rung RungOf(size_t i) const {
    const Selector& selector = model_.SelectorOf(demands_[i].pod_class);
    std::pair<int, int> best = {kNoCap, kNoCap};
    untried_[i].ForEach([&](ProfileId id) {
      const bool buys = !model_.profiles[id].existing && model_.classes[demands_[i].pod_class].buys;
      best = std::min(best, {selector.PenaltyAt(id), buys ? model_.profiles[id].tier : kNoCap});
    });
    return {best.first, best.second};
  }

  // The batch's pods, each demand narrowed by `where`.
  template <typename Where>
  Lot LotOf(const std::vector<size_t>& batch, Where where) {
    Lot lot;
    for (const size_t i : batch) {
      if (demands_[i].count == 0) continue;
      Demand demand = {demands_[i].pod_class, demands_[i].count, where(i), demands_[i].companions};
      if (demand.where.Any()) lot.Add(std::move(demand), i);
    }
    return lot;
  }

  Backlog BacklogOf(const Lot& lot, int items) {
    context_.work += 200 * std::ssize(lot.demands);
    return {model_, lot.demands, items};
  }

  // Takes the pods that the lot's backlog has placed off the lot and off its origins.
  void Account(const Backlog& backlog, Lot& lot) {
    Lot rest;
    for (size_t i = 0; i < lot.demands.size(); ++i) {
      demands_[lot.origins[i]].count -= lot.demands[i].count - backlog.demands()[i].count;
      if (backlog.demands()[i].count > 0) rest.Add(backlog.demands()[i], lot.origins[i]);
    }
    lot = std::move(rest);
  }

  template <typename Step>
  void WithBacklog(Lot& lot, int items, Step step) {
    if (lot.demands.empty() || context_.Stopped()) return;
    Backlog backlog = BacklogOf(lot, items);
    step(backlog);
    Account(backlog, lot);
  }

  void BuyFor(Lot& lot, bool last_chance) {
    if (style_.fleet.items > 0) {
      WithBacklog(lot, style_.fleet.items, [&](Backlog& backlog) {
        if (backlog.pods() >= kFewestForFleet && backlog.items().size() <= 4 * style_.fleet.items)
          BuyFleet(state_, backlog, style_.fleet, last_chance, context_);
      });
    }
    WithBacklog(lot, kGreedyItems,
                [&](Backlog& backlog) { Greedy(state_, backlog, style_.greedy, context_).BuyNodes(); });
  }

  // One lot after another would let the first use up a quota that they share.
  void BuyInTurns(std::vector<Lot>& lots) {
    std::deque<Backlog> backlogs;
    std::vector<Greedy> rivals;
    rivals.reserve(lots.size());
    for (const Lot& lot : lots)
      rivals.emplace_back(state_, backlogs.emplace_back(BacklogOf(lot, kGreedyItems)), style_.greedy, context_);
    Greedy::BuyInTurns(rivals);
    for (size_t i = 0; i < lots.size(); ++i) Account(backlogs[i], lots[i]);
  }

  void FillSpareRoom(const std::vector<size_t>& batch, const std::vector<Rung>& rungs) {
    if (hosts_.empty()) return;
    const auto no_worse = [&](size_t i) {
      return demands_[i].where.Where(
          [&](ProfileId id) { return model_.SelectorOf(demands_[i].pod_class).PenaltyAt(id) <= rungs[i].penalty; });
    };
    Lot lot = LotOf(batch, no_worse);
    WithBacklog(lot, std::max(style_.fleet.items, kGreedyItems), [&](Backlog& backlog) {
      Greedy greedy(state_, backlog, style_.greedy, context_);
      for (size_t i = 0; i < hosts_.size() && backlog.pods() > 0 && (i % 64 != 63 || !context_.Stopped()); ++i)
        greedy.TopUp(hosts_[i]);
    });
  }

  void Buy(const std::vector<size_t>& batch, const std::vector<Rung>& rungs) {
    std::vector<ProfileSet> on_rung(demands_.size());
    bool last_chance = true;
    for (const size_t i : batch) {
      const Selector& selector = model_.SelectorOf(demands_[i].pod_class);
      const auto is_on_rung = [&](ProfileId id) {
        return selector.PenaltyAt(id) == rungs[i].penalty &&
               (rungs[i].tier == kNoCap || model_.profiles[id].existing || model_.profiles[id].tier == rungs[i].tier);
      };
      on_rung[i] = untried_[i].Where(
          [&](ProfileId id) { return is_on_rung(id) && !model_.profiles[id].existing && rungs[i].tier != kNoCap; });
      untried_[i] = untried_[i].Where([&](ProfileId id) { return !is_on_rung(id); });
      last_chance = last_chance && !untried_[i].Any();
    }
    const State::Mark mark = state_.Now();
    std::vector<Lot> lots = DivideIntoLots(state_, LotOf(batch, [&](size_t i) { return on_rung[i]; }), context_);
    if (style_.greedy.frugal && lots.size() > 1) {
      BuyInTurns(lots);
    } else {
      for (Lot& lot : lots) BuyFor(lot, last_chance);
    }
    for (const HostId host : state_.TouchedSince(mark)) {
      Shrink(state_, host);
      if (state_.IsOpen(host)) hosts_.push_back(host);
    }
  }

  State& state_;
  const Model& model_;
  std::vector<Demand> demands_;
  const PackStyle& style_;
  Context& context_;
  std::vector<ProfileSet> untried_;
  std::vector<HostId> hosts_;
};

}  // namespace

void Pack(State& state, std::vector<Demand> demands, const PackStyle& style, Context& context) {
  Packer(state, std::move(demands), style, context).Run();
}

}  // namespace stowage::core::solver
