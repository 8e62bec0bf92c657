// Chooses a few nodes that can stand for a whole cluster in one solve.
//
// Nodes are alike for a pod if its rules and preferences cannot tell them apart. A plan for P pods uses at most P of
// those that have room, so any plan can be moved onto the first P at the same price. The others only hold pods that
// rules count, and one node can hold those for all that are in the same domains.
#pragma once

#include <vector>

#include "core/provision/bearing.h"
#include "core/provision/spare_room.h"

namespace stowage::provision {

struct SampledNode {
  enum class Role : char {
    kAbsent,
    kShut,   // it takes no pod, and has only those that rules count
    kOpen,   // it may take pods, and the load of those that bear on nothing else is folded into its room
    kWhole,  // as it is in the whole view, with all its pods
  };
  Role role = Role::kAbsent;
  int home = 0;                    // the worker that has its counted pods: itself, unless it is absent
  const NodePool* pool = nullptr;  // null too if no pool has a setting that concerns running nodes
};

// By worker.
std::vector<SampledNode> SampleNodes(ProvisionPass& pass, const Bearings& bearings, const SpareRoom& spare);

}  // namespace stowage::provision
