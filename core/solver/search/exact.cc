#include "core/solver/search/exact.h"

#include <cassert>

#include "core/solver/search/construct.h"

namespace stowage::core::solver {
namespace {

// Gives each pod in turn an open host, a new host or none. A host has the cheapest option that holds its pods, whatever
// the quotas; only for a whole placement that looks better are the options that quotas and spreads care about chosen.
class ExhaustiveSearch {
 public:
  ExhaustiveSearch(State& best, int64_t work, Context& context, NodeCount nodes)
      : model_(best.model()),
        nodes_(nodes),
        best_(best),
        best_score_(best.score()),
        state_(model_),
        context_(context),
        end_(context.work + work) {
    std::vector<ClassId> classes = model_.classes.ids().ToVector();
    std::stable_sort(classes.begin(), classes.end(), [&](ClassId a, ClassId b) {
      return std::pair{model_.classes[a].level, -model_.ShapeOfClass(a).value} <
             std::pair{model_.classes[b].level, -model_.ShapeOfClass(b).value};
    });
    waiting_.resize(model_.levels);
    for (const ClassId c : classes) {
      const int least = model_.SelectorOf(c).LeastPenalty(model_.ShapeOfClass(c).allowed);
      if (least == kNoCap || !IsSought(model_, c)) continue;
      pods_.insert(pods_.end(), model_.classes[c].count, {c, least});
      waiting_[model_.classes[c].level] += model_.classes[c].count;
      penalty_to_come_ += model_.classes[c].buys ? int64_t{least} * model_.classes[c].count : 0;
    }
    chosen_.resize(pods_.size());
  }

  bool Run() {
    Descend(0);
    assert(state_.MatchesRecount());
    return !gave_up_;
  }

 private:
  struct Pod {
    ClassId pod_class;
    int least_penalty;
  };
  static constexpr HostId kNowhere = HostId(kNoCap);

  bool Spend(int64_t work) {
    context_.work += work + state_.TakeWork();
    gave_up_ = gave_up_ || context_.work > end_ || (++polls_ % 256 == 0 && context_.Stopped());
    return !gave_up_;
  }

  // No completion scores better than this.
  bool MayImprove(bool whole) const {
    Score hope = state_.score();
    for (int level = 0; level < model_.levels; ++level)
      hope[level < model_.buying_levels ? level : level + 1 + model_.tiers] -= waiting_[level];
    if (!whole) hope[model_.buying_levels] = state_.faults().firm_penalty + penalty_to_come_;
    if (nodes_ == NodeCount::kIgnored) hope.back() = best_score_.back();
    return hope < best_score_;
  }

  OptionId Cheapest(ProfileId profile, const Amount* load, const Amount* size) const {
    for (const OptionId option : model_.profiles[profile].options) {
      if (load == nullptr ? model_.Holds(option, size) : FitsBeside(size, load, model_.room[option], model_.dims))
        return option;
    }
    return {};
  }

  // Whether the hosts would overdraw a quota even if each took the least of it that it could.
  bool QuotasRuleOut() const {
    if (state_.quotas().overdrawn() == 0) return false;
    for (const HostId host : state_.new_slots()) {
      if (!state_.IsOpen(host)) continue;
      for (const NodeDraw& draw : state_.OptionOf(host).draws) {
        if (state_.quotas().Left(draw.quota) < 0 && state_.quotas().Left(draw.quota) + MostToSave(draw.quota) < 0)
          return true;
      }
    }
    return false;
  }

  int64_t MostToSave(int quota) const {
    internal::Wide saved = 0;
    for (const HostId host : state_.new_slots()) {
      if (!state_.IsOpen(host)) continue;
      int64_t least = state_.OptionOf(host).DrawOn(quota);
      saved += least;
      for (const OptionId option : state_.ProfileOf(host).options) {
        if (model_.Holds(option, state_.Load(host))) least = std::min(least, model_.options[option].DrawOn(quota));
      }
      saved -= least;
      context_.work += 5 * static_cast<int64_t>(state_.ProfileOf(host).options.size());
    }
    return internal::Saturate(saved);
  }

  void Try(size_t index, HostId host, OptionId option) {
    const State::Mark mark = state_.Now();
    if (!host) host = state_.Open(option);
    state_.Retype(host, option);
    state_.Add(host, pods_[index].pod_class);
    chosen_[index] = host;
    if (Spend(120) && state_.faults().firm_broken == 0 && MayImprove(false) && !QuotasRuleOut()) Descend(index + 1);
    state_.Rollback(mark);
  }

  void Descend(size_t index) {
    if (index == pods_.size()) return Judge();
    const ClassId id = pods_[index].pod_class;
    const PodClass& pod_class = model_.classes[id];
    const Amount* size = model_.SizeOf(id);
    const ProfileSet& allowed = model_.ShapeOfClass(id).allowed;
    const int64_t least_penalty = pod_class.buys ? pods_[index].least_penalty : 0;
    --waiting_[pod_class.level];
    penalty_to_come_ -= least_penalty;
    // Pods of one class take hosts in order, as any other order is the same plan.
    const HostId first = index > 0 && pods_[index - 1].pod_class == id ? chosen_[index - 1] : HostId(0);
    for (HostId host = first; host.index() < state_.slots() && Spend(4); ++host) {
      if (!state_.IsOpen(host) || !allowed[state_.host(host).profile]) continue;
      if (FitsBeside(size, state_.Load(host), state_.Room(host), model_.dims)) {
        Try(index, host, state_.host(host).option);
      } else if (state_.IsNew(host)) {
        if (const OptionId option = Cheapest(state_.host(host).profile, state_.Load(host), size))
          Try(index, host, option);
      }
    }
    allowed.ForEach([&](ProfileId profile) {
      if (first == kNowhere || model_.profiles[profile].existing || gave_up_ || !pod_class.buys) return;
      if (const OptionId option = Cheapest(profile, nullptr, size)) Try(index, HostId(), option);
    });
    chosen_[index] = kNowhere;
    if (Spend(30) && MayImprove(false)) Descend(index + 1);
    ++waiting_[pod_class.level];
    penalty_to_come_ += least_penalty;
  }

  void Judge() {
    if (state_.groups().partial() > 0) return;
    // Only quotas and pool spreads can be mended by other options.
    if (state_.Broken() > state_.quotas().overdrawn() + state_.balance().TotalExcess()) return;
    ChooseOptions(state_.new_slots().first);
  }

  // The hosts from `host` on still have their cheapest options.
  void ChooseOptions(HostId host) {
    if (state_.Valid() && MayImprove(true)) {
      best_ = state_;
      best_.Commit();
      best_score_ = best_.score();
    }
    bool cores_count = false;
    for (const HostId each : state_.new_slots())
      cores_count = cores_count || (state_.IsOpen(each) && model_.CountsCores(state_.ProfileOf(each)));
    if (cores_count ? !MayImprove(false)
                    : (state_.quotas().overdrawn() == 0 || state_.balance().TotalExcess() > 0 || !MayImprove(true)))
      return;
    for (; host.index() < state_.slots(); ++host) {
      if (!state_.IsOpen(host)) continue;
      const OptionId cheapest = state_.host(host).option;
      for (const OptionId option : state_.ProfileOf(host).options) {
        if (option == cheapest || !model_.Holds(option, state_.Load(host)) || !Spend(100)) continue;
        const State::Mark mark = state_.Now();
        state_.Retype(host, option);
        ChooseOptions(host.next());
        state_.Rollback(mark);
      }
    }
  }

  const Model& model_;
  NodeCount nodes_;
  State& best_;
  Score best_score_;
  State state_;
  Context& context_;
  int64_t end_;
  int64_t polls_ = 0;
  bool gave_up_ = false;
  std::vector<Pod> pods_;
  std::vector<HostId> chosen_;
  std::vector<int64_t> waiting_;  // by level
  int64_t penalty_to_come_ = 0;
};

}  // namespace

bool SearchExhaustively(State& best, int64_t work, Context& context, NodeCount nodes) {
  return ExhaustiveSearch(best, work, context, nodes).Run();
}

}  // namespace stowage::core::solver
