#pragma once

#include <vector>

#include "stowage/consolidate.h"

namespace stowage::consolidate {

// The part of Consolidation::kept that needs no search: the nodes that a pod, a volume, a setting or their own state
// keeps, whatever they cost. It reads each pod once. Errors: as for Consolidate.
absl::StatusOr<std::vector<KeptNode>> ProtectedNodes(const Problem& problem, const ConsolidateOptions& options);

}  // namespace stowage::consolidate
