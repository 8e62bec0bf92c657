// The fake cloud's books: what is in stock, what is left of each quota, the prices and the bill.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "stowage/catalog.h"
#include "stowage/cloud_provider.h"

namespace stowage::fake {

// What one machine has taken.
struct Lease {
  size_t offering = 0;
  std::vector<std::pair<size_t, Quantity>> draws;  // by quota
  std::optional<PriceChange> discount;
  absl::Duration billed;
  internal::Wide price_milliseconds = 0;

  Money spent() const;
};

// Selects this offering, and any that differ from it only in their ids and extra labels.
Requirements ScopeOf(const Offering& offering);

class Ledger {
 public:
  explicit Ledger(std::shared_ptr<const Catalog> catalog);

  const Catalog& catalog() const { return *catalog_; }
  const Inventory& remaining() const { return remaining_; }

  // Missing, with an entry added to `shortages`, if there is no stock or a quota is used up.
  std::optional<Lease> Take(const Offering& offering, const Labels& labels, std::vector<Shortage>& shortages);
  void GiveBack(const Lease& lease);

  void ChangePrices(const Requirements& scope, PriceChange change);
  Money PriceOf(const Lease& lease) const;
  // Adds what a machine of this age owes and has not been billed yet, at the present price.
  void Bill(Lease& lease, absl::Duration age);
  Money spent() const;

 private:
  void Move(const Lease& lease, int machines);

  std::shared_ptr<const Catalog> catalog_;
  Inventory remaining_;
  std::vector<Quantity> drawn_;
  internal::Wide price_milliseconds_ = 0;
};

}  // namespace stowage::fake
