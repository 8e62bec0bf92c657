// Decides which pods may be bound without asking the scheduler.
#pragma once

#include <vector>

#include "kube/controller/mirror.h"
#include "stowage/provisioner.h"

namespace stowage::controller {

// Those of the placements that no scheduler or volume has a say in, and that keep every rule in the cluster as it is.
std::vector<Placement> SafeToBind(const Mirror& mirror, const Problem& cluster, std::vector<Placement> placements);

}  // namespace stowage::controller
