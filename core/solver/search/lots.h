// Divides demands into lots that can be packed one by one. Packing takes time for each set of places that its demands
// may go to, at each node, so a thousand such sets must not be packed together.
#pragma once

#include <vector>

#include "core/solver/state/backlog.h"
#include "core/solver/state/context.h"

namespace stowage::core::solver {

struct Lot {
  std::vector<Demand> demands;
  std::vector<size_t> origins;  // of each, among the demands that were divided

  void Add(Demand demand, size_t origin) {
    demands.push_back(std::move(demand));
    origins.push_back(origin);
  }
};

// Demands with few sets of places stay one lot. Otherwise those that can share no node are parted, and where that is
// not enough each pod is given one profile of new nodes, by a Market.
std::vector<Lot> DivideIntoLots(const State& state, Lot whole, Context& context);

}  // namespace stowage::core::solver
