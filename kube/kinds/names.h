// The taints, labels and annotations that the controller writes or heeds and the reader of manifests knows too.
// Clusters store them, so none may change.
#pragma once

#include <string>

#include "core/problem/node_marks.h"

namespace stowage {

// As NoSchedule, a machine boots with it; with a claim's name as its value, it keeps that claim's node for the pods
// that are given its toleration. As PreferNoSchedule, it turns successors away from an open node.
inline constexpr char kSteeringTaint[] = "stowage.dev/steering";
inline constexpr char kCordonTaint[] = "node.kubernetes.io/unschedulable";
// Tells the controller's cordon from a user's, which it never lifts.
inline constexpr char kCordonedAnnotation[] = "stowage.dev/cordoned";
inline constexpr char kDoNotDisruptAnnotation[] = "karpenter.sh/do-not-disrupt";
// The reason of a pool's Ready condition while only its budgets are at fault, so that it still launches.
inline constexpr char kInvalidBudgetReason[] = "InvalidBudget";

// While pools take different classes of one name, all but one go by "name@Kind" in a Problem. No object's name has
// this mark.
inline constexpr char kClassKindMark = '@';
inline std::string ObjectNameOf(const std::string& node_class) {
  return node_class.substr(0, node_class.find(kClassKindMark));
}

}  // namespace stowage
