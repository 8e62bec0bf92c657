// Seeded random problems, the same on every platform. Every third seed has one feature of the model alone, each in
// turn, and the others mix them.
#pragma once

#include "stowage/problem.h"

namespace stowage::testing {

enum class Size {
  kTiny,    // up to 8 pending pods and 6 offerings, under the `cheapest` policy
  kMedium,  // up to about 150 pending pods and 60 offerings, under either policy
};

Problem RandomProblem(unsigned seed, Size size);

}  // namespace stowage::testing
