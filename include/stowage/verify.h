// Checks a plan against a problem, with plain code that shares no state with the search. Link stowage::core.
//
//   for (const Violation& violation : Verify(problem, plan)) std::cerr << violation.message << '\n';
#pragma once

#include <string>
#include <vector>

#include "stowage/plan.h"
#include "stowage/problem.h"

namespace stowage {

struct Violation {
  std::string rule;     // an open-ended code, such as "RESOURCES" or "POD_SPREAD"
  std::string message;  // names the pod, node or pool

  bool operator==(const Violation&) const = default;
};

// Empty if the plan is valid. The plan may come from anywhere: a node without an offering id is matched by type, zone
// and capacity type. A problem that Solve would refuse gives one "INVALID_PROBLEM". Safe to call from many threads.
std::vector<Violation> Verify(const Problem& problem, const Plan& plan);

}  // namespace stowage
