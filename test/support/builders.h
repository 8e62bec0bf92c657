// Small builders for tests, over a made-up catalog.
//
//   Problem problem = SmallProblem();
//   problem.pods.push_back(Pods("web", 6).Cpu("500m").SpreadOver(kZoneLabel));
//   problem.pools.push_back(Pool("spot").Require(In(kCapacityTypeLabel, {kSpot})));
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "stowage/catalog.h"
#include "stowage/problem.h"

namespace stowage::testing {

inline constexpr char kGpu[] = "example.com/gpu";
inline constexpr char kFamilyLabel[] = "example.com/family";

// These throw on a misspelling, which fails the test.
inline Quantity Amount(const std::string& text) { return Quantity::Parse(text).value(); }  // NOLINT(*-optional-access)
inline Money Dollars(const std::string& text) { return Money::Parse(text).value(); }       // NOLINT(*-optional-access)

inline Requirement In(std::string key, std::vector<std::string> values) {
  return {std::move(key), Operator::kIn, std::move(values)};
}
inline Requirement NotIn(std::string key, std::vector<std::string> values) {
  return {std::move(key), Operator::kNotIn, std::move(values)};
}
inline Requirement Exists(std::string key) { return {std::move(key), Operator::kExists}; }
// Selects the pods of Pods(name, ...).
inline Requirements App(const std::string& name) { return {In("app", {name})}; }

// A pod set with the label app=name, whose pods ask for 1 CPU and 1Gi unless told otherwise.
class Pods {
 public:
  explicit Pods(const std::string& name, int replicas = 1) : set_{.name = name, .replicas = replicas} {
    set_.spec.labels["app"] = name;
    Cpu("1").Memory("1Gi");
  }
  operator PodSet() const { return set_; }  // NOLINT(google-explicit-constructor)
  DaemonSet AsDaemonSet() const { return {set_.name, set_.namespace_name, set_.spec}; }

  // For any field that has no method here: Edit([](PodSpec& spec) { ... }).
  template <typename Change>
  Pods& Edit(Change change) {
    change(set_.spec);
    return *this;
  }
  Pods& Request(const std::string& resource, const std::string& amount) {
    return Edit([&](PodSpec& spec) { spec.requests[resource] = Amount(amount); });
  }
  Pods& Cpu(const std::string& amount) { return Request(kCpu, amount); }
  Pods& Memory(const std::string& amount) { return Request(kMemory, amount); }
  Pods& Label(const std::string& key, const std::string& value) {
    return Edit([&](PodSpec& spec) { spec.labels[key] = value; });
  }
  Pods& Select(const std::string& key, const std::string& value) {
    return Edit([&](PodSpec& spec) { spec.node_selector[key] = value; });
  }
  Pods& Prefer(int weight, const Requirement& requirement) {
    return Edit([&](PodSpec& spec) { spec.node_preferences.push_back({weight, {requirement}}); });
  }
  Pods& Tolerate(const std::string& key) {
    return Edit([&](PodSpec& spec) { spec.tolerations.push_back({.key = key}); });
  }
  // A weight makes these two a preference.
  Pods& Near(const std::string& app, const std::string& key, int weight = 0) {
    return Edit([&](PodSpec& spec) { spec.affinity.push_back({key, App(app), {}, {}, weight}); });
  }
  Pods& Avoid(const std::string& app, const std::string& key = kHostnameLabel, int weight = 0) {
    return Edit([&](PodSpec& spec) { spec.anti_affinity.push_back({key, App(app), {}, {}, weight}); });
  }
  Pods& SpreadOver(const std::string& key, int max_skew = 1, bool required = true) {
    return Edit([&](PodSpec& spec) { spec.spreads.push_back({key, App(spec.labels["app"]), max_skew, required}); });
  }
  Pods& Port(int port) {
    return Edit([&](PodSpec& spec) { spec.host_ports.push_back({.port = port}); });
  }
  Pods& Mount(const Volume& volume) {
    return Edit([&](PodSpec& spec) { spec.volumes.push_back(volume); });
  }
  Pods& Priority(int priority) {
    return Edit([&](PodSpec& spec) { spec.priority = priority; });
  }
  Pods& InGroup(const Group& group) {
    return Edit([&](PodSpec& spec) { spec.group = group; });
  }
  Pods& InNamespace(const std::string& name) {
    set_.namespace_name = name;
    return *this;
  }
  Pods& Role(PodRole role) {
    set_.role = role;
    return *this;
  }
  // Adds running pods beside the replicas, named "name-r0", "name-r1", ...
  Pods& RunningOn(const std::string& node, int count = 1) {
    for (int i = 0; i < count; ++i) set_.pods.push_back({set_.name + "-r" + std::to_string(set_.pods.size()), node});
    return *this;
  }

 private:
  PodSet set_;
};

// A pool that allows all that the home region offers, unless told otherwise.
class Pool {
 public:
  explicit Pool(const std::string& name) : pool_{.name = name} {}
  operator NodePool() const { return pool_; }  // NOLINT(google-explicit-constructor)

  template <typename Change>
  Pool& Edit(Change change) {
    change(pool_);
    return *this;
  }
  Pool& Require(const Requirement& requirement) {
    return Edit([&](NodePool& pool) { pool.requirements.push_back(requirement); });
  }
  Pool& OnDemand() { return Require(In(kCapacityTypeLabel, {kOnDemand})); }
  Pool& AnyRegion() { return Require(Exists(kRegionLabel)); }
  Pool& Label(const std::string& key, const std::string& value) {
    return Edit([&](NodePool& pool) { pool.labels[key] = value; });
  }
  Pool& Tainted(const std::string& key, TaintEffect effect = TaintEffect::kNoSchedule) {
    return Edit([&](NodePool& pool) { pool.taints.push_back({key, "", effect}); });
  }
  Pool& Weight(int weight) {
    return Edit([&](NodePool& pool) { pool.weight = weight; });
  }
  Pool& Limit(const std::string& resource, const std::string& amount) {
    return Edit([&](NodePool& pool) { pool.limits[resource] = Amount(amount); });
  }
  Pool& Spread(const NodeSpread& spread) {
    return Edit([&](NodePool& pool) { pool.spreads.push_back(spread); });
  }
  Pool& Declare(const ResourceRule& rule) {
    return Edit([&](NodePool& pool) { pool.resources.push_back(rule); });
  }

 private:
  NodePool pool_;
};

// Linux, with room for 110 pods, and all of it allocatable. The family is the name up to its first dot.
inline InstanceType Type(const std::string& name, int cpus, int gibibytes, const std::string& arch = "amd64") {
  return {.name = name,
          .provider = "example",
          .capacity = {{kCpu, Quantity::Units(cpus)},
                       {kMemory, Quantity::Mebibytes(1024) * gibibytes},
                       {kPods, Quantity::Units(110)}},
          .labels = {{kArchLabel, arch}, {kOsLabel, "linux"}, {kFamilyLabel, name.substr(0, name.find('.'))}}};
}

// The region is the zone up to its last dash.
inline Offering Offer(const std::string& type, const std::string& zone, Money price,
                      const std::string& capacity_type = kOnDemand) {
  return {.instance_type = type,
          .region = zone.substr(0, zone.rfind('-')),
          .zone = zone,
          .capacity_type = capacity_type,
          .price_per_hour = price};
}

// The id that a catalog gives to such an offering.
inline std::string OfferingId(const std::string& type, const std::string& zone,
                              const std::string& capacity_type = kOnDemand) {
  return type + '/' + zone.substr(0, zone.rfind('-')) + '/' + zone + '/' + capacity_type;
}

// Zones east-a, east-b and east-c at home, and west-a at a tenth more. Spot costs 40% of on-demand.
//
//   type     CPUs  GiB  on-demand
//   gen.2       2    8  0.10
//   gen.4       4   16  0.19
//   gen.8       8   32  0.36
//   gen.16     16   64  0.70
//   cpu.8       8   16  0.32
//   mem.4       4   32  0.24
//   arm.4       4   16  0.15  arm64
//   gpu.8       8   32  1.00  one kGpu; only in east-b and west-a
inline Inventory SmallInventory() {
  Inventory inventory;
  const auto add = [&](const InstanceType& type, int cents, const std::vector<std::string>& zones) {
    inventory.instance_types.push_back(type);
    for (const std::string& zone : zones) {
      const Money price = Money::Nanos(zone == "west-a" ? 11'000'000 : 10'000'000) * cents;
      inventory.offerings.push_back(Offer(type.name, zone, price));
      inventory.offerings.push_back(Offer(type.name, zone, PriceChange{.scale = 400'000}.Apply(price), kSpot));
    }
  };
  const std::vector<std::string> everywhere = {"east-a", "east-b", "east-c", "west-a"};
  add(Type("gen.2", 2, 8), 10, everywhere);
  add(Type("gen.4", 4, 16), 19, everywhere);
  add(Type("gen.8", 8, 32), 36, everywhere);
  add(Type("gen.16", 16, 64), 70, everywhere);
  add(Type("cpu.8", 8, 16), 32, everywhere);
  add(Type("mem.4", 4, 32), 24, everywhere);
  add(Type("arm.4", 4, 16, "arm64"), 15, everywhere);
  InstanceType gpu = Type("gpu.8", 8, 32);
  gpu.capacity[kGpu] = Quantity::Units(1);
  add(gpu, 100, {"east-b", "west-a"});
  return inventory;
}

inline std::shared_ptr<const Catalog> CatalogOf(Inventory inventory) {
  return Catalog::Create(std::move(inventory)).value();
}

// The small catalog under the `cheapest` policy, with no pool yet.
inline Problem SmallProblem() {
  return {.catalog = CatalogOf(SmallInventory()), .home_region = "east", .policy = Policy::Cheapest()};
}

// A ready node as the pool would have got it from the offering. With an empty pool name, it belongs to none.
inline Node RunningNode(const Catalog& catalog, const std::string& name, const std::string& offering_id,
                        const std::string& pool = "default") {
  const Offering& offering = *catalog.FindOffering(offering_id);
  Node node = {.name = name,
               .labels = catalog.LabelsOf(offering),
               .capacity = catalog.CapacityOf(offering),
               .allocatable = catalog.AllocatableOf(offering),
               .offering_id = offering_id};
  if (!pool.empty()) node.labels[kNodePoolLabel] = pool;
  return node;
}

}  // namespace stowage::testing
