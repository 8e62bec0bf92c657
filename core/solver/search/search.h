// The whole search, stage by stage. Each effort runs the stages of the one below it first, and so is never worse.
#pragma once

#include <cstdint>

#include "core/solver/state/context.h"
#include "core/solver/state/state.h"

namespace stowage::core::solver {

struct Found {
  State state;
  int64_t lower_bound = 0;
  bool optimal = false;
};

struct SearchStyle {
  int work_percent = 100;  // of the work that any problem gets, however few its pods
  // Only the price is wanted, and to within a percent, so one lane and a loose bound will do.
  bool estimates = false;
};

// The lanes of work are fixed by the problem, and threads only carry them, so their number cannot change the result.
Found Search(const Model& model, const SolveOptions& options, SearchStyle style, Stopper& stopper);

}  // namespace stowage::core::solver
