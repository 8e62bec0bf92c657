#include "core/solver/search/units.h"

#include <map>
#include <optional>

#include "core/solver/search/allot.h"
#include "core/solver/search/insert.h"
#include "core/solver/search/pack.h"
#include "core/solver/search/settle.h"

namespace stowage::core::solver {
namespace {

struct DomainChoice {
  ProfileSet where;
  // Pods that it admits nowhere, then the sum of its appeal.
  std::tuple<int64_t, int64_t, int64_t, double> promise;
};

std::vector<ProfileSet> Domains(const Model& model, const Unit& unit, const ProfileSet& allowed) {
  std::map<std::pair<int, int>, ProfileSet> domains;
  const auto add = [&](int scope, int domain, ProfileId profile) {
    if (domain >= 0) domains.try_emplace({scope, domain}, model.NoProfiles()).first->second.Set(profile);
  };
  allowed.ForEach([&](ProfileId profile) {
    for (const int scope : unit.scopes) add(scope, model.scopes[scope].domain_of[profile], profile);
    if (unit.by_host) add(kHostScope, profile.index(), profile);
  });
  std::vector<ProfileSet> list;
  for (const auto& [name, profiles] : domains) {
    if (profiles != allowed) list.push_back(profiles);
  }
  return list;
}

// The most promising first, and last the choice of no one domain, which suits a unit that is spread.
std::vector<DomainChoice> DomainChoices(const State& state, const Unit& unit, Context& context) {
  const Model& model = state.model();
  ProfileSet allowed = model.NoProfiles();
  for (const ClassId pod_class : unit.classes) allowed |= model.ShapeOfClass(pod_class).allowed;
  std::vector<DomainChoice> choices;
  for (ProfileSet& where : Domains(model, unit, allowed)) {
    DomainChoice choice{.where = std::move(where)};
    auto& [strangers, penalty, tier, price] = choice.promise;
    for (const ClassId pod_class : unit.classes) {
      const int64_t pods = state.LeftOut(pod_class);
      const auto [its_penalty, its_tier, its_price] =
          AppealOf(state, pod_class, choice.where & model.ShapeOfClass(pod_class).allowed);
      context.work += 300;
      if (its_tier > model.tiers) {
        strangers += pods;
        continue;
      }
      penalty += its_penalty * pods;
      tier += its_tier * pods;
      price += its_price * static_cast<double>(pods);
    }
    choices.push_back(std::move(choice));
  }
  // Equal choices take turns, so that units do not all crowd into the first.
  context.random.Shuffle(choices);
  std::stable_sort(choices.begin(), choices.end(),
                   [](const DomainChoice& a, const DomainChoice& b) { return a.promise < b.promise; });
  choices.push_back({.where = std::move(allowed)});
  return choices;
}

// The running hosts and the latest few new ones. The others are as a rule full, and thousands of units cannot each
// look at them all.
std::vector<HostId> HostsWorthFilling(const State& state) {
  constexpr int kLatest = 64;
  std::vector<HostId> hosts = IdRange<HostId>{HostId(0), HostId(state.running_hosts())}.ToVector();
  for (HostId host(std::max(state.running_hosts(), state.slots() - kLatest)); host.index() < state.slots(); ++host)
    hosts.push_back(host);
  return hosts;
}

void Build(State& state, const Unit& unit, const ProfileSet& where, bool on_own_hosts, Context& context) {
  const State::Mark mark = state.Now();
  if (!unit.by_host) {
    const std::vector<HostId> hosts = HostsWorthFilling(state);
    Pack(state, Allot(state, LeftOutOf(state, unit.classes, &where), context), {.hosts = &hosts}, context);
  }
  InsertAll(state, unit.classes, &where, {.roomiest = unit.by_host, .with_partners_only = on_own_hosts}, context);
  const auto is_short = [&](ClassId pod_class) { return state.groups().Offends(state.model().classes[pod_class]); };
  if (std::ranges::all_of(unit.classes, is_short)) {
    state.Rollback(mark);
  } else {
    Settle(state, unit.classes, context);
  }
}

void CountWithoutHosts(State& state, const std::vector<Demand>& demands, int step) {
  for (const Demand& demand : demands)
    state.CountWithoutHost(demand.pod_class, demand.where.First(), step * demand.count);
}

// In the first domain that takes all its pods with no rule between pods unmet, or else the best.
std::vector<Demand> AllotUnit(State& state, const Unit& unit, Context& context) {
  std::optional<std::pair<std::pair<int64_t, int64_t>, std::vector<Demand>>> best;
  int64_t pods = 0;
  for (const ClassId c : unit.classes) pods += state.LeftOut(c);
  const int64_t penalty = state.faults().penalty;
  for (const DomainChoice& choice : DomainChoices(state, unit, context)) {
    std::vector<Demand> demands = Allot(state, LeftOutOf(state, unit.classes, &choice.where), context);
    std::pair<int64_t, int64_t> harm = {pods, 0};
    for (const Demand& demand : demands) {
      harm.first -= demand.count;
      harm.second += int64_t{state.model().SelectorOf(demand.pod_class).LeastPenalty(demand.where)} * demand.count;
    }
    CountWithoutHosts(state, demands, 1);
    const int64_t between_pods = state.faults().penalty - penalty;
    CountWithoutHosts(state, demands, -1);
    harm.second += between_pods;
    if (!best || harm < best->first) best = {harm, std::move(demands)};
    if (harm.first == 0 && between_pods <= 0) break;
  }
  return std::move(best->second);
}

}  // namespace

std::vector<Demand> AllotUnits(State& state, const std::vector<int>& units, const std::vector<Demand>& others,
                               Context& context) {
  std::vector<Demand> demands;
  for (size_t i = 0; i < units.size() && !context.Stopped(); ++i) {
    std::vector<Demand> allotted = AllotUnit(state, state.model().units[units[i]], context);
    CountWithoutHosts(state, allotted, 1);
    std::ranges::move(allotted, std::back_inserter(demands));
  }
  std::vector<Demand> rest = Allot(state, others, context);
  CountWithoutHosts(state, demands, -1);
  std::ranges::move(rest, std::back_inserter(demands));
  return demands;
}

void PlaceUnit(State& state, int id, int successes, Context& context) {
  constexpr size_t kMostChoices = 64;
  if (context.Stopped()) return;
  const Unit& unit = state.model().units[id];
  const std::vector<DomainChoice> choices = DomainChoices(state, unit, context);
  const State::Mark mark = state.Now();
  const Random start = context.random;
  const auto is_whole = [&] {
    return std::ranges::all_of(unit.classes, [&](ClassId c) { return state.LeftOut(c) == 0; });
  };
  std::optional<std::pair<Score, size_t>> best;
  for (size_t s = 0; s < choices.size() && choices.size() > 1 && !context.Stopped(); ++s) {
    if (s + 1 < choices.size() && (successes <= 0 || s >= kMostChoices)) continue;
    context.random = start;
    Build(state, unit, choices[s].where, false, context);
    if (state.Valid() && (!best || state.score() < best->first)) best = {state.score(), s};
    successes -= is_whole() ? 1 : 0;
    state.Rollback(mark);
  }
  const auto rebuild = [&](const ProfileSet& where, bool on_own_hosts) {
    state.Rollback(mark);
    context.random = start;
    Build(state, unit, where, on_own_hosts, context);
  };
  const ProfileSet& chosen = choices[best ? best->second : 0].where;
  rebuild(chosen, false);
  if (!unit.by_host || is_whole() || context.Stopped()) return;
  // Its first pods may have taken the last room on hosts that cannot grow, where their partners cannot follow.
  const Score shared = state.score();
  rebuild(choices.back().where, true);
  if (state.score() >= shared) rebuild(chosen, false);
}

}  // namespace stowage::core::solver
