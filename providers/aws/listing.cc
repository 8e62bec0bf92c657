// Joins a region's types, zones, prices, subnets and reservations into offerings.
#include <algorithm>

#include "providers/aws/region.h"
#include "providers/aws/shape.h"
#include "providers/common/offerings.h"
#include "providers/descriptor/nvidia_gpus.h"

namespace stowage::aws {
namespace {

// A reservation is paid for whether it is used or not. A sliver of the list price keeps reservations in order.
constexpr int64_t kReservedPriceDivisor = 10'000'000;
// The node's own address, a warm prefix, and the unused part of the last prefix in use.
constexpr int64_t kAddressesPerNodeWithPrefixes = 1 + 16 + 15;
constexpr absl::Duration kLongestClusterLookUp = absl::Seconds(15);

struct Facts {
  std::shared_ptr<const Types> types;
  std::shared_ptr<const std::map<std::string, Zone>> zones;
  std::shared_ptr<const OnDemandPrices> on_demand;
  std::shared_ptr<const SpotPrices> spot;
  std::shared_ptr<const std::vector<Reservation>> reservations;
  std::shared_ptr<const Images> images;   // null: not looked up
  std::map<std::string, Subnet> subnets;  // the roomiest of each zone
  Cluster cluster;
  std::set<std::string> shifted_zones;  // by id
  absl::Time now;
};

// What could not be had is noted and taken as empty.
template <typename T>
std::shared_ptr<const T> OrNothing(const Known<T>& known, const std::string& loss, Notes& notes) {
  if (known.ok()) return *known;
  notes.push_back(loss + ": " + std::string(known.status().message()));
  return std::make_shared<const T>();
}

void GatherClusterFacts(const Api& api, Region& region, Facts& facts, Notes& notes) {
  const std::string subject = "AWS " + api.region + ": ";
  const Api brief = api.Within(kLongestClusterLookUp);
  facts.cluster = *OrNothing(region.cluster.Get(brief, notes), subject + "the cluster's network is not known", notes);
  if (!facts.cluster.zonal_shift) return;
  facts.shifted_zones = *OrNothing(region.shifted_zones.Get(brief, notes, facts.cluster.arn),
                                   subject + "zonal shifts are not known", notes);
  for (const auto& [name, zone] : *facts.zones) {
    if (facts.shifted_zones.contains(zone.id)) notes.emplace_back(subject).append("a zonal shift closes ").append(name);
  }
}

absl::Status GatherClassFacts(const Api& api, Region& region, const ClassSpec& spec, Facts& facts, Notes& notes) {
  const std::string subject = "AWS " + api.region + ": " + spec.Subject();
  const Known<Subnets> subnets = region.subnets.Get(api, notes, spec.subnets);
  if (!subnets.ok()) return subnets.status();
  for (const Subnet& subnet : (*subnets)->found) {
    if (facts.zones->contains(subnet.zone) && CanJoinFrom(subnet, facts.cluster))
      facts.subnets.emplace(subnet.zone, subnet);
  }
  if (!spec.subnets.empty() && facts.subnets.empty()) notes.push_back(subject + "no subnet matches");
  // An alias has images for every architecture, so planning need not look them up.
  if (!spec.images.empty()) {
    const Known<Images> images = region.GetImages(api, spec, notes);
    if (!images.ok()) return images.status();
    facts.images = *images;
    if (facts.images->found.empty()) notes.push_back(subject + "no image matches");
  }
  facts.reservations = spec.reservations.empty() ? std::make_shared<const std::vector<Reservation>>()
                                                 : OrNothing(region.reservations.Get(api, notes, spec.reservations),
                                                             subject + "reservations are left out", notes);
  return absl::OkStatus();
}

absl::StatusOr<Facts> Gather(const Api& api, Region& region, const ClassSpec& spec, Notes& notes) {
  const Known<Types> types = region.types.Get(api, notes);
  if (!types.ok()) return types.status();
  const Known<std::map<std::string, Zone>> zones = region.zones.Get(api, notes);
  if (!zones.ok()) return zones.status();
  Facts facts{.types = *types, .zones = *zones, .now = api.Now()};
  // A class with no subnets is only planned with.
  if (!spec.subnets.empty()) GatherClusterFacts(api, region, facts, notes);
  if (absl::Status status = GatherClassFacts(api, region, spec, facts, notes); !status.ok()) return status;
  const Known<SpotPrices> spot = region.spot_prices.Get(api, notes, spec.windows());
  const Known<OnDemandPrices> on_demand = region.GetOnDemandPrices(api, spec.windows(), notes);
  facts.on_demand =
      OrNothing(on_demand,
                "AWS " + api.region + ": on-demand prices are built-in estimates, for the common families only", notes);
  if (!on_demand.ok())
    facts.on_demand = std::make_shared<const OnDemandPrices>(BuiltInPrices(api.region, spec.windows()));
  facts.spot = OrNothing(spot, "AWS " + api.region + ": spot offerings are left out", notes);
  return facts;
}

bool Suits(const TypeInfo& type, const ClassSpec& spec, const Facts& facts) {
  if (spec.windows() && type.hardware.arm64) return false;
  if (type.xen && (spec.tracks_connections || spec.prefixes > 0 || facts.cluster.ipv6())) return false;
  // Each prefix takes the place of an address, beside the interface's own.
  if (spec.prefixes > 0 && spec.prefixes >= type.hardware.addresses_per_interface) return false;
  // Amazon Linux 2023 needs a newer core than the first Graviton's.
  if (!spec.alias_version.empty() && spec.family == ImageFamily::kAl2023 && type.name.starts_with("a1.")) return false;
  return !facts.images || ImageFor(facts.images->found, type) != nullptr;
}

// A type is the same for every class, so that listings for several classes join; offerings carry the difference.
Offering Prototype(const InstanceType& listed, const Shape& shape, const ClassSpec& spec, const std::string& region) {
  Offering offering{.instance_type = listed.name,
                    .region = region,
                    .node_class = spec.name,
                    .billing_minimum = absl::Minutes(1),
                    .billing_increment = absl::Seconds(1)};
  if (spec.windows()) offering.labels = providers::WindowsLabels(spec.windows_year);
  for (const auto& [name, unused] : listed.capacity + shape.capacity) {
    const Quantity usual = listed.allocatable.Has(name) ? listed.allocatable.Get(name) : listed.capacity.Get(name);
    const bool same_capacity = shape.capacity.Get(name) == listed.capacity.Get(name);
    if (!same_capacity) offering.capacity[name] = shape.capacity.Get(name);
    if (!same_capacity || shape.allocatable.Get(name) != usual)
      offering.allocatable[name] = shape.allocatable.Get(name);
  }
  return offering;
}

InstanceType ListedType(const TypeInfo& type, const Shape& plain) {
  InstanceType listed{.name = type.name, .provider = kProviderName, .capacity = plain.capacity, .labels = type.labels};
  listed.image_defaults = DefaultsOfImages(type.hardware.vcpus, InterfaceLimitedPods(type.hardware));
  listed.devices = providers::NvidiaDevicesOf(listed);
  for (const auto& [name, amount] : plain.allocatable) {
    if (amount != plain.capacity.Get(name)) listed.allocatable[name] = amount;
  }
  return listed;
}

void AddZoneOfferings(const TypeInfo& type, const ClassSpec& spec, const Facts& facts, const Offering& in_zone,
                      std::vector<Offering>& offerings) {
  const Money credits = spec.unlimited_credits ? SurplusCreditPrice(type, spec.windows()) : Money();
  const auto add = [&](const char* capacity_type, Money price, const std::string& reservation) -> Offering& {
    Offering& offering = offerings.emplace_back(in_zone);
    offering.capacity_type = capacity_type;
    offering.price_per_hour = price + credits;
    offering.id = core::OfferingId(offering, reservation);
    return offering;
  };
  const auto on_demand = facts.on_demand->find(type.name);
  const auto spot = facts.spot->find({type.name, in_zone.zone});
  if (type.on_demand && on_demand != facts.on_demand->end()) add(kOnDemand, on_demand->second, "");
  if (type.spot && spot != facts.spot->end()) add(kSpot, spot->second, "");
  // Some types are sold only in capacity blocks, and so have no such price.
  const Money listed = on_demand == facts.on_demand->end() ? Money() : on_demand->second;
  for (const Reservation& each : *facts.reservations) {
    if (each.type != type.name || each.zone != in_zone.zone || each.windows != spec.windows()) continue;
    Offering& offering = add(kReserved, Money::Nanos(listed.nanos() / kReservedPriceDivisor + 1), each.id);
    offering.available = facts.now < each.closes() ? offering.available.value_or(each.available) : 0;
    offering.labels[kReservationLabel] = each.id;
    offering.labels[kReservationTypeLabel] = each.block ? kCapacityBlock : "default";
  }
}

void AddOfferings(const Api& api, const ClassSpec& spec, const Facts& facts, Inventory& inventory) {
  const ClassSpec plain = PlainClass(api.options());
  for (const auto& [name, type] : *facts.types) {
    if (!Suits(type, spec, facts)) continue;
    InstanceType listed = ListedType(type, ShapeOf(type, plain, api.options()));
    Offering offering = Prototype(listed, ShapeOf(type, spec, api.options()), spec, api.region);
    const size_t before = inventory.offerings.size();
    for (const auto& [zone_name, zone] : *facts.zones) {
      const auto subnet = facts.subnets.find(zone_name);
      if (!zone.types.contains(name) || (!spec.subnets.empty() && subnet == facts.subnets.end())) continue;
      offering.zone = zone_name;
      // They stay listed, so that running nodes keep their prices.
      offering.available = facts.shifted_zones.contains(zone.id) ? std::optional<int64_t>(0) : std::nullopt;
      offering.labels[kZoneIdLabel] = zone.id;
      if (subnet != facts.subnets.end()) offering.labels[kSubnetLabel] = subnet->second.id;
      AddZoneOfferings(type, spec, facts, offering, inventory.offerings);
    }
    if (inventory.offerings.size() > before) inventory.instance_types.push_back(std::move(listed));
  }
}

// These go by label, so that classes which share a subnet or a reservation share its quota.
void AddStockQuotas(const ClassSpec& spec, const Facts& facts, const AwsOptions& options, std::vector<Quota>& quotas) {
  const bool pods_draw = spec.pod_network != AwsPodNetwork::kOverlay && !facts.cluster.ipv6() &&
                         (!options.custom_networking || spec.windows());
  const bool prefixes = pods_draw && spec.pod_network == AwsPodNetwork::kVpcPrefixes;
  for (const auto& [zone, subnet] : facts.subnets) {
    if (subnet.ipv6_only) continue;
    quotas.push_back({.name = "free addresses of " + subnet.id + " in " + zone + (prefixes ? " for prefixes" : ""),
                      .requirements = {{kSubnetLabel, Operator::kIn, {subnet.id}}},
                      .amount = Quantity::Units(std::max<int64_t>(subnet.free_addresses, 0)),
                      .resource = "",
                      .per_node = Quantity::Units(prefixes ? kAddressesPerNodeWithPrefixes : 1),
                      .per_pod = Quantity::Units(pods_draw ? 1 : 0)});
  }
  for (const Reservation& reservation : *facts.reservations) {
    quotas.push_back({.name = "AWS reservation " + reservation.id,
                      .requirements = {{kReservationLabel, Operator::kIn, {reservation.id}}},
                      .amount = Quantity::Units(reservation.available)});
  }
}

}  // namespace

absl::StatusOr<Inventory> ListRegion(const Api& api, Region& region, const ClassSpec& spec) {
  Inventory inventory;
  if (!CanJoinFrom(api.region, api.options())) {
    inventory.notes.push_back("AWS " + api.region + " is left out: an EKS cluster's nodes must be in its own VPC");
    return inventory;
  }
  const absl::StatusOr<Facts> facts = Gather(api, region, spec, inventory.notes);
  if (!facts.ok()) return facts.status();
  AddOfferings(api, spec, *facts, inventory);
  absl::StatusOr<std::vector<Quota>> vcpus = region.GetVcpuQuotas(api, *facts->types, inventory.notes);
  if (vcpus.ok()) {
    inventory.quotas = *std::move(vcpus);
  } else {
    inventory.notes.push_back("AWS " + api.region +
                              ": vCPU quotas are not known: " + std::string(vcpus.status().message()));
  }
  AddStockQuotas(spec, *facts, api.options(), inventory.quotas);
  return inventory;
}

}  // namespace stowage::aws
