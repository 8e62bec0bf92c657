// What a solve must know of a cluster when its problem holds only a part of it: one of its independent components, or
// the nodes that a saving would remove.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "stowage/money.h"

namespace stowage::core {

class RunningUse;

struct Surroundings {
  struct Replicas {
    int count = 0;
    bool might_lose_zones = false;  // it runs in several zones, and the pods that stay are in one or none
  };
  std::map<std::string, Replicas> workloads;  // by "namespace/name"; one that is not here is whole in the problem
  // The spot nodes that stay.
  std::map<std::string, int, std::less<>> spot_nodes_by_type;
  Money spot_price;
  Money spot_price_given_back;

  // The rest is for components.
  const RunningUse* running_use = nullptr;  // of the whole
  int64_t most_nodes_elsewhere = 0;         // that the others could buy
  std::set<std::string_view> required_topology_keys;
  int work_percent = 100;  // of the work that any problem gets, however few its pods
  int turn = 0;            // among equal zones, so that not all of them start with the first
};

}  // namespace stowage::core
