// The flags by which `stowage catalog` chooses and orders offerings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/base/flags.h"
#include "stowage/catalog.h"

namespace stowage::cli {

struct OfferingFilter {
  enum class Order { kPrice, kName, kCpu, kMemory, kPricePerCpu, kPricePerMemory };

  std::vector<std::string> type_patterns;
  std::vector<std::string> regions;
  std::vector<std::string> zones;
  std::vector<std::string> capacity_types;
  Requirements selector;
  Resources least;
  std::optional<Money> max_price;
  bool all = false;  // also those that are launched only on request
  Order order = Order::kPrice;

  Flags Describe();
  // In order; ties go by type, place and id.
  std::vector<const Offering*> Choose(const Catalog& catalog) const;
};

}  // namespace stowage::cli
