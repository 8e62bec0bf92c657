// Pairs claims with nodes in a fraction of NodeFinder's time, where provider ids leave no doubt.
#pragma once

#include <vector>

#include "stowage/provisioner.h"

namespace stowage::core {

// The same as NodeFinder(nodes).Pair(claims), which it asks in any case that is not plain.
std::vector<const Node*> PairQuickly(const std::vector<Node>& nodes, const std::vector<const Claim*>& claims);

}  // namespace stowage::core
