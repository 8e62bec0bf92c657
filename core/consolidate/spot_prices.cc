#include "core/consolidate/spot_prices.h"

namespace stowage::consolidate {

std::vector<double> PricesWithFallbacks(const std::vector<MenuItem>& items, const Policy& policy) {
  const double premium = 1 + policy.spot_fallback_premium_percent / 100.0;
  std::vector<double> prices;
  prices.reserve(items.size());
  std::vector<double> holders;
  for (const MenuItem& item : items) {
    holders.clear();
    for (auto other = items.begin(); other != items.end() && std::ssize(holders) <= policy.spot_fallback_types;
         ++other) {
      if (Fits(item.room, other->room)) holders.push_back(other->price);
    }
    if (std::ssize(holders) <= policy.spot_fallback_types) {
      prices.push_back(item.price);
      continue;
    }
    const double with_fallbacks = *std::ranges::lower_bound(holders, holders.back() / premium);
    // The wish adds no more than the premium.
    prices.push_back(std::min(with_fallbacks, holders.front() * premium));
  }
  return prices;
}

}  // namespace stowage::consolidate
