// The resources, labels, taints and annotations that the controller uses. Clusters store them, so none may change.
#pragma once

#include "kube/client/api.h"

namespace stowage::controller {

inline constexpr kube::Resource kNodePools{"stowage.dev/v1", "nodepools", "NodePool"};
inline constexpr kube::Resource kNodeClaims{"stowage.dev/v1", "nodeclaims", "NodeClaim"};
inline constexpr kube::Resource kEvents{"v1", "events", "Event"};

inline constexpr char kSteeringTaint[] = "stowage.dev/steering";
inline constexpr char kCordonTaint[] = "node.kubernetes.io/unschedulable";
inline constexpr char kInitializedLabel[] = "stowage.dev/initialized";
// Tells the controller's cordon from a user's, which it never lifts.
inline constexpr char kCordonedAnnotation[] = "stowage.dev/cordoned";
inline constexpr char kAdoptAnnotation[] = "stowage.dev/adopt";
inline constexpr char kTemplateHashAnnotation[] = "stowage.dev/template-hash";
inline constexpr char kFinalizer[] = "stowage.dev/termination";

}  // namespace stowage::controller
