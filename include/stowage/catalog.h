// An inventory, checked and indexed once and then shared by any number of solves. Link stowage::core.
//
//   absl::StatusOr<std::shared_ptr<const Catalog>> catalog = Catalog::Create(std::move(inventory));
//   problem.catalog = *catalog;
#pragma once

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "stowage/offering.h"

namespace stowage {

class CatalogIndex;

// Immutable, so safe to use from many threads. References into it last as long as it does.
class Catalog {
 public:
  // InvalidArgument for a repeated type name or offering id, an unknown type, or a negative amount.
  static absl::StatusOr<std::shared_ptr<const Catalog>> Create(Inventory inventory);

  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;
  ~Catalog();

  // Every offering here has an id.
  const Inventory& inventory() const { return inventory_; }
  // Null if there is none.
  const Offering* FindOffering(std::string_view id) const;

  // These lay an offering's overrides over its type. It must be this catalog's or a copy of one: any other aborts.
  const InstanceType& TypeOf(const Offering& offering) const;
  Labels LabelsOf(const Offering& offering) const;
  Resources CapacityOf(const Offering& offering) const;
  Resources AllocatableOf(const Offering& offering) const;

 private:
  friend class CatalogIndex;
  explicit Catalog(Inventory inventory);

  Inventory inventory_;
  std::unique_ptr<CatalogIndex> index_;
};

}  // namespace stowage
