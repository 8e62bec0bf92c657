#include "cli/inventory.h"

#include "fmt/format.h"
#include "fmt/ranges.h"
#include "providers/built_in/providers.h"
#include "providers/config/config.h"
#include "providers/multi/for_pools.h"
#include "stowage/catalog.h"
#include "stowage/catalog_provider.h"

namespace stowage::cli {

Flags InventoryFlags::Describe() {
  return {
      ListFlag("--catalog", "DIR", "A folder of CSV files that lists what can be bought", folders),
      ListFlag("--provider", fmt::to_string(fmt::join(providers::NamesWithCatalogs(), "|")),
               fmt::format("A built-in catalog of estimates (default: {}, if no other)", providers::kNames.front()),
               built_in),
      TextFlag("--config", "FILE", "A file that names live providers to list offerings from", config),
  };
}

absl::StatusOr<Inventory> LoadInventory(const InventoryFlags& flags, Problem& problem) {
  if (flags.empty()) return BuiltInInventory(providers::kNames.front());
  std::vector<Inventory> parts;
  absl::Status status;
  const auto add = [&](absl::StatusOr<Inventory> part) {
    status.Update(part.status());
    if (part.ok()) parts.push_back(*std::move(part));
  };
  if (!flags.config.empty()) {
    const absl::StatusOr<config::ProvidersFile> live = config::LoadProviders(flags.config);
    add(live.ok() ? providers::ListForPools(*live->cloud, problem.pools, problem.node_classes, {}) : live.status());
  }
  for (const std::string& folder : flags.folders) add(ReadCatalogFolder(folder));
  for (const std::string& provider : flags.built_in) add(BuiltInInventory(provider));
  if (!status.ok()) return status;
  return JoinInventories(std::move(parts));
}

absl::Status LoadCatalog(const InventoryFlags& flags, Problem& problem) {
  if (problem.catalog != nullptr && flags.empty()) return absl::OkStatus();
  absl::StatusOr<Inventory> inventory = LoadInventory(flags, problem);
  if (!inventory.ok()) return inventory.status();
  absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(*std::move(inventory));
  if (catalog.ok()) problem.catalog = *catalog;
  return catalog.status();
}

}  // namespace stowage::cli
