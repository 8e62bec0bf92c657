// A problem that is solved by itself: a component, or the whole.
#pragma once

#include <memory>
#include <vector>

#include "core/components/cutter.h"
#include "core/solver/planning.h"

namespace stowage::core::components {

struct Piece {
  const Cluster* cluster = nullptr;
  std::unique_ptr<Cutting> cutting;  // that holds the cluster, unless that is the whole
  Surroundings around;
  solver::Planned planned;
  // Of a component's first plan, at Effort::kFast.
  Money first_price;
  solver::LeftOut first_left_out;
};

// The plan of the whole, with its bound. It takes the nodes and pods from the pieces' plans.
solver::Planned Join(const Ties& ties, std::vector<Piece>& pieces);

}  // namespace stowage::core::components
