// Turns a valid Problem into the Model that the search works on.
#pragma once

#include "core/problem/cluster.h"
#include "core/problem/stopper.h"
#include "core/problem/surroundings.h"
#include "core/solver/compile/model.h"

namespace stowage::core::solver {

// What to leave out, in order to find a better plan or to learn what it costs.
struct Relaxations {
  bool spot_fallbacks = false;
  bool node_spreads = false;
  bool spare_domains = false;           // of a node spread: those that are owed no load get no node
  std::vector<int> specialty_rule_for;  // pod sets that may have any type
  // The one addition: a quota on the spot nodes of a type, as CatalogIndex::TypeOf numbers them. It is the model's
  // last.
  int capped_spot_type = -1;
  int capped_at = 0;
};

// If it is stopped, the model lacks options, and is good only for a plan that places and buys nothing.
Model Compile(const Cluster& cluster, const Relaxations& without = {}, const Surroundings& around = {},
              Stopper* stopper = nullptr);

}  // namespace stowage::core::solver
