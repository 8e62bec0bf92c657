#include "core/solver/search/construct.h"

#include <cassert>
#include <map>
#include <optional>

#include "core/solver/search/allot.h"
#include "core/solver/search/insert.h"
#include "core/solver/search/pack.h"
#include "core/solver/search/settle.h"
#include "core/solver/search/units.h"

namespace stowage::core::solver {
namespace {

// Classes that are placed at one time.
struct Wave {
  std::vector<int> units;
  std::vector<ClassId> singles;
};

// A unit goes with its most urgent member.
std::map<int, Wave> Waves(const Model& model, bool sought, bool by_level) {
  std::map<int, Wave> waves;
  for (int u = 0; u < static_cast<int>(model.units.size()); ++u) {
    int level = model.levels;
    for (const ClassId c : model.units[u].classes) level = std::min(level, model.classes[c].level);
    if (IsSought(model, model.units[u].classes.front()) == sought) waves[by_level ? level : 0].units.push_back(u);
  }
  for (const ClassId c : model.classes.ids()) {
    if (model.classes[c].unit < 0 && model.classes[c].buys == sought)
      waves[by_level ? model.classes[c].level : 0].singles.push_back(c);
  }
  return waves;
}

// With `repack_units`, units only choose their domains first, and are then packed along with all the other pods.
void PlaceWave(State& state, const Wave& wave, int successes, const PackStyle& style, bool repack_units,
               Context& context) {
  const Model& model = state.model();
  constexpr size_t kMostUnitsToBuild = 256;
  std::vector<int> on_paper;
  std::vector<ClassId> classes = wave.singles;
  for (const int unit : wave.units) {
    if (repack_units && wave.units.size() > kMostUnitsToBuild && !model.units[unit].by_host) {
      on_paper.push_back(unit);
      classes.insert(classes.end(), model.units[unit].classes.begin(), model.units[unit].classes.end());
    } else {
      PlaceUnit(state, unit, successes, context);
    }
  }
  std::vector<Demand> demands = AllotUnits(state, on_paper, LeftOutOf(state, wave.singles), context);
  if (repack_units && !wave.units.empty() && !context.Stopped()) {
    const auto lifts = [&](ClassId c) { return model.classes[c].unit >= 0 && !model.IsMoored(c); };
    const State::Mark mark = state.Now();
    std::vector<Demand> lifted = Lift(state, state.all_slots().ToVector(), lifts);
    ShrinkSince(state, mark);
    std::ranges::copy(ClassesOf(lifted), std::back_inserter(classes));
    std::ranges::move(lifted, std::back_inserter(demands));
    SortUnique(classes);
  }
  Pack(state, std::move(demands), style, context);
  Settle(state, classes, context);
  assert(state.MatchesRecount());
  state.Commit();
}

// The cheapest node that the pool can add without harm, if any.
OptionId CheapestAddition(State& state, int pool) {
  const Model& model = state.model();
  std::optional<std::tuple<bool, int64_t, int, int64_t, OptionId>> best;
  for (const Profile& profile : model.profiles) {
    for (size_t k = 0; k < profile.options.size() && profile.pool == pool; ++k) {
      const NodeOption& option = model.options[profile.options[k]];
      if (!state.quotas().Affords(option)) continue;
      const State::Mark mark = state.Now();
      state.Open(profile.options[k]);
      const std::tuple rank = {profile.specialty, state.faults().penalty, profile.tier, option.price,
                               profile.options[k]};
      const bool valid = state.Valid();
      state.Rollback(mark);
      if (valid && (!best || rank < *best)) best = rank;
      if (valid) break;
    }
  }
  return best ? std::get<OptionId>(*best) : OptionId();
}

}  // namespace

bool IsSought(const Model& model, ClassId pod_class) {
  const int unit = model.classes[pod_class].unit;
  if (unit < 0 || model.levels == model.buying_levels) return model.classes[pod_class].buys;
  return std::ranges::any_of(model.units[unit].classes, [&](ClassId c) { return model.classes[c].buys; });
}

bool LeavesOutPlaceablePods(const State& state) {
  for (const ClassId c : state.model().classes.ids()) {
    if (state.LeftOut(c) > 0 && IsSought(state.model(), c) && state.model().ShapeOfClass(c).allowed.Any()) return true;
  }
  return false;
}

State Construct(const Model& model, const ConstructEffort& effort, Context& context) {
  State best(model);
  if (context.Stopped()) return best;
  for (const auto& [level, wave] : Waves(model, true, false))
    PlaceWave(best, wave, effort.unit_successes, {.fleet = effort.fleet}, true, context);
  const bool repacked_units = !model.units.empty();
  if (!LeavesOutPlaceablePods(best) && !(repacked_units && best.faults().penalty > 0)) return best;

  // Something is scarce. Serve the levels in turn, then also buy for the most pods rather than the least money.
  const bool has_quotas =
      std::ranges::any_of(model.options, [](const NodeOption& option) { return !option.draws.empty(); });
  for (const bool frugal : {false, true}) {
    const bool differs = frugal ? has_quotas || best.running_hosts() > 0 : model.buying_levels > 1 || repacked_units;
    if (!differs || context.Stopped()) continue;
    State state(model);
    const PackStyle style = {.fleet = effort.fleet, .greedy = {.frugal = frugal}};
    for (const auto& [level, wave] : Waves(model, true, true))
      PlaceWave(state, wave, effort.unit_successes, style, false, context);
    if (state.score() < best.score()) best = std::move(state);
  }
  return best;
}

void FillLeftoverRoom(State& state, Context& context) {
  const Model& model = state.model();
  for (const auto& [pool, wanted] : model.static_shortfalls) {
    int launched = 0;
    for (const HostId host : state.NewHosts()) launched += state.ProfileOf(host).pool == pool ? 1 : 0;
    for (; launched < wanted; ++launched) {
      const OptionId option = CheapestAddition(state, pool);
      if (!option) break;
      state.Open(option);
    }
  }
  for (const auto& [level, wave] : Waves(model, false, true)) {
    if (context.Stopped()) break;
    // Mending a spread could buy a node or move another pod, which these pods have no right to.
    const State before = state;
    PlaceWave(state, wave, 2, {.greedy = {.frugal = true}}, false, context);
    if (state.price() != before.price() || state.new_hosts() != before.new_hosts() ||
        state.left_out() > before.left_out())
      state = before;
  }
  state.Commit();
}

}  // namespace stowage::core::solver
