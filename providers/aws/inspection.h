// CloudProvider::Inspect: what a class selects in each region, and what would stop a launch. It changes nothing.
#pragma once

#include "providers/aws/region_state.h"

namespace stowage::aws {

// `api` is for the first region.
Inspection InspectSetUp(const Api& api, RegionStates& regions, const InspectRequest& request);

}  // namespace stowage::aws
