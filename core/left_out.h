// Finds a plain place for a pod that a plan leaves out. Verify rejects a plan that has one, so Solve takes them first.
#pragma once

#include <optional>
#include <string>

#include "core/problem/cluster.h"
#include "core/problem/stopper.h"
#include "stowage/plan.h"

namespace stowage::core {

// Headroom aside.
bool PlacesAnyPod(const Plan& plan);

struct Opening {
  Refusal refusal;    // that it disproves
  std::string place;  // in words
  Plan plan;          // valid, with that one pod added and nothing moved
};

// `plan` is valid, and removes no node. If it was stopped and places some pod, it need not have looked for the others.
std::optional<Opening> FindOpening(const Cluster& cluster, const Plan& plan);

// Adds pods to such a plan until it has no opening, and returns whether it added any. If that takes too long, the plan
// is a stopped one.
bool FillOpenings(const Cluster& cluster, Plan& plan, Stopper& stopper);

}  // namespace stowage::core
