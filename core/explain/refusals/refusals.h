// Says why each pod that a plan leaves out cannot be placed. docs/refusals.md lists the codes.
#pragma once

#include <functional>

#include "core/problem/cluster.h"
#include "stowage/plan.h"

namespace stowage::explain {

// Fills in the message of each of `plan.unschedulable`, and replaces its reason where something can be shown to block
// the pod beside the rest of the plan.
// Once `is_out_of_time`, the rest keep the search's own reasons.
void ExplainRefusals(const core::Cluster& cluster, Plan& plan, const std::function<bool()>& is_out_of_time = nullptr);

}  // namespace stowage::explain
