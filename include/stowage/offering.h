// What a cloud sells, and how much of it can be had.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "stowage/devices.h"
#include "stowage/kubelet.h"
#include "stowage/money.h"
#include "stowage/requirements.h"
#include "stowage/resources.h"

namespace stowage {

// Values of kCapacityTypeLabel.
inline constexpr char kOnDemand[] = "on-demand";
inline constexpr char kSpot[] = "spot";
inline constexpr char kReserved[] = "reserved";

struct InstanceType {
  std::string name;
  std::string provider;
  Resources capacity;
  Resources allocatable;  // a resource left out is allocatable in full
  Labels labels;
  // With an entry for an offering's operating system, stated kubelet settings replace these, so allocatable may rise
  // or fall. With none it can only fall.
  std::vector<ImageDefaults> image_defaults;
  std::vector<DeviceSlice> devices;  // as their drivers will publish them

  bool operator==(const InstanceType&) const = default;
};

// One instance type in one place at one price.
struct Offering {
  // Stable, opaque and unique in a catalog. If empty, the catalog makes one from the fields below.
  std::string id;
  std::string instance_type;
  std::string region;
  std::string zone;  // empty in a region without zones
  std::string capacity_type = kOnDemand;
  Money price_per_hour;
  std::optional<int64_t> available;  // how many more can be launched; missing is unlimited
  // If set, only pools that name this node class launch it, and its resources already reflect the class.
  std::string node_class;
  // These override the type's.
  Labels labels;
  Resources capacity;
  Resources allocatable;
  // A machine's time is billed as at least the minimum, and in whole increments. Zero is by the moment.
  absl::Duration billing_minimum;
  absl::Duration billing_increment;
  // Keys of labels. A pool launches this only if it names the value of each: by a requirement `In`, by a label, or by
  // its node class's `os`.
  std::vector<std::string> on_request;

  bool operator==(const Offering&) const = default;
};

// An allowance that a set of nodes draws on: stock, vCPUs of a family, a subnet's addresses, a commitment.
// A node whose labels match draws its capacity of `resource`, plus `per_node`, plus `per_pod` for each of its pods.
struct Quota {
  std::string name;
  Requirements requirements;
  Quantity amount;
  std::string resource = kNodes;  // may be empty
  Quantity per_node;
  Quantity per_pod;  // drawn by the pods of new nodes, daemon pods included
  // False: `amount` is what is left. True: it is the total, and running and booting nodes draw on it too.
  bool counts_running = false;
  // Makes it a commitment, which forbids nothing: matching nodes have this price while the amount lasts.
  // A commitment has no `per_pod`.
  std::optional<PriceChange> discount;

  bool operator==(const Quota&) const = default;
};

// A catalog's contents, as a provider lists them.
struct Inventory {
  std::vector<InstanceType> instance_types;
  std::vector<Offering> offerings;
  std::vector<Quota> quotas;
  // What a reader of the plan should know: that prices are estimates, or old, or that a region is missing.
  std::vector<std::string> notes;

  bool operator==(const Inventory&) const = default;
};

}  // namespace stowage
