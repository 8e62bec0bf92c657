// Node pools, which say what may be launched, and the objects that shape their nodes.
//
//   NodePool pool{.name = "spot", .requirements = {{kCapacityTypeLabel, Operator::kIn, {kSpot}}}};
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "stowage/devices.h"
#include "stowage/disruption.h"
#include "stowage/kubelet.h"
#include "stowage/money.h"
#include "stowage/requirements.h"
#include "stowage/resources.h"
#include "stowage/taints.h"
#include "stowage/topology.h"

namespace stowage {

// How a provider builds a pool's machines. A pool that spans clouds has one class of the same name for each.
struct NodeClass {
  std::string name;
  std::string provider;  // the value of kProviderLabel that it is for; empty is any
  KubeletSettings kubelet;
  std::optional<Quantity> disk_size;
  // If set, an offering with this label has that many gigabytes of local disks, which serve as ephemeral storage.
  std::string local_disk_label;
  std::string os;                         // if set, the class only suits offerings with this kOsLabel
  std::string spec_json;                  // the object's whole spec, for the fields that only its provider reads
  std::optional<ImageRules> image_rules;  // if not those of each type's usual image
  // On the offerings that it can launch. One that lacks a label meets a requirement on it.
  Requirements requirements;

  bool operator==(const NodeClass&) const = default;
};

// A resource that a pool's nodes offer beyond the cloud's report. A later rule overrides an earlier one.
struct ResourceRule {
  enum class Kind {
    kFlat,          // `quantity`
    kShare,         // `quantity` percent of the capacity of `of`, rounded down to whole pages or units
    kFromRequests,  // hugepages only: as many as the node's pods ask for
  };
  std::string name;
  Kind kind = Kind::kFlat;
  Quantity quantity;
  std::string of;
  Requirements requirements;

  bool operator==(const ResourceRule&) const = default;
};

// A label that a pool's nodes get from their cloud or a controller. No launch asks for it, and no plan lists it.
struct ImpliedLabel {
  std::string key;
  // With no `source`, a label of the catalog or the pool comes first.
  std::optional<std::string> value;
  // If set, the label repeats this one of the catalog's, or is missing with it.
  std::string source;
  // If set, the source's values are translated by this, and any other gives `value`.
  Labels translations;

  // Null stands for a missing label.
  const std::string* ValueFor(const std::string* of_source) const {
    if (translations.empty()) return of_source;
    const std::string* translated = of_source == nullptr ? nullptr : FindLabel(translations, *of_source);
    return translated != nullptr || !value ? translated : &*value;
  }
  bool operator==(const ImpliedLabel&) const = default;
};

// The least that running nodes of one type report. It is believed over the catalog's estimate.
struct TypeReadings {
  std::string instance_type;
  std::string os = "linux";
  std::optional<Quantity> memory_capacity;     // what the kernel sees
  std::optional<Quantity> memory_allocatable;  // on the pool's own nodes
  Resources attach_limits;                     // each named with kAttachLimitPrefix

  bool operator==(const TypeReadings&) const = default;
};

enum class RegionPolicy {
  kHomeFirst,  // leave home only for pods that it cannot take
  kCheapest,
};

struct NodePool {
  std::string name;
  // The pool stays in the home region unless these hold `In` on the region or zone, or `Exists` on the region.
  // A requirement on a label of your own gives each node a value of it, chosen to suit its pods.
  Requirements requirements;
  Labels labels;
  std::vector<Taint> taints;
  std::vector<Taint> startup_taints;  // gone once a node is ready, so pods need not tolerate them
  int weight = 0;                     // a heavier pool is used first
  Resources limits;                   // on the capacity of running, booting and new nodes; kNodes counts them
  std::string node_class;
  KubeletSettings kubelet;  // overrides the class's
  RegionPolicy region_policy = RegionPolicy::kHomeFirst;
  std::vector<NodeSpread> spreads;
  std::vector<ResourceRule> resources;
  std::vector<std::string> ignored_resources;  // patterns, with `*` for any run of characters
  int headroom_percent = 0;                    // of each node's allocatable CPU and memory, which no plan fills
  std::optional<int> replicas;                 // a static pool: this many nodes, whatever the demand
  DisruptionPolicy disruption;
  // If its limit on kNodes is no choice of its owner's, the cause that refusals give in its place.
  std::string why_closed;
  std::vector<ImpliedLabel> implied_labels;
  std::vector<TypeReadings> readings;
  Labels opt_ins;  // count as named, for Offering::on_request
  std::vector<DeviceRule> devices;

  bool operator==(const NodePool&) const = default;
};

// Changes the price or resources of matching nodes. Where overlays disagree, the heaviest wins.
struct NodeOverlay {
  std::string name;
  int weight = 0;
  Requirements requirements;
  std::optional<PriceChange> price;
  Resources capacity;

  bool operator==(const NodeOverlay&) const = default;
};

}  // namespace stowage
