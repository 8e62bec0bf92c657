#include "core/solver/search/search.h"

#include <array>
#include <cmath>
#include <optional>

#include "core/solver/bound/fluid.h"
#include "core/solver/bound/lower_bound.h"
#include "core/solver/search/construct.h"
#include "core/solver/search/exact.h"
#include "core/solver/search/improve.h"
#include "core/solver/search/precedence.h"
#include "support/parallel/for_each.h"

namespace stowage::core::solver {
namespace {

struct Stage {
  const char* name;
  ConstructEffort construct;
  // Work for local search and for exhaustive search.
  int64_t improve_base;
  int64_t improve_per_pod;
  int64_t exhaust;
  int bound_rounds;
  // A plan within this share of its bound is good enough for the stage.
  double tolerance;
};

constexpr Stage kStages[] = {
    {.name = "construct",
     .construct = {{.items = 32, .first_rounds = 10, .later_rounds = 1, .purchases = 3, .patience = 300}, 2},
     .improve_base = 1'000'000,
     .improve_per_pod = 200,
     .exhaust = 300'000,
     .tolerance = 0.01},
    {.name = "search",
     .construct = {{.items = 110, .first_rounds = 30, .later_rounds = 8, .purchases = 12, .patience = 1500}, 4},
     .improve_base = 10'000'000,
     .improve_per_pod = 2'000,
     .exhaust = 40'000'000,
     .bound_rounds = 40,
     .tolerance = 0.005},
    {.name = "deepen",
     .construct = {{.items = 520, .first_rounds = 120, .later_rounds = 8, .purchases = 200, .patience = 20000}, 8},
     .improve_base = 200'000'000,
     .improve_per_pod = 15'000,
     .exhaust = 1'000'000'000,
     .bound_rounds = 120,
     .tolerance = 0.001},
};

// Beyond this, exhaustive search cannot hope to end.
constexpr int kMostPodsToExhaust = 24;
// Below this, starting a thread costs more than it saves.
constexpr int kFewestPodsForThreads = 25;

// Whether its free nodes are about as few as their pods could be poured into, beside the room left on the other nodes.
bool HasFewFreeNodes(const State& state, double tolerance) {
  const Model& model = state.model();
  if (!model.has_free_options) return true;
  std::vector<double> needs(model.dims + 1);
  double cost = 0;
  double least = INFINITY;
  for (const HostId host : state.all_slots()) {
    if (!state.IsOpen(host)) continue;
    const bool free = state.OptionOf(host).free;
    for (int d = 0; d < model.dims; ++d)
      needs[d] += static_cast<double>(state.Load(host)[d] - (free ? 0 : state.Room(host)[d]));
    if (!free) continue;
    cost += static_cast<double>(state.CostOf(host));
    least = std::min(least, static_cast<double>(state.CostOf(host)));
  }
  if (cost == 0) return true;
  std::vector<OptionId> options;
  for (const Profile& profile : model.profiles) {
    std::ranges::copy_if(profile.options, std::back_inserter(options),
                         [&](OptionId option) { return model.options[option].free; });
  }
  return cost - PourInto(model, options, needs, &NodeOption::cost).total < std::max(tolerance * cost, 0.999 * least);
}

class Searcher {
 public:
  Searcher(const Model& model, const SolveOptions& options, SearchStyle style, Stopper& stopper)
      : model_(model), options_(options), style_(style), stopper_(stopper), seeds_(options.seed), best_(model) {}

  Found Run() {
    const int stages = static_cast<int>(options_.effort) + 1;
    for (int s = 0; s < stages && model_.pods > 0 && !stopper_.Stopped() && !Within(0); ++s) {
      s == 0 ? Begin(kStages[s]) : Deepen(kStages[s]);
      if (options_.on_progress) options_.on_progress({kStages[s].name, Money::Nanos(best_.price()), best_.left_out()});
    }
    const bool optimal = model_.complete && Unbeatable();
    int64_t bound = optimal ? best_.price() : Bound();
    Context context = NewContext();
    FillLeftoverRoom(best_, context);
    return {std::move(best_), bound, optimal};
  }

 private:
  using Lanes = std::array<Context, 2>;
  struct Proven {
    Premises premises;
    int64_t price;
  };

  Context NewContext() { return {&stopper_, Random(seeds_.Next())}; }

  size_t lanes() const { return style_.estimates ? 1 : 2; }

  int Threads() const { return model_.pods < kFewestPodsForThreads ? 1 : parallel::ThreadsOrAll(options_.threads); }

  // A small problem has few plans to try.
  int64_t ImproveWork(const Stage& stage) const {
    const int64_t pods = std::min(model_.pods, 50'000);
    return stage.improve_base * std::min<int64_t>(pods, 100) / 100 * style_.work_percent / 100 +
           stage.improve_per_pod * pods;
  }

  // Every change to the best state during the search goes through here.
  State& EditBest() {
    premises_.reset();
    return best_;
  }

  const Premises& premises() { return premises_ ? *premises_ : premises_.emplace(Premises::Of(best_)); }

  int64_t Bound() {
    if (!fluid_ || fluid_->premises != premises()) fluid_ = {premises(), FluidBound(model_, premises(), stopper_)};
    return std::max(fluid_->price, pattern_ && pattern_->premises.Cover(premises()) ? pattern_->price : 0);
  }

  // On all but the number of nodes.
  bool Unbeatable() { return PriceIsWithin(0); }

  // A price of nothing meets its bound however badly the nodes are packed.
  bool Within(double tolerance) {
    return PriceIsWithin(tolerance) && (has_fewest_nodes_ || HasFewFreeNodes(best_, tolerance));
  }

  bool PriceIsWithin(double tolerance) {
    if (exhausted_) return true;
    if (best_.faults().penalty > 0 || LeavesOutPlaceablePods(best_)) return false;
    // The bound is on the whole price, which settles the tiers only if the most wanted has all of it.
    if (std::ranges::any_of(best_.NewHosts(), [&](HostId host) { return best_.ProfileOf(host).tier > 0; }))
      return false;
    if (model_.pods <= kMostPodsToExhaust) tolerance = 0;
    return static_cast<double>(best_.price() - Bound()) <= tolerance * static_cast<double>(best_.price());
  }

  void Keep(State state) {
    if (state.score() < best_.score()) EditBest() = std::move(state);
  }

  void Exhaust(const Stage& stage) {
    Context context = NewContext();
    if (model_.pods > kMostPodsToExhaust) return;
    const int64_t work = stage.exhaust * style_.work_percent / 100;
    if (!Unbeatable()) exhausted_ = SearchExhaustively(EditBest(), work, context);
    if (model_.has_free_options && Unbeatable() && !Within(0))
      has_fewest_nodes_ = SearchExhaustively(EditBest(), work, context, NodeCount::kCounts);
  }

  void Begin(const Stage& stage) {
    Context context = NewContext();
    EditBest() = Construct(model_, stage.construct, context);
    ServeByPrecedence(EditBest(), context);
    Exhaust(stage);
    if (context.Stopped() || Within(stage.tolerance)) return;
    Improve(EditBest(), ImproveWork(stage), context);
    ServeByPrecedence(EditBest(), context);
  }

  // In rounds of two lanes, while they pay.
  void ImproveInLanes(const Stage& stage, Lanes& contexts) {
    constexpr int kRounds = 3;
    for (int round = 0; round < kRounds && !stopper_.Stopped() && !Within(stage.tolerance); ++round) {
      const int64_t before = best_.outlay();
      State other = best_;
      parallel::ForEach(lanes(), Threads(), [&](size_t lane) {
        Improve(lane == 0 ? EditBest() : other, ImproveWork(stage) / kRounds, contexts[lane]);
      });
      Keep(std::move(other));
      const auto gain =
          static_cast<double>(before - best_.outlay()) / static_cast<double>(std::max<int64_t>(before, 1));
      if (gain < stage.tolerance / 10 && Within(2 * stage.tolerance)) return;
    }
  }

  void Deepen(const Stage& stage) {
    Exhaust(stage);
    Lanes contexts = {NewContext(), NewContext()};
    // A plan that is nearly good enough gets there sooner by searching on than by being built again.
    if (!Within(stage.tolerance) && Within(2 * stage.tolerance))
      Improve(EditBest(), ImproveWork(stage) / 8, contexts[0]);
    if (Within(stage.tolerance) || stopper_.Stopped()) return;
    if (Within(3 * stage.tolerance)) {
      ImproveInLanes(stage, contexts);
      if (Within(2 * stage.tolerance)) return;
    }
    std::optional<State> rebuilt;
    Proven proven = {premises(), 0};
    parallel::ForEach(lanes(), Threads(), [&](size_t lane) {
      if (lane == 0) rebuilt = Construct(model_, stage.construct, contexts[0]);
      if (lane == 1) proven.price = PatternBound(model_, proven.premises, stage.bound_rounds, contexts[1]);
    });
    proven.price = std::max(proven.price, Bound());
    pattern_ = std::move(proven);
    Keep(*std::move(rebuilt));
    ImproveInLanes(stage, contexts);
    ServeByPrecedence(EditBest(), contexts[0]);
    if (style_.estimates || pattern_->premises.Cover(premises()) || stopper_.Stopped()) return;
    pattern_ = {premises(), PatternBound(model_, premises(), stage.bound_rounds, contexts[0])};
  }

  const Model& model_;
  const SolveOptions& options_;
  SearchStyle style_;
  Stopper& stopper_;
  Random seeds_;
  State best_;
  std::optional<Premises> premises_;  // of best_, once they have been asked for
  bool exhausted_ = false;
  bool has_fewest_nodes_ = false;
  std::optional<Proven> fluid_;
  std::optional<Proven> pattern_;
};

}  // namespace

Found Search(const Model& model, const SolveOptions& options, SearchStyle style, Stopper& stopper) {
  return Searcher(model, options, style, stopper).Run();
}

}  // namespace stowage::core::solver
