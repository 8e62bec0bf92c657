// Limits for devices that are not interchangeable. What the scheduler fits on those depends on the order of the pods,
// so each weight starts at the demand's share of the devices, and the limit is tightened until no order within it
// fails.
#pragma once

#include "core/devices/limits.h"

namespace stowage::devices {

Limit WeighUnused(const Demands& demands, const Board& board, const BoardLimits::Group& group, int64_t& work);
// It keeps the weights of `group.unused` where it can, so that many nodes share one resource.
Limit WeighUsed(const Demands& demands, const Board& board, const BoardLimits::Group& group, const Usage& usage,
                int64_t& work);

}  // namespace stowage::devices
