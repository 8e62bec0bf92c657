#include "providers/azure/market.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "stowage/http_client.h"

namespace stowage::azure {
namespace {

using document::Value;

// Nothing if the subscription cannot launch it here.
std::optional<std::vector<std::string>> UsableZones(Value sku, const std::string& region) {
  const auto is_here = [&](Value location) { return absl::EqualsIgnoreCase(location.String(), region); };
  std::optional<std::set<std::string>> zones;
  for (const Value place : sku["locationInfo"].Items()) {
    if (!is_here(place["location"])) continue;
    zones.emplace();
    for (const Value zone : place["zones"].Items()) zones->insert(zone.String());
  }
  if (!zones) return std::nullopt;
  if (zones->empty()) zones->insert("");
  for (const Value restriction : sku["restrictions"].Items()) {
    for (const Value location : restriction["values"].Items()) {
      if (!is_here(location)) continue;
      if (restriction["type"].Text() != "Zone") return std::nullopt;
      for (const Value zone : restriction["restrictionInfo"]["zones"].Items()) zones->erase(zone.String());
    }
  }
  if (zones->empty()) return std::nullopt;
  return std::vector(zones->begin(), zones->end());
}

absl::Time RetirementOf(std::string_view date) {
  absl::Time time;
  return absl::ParseTime("%m/%d/%Y", std::string(date), &time, nullptr) ? time : absl::InfiniteFuture();
}

std::optional<Sku> ReadSku(Value item, const std::string& region) {
  if (item["resourceType"].Text() != "virtualMachines") return std::nullopt;
  std::optional<std::vector<std::string>> zones = UsableZones(item, region);
  std::map<std::string_view, std::string_view> has;
  for (const Value each : item["capabilities"].Items()) has[each["name"].Text()] = each["value"].Text();
  const auto amount = [&](std::string_view name) {
    return std::max(Quantity::Parse(has[name]).value_or(Quantity()), Quantity());
  };
  const auto lists = [&](std::string_view name, std::string_view word) {
    return has[name].find(word) != std::string_view::npos;
  };
  Sku sku = {.size = {.name = item["name"].Required().String(),
                      .cpus = amount(has.contains("vCPUsAvailable") ? "vCPUsAvailable" : "vCPUs").units(),
                      .memory_mib = (amount("MemoryGB") * 1024).units(),
                      .arm64 = has["CpuArchitectureType"] == "Arm64",
                      .gpus = amount("GPUs").units(),
                      .data_disks = amount("MaxDataDiskCount").units(),
                      .premium_storage = has["PremiumIO"] == "True",
                      .accelerated_networking = has["AcceleratedNetworkingEnabled"] == "True"},
             .family = FamilyKey(item["family"].Text()),
             .quota_cpus = amount("vCPUs").units(),
             .zones = zones.value_or(std::vector<std::string>()),
             .spot = has["LowPriorityCapable"] == "True",
             .generation1 = lists("HyperVGenerations", "V1") || !lists("HyperVGenerations", "V2"),
             .generation2 = lists("HyperVGenerations", "V2"),
             .nvme_only = has["DiskControllerTypes"] == "NVMe",
             .trusted_launch = lists("HyperVGenerations", "V2") && has["TrustedLaunchDisabled"] != "True",
             .encryption_at_host = has["EncryptionAtHostSupported"] == "True",
             .retires = RetirementOf(has["RetirementDateUtc"])};
  // A confidential VM needs an image and a security profile of its own.
  const bool confidential = has["ConfidentialComputingType"] == "SNP" || has["ConfidentialComputingType"] == "TDX";
  if (!zones || confidential || sku.size.cpus <= 0 || sku.size.memory_mib <= 0) return std::nullopt;
  return sku;
}

// Nothing for what is not a VM's hourly price in this region.
std::optional<PriceKey> KeyOfPrice(Value item, const std::string& region) {
  const std::string product = absl::AsciiStrToLower(item["productName"].String());
  const std::string_view meter = item["skuName"].Text();
  if (item["serviceName"].Text() != "Virtual Machines" || item["type"].Text() != "Consumption" ||
      item["armRegionName"].Text() != region || item["currencyCode"].Text() != "USD" ||
      item["unitOfMeasure"].Text() != "1 Hour" || meter.ends_with(" Low Priority") ||
      absl::StrContains(product, "cloud services") || absl::StrContains(product, "cloudservices")) {
    return std::nullopt;
  }
  std::string size = absl::AsciiStrToLower(item["armSkuName"].String());
  std::replace(size.begin(), size.end(), ' ', '_');
  return PriceKey{.size = size, .windows = product.ends_with(" windows"), .spot = meter.ends_with(" Spot")};
}

}  // namespace

std::string FamilyKey(std::string_view name) {
  std::string key = absl::AsciiStrToLower(std::string(name));
  std::erase(key, ' ');
  return key;
}

absl::StatusOr<Skus> FetchSkus(Arm& arm, const std::string& region, const CallContext& context) {
  const std::string query =
      http::FormEncode({{"api-version", "2021-07-01"}, {"$filter", "location eq '" + region + "'"}});
  Skus skus;
  absl::Status status = arm.List(arm.Scope() + "/providers/Microsoft.Compute/skus?" + query, context, [&](Value item) {
    if (const std::optional<Sku> sku = ReadSku(item, region)) skus.emplace(sku->size.name, *sku);
  });
  if (!status.ok()) return status;
  // An empty listing must not replace a good one.
  if (skus.empty())
    return absl::FailedPreconditionError("Azure lists no VM size that the subscription may use in " + region);
  return skus;
}

absl::StatusOr<Prices> FetchPrices(http::Client& client, const AzureOptions& options, const std::string& region,
                                   const CallContext& context) {
  const std::string query = http::FormEncode(
      {{"api-version", "2023-01-01-preview"},
       {"$filter",
        "serviceName eq 'Virtual Machines' and priceType eq 'Consumption' and armRegionName eq '" + region + "'"}});
  const absl::Time now = cache::TimeOfDay(options.clock);
  std::map<PriceKey, std::pair<absl::Time, Money>> latest;
  absl::Status status = ReadPages(
      options.endpoints.prices + "/api/retail/prices?" + query, "NextPageLink",
      [&](const std::string& url) { return client.Send({.url = url}, context); },
      [&](Value page) {
        for (const Value item : page["Items"].Required().Items()) {
          const std::optional<PriceKey> key = KeyOfPrice(item, region);
          if (!key) continue;
          const std::pair dated(item["effectiveStartDate"].Time(), item["retailPrice"].Dollars());
          // Azure lists sizes that it has yet to price at zero. Of two meters from the same day, the dearer is taken.
          if (dated.second <= Money() || dated.first > now) continue;
          auto& best = latest.try_emplace(*key, dated).first->second;
          best = std::max(best, dated);
        }
      });
  if (!status.ok()) return status;
  if (latest.empty()) return absl::FailedPreconditionError("Azure lists no VM price in " + region);
  Prices prices;
  for (const auto& [key, dated] : latest) prices.emplace(key, dated.second);
  return prices;
}

absl::StatusOr<Allowances> FetchAllowances(Arm& arm, const std::string& region, const CallContext& context) {
  Allowances allowances;
  const std::string path = arm.Scope() + "/providers/Microsoft.Compute/locations/" + region + "/usages";
  absl::Status status = arm.List(path + kComputeVersion, context, [&](Value item) {
    const std::string name = item["name"]["value"].String();
    const std::optional<int64_t> limit = internal::ParseInteger(item["limit"].Text());
    const int64_t used = item["currentValue"].Int();
    if (limit && *limit >= 0) allowances[FamilyKey(name)] = {name, std::max<int64_t>(*limit - used, 0)};
  });
  if (!status.ok()) return status;
  return allowances;
}

}  // namespace stowage::azure
