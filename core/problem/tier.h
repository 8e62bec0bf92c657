// How much a new node is wanted, before its price.
#pragma once

#include <compare>
#include <tuple>

namespace stowage::core {

// The more wanted is the less.
struct Tier {
  int weight = 0;     // of its pool
  bool away = false;  // in a region that its pool wants less than home

  bool operator==(const Tier&) const = default;
  std::strong_ordering operator<=>(const Tier& other) const {
    return std::tie(other.weight, away) <=> std::tie(weight, other.away);
  }
};

}  // namespace stowage::core
