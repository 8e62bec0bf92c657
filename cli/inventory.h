// Where the offerings come from.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/base/flags.h"
#include "stowage/problem.h"

namespace stowage::cli {

struct InventoryFlags {
  std::vector<std::string> folders;
  std::vector<std::string> built_in;
  std::string config;

  // --catalog, --provider and --config.
  Flags Describe();
  bool empty() const { return folders.empty() && built_in.empty() && config.empty(); }
};

// All that the flags name, joined; with none, the default built-in catalog. Live providers list for the problem's node
// classes, and may add to them.
absl::StatusOr<Inventory> LoadInventory(const InventoryFlags& flags, Problem& problem);
// Makes that the problem's catalog, unless it has one and the flags name none.
absl::Status LoadCatalog(const InventoryFlags& flags, Problem& problem);

}  // namespace stowage::cli
