// What every rival plan must find room for, with what its rules between pods force on it.
#pragma once

#include <span>
#include <vector>

#include "core/solver/bound/rivals.h"

namespace stowage::core::solver {

// Pods of one size. They are divided among the parts, which share no profile.
struct Need {
  struct Part {
    ProfileSet where;
    int least = 0;
    int most = 0;
    int per_node = 0;
  };
  Size size;
  double value = 0;  // of one pod
  int count = 0;
  std::vector<Part> parts;

  // By part, the division that costs least at these prices of one pod.
  void Divide(std::span<const double> prices, std::vector<int>& pods) const;
};

// Which spreads over domains divide a need into parts.
enum class Division { kNone, kWherePricesDiffer, kAll };

// Like classes share a need, but for the `most_capped` kinds that need the most hosts.
std::vector<Need> NeedsOf(const Rivals& rivals, size_t most_capped, Division division);

}  // namespace stowage::core::solver
