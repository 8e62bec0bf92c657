// The view for buying, cut down to what can bear on a few pods, so that their solve does not grow with the cluster.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/provision/pass.h"

namespace stowage::provision {

// A plan for it is valid on ViewForBuying(pass, wanted), and the best plans of the two are as good. But its refusals
// and cluster prices speak only of the part. Missing if there are too many pods to place for that to pay.
std::optional<Problem> NarrowViewForBuying(ProvisionPass& pass, const std::set<std::string>& wanted);

}  // namespace stowage::provision
