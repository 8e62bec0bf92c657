// What a region sells to a subscription, as Azure's three listings tell it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "providers/azure/arm.h"
#include "providers/azure/size.h"

namespace stowage::azure {

struct Sku {
  Size size;
  std::string family;              // as FamilyKey spells it
  int64_t quota_cpus = 0;          // more than size.cpus for a constrained size
  std::vector<std::string> zones;  // "1", "2"; a single empty one if it has no zones
  bool spot = false;
  bool generation1 = false;
  bool generation2 = false;
  bool nvme_only = false;  // its disks have no SCSI controller
  bool trusted_launch = false;
  bool encryption_at_host = false;
  absl::Time retires = absl::InfiniteFuture();
};

// By name.
using Skus = std::map<std::string, Sku>;

struct PriceKey {
  std::string size;  // in lower case
  bool windows = false;
  bool spot = false;

  auto operator<=>(const PriceKey&) const = default;
};
using Prices = std::map<PriceKey, Money>;

struct Allowance {
  std::string name;
  int64_t left = 0;
};
// By FamilyKey of the name.
using Allowances = std::map<std::string, Allowance>;

// The listings of sizes and of quotas differ in case and spaces.
std::string FamilyKey(std::string_view name);

// Leaves out the sizes and zones that the subscription may not use.
absl::StatusOr<Skus> FetchSkus(Arm& arm, const std::string& region, const CallContext& context);
absl::StatusOr<Prices> FetchPrices(http::Client& client, const AzureOptions& options, const std::string& region,
                                   const CallContext& context);
absl::StatusOr<Allowances> FetchAllowances(Arm& arm, const std::string& region, const CallContext& context);

}  // namespace stowage::azure
