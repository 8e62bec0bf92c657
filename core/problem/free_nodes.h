// Nodes whose price is too small to steer by: one's own machines, reservations, and what is discounted to nothing.
#pragma once

#include "stowage/money.h"

namespace stowage::core {

// A thousandth of a cent an hour, which is far below any cloud's price.
inline constexpr Money kNegligiblePrice = Money::Nanos(10'000);
// What one free node fewer is worth, where that is weighed against evictions. It is never weighed against a price.
inline constexpr Money kFreeNodeWorth = Money::Nanos(100'000'000);

constexpr bool IsFree(Money price) { return price <= kNegligiblePrice; }

}  // namespace stowage::core
