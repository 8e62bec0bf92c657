// Whether a machine still has the image, subnet and security group that its class resolves to, and is as AKS wants it.
#pragma once

#include <string>
#include <vector>

#include "providers/azure/fleet.h"

namespace stowage::azure {

// Null unless the machine's class is among these, with a spec: one without may only stand in for one that is missing.
const NodeClass* ClassOf(const Machine& machine, const std::vector<NodeClass>& classes);

// For Machine::drift, whatever the class. `cluster` is null if it could not be read.
std::string DriftFromCluster(const Instance& instance, const AksFacts* cluster);
// For Machine::drift.
std::string DriftOf(const Instance& instance, const Networks& networks, const NodeSettings& settings,
                    const AzureRegion& region);

}  // namespace stowage::azure
