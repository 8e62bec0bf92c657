// Settles which offering each new host is, from the whole catalog rather than the options that the search kept.
#pragma once

#include "core/solver/finish/order_book.h"

namespace stowage::core::solver {

// A node lists at least so many other types.
inline constexpr size_t kFallbackTypes = 5;

// Evens out zones where that costs nothing, and lists fallbacks. It only ever swaps an option for one that no rule
// tells from it.
// `turn` says which of equal zones comes first.
void SettlePurchases(OrderBook& book, int turn);

}  // namespace stowage::core::solver
