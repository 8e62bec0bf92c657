// Where the offerings come from.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/flags.h"
#include "stowage/offering.h"

namespace stowage::cli {

struct InventoryFlags {
  std::vector<std::string> folders;
  std::vector<std::string> built_in;

  // --catalog and --provider.
  Flags Describe();
  bool empty() const { return folders.empty() && built_in.empty(); }
};

// All that the flags name, joined; with none, the built-in AWS catalog.
absl::StatusOr<Inventory> LoadInventory(const InventoryFlags& flags);

}  // namespace stowage::cli
