#include "core/solver/search/settle.h"

#include <cassert>

#include "core/solver/search/insert.h"

namespace stowage::core::solver {
namespace {

// From the newest host, which is as a rule the emptiest. Returns whether it evicted any.
bool Sweep(State& state, int from_level, bool groups_too, Context& context) {
  const Model& model = state.model();
  bool any = false;
  for (HostId host(state.slots() - 1); host; --host) {
    bool evicted = false;
    for (int index = state.PodCount(host) - 1; index >= 0; --index) {
      const ClassId id = state.host(host).pods[index];
      if (model.classes[id].level < from_level) continue;
      const bool offends = (groups_too && (state.IsIdle(host) || state.groups().Offends(model.classes[id]))) ||
                           (state.Broken() > 0 &&
                            (state.Offends(host, id) || state.balance().BrokenSlot(state.ProfileOf(host)) != nullptr));
      if (offends) state.Remove(host, index);
      // A smaller node may mend a spread by cores, where closing it would leave its domain the lowest and fault the
      // rest.
      if (offends && model.CountsCores(state.ProfileOf(host))) Shrink(state, host);
      evicted = evicted || offends;
    }
    context.work += 2 + 10 * state.PodCount(host);
    if (evicted) Shrink(state, host);
    any = any || evicted;
  }
  return any;
}

// Ends, as every sweep evicts a pod and a state with none is valid.
void Evict(State& state, bool groups_too, Context& context) {
  constexpr int kMostLevelsTold = 8;
  const auto mended = [&] { return groups_too ? state.Valid() : state.Broken() == 0; };
  if (!mended() && state.balance().TotalExcess() > 0) Rebalance(state, context);
  for (bool evicted = true; evicted && !mended();) {
    evicted = false;
    for (int level = std::min(state.model().levels, kMostLevelsTold) - 1; level >= 0 && !evicted; --level) {
      evicted = Sweep(state, level, groups_too, context);
    }
  }
  assert(mended());
}

}  // namespace

void Settle(State& state, const std::vector<ClassId>& classes, Context& context) {
  Evict(state, false, context);
  InsertAll(state, classes, nullptr, {}, context);
  if (state.Valid()) return;
  Evict(state, true, context);
  // The room that a dropped group held is free again.
  std::vector<ClassId> singles = classes;
  std::erase_if(singles, [&](ClassId c) { return !state.groups().TakesOneMore(state.model().classes[c]); });
  InsertAll(state, std::move(singles), nullptr, {}, context);
}

}  // namespace stowage::core::solver
