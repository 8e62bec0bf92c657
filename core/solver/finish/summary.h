// What the solver's callers need to know of a finished state, and that its plan does not say.
#pragma once

#include <optional>
#include <vector>

#include "core/problem/stopper.h"
#include "core/solver/finish/order_book.h"

namespace stowage::core::solver {

// Whether each had anything to rule on.
struct RulesAtWork {
  bool pod_cap = false;
  bool replica_cap = false;
  bool specialties = false;
  bool spot_fallbacks = false;
  bool load_spread = false;
  bool node_spread = false;
};
// Adds to those that are `known` from the model that had all the rules.
RulesAtWork RulesAtWorkIn(const OrderBook& book, const RulesAtWork& known);

struct Draw {
  QuotaOrigin origin;
  int64_t there_is = 0;
  int64_t taken = 0;
  int64_t more_by_fallback = 0;  // the most that any one node could add by falling back
};
// On each quota that the purchases or their fallbacks touch.
std::vector<Draw> DrawsOf(const OrderBook& book);

// What a component's bound takes for granted of its rivals.
struct Provisos {
  bool penalty_is_least = false;
  bool leans_on_penalty = false;      // they pay no more for preferences
  std::optional<Tier> leans_on_tier;  // they spend no more in the tiers after this one
  std::optional<Tier> last_tier_paid;
  Money bound_without_them;
};
Provisos ProvisosOf(const State& state, bool optimal, int64_t bound, Stopper& stopper);

}  // namespace stowage::core::solver
