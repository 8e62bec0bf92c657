// The ordinary resources that stand for devices: as few as will state the limits of every situation.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/devices/survey.h"

namespace stowage::devices {

// More than any node runs. It is prime, so that no real limit is likely to be a multiple of it.
inline constexpr int64_t kPlentyOfPods = 4093;

struct StandIns {
  struct Resource {
    std::string name;
    std::string words;  // what a message calls it
    bool exact = true;
  };

  std::vector<Resource> resources;
  std::vector<Resources> requests;  // by demand
  std::map<const Situation*, Resources> amounts;
};

// The first situations have the first pick, and the last may get coarser limits.
StandIns MakeStandIns(size_t demands, const std::vector<const Situation*>& situations);

}  // namespace stowage::devices
