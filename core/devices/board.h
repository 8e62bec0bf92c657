// A node's devices as the demands see them: numbers, with no names, so that nodes which differ in nothing else are
// equal.
#pragma once

#include <compare>
#include <string>
#include <vector>

#include "core/devices/demand.h"

namespace stowage::devices {

// An amount of one of a board's stocks, in thousandths.
struct Draw {
  int stock = 0;
  int64_t amount = 0;

  auto operator<=>(const Draw&) const = default;
};

// What is in use of a board.
struct Usage {
  std::vector<int> holders;   // by device
  std::vector<int64_t> left;  // by stock

  auto operator<=>(const Usage&) const = default;
};

struct Board {
  struct Match {
    bool selected = false;
    bool usable = false;      // and its taints are tolerated
    std::vector<Draw> draws;  // of a shared device's capacities

    auto operator<=>(const Match&) const = default;
  };
  struct Slot {
    int slice = 0;
    bool shared = false;
    std::vector<Draw> counters;   // drawn by its first holder
    std::vector<int> attributes;  // as in Demands; equal values have equal numbers, and a missing one has -1
    std::vector<Match> matches;   // by filter

    auto operator<=>(const Slot&) const = default;
  };

  std::vector<Slot> devices;
  std::vector<std::string> drivers;  // by slice
  // The stocks are the counters, and the capacities of shared devices. Those of one name are of one kind.
  std::vector<int64_t> stocks;
  std::vector<int> kinds_of_stocks;
  std::vector<std::string> errors;  // by filter: why a selector failed on some device, if one did

  Usage Unused() const { return {std::vector<int>(devices.size()), stocks}; }
  int64_t CountSelected(int filter) const;
  Resources Counts() const;  // by kDevicesPrefix and driver
  auto operator<=>(const Board&) const = default;
};

struct OfferedSlice {
  const DeviceSlice* slice;
  std::string_view counted_as;

  auto operator<=>(const OfferedSlice&) const = default;
};

std::pair<Board, Usage> MakeBoard(const Demands& demands, const std::vector<OfferedSlice>& slices,
                                  const std::vector<DeviceAllocation>& allocations);

}  // namespace stowage::devices
