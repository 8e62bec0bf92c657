// The verifier's entries: the rules of a valid plan, without what a plan claims of other plans.
#pragma once

#include <string>
#include <vector>

#include "core/problem/cluster.h"
#include "stowage/verify.h"

namespace stowage::verify {

// Empty if the plan is valid. With `bind_order`, writes Plan::bind_order there, and may point into `plan`; without,
// checks the plan's own if it has one.
std::vector<Violation> Check(const core::Cluster& cluster, const Plan& plan,
                             std::vector<std::string>* bind_order = nullptr);

// The same for any problem, and knowing where the policy's count of pods gives way.
std::vector<Violation> CheckRules(const Problem& problem, const Plan& plan);
// Whether it has given way in this plan.
bool LiftsPodCap(const core::Cluster& cluster, const Plan& plan);

}  // namespace stowage::verify
