#include "core/solver/search/improve.h"

#include <array>
#include <cassert>

#include "core/solver/search/ruin.h"
#include "core/solver/search/squeeze.h"

namespace stowage::core::solver {

void Improve(State& state, int64_t work, Context& context) {
  struct Account {
    double gain = 0;
    double work = 1;
  };
  Ruin ruin(state, context);
  Squeeze squeeze(state, context);
  std::array<Account, 2> accounts;
  context.work += state.TakeWork();
  const int64_t end = context.work + work;
  double debt = 0;  // work that the squeeze has had beyond its share
  int64_t patience = 200;
  while (context.work < end && !context.Stopped()) {
    const int64_t work_before = context.work;
    const int64_t outlay_before = state.outlay();
    const bool squeezes = debt <= 0;
    const bool better = squeezes ? squeeze.Try(patience) : ruin.Try();
    state.Commit();
    context.work += 200 + state.slots() + state.TakeWork();
    // Once the easy cuts are made, the rest take longer to come off.
    if (squeezes)
      patience = std::clamp<int64_t>(better ? patience * 7 / 8 : patience * 17 / 16, 100,
                                     std::max<int64_t>(work / 20000, 100));

    const auto spent = static_cast<double>(context.work - work_before);
    const double memory = 1 / (1 + 8 * spent / static_cast<double>(work));
    const int64_t saved = outlay_before - state.outlay();
    Account& account = accounts[squeezes ? 0 : 1];
    // A plan can be better and dearer: it places more pods, or meets more preferences.
    account.gain = account.gain * memory + static_cast<double>(better && saved < 0 ? -4 * saved : saved);
    account.work = account.work * memory + spent;
    const double squeeze_rate = accounts[0].gain / accounts[0].work + 1e-12;
    const double ruin_rate = accounts[1].gain / accounts[1].work + 1e-12;
    const double share = std::clamp(squeeze_rate / (squeeze_rate + ruin_rate), 0.15, 0.85);
    debt += squeezes ? spent * (1 - share) : -spent * share;
  }
  assert(state.MatchesRecount());
}

}  // namespace stowage::core::solver
