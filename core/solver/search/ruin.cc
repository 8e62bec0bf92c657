#include "core/solver/search/ruin.h"

#include "core/solver/bound/fluid.h"
#include "core/solver/search/allot.h"
#include "core/solver/search/construct.h"
#include "core/solver/search/insert.h"
#include "core/solver/search/pack.h"
#include "core/solver/search/settle.h"
#include "core/solver/search/units.h"

namespace stowage::core::solver {
namespace {

// Up to this many pods, slower and more general moves are worth their time.
constexpr int kSmall = 200;

}  // namespace

Ruin::Ruin(State& state, Context& context) : state_(state), model_(state.model()), context_(context) {
  std::vector<double> needs(model_.dims + 1);
  std::vector<OptionId> options;
  for (const HostId host : state.NewHosts()) {
    options.push_back(state.host(host).option);
    for (int d = 0; d < model_.dims; ++d) needs[d] += static_cast<double>(state.Load(host)[d]);
  }
  SortUnique(options);
  prices_ = PourInto(model_, options, needs, &NodeOption::list_price).unit;
}

double Ruin::Waste(HostId host) const {
  auto waste = static_cast<double>(state_.CostOf(host));
  for (int d = 0; d < model_.dims; ++d) waste -= prices_[d] * static_cast<double>(state_.Load(host)[d]);
  return waste;
}

std::vector<HostId> Ruin::ChooseHosts() {
  constexpr size_t kMostPods = 500;
  Random& random = context_.random;
  std::vector<HostId> hosts;
  size_t pods = 0;
  const int from = state_.new_hosts() > 0 && !random.OneIn(4) ? state_.running_hosts() : 0;
  for (int wanted = 1 + random.Below(3) + random.Below(4); wanted > 0 && pods < kMostPods && from < state_.slots();
       --wanted) {
    HostId best;
    for (int samples = 1 + random.Below(1 + random.Below(std::min(state_.slots() - from, 64))); samples > 0;
         --samples) {
      const HostId host(from + random.Below(state_.slots() - from));
      if (state_.host(host).pods.empty() || Contains(hosts, host)) continue;
      if (!best || Waste(host) > Waste(best)) best = host;
    }
    if (!best) continue;
    hosts.push_back(best);
    pods += state_.host(best).pods.size();
  }
  return hosts;
}

std::vector<ClassId> Ruin::ChooseLeftOut() {
  std::vector<ClassId> classes;
  if (state_.left_out() == 0) return classes;
  for (const ClassId c : model_.classes.ids()) {
    if (state_.LeftOut(c) > 0 && model_.ShapeOfClass(c).allowed.Any() && IsSought(model_, c)) classes.push_back(c);
  }
  context_.work += 2 * static_cast<int64_t>(model_.classes.size());
  context_.random.Shuffle(classes);
  classes.resize(std::min<size_t>(classes.size(), 1 + context_.random.Below(4)));
  return classes;
}

void Ruin::MoveUnit(int unit) {
  const State::Mark mark = state_.Now();
  Lift(state_, state_.all_slots().ToVector(),
       [&](ClassId pod_class) { return model_.classes[pod_class].unit == unit; });
  context_.work += 5 * model_.pods;
  ShrinkSince(state_, mark);
  PlaceUnit(state_, unit, 1 + context_.random.Below(4), context_);
}

// Bundles stay as they are.
void Ruin::AllotAfresh(std::vector<ClassId> classes, std::vector<Demand>& demands) {
  std::erase_if(classes, [&](ClassId c) { return model_.IsBundled(c); });
  std::erase_if(demands, [&](const Demand& demand) { return !model_.IsBundled(demand.pod_class); });
  std::ranges::move(Allot(state_, LeftOutOf(state_, classes), context_), std::back_inserter(demands));
}

void Ruin::Recreate(std::vector<HostId> hosts, std::vector<ClassId> left_out) {
  Random& random = context_.random;
  const State::Mark mark = state_.Now();
  std::vector<Demand> demands = Lift(state_, hosts, [](ClassId /*pod_class*/) { return true; });
  std::vector<ClassId> classes = ClassesOf(demands);
  int pods = 0;
  for (const Demand& demand : demands) pods += demand.count * (1 + static_cast<int>(demand.companions.size()));
  random.Shuffle(classes);
  context_.work += 500 + 100 * pods;

  const auto place_left_out = [&] {
    for (const ClassId pod_class : std::exchange(left_out, {})) {
      const int unit = model_.classes[pod_class].unit;
      unit >= 0 ? PlaceUnit(state_, unit, 1, context_) : InsertAll(state_, {pod_class}, nullptr, {}, context_);
    }
  };
  const bool disturbed = !left_out.empty() && random.OneIn(2);
  if (disturbed) place_left_out();
  const bool one_by_one = random.Below(pods + 1) < 6 && !random.OneIn(4);
  if (!one_by_one) {
    if (disturbed || random.OneIn(2)) AllotAfresh(classes, demands);
    // What was placed first may have taken a bundle's pods.
    std::erase_if(demands, [&](const Demand& demand) {
      return model_.IsMoored(demand.pod_class) || (disturbed && model_.IsBundled(demand.pod_class));
    });
    hosts.clear();
    for (int i = 0; i < std::min(state_.slots(), 32); ++i)
      hosts.emplace_back(state_.slots() <= 32 ? i : random.Below(state_.slots()));
    const GreedyStyle style = {.frugal = state_.left_out() > pods && random.OneIn(3),
                               .anchored = random.OneIn(2),
                               .noise = 0.4 * random.Fraction()};
    Pack(state_, std::move(demands), {.greedy = style, .hosts = &hosts}, context_);
  }
  InsertAll(state_, classes, nullptr, {.roomiest = random.OneIn(3), .blink = 6}, context_);
  if (!state_.Valid() && (model_.pods <= kSmall || !model_.pool_spreads.empty() || disturbed))
    Settle(state_, classes, context_);
  if (state_.Valid()) place_left_out();
  ShrinkSince(state_, mark);
}

bool Ruin::Try() {
  const State::Mark mark = state_.Now();
  const Score before = state_.score();
  // Lifting a unit looks at every pod.
  const int unit = model_.units.empty() || !context_.random.OneIn(8 + model_.pods / kSmall)
                       ? -1
                       : context_.random.Below(model_.units.size());
  if (unit >= 0 && IsSought(model_, model_.units[unit].classes.front())) {
    MoveUnit(unit);
  } else {
    std::vector<HostId> hosts = ChooseHosts();
    Recreate(std::move(hosts), ChooseLeftOut());
  }
  if (!state_.Valid() || state_.score() > before) state_.Rollback(mark);
  return state_.score() < before;
}

}  // namespace stowage::core::solver
