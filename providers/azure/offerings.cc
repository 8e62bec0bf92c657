#include "providers/azure/offerings.h"

#include "absl/strings/ascii.h"
#include "providers/common/offerings.h"

namespace stowage::azure {
namespace {

// Azure stops a size's machines on the day that it retires.
constexpr absl::Duration kLeastTimeToRetirement = absl::Hours(30 * 24);

// After AKS's pages on restricted sizes, Arm64, trusted launch and GPUs, and the lists of Microsoft's Karpenter
// provider.
bool AksLaunches(const Size& size, const NodeSettings& settings) {
  const bool ubuntu = settings.image.name.starts_with("Ubuntu");
  if (size.cpus < kLeastAksCpus || size.memory_mib < kLeastAksMemoryMib) return false;
  if (size.arm64 && (settings.trusted_launch() || settings.artifact_streaming || (settings.fips && ubuntu)))
    return false;
  if (size.gpus == 0) return true;
  const SizeName name(size.name);
  if (!name.has_gpus()) return false;
  if (name.has_amd_gpus()) {
    // AKS has no driver to install on these.
    return ubuntu && !settings.gpu_driver && (name.accelerator == "MI300X" || name.accelerator == "V710");
  }
  if (ubuntu) return !settings.secure_boot || !settings.gpu_driver;  // its driver is not signed
  return !size.arm64 && !name.accelerator.starts_with("RTX") && (settings.windows() || name.series != "NVs_v3");
}

bool Suits(const Sku& sku, const NodeSettings& settings, absl::Time now) {
  if (sku.retires < now + kLeastTimeToRetirement || !settings.HasImageFor(sku)) return false;
  if (settings.aks && !AksLaunches(sku.size, settings)) return false;
  if (settings.trusted_launch() && !sku.trusted_launch) return false;
  return sku.encryption_at_host || !settings.encryption_at_host;
}

// What every offering of the size shares: its differences from a Linux node with the default settings.
Offering OverridesOf(const InstanceType& type, const Size& size, const NodeSettings& settings) {
  const KubeletSettings kubelet = KubeletOf(settings, size);
  const Resources capacity = {{kPods, Quantity::Units(kubelet.max_pods.value_or(0))},
                              {kEphemeralStorage, DiskCapacity(settings.disk_gb)}};
  Offering offering = {.instance_type = size.name, .node_class = settings.class_name};
  for (const auto& [name, amount] : capacity) {
    if (amount != type.capacity.Get(name)) offering.capacity[name] = amount;
  }
  for (const auto& [name, left] : AllocatableUnder(kubelet, size.cpus, size.memory_mib, settings.disk_gb)) {
    if (left != type.allocatable.Get(name) || offering.capacity.Has(name)) offering.allocatable[name] = left;
  }
  if (settings.windows()) offering.labels = providers::WindowsLabels(settings.windows_year());
  if (settings.aks) {
    offering.labels["kubernetes.azure.com/os-sku"] =
        settings.image.name.starts_with("Ubuntu") ? "Ubuntu" : settings.image.name;
    if (settings.fips) offering.labels["kubernetes.azure.com/fips_enabled"] = "true";
  }
  return offering;
}

Requirement Is(const std::string& key, const std::string& value) { return {key, Operator::kIn, {value}}; }

Requirements InRegion(const std::string& region) {
  return {Is(kProviderLabel, kProviderName), Is(kRegionLabel, region)};
}

// Spot vCPUs have one quota of their own, and count against neither their family's nor the region's.
std::vector<Quota> QuotasOf(const std::string& region, const Allowances& allowances,
                            const std::map<std::string, std::vector<std::string>>& sizes_by_family) {
  std::vector<Quota> quotas;
  const auto add = [&](const std::string& key, const char* resource, const Requirements& narrower) {
    const auto found = allowances.find(key);
    if (found == allowances.end()) return;
    Quota quota = {.name = "Azure " + region + " " + found->second.name,
                   .requirements = InRegion(region),
                   .amount = Quantity::Units(found->second.left),
                   .resource = resource};
    quota.requirements.insert(quota.requirements.end(), narrower.begin(), narrower.end());
    quotas.push_back(std::move(quota));
  };
  add("virtualmachines", kNodes, {});
  add("cores", kQuotaCpus, {Is(kCapacityTypeLabel, kOnDemand)});
  add("lowprioritycores", kQuotaCpus, {Is(kCapacityTypeLabel, kSpot)});
  for (const auto& [family, sizes] : sizes_by_family) {
    add(family, kQuotaCpus, {Is(kCapacityTypeLabel, kOnDemand), {kInstanceTypeLabel, Operator::kIn, sizes}});
  }
  return quotas;
}

}  // namespace

Inventory OfferingsOf(const std::string& region, const Skus& skus, const Prices& prices, const Allowances& allowances,
                      const NodeSettings& settings, absl::Time now) {
  Inventory inventory;
  std::map<std::string, std::vector<std::string>> sizes_by_family;
  for (const auto& [name, sku] : skus) {
    // Whatever the class, so that listings for several classes agree on each quota.
    sizes_by_family[sku.family].push_back(name);
    if (!Suits(sku, settings, now)) continue;
    InstanceType type = DescribeSize(sku.size);
    type.capacity[kQuotaCpus] = Quantity::Units(sku.quota_cpus);
    Offering offering = OverridesOf(type, sku.size, settings);
    type.image_defaults = DefaultsOfImages(sku.size.cpus, sku.size.memory_mib, settings.max_pods_of_network());
    if ((offering.allocatable.Has(kMemory) ? offering.allocatable : type.allocatable).Get(kMemory) == Quantity())
      continue;
    offering.region = region;
    const size_t before = inventory.offerings.size();
    for (const bool spot : {false, true}) {
      const auto price = prices.find({absl::AsciiStrToLower(name), settings.windows(), spot});
      if (price == prices.end() || (spot && !sku.spot)) continue;
      offering.capacity_type = spot ? kSpot : kOnDemand;
      offering.price_per_hour = price->second;
      if (settings.aks && spot) offering.labels[kScaleSetPriorityLabel] = "spot";
      for (const std::string& zone : sku.zones) {
        offering.zone = zone.empty() ? "" : std::string(region).append("-").append(zone);
        offering.id = core::OfferingId(offering);
        inventory.offerings.push_back(offering);
      }
      Offering& zoneless = inventory.offerings.emplace_back(offering);
      zoneless.zone = kNoZone;
      zoneless.id = core::OfferingId(zoneless);
      zoneless.on_request = {kZoneLabel};
    }
    if (inventory.offerings.size() == before) continue;
    inventory.instance_types.push_back(std::move(type));
  }
  inventory.quotas = QuotasOf(region, allowances, sizes_by_family);
  return inventory;
}

std::optional<Shortage> ShortageOf(const absl::Status& error, const Offering& offering, const Skus& skus) {
  const auto says = [&](std::string_view text) { return ErrorMentions(error, text); };
  Shortage shortage = {
      .scope = InRegion(offering.region), .avoid_for = absl::Minutes(10), .message = std::string(error.message())};
  if (says("SubnetIsFull") || says("InsufficientSubnetSize") || says("PublicIPCountLimitReached")) {
    shortage.cause = Shortage::Cause::kOverQuota;
    return shortage;
  }
  // AKS says this under either of two codes, and it holds for spot and on-demand alike.
  if (says("VMSizeNotSupported") || says("is not supported for subscription")) {
    shortage.avoid_for = absl::Hours(1);
    shortage.scope.push_back(Is(kInstanceTypeLabel, offering.instance_type));
    return shortage;
  }
  shortage.scope.push_back(Is(kCapacityTypeLabel, offering.capacity_type));

  if (says("QuotaExceeded") || (says("OperationNotAllowed") && says("quota"))) {
    // A smaller size may still fit in what is left.
    const auto failed = skus.find(offering.instance_type);
    const bool every_family = offering.capacity_type == kSpot || says("Total Regional");
    Requirement sizes = Is(kInstanceTypeLabel, offering.instance_type);
    for (const auto& [name, sku] : skus) {
      if (failed != skus.end() && name != failed->first && sku.quota_cpus >= failed->second.quota_cpus &&
          (every_family || sku.family == failed->second.family)) {
        sizes.values.push_back(name);
      }
    }
    shortage.cause = Shortage::Cause::kOverQuota;
    shortage.scope.push_back(std::move(sizes));
    return shortage;
  }

  const bool zonal = says("ZonalAllocationFailed") || says("OverconstrainedZonalAllocationRequest");
  if (!zonal && !says("AllocationFailed") && !says("OverconstrainedAllocationRequest") && !says("SkuNotAvailable")) {
    return std::nullopt;
  }
  shortage.avoid_for = absl::Hours(1);
  shortage.scope.push_back(Is(kInstanceTypeLabel, offering.instance_type));
  if (zonal && !offering.zone.empty()) shortage.scope.push_back(Is(kZoneLabel, offering.zone));
  return shortage;
}

}  // namespace stowage::azure
