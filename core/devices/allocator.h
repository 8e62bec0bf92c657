// Allocates as kube-scheduler does: the first devices that meet a whole demand, with no thought for the next one.
#pragma once

#include <optional>
#include <vector>

#include "core/devices/board.h"

namespace stowage::devices {

struct AllocationScope {
  const std::vector<int>* requests = nullptr;  // if set, only these of the demand's
  int first_device = 0;                        // the scheduler takes a node's pools in no set order
  int64_t* work = nullptr;                     // if set, each look at a device is taken off it
};

// The devices that it takes, which are then in `usage`. Missing, with `usage` as it was, if there are none, if a
// selector fails on the board, or if the search is too long.
std::optional<std::vector<int>> Allocate(const Board& board, const Demand& demand, Usage& usage,
                                         AllocationScope scope = {});

// Whether a device could take one more holder, its capacities aside.
bool IsOpen(const Board& board, const Usage& usage, int device);

}  // namespace stowage::devices
