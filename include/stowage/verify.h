// Checks a plan against a problem. The rules are judged by plain code that shares no state with the search. Link
// stowage::core.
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
//
// A plan that keeps every rule then has its claims tested, which can take as long as a solve with Effort::kFast. Each
// is rejected only if a valid plan is found that disproves it, so to pass is no proof. docs/concepts.md has the limits.
//   "LEFT_OUT"     A pod that it calls unschedulable can be added to it. A PlanStatus::kStopped plan may leave pods
//                  "NOT_ATTEMPTED" or "NOT_FOUND", but not all of them.
//   "LOWER_BOUND"  The same pods can be placed as well for less than its bound.
//   "STATUS"       It is PlanStatus::kOptimal, and there is a better plan.
std::vector<Violation> Verify(const Problem& problem, const Plan& plan);

}  // namespace stowage
