#include "core/solver/search/precedence.h"

#include <cassert>

#include "core/solver/search/construct.h"
#include "core/solver/search/insert.h"
#include "core/solver/search/settle.h"

namespace stowage::core::solver {
namespace {

class Usher {
 public:
  Usher(State& state, Context& context)
      : state_(state), model_(state.model()), context_(context), firm_(model_.dims, state.slots()) {}

  void Run() {
    std::vector<std::vector<ClassId>> classes(model_.levels);
    for (const ClassId c : model_.classes.ids()) classes[model_.classes[c].level].push_back(c);
    std::vector<std::vector<HostId>> hosts(model_.levels);
    for (const HostId host : state_.all_slots()) {
      for (const ClassId c : state_.host(host).pods) {
        std::vector<HostId>& list = hosts[model_.classes[c].level];
        if (list.empty() || list.back() != host) list.push_back(host);
      }
    }
    const State::Mark mark = state_.Now();
    for (level_ = 0; level_ < model_.buying_levels; ++level_) {
      for (const HostId host : hosts[level_]) CountFirmLoad(host);
      // The small ones first, as each pod counts alike.
      std::ranges::stable_sort(classes[level_], {}, [&](ClassId c) { return model_.ShapeOfClass(c).value; });
      for (const ClassId c : classes[level_]) Seat(c);
    }
    ShrinkSince(state_, mark);
    state_.Commit();
  }

 private:
  bool Yields(ClassId c) const { return model_.classes[c].level > level_; }

  void CountFirmLoad(HostId host) {
    std::fill_n(firm_[host], model_.dims, 0);
    for (const ClassId c : state_.host(host).pods) {
      for (int d = 0; d < model_.dims && !Yields(c); ++d) firm_[host][d] += model_.SizeOf(c)[d];
    }
  }

  void Seat(ClassId c) {
    if (!state_.groups().TakesOneMore(model_.classes[c])) return;
    // Seating one pod can raise its spread's floor, and so open a host that was passed over.
    for (int before = kNoCap; state_.LeftOut(c) > 0 && state_.LeftOut(c) < before;) {
      before = state_.LeftOut(c);
      for (HostId host(0); host.index() < hosts_ && state_.LeftOut(c) > 0; ++host) {
        while (state_.LeftOut(c) > 0 && CouldHold(host, c) && SeatOn(host, c)) CountFirmLoad(host);
      }
      context_.work += 3 * hosts_;
    }
  }

  bool CouldHold(HostId host, ClassId c) const {
    return state_.IsOpen(host) && state_.Allows(host, c) &&
           FitsBeside(model_.SizeOf(c), firm_[host], state_.Room(host), model_.dims);
  }

  bool HasRoom(HostId host, ClassId c) const { return state_.Vacancies(host, c, 1, false) > 0; }

  // The lowest first, and among those the smallest.
  std::vector<ClassId> YieldingOn(HostId host) const {
    std::vector<ClassId> yielding = state_.host(host).pods;
    std::erase_if(yielding, [&](ClassId c) { return !Yields(c); });
    std::ranges::sort(yielding, {}, [&](ClassId c) {
      return std::tuple{-model_.classes[c].level, model_.ShapeOfClass(c).value, c};
    });
    return yielding;
  }

  void Remove(HostId host, ClassId c) {
    const std::vector<ClassId>& pods = state_.host(host).pods;
    state_.Remove(host, static_cast<int>(std::ranges::find(pods, c) - pods.begin()));
  }

  // Adds the pod if there is room. Takes back all since the mark unless that is valid.
  bool Finish(HostId host, ClassId c, State::Mark mark) {
    context_.work += 100;
    const bool has_room = HasRoom(host, c);
    if (has_room) state_.Add(host, c);
    if (has_room && state_.Valid()) return true;
    state_.Rollback(mark);
    return false;
  }

  bool BreaksDomainRule(HostId host, ClassId c) {
    state_.CountWithoutHost(c, state_.host(host).profile, 1);
    const bool breaks = state_.faults().broken > 0;
    state_.CountWithoutHost(c, state_.host(host).profile, -1);
    return breaks;
  }

  bool SeatOn(HostId host, ClassId c) {
    const State::Mark mark = state_.Now();
    if (Finish(host, c, mark)) return true;
    if (BreaksDomainRule(host, c)) return false;
    const std::vector<ClassId> yielding = YieldingOn(host);
    for (size_t i = 0; i < yielding.size(); ++i) {
      if (i > 0 && yielding[i] == yielding[i - 1]) continue;
      Remove(host, yielding[i]);
      if (Finish(host, c, mark)) return true;
    }
    const Score before = state_.score();
    for (size_t i = 0; i < yielding.size() && !HasRoom(host, c); ++i) Remove(host, yielding[i]);
    if (HasRoom(host, c)) {
      state_.Add(host, c);
      // The pods that yield may leave a spread uneven, or a group or a partner short, so that more must go.
      if (!state_.Valid() && mending_left_ > 0 && !context_.Stopped()) {
        mending_left_ -= model_.pods;
        Settle(state_, {}, context_);
      }
      if (state_.Valid() && state_.score() < before) return true;
    }
    state_.Rollback(mark);
    return false;
  }

  State& state_;
  const Model& model_;
  Context& context_;
  const int hosts_ = state_.slots();
  int level_ = 0;
  Table<Amount, HostId> firm_;                                  // the load of the pods that do not yield to this level
  int64_t mending_left_ = 100'000 + 50 * int64_t{model_.pods};  // in pods looked at
};

}  // namespace

void ServeByPrecedence(State& state, Context& context) {
  if (state.model().buying_levels < 2 || !LeavesOutPlaceablePods(state)) return;
  Usher(state, context).Run();
  assert(state.Valid() && state.MatchesRecount());
}

}  // namespace stowage::core::solver
