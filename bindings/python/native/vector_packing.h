// Vector bin packing on floating-point numbers, by way of Solve, which counts in integers.
//
// Sizes are rounded down and room up, so that whatever truly fits also fits there, and Solve's bound holds here. Each
// bin is then weighed in the caller's numbers, and the rare item that only fitted by rounding is put elsewhere.
#pragma once

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "stowage/solve.h"

namespace stowage::python {

// No number is negative or NaN, and only a limit may be infinite. There is at least one item, type and dimension.
struct VectorProblem {
  int dimensions = 0;
  std::span<const double> sizes;   // a row for each item
  std::span<const double> limits;  // a row for each type of bin: the most that one may hold, any tolerance included
  std::span<const double> prices;  // by type

  int items() const { return static_cast<int>(sizes.size()) / dimensions; }
  int types() const { return static_cast<int>(prices.size()); }
  std::span<const double> SizeOf(size_t item) const { return sizes.subspan(item * dimensions, dimensions); }
  std::span<const double> LimitOf(size_t type) const { return limits.subspan(type * dimensions, dimensions); }
};

struct VectorPacking {
  std::vector<int> assignment;  // the bin of each item; bins are numbered in the order of their first items
  std::vector<int> bin_types;
  double lower_bound = 0;
  bool stopped = false;
  double solve_seconds = 0;
};

// Places every item, even past a time limit. InvalidArgument for one that no type holds.
absl::StatusOr<VectorPacking> PackVectors(const VectorProblem& problem, const SolveOptions& options);

}  // namespace stowage::python
