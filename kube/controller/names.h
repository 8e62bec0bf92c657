// The resources, labels, taints and annotations that only the controller uses. Clusters store them, so none may change.
#pragma once

#include "kube/client/api.h"
#include "kube/kinds/names.h"

namespace stowage::controller {

using kube::kNodeClaims;
using kube::kNodePools;
inline constexpr kube::Resource kDefinitions{"apiextensions.k8s.io/v1", "customresourcedefinitions",
                                             "CustomResourceDefinition"};
inline constexpr kube::Resource kSecrets{"v1", "secrets", "Secret"};
inline constexpr kube::Resource kEvents{"v1", "events", "Event"};

inline constexpr char kAdoptAnnotation[] = "stowage.dev/adopt";
// Each version of the hash has a name of its own, so that two releases never compare each other's during an upgrade.
inline constexpr char kAnyTemplateHash[] = "stowage.dev/template-hash";
inline constexpr char kTemplateHashAnnotation[] = "stowage.dev/template-hash-v2";
inline constexpr char kDeletionCostAnnotation[] = "controller.kubernetes.io/pod-deletion-cost";
// Repeats a cost that the controller has set, and so tells it from anyone else's.
inline constexpr char kOurDeletionCostAnnotation[] = "stowage.dev/pod-deletion-cost";
inline constexpr char kFinalizer[] = "stowage.dev/termination";  // on claims and their nodes
// Any value excludes a node. This one tells the controller's label from a user's, which it never takes off.
inline constexpr char kOutOfBalancersLabel[] = "node.kubernetes.io/exclude-from-external-load-balancers";
inline constexpr char kOutOfBalancersValue[] = "stowage";

}  // namespace stowage::controller
