#include "core/solver/search/insert.h"

#include <cassert>
#include <optional>

namespace stowage::core::solver {
namespace {

struct Opening {
  HostId host;  // none for a new one
  OptionId option;
  bool disliked = false;
  int64_t cost = 0;
  double slack = 0;

  auto Rank() const { return std::tuple{disliked, cost, slack}; }
};

double SlackAfter(const State& state, HostId host, OptionId option, const Amount* size) {
  const Amount* room = state.model().room[option];
  double slack = 0;
  for (int d = 0; d < state.model().dims; ++d) {
    if (room[d] > 0)
      slack += static_cast<double>(room[d] - state.Load(host)[d] - size[d]) / static_cast<double>(room[d]);
  }
  return slack;
}

// With few hosts, all of them. With many, the best of each profile, as the rules over domains see no other difference.
std::vector<Opening> OpenHosts(const State& state, ClassId id, const ProfileSet& where, InsertStyle style,
                               Context& context) {
  constexpr int kFewHosts = 24;
  const Model& model = state.model();
  const PodClass& pod_class = model.classes[id];
  const Amount* size = model.SizeOf(id);
  const bool seeks_company = pod_class.unit >= 0 && model.units[pod_class.unit].by_host;
  std::vector<Opening> openings;
  IdVector<ProfileId, int> best_of_profile(model.profiles.size(), -1);
  int enlargements = pod_class.buys ? 48 : 0;
  int attractions = 16;
  const int start = state.slots() <= kFewHosts ? 0 : context.random.Below(state.slots());
  for (int step = 0; step < state.slots(); ++step) {
    const HostId host(step + start < state.slots() ? step + start : step + start - state.slots());
    if (!state.IsOpen(host) || !where[state.host(host).profile]) continue;
    const bool attracts = seeks_company && attractions > 0 && state.terms().Attracts(pod_class, host);
    if (style.with_partners_only && !attracts) continue;
    const bool fits = FitsBeside(size, state.Load(host), state.Room(host), model.dims);
    if (!fits && (!state.IsNew(host) || !pod_class.buys || (enlargements <= 0 && !attracts))) continue;
    context.work += 10;
    if (state.terms().Allowance(pod_class, host, false) == 0) continue;
    const OptionId option = fits ? state.host(host).option : state.CheapestOption(host, size);
    enlargements -= fits ? 0 : 1;
    context.work += fits ? 0 : static_cast<int64_t>(state.ProfileOf(host).options.size());
    if (!option) continue;
    const double slack = SlackAfter(state, host, option, size);
    const Opening opening = {host, option, state.terms().Allowance(pod_class, host, true) == 0,
                             model.options[option].cost - state.CostOf(host), style.roomiest ? -slack : slack};
    int& best = best_of_profile[state.host(host).profile];
    if (attracts || state.slots() <= kFewHosts) {
      attractions -= attracts ? 1 : 0;
      openings.push_back(opening);
    } else if (best < 0) {
      best = static_cast<int>(openings.size());
      openings.push_back(opening);
    } else if (opening.Rank() < openings[best].Rank()) {
      openings[best] = opening;
    }
  }
  context.work += 3 * state.slots();
  return openings;
}

void AddNewHosts(const State& state, ClassId pod_class, const ProfileSet& where, std::vector<Opening>& openings) {
  const Model& model = state.model();
  where.ForEach([&](ProfileId profile) {
    const OptionId option = model.profiles[profile].existing ? OptionId() : state.CheapestOption(profile, pod_class);
    if (option) openings.push_back({.option = option, .cost = model.options[option].cost});
  });
}

void Apply(State& state, ClassId pod_class, const Opening& opening) {
  [[maybe_unused]] const int64_t cost = state.cost();
  if (opening.host) state.Retype(opening.host, opening.option);
  state.Add(opening.host ? opening.host : state.Open(opening.option), pod_class);
  assert(state.cost() - cost == opening.cost);
}

bool EnlargeInDomain(State& state, const ProfileSet& domain) {
  const Model& model = state.model();
  for (const HostId host : state.new_slots()) {
    if (!state.IsOpen(host) || !domain[state.host(host).profile]) continue;
    const NodeOption& current = state.OptionOf(host);
    for (const OptionId option : model.profiles[current.profile].options) {
      if (model.options[option].cores <= current.cores || !state.quotas().Affords(model.options[option], &current) ||
          !model.Holds(option, state.Load(host)))
        continue;
      const State::Mark mark = state.Now();
      const int64_t broken = state.Broken();
      state.Retype(host, option);
      if (state.Broken() <= broken) return true;
      state.Rollback(mark);
    }
  }
  return false;
}

bool MovePodToDomain(State& state, const ProfileSet& domain, bool new_host_only, Context& context) {
  const Model& model = state.model();
  int attempts = 12;
  for (HostId host(state.slots() - 1); host; --host) {
    if (!state.IsOpen(host) || state.host(host).pods.empty()) continue;
    // Splitting a node of the domain itself adds a node to it, but no pod.
    if (domain[state.host(host).profile] && (!new_host_only || state.host(host).pods.size() == 1)) continue;
    ClassId last_tried;
    for (int index = state.PodCount(host) - 1, tries = 3; index >= 0 && tries > 0; --index) {
      const ClassId pod_class = state.host(host).pods[index];
      const ProfileSet where = domain & model.ShapeOfClass(pod_class).allowed;
      if (pod_class == std::exchange(last_tried, pod_class) || !where.Any()) continue;
      const State::Mark mark = state.Now();
      const int64_t broken = state.Broken();
      state.Remove(host, index);
      const bool keeps_host = !state.host(host).pods.empty() ||
                              state.balance().BrokenSlot(state.ProfileOf(host)) != nullptr || !state.IsNew(host) ||
                              !new_host_only;
      Shrink(state, host);
      if (keeps_host &&
          Insert(state, pod_class, where, {.new_host_only = new_host_only, .rebalancing = true}, context) &&
          state.Broken() <= broken)
        return true;
      state.Rollback(mark);
      --tries;
      if (--attempts == 0) return false;
    }
  }
  return false;
}

bool RaiseLowestDomain(State& state, Context& context) {
  const Model& model = state.model();
  const SpreadSlot* broken = nullptr;
  for (const Profile& profile : model.profiles) {
    if (broken == nullptr) broken = state.balance().BrokenSlot(profile);
  }
  if (broken == nullptr) return false;
  ProfileSet lowest = model.NoProfiles();
  for (const ProfileId p : model.profiles.ids()) {
    for (const SpreadSlot slot : model.profiles[p].spread_slots) {
      if (slot.spread == broken->spread && slot.domain == state.balance().Lowest(slot.spread)) lowest.Set(p);
    }
  }
  const SpreadMeasure by = model.pool_spreads[broken->spread].by;
  return (by == SpreadMeasure::kCpu && EnlargeInDomain(state, lowest)) ||
         MovePodToDomain(state, lowest, by != SpreadMeasure::kPods, context);
}

}  // namespace

bool Insert(State& state, ClassId pod_class, const ProfileSet& where, InsertStyle style, Context& context) {
  std::vector<Opening> openings;
  if (!style.new_host_only) openings = OpenHosts(state, pod_class, where, style, context);
  if (state.model().classes[pod_class].buys) AddNewHosts(state, pod_class, where, openings);
  const int64_t broken = state.Broken();
  const int64_t excess = state.balance().TotalExcess();
  const State::Mark mark = state.Now();
  using Outcome = std::tuple<int64_t, Score, double>;
  std::optional<std::pair<Outcome, Opening>> best;
  std::vector<Opening> unbalancing;
  for (const Opening& opening : openings) {
    if (style.blink > 0 && best && context.random.OneIn(style.blink)) continue;
    Apply(state, pod_class, opening);
    Outcome outcome = {state.Broken(), state.score(), opening.slack};
    const bool affordable = state.quotas().overdrawn() == 0;
    if (affordable && std::get<0>(outcome) <= broken) {
      if (!best || outcome < best->first) best = {std::move(outcome), opening};
    } else if (affordable && std::get<0>(outcome) - state.balance().TotalExcess() <= broken - excess) {
      unbalancing.push_back(opening);
    }
    state.Rollback(mark);
    context.work += 150;
  }
  if (best) {
    Apply(state, pod_class, best->second);
    assert(state.score() == std::get<Score>(best->first));
    return true;
  }
  for (size_t i = 0; i < std::min<size_t>(unbalancing.size(), 3) && !style.rebalancing; ++i) {
    Apply(state, pod_class, unbalancing[i]);
    if (Rebalance(state, context) && state.Broken() <= broken) return true;
    state.Rollback(mark);
  }
  return false;
}

void InsertAll(State& state, std::vector<ClassId> classes, const ProfileSet* where, InsertStyle style,
               Context& context) {
  const Model& model = state.model();
  std::stable_sort(classes.begin(), classes.end(),
                   [&](ClassId a, ClassId b) { return model.classes[a].level < model.classes[b].level; });
  const auto insert = [&](ClassId pod_class) {
    const ProfileSet& allowed = model.ShapeOfClass(pod_class).allowed;
    return state.LeftOut(pod_class) > 0 && allowed.Any() && !context.Stopped() &&
           Insert(state, pod_class, where != nullptr ? allowed & *where : allowed, style, context);
  };
  // A pod that failed may go once others have: they can be its partners, or raise a spread's floor.
  const auto may_go_later = [&](ClassId c) {
    return state.LeftOut(c) > 0 && (model.classes[c].unit >= 0 || model.classes[c].partition >= 0 ||
                                    !model.pool_spreads.empty() || !model.classes[c].buys);
  };
  for (bool placed = true; placed;) {
    placed = false;
    for (auto first = classes.begin(); first != classes.end();) {
      const auto last = std::find_if(first, classes.end(),
                                     [&](ClassId c) { return model.classes[c].level != model.classes[*first].level; });
      for (std::vector<ClassId> turn(first, last); !turn.empty(); placed = placed || !turn.empty()) {
        std::erase_if(turn, [&](ClassId c) { return !insert(c); });
      }
      first = last;
    }
    std::erase_if(classes, [&](ClassId c) { return !may_go_later(c); });
  }
}

void Shrink(State& state, HostId host) {
  state.Release(host);
  if (!state.IsNew(host) || !state.IsOpen(host)) return;
  const OptionId option = state.CheapestOption(host);
  if (!option || state.model().options[option].price >= state.OptionOf(host).price) return;
  const State::Mark mark = state.Now();
  const Faults before = state.faults();
  state.Retype(host, option);
  if (state.faults().broken > before.broken || state.faults().penalty > before.penalty) state.Rollback(mark);
}

void ShrinkSince(State& state, State::Mark mark) {
  for (const HostId host : state.TouchedSince(mark)) Shrink(state, host);
}

bool Rebalance(State& state, Context& context) {
  const State::Mark mark = state.Now();
  // Several domains may tie for the lowest, and the excess falls only once all of them have risen.
  int64_t least = state.balance().TotalExcess();
  for (int idle = 0; least > 0 && idle < 32 && !context.Stopped() && RaiseLowestDomain(state, context); ++idle) {
    if (state.balance().TotalExcess() >= least) continue;
    least = state.balance().TotalExcess();
    idle = 0;
  }
  if (least > 0) state.Rollback(mark);
  return least == 0;
}

}  // namespace stowage::core::solver
