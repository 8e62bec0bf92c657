// Cancels a launch against a removal where the two nodes are alike.
#pragma once

#include "core/disrupt/layout.h"

namespace stowage::disrupt {

// Keeps each node that was removed for a saving, if a new node of the same offering would run all that it runs now.
// The cluster ends up the same, with fewer launches and evictions.
void ReuseRemovedNodes(Layout& layout);

}  // namespace stowage::disrupt
