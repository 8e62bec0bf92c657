#include "cli/inventory.h"

#include "stowage/catalog_provider.h"

namespace stowage::cli {

Flags InventoryFlags::Describe() {
  return {
      ListFlag("--catalog", "DIR", "A folder of CSV files that lists what can be bought", folders),
      ListFlag("--provider", "aws|azure", "A built-in catalog of estimates (default: aws, if no other)", built_in),
  };
}

absl::StatusOr<Inventory> LoadInventory(const InventoryFlags& flags) {
  if (flags.empty()) return BuiltInInventory("aws");
  std::vector<Inventory> parts;
  absl::Status status;
  const auto add = [&](absl::StatusOr<Inventory> part) {
    status.Update(part.status());
    if (part.ok()) parts.push_back(*std::move(part));
  };
  for (const std::string& folder : flags.folders) add(ReadCatalogFolder(folder));
  for (const std::string& provider : flags.built_in) add(BuiltInInventory(provider));
  if (!status.ok()) return status;
  return JoinInventories(std::move(parts));
}

}  // namespace stowage::cli
