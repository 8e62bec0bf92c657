// What has been worked out for one set of demands. A provisioner keeps it from step to step.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/devices/limits.h"

namespace stowage::devices {

// Some devices as they are used, and what they can still take.
struct Situation {
  const Board* board = nullptr;
  Usage usage;
  Fit fit;
};

class Survey {
 public:
  // With `lasting`, it keeps each place's devices, so as not to look at them again until they change.
  explicit Survey(bool lasting = false) : lasting_(lasting) {}

  // Begins a round. All that was returned before is void. `demands` are by their keys.
  void Begin(std::map<std::string, Demand> demands, const std::vector<DeviceClass>& classes);
  const Demands& demands() const { return *demands_; }

  // `place` names the node or type. Equal situations are one object.
  const Situation& Of(const std::string& place, const std::vector<OfferedSlice>& slices,
                      const std::vector<DeviceAllocation>& allocations);

 private:
  struct Place {
    std::vector<DeviceSlice> slices;
    std::vector<std::string> counted_as;
    std::vector<DeviceAllocation> allocations;
    const Situation* situation = nullptr;
  };
  struct Known {
    std::optional<BoardLimits> limits;
    std::map<Usage, Situation> situations;
  };

  const Situation& Look(const std::vector<OfferedSlice>& slices, const std::vector<DeviceAllocation>& allocations);

  bool lasting_;
  std::vector<std::string> keys_;
  std::vector<DeviceClass> classes_;
  std::unique_ptr<Demands> demands_;
  std::map<Board, Known> boards_;
  size_t situations_ = 0;
  std::map<std::string, Place> places_;
  std::map<std::string, Place> earlier_places_;
  int64_t work_ = 0;
};

}  // namespace stowage::devices
