#include "core/solver/search/lots.h"

#include <map>

#include "absl/container/flat_hash_set.h"
#include "core/problem/graph.h"
#include "core/solver/bound/market.h"

namespace stowage::core::solver {
namespace {

bool IsTooVaried(const Lot& lot) {
  constexpr size_t kMostSetsOfPlaces = 64;
  if (lot.demands.size() <= kMostSetsOfPlaces) return false;
  absl::flat_hash_set<ProfileSet> places;
  for (const Demand& demand : lot.demands) places.insert(demand.where);
  return places.size() > kMostSetsOfPlaces;
}

// Fewer pods would leave each profile with a part of a node.
bool FillsManyNodes(const Lot& lot) {
  constexpr int64_t kFewestPods = 1000;
  int64_t pods = 0;
  for (const Demand& demand : lot.demands) pods += demand.count;
  return pods >= kFewestPods;
}

std::vector<Lot> PartStrangers(const Model& model, Lot whole) {
  GrowingComponents components(static_cast<int>(model.profiles.size()));
  for (const Demand& demand : whole.demands) {
    const int first = demand.where.First().index();
    demand.where.ForEach([&](ProfileId profile) { components.Connect(first, profile.index()); });
  }
  std::map<int, size_t> ids;
  std::vector<Lot> lots;
  for (size_t i = 0; i < whole.demands.size(); ++i) {
    const size_t id =
        ids.try_emplace(components.Root(whole.demands[i].where.First().index()), ids.size()).first->second;
    lots.resize(ids.size());
    lots[id].Add(std::move(whole.demands[i]), whole.origins[i]);
  }
  return lots;
}

// By demand, how many of its pods go to which profile.
std::vector<std::map<ProfileId, int>> ChooseProfiles(const State& state, const std::vector<Demand>& demands,
                                                     Context& context) {
  const Model& model = state.model();
  std::vector<Need> needs;
  needs.reserve(demands.size());
  ProfileSet profiles = model.NoProfiles();
  for (const Demand& demand : demands) {
    needs.push_back(
        {.size = demand.SizeIn(model), .count = demand.count, .parts = {{demand.where, demand.count, demand.count}}});
    profiles |= demand.where;
  }
  std::vector<OptionId> options;
  profiles.ForEach([&](ProfileId profile) {
    std::ranges::copy_if(model.profiles[profile].options, std::back_inserter(options),
                         [&](OptionId option) { return state.quotas().Affords(model.options[option]); });
  });
  Market market(model, needs, options, {}, &NodeOption::cost);
  constexpr int64_t kTurns = Market::kRounds / 2;
  for (int round = 0; round < Market::kRounds - kTurns && !context.Stopped(); ++round) market.Trade();
  std::vector<std::map<ProfileId, int>> choices(demands.size());
  for (int64_t turn = 0; turn < kTurns && !context.Stopped(); ++turn) {
    market.Trade();
    // Each round decides for an equal share of the pods.
    for (size_t i = 0; i < demands.size(); ++i) {
      const auto decided = [&](int64_t turns) {
        return (demands[i].count * turns + static_cast<int64_t>(i) % kTurns) / kTurns;
      };
      const auto pods = static_cast<int>(decided(turn + 1) - decided(turn));
      if (pods > 0 && market.ChoiceOf(i)) choices[i][market.ChoiceOf(i)] += pods;
    }
  }
  context.work += market.work_per_round() * Market::kRounds;
  return choices;
}

void DivideByProfile(const State& state, const Lot& whole, std::vector<Lot>& lots, Context& context) {
  const std::vector<std::map<ProfileId, int>> choices = ChooseProfiles(state, whole.demands, context);
  std::map<ProfileId, Lot> by_profile;
  for (size_t i = 0; i < choices.size(); ++i) {
    for (const auto& [profile, pods] : choices[i]) {
      Demand piece = {whole.demands[i].pod_class, pods, state.model().NoProfiles(), whole.demands[i].companions};
      piece.where.Set(profile);
      by_profile[profile].Add(std::move(piece), whole.origins[i]);
    }
  }
  for (auto& [profile, lot] : by_profile) lots.push_back(std::move(lot));
}

}  // namespace

std::vector<Lot> DivideIntoLots(const State& state, Lot whole, Context& context) {
  std::vector<Lot> lots;
  if (!IsTooVaried(whole)) {
    lots.push_back(std::move(whole));
    return lots;
  }
  for (Lot& lot : PartStrangers(state.model(), std::move(whole))) {
    IsTooVaried(lot) && FillsManyNodes(lot) ? DivideByProfile(state, lot, lots, context)
                                            : lots.push_back(std::move(lot));
  }
  return lots;
}

}  // namespace stowage::core::solver
