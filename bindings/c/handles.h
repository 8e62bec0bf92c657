// The handles that more than one file of the ABI looks into.
#pragma once

#include <memory>

#include "bindings/c/api_fields.h"
#include "bindings/c/file_link.h"
#include "stowage/c.h"
#include "stowage/cloud_provider.h"

struct stowage_cancellation {
  stowage::Cancellation flag;
};

struct stowage_provider {
  stowage_provider() = default;
  stowage_provider(const stowage_provider&) = delete;
  stowage_provider& operator=(const stowage_provider&) = delete;
  ~stowage_provider() { link->Follow(nullptr); }

  const std::shared_ptr<stowage::c::FileLink> link = std::make_shared<stowage::c::FileLink>();
  std::unique_ptr<stowage::CloudProvider> cloud;
};

namespace stowage::c {

inline Cancellation FlagOf(const stowage_cancellation* cancellation) {
  return cancellation != nullptr ? cancellation->flag : Cancellation();
}

absl::StatusOr<Inventory> InventoryOf(CatalogSource source);

}  // namespace stowage::c
