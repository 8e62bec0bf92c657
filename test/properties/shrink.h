// Cuts a failing problem down to what the failure needs.
#pragma once

#include <functional>

#include "stowage/problem.h"

namespace stowage::testing {

// Drops one part after another, for as long as `fails` stays true.
Problem Shrink(Problem problem, const std::function<bool(const Problem&)>& fails);

}  // namespace stowage::testing
