// What is kept of a lowering, to read results by.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/devices/lowered.h"
#include "core/devices/stand_ins.h"

namespace stowage::devices {

struct Lowering {
  Survey own_survey;
  const Demands* demands = nullptr;
  std::shared_ptr<const Catalog> catalog;
  StandIns stand_ins;
  bool exact = true;
  std::vector<const Situation*> situations;                                  // each once; the first has no devices
  std::map<std::pair<std::string, std::string>, const Situation*> of_types;  // by pool and type, if it has devices
  absl::flat_hash_map<std::string, const Situation*> of_nodes;               // likewise
  absl::flat_hash_map<std::string, std::vector<int>> demands_of_pods;        // by "namespace/name"
  // By node, the demands of its pods that have no allocation yet.
  absl::flat_hash_map<std::string, std::vector<int>> unallocated;
};

// Rewrites a copy of `given` in `problem`.
void Lower(const Problem& given, const LoweringOptions& options, Problem& problem, Lowering& lowering);

}  // namespace stowage::devices
