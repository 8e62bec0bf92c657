#pragma once

#include "stowage/provisioner.h"

namespace stowage::cli {

// Whether its labels show it to be of a pool, Stowage's or any Karpenter's, so that the controller may not run on it.
inline bool IsAutoscaled(const Node& node) {
  return node.labels.contains(kNodePoolLabel) || node.labels.contains(kClaimLabel) ||
         node.labels.contains("karpenter.sh/provisioner-name");
}

}  // namespace stowage::cli
