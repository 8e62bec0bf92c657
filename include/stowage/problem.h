// Everything that bears on whether a plan is valid. Plain values: a copy of a Problem shares only the catalog.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "stowage/disruption.h"
#include "stowage/offering.h"
#include "stowage/pod.h"
#include "stowage/pool.h"

namespace stowage {

class Catalog;  // in stowage/catalog.h

enum class NodeState {
  kReady,
  // Launched but not ready. It takes pods, keeps room for the daemon sets that have no pod on it yet, and has the
  // resources that its pool promises wherever it reports none.
  kBooting,
  kUnhealthy,    // takes no pods
  kInterrupted,  // takes no pods; the cloud is about to take it back
  kDeleting,     // takes no pods; already on its way out
};

// A machine that exists. It belongs to the pool that its kNodePoolLabel names, if the problem has that pool.
struct Node {
  std::string name;
  Labels labels;              // kHostnameLabel defaults to the name
  std::vector<Taint> taints;  // a cordon is the taint "node.kubernetes.io/unschedulable"
  Resources capacity;
  Resources allocatable;
  NodeState state = NodeState::kReady;
  std::string offering_id;              // if empty, the offering is found from the labels
  std::optional<Money> price_per_hour;  // if missing, the catalog's
  absl::Time created = absl::InfinitePast();
  absl::Time last_pod_change = absl::InfinitePast();  // `consolidate_after` counts from here
  absl::Time state_since = absl::InfinitePast();
  bool do_not_disrupt = false;
  bool drifted = false;     // for a cause that its labels do not show, such as a new image
  std::string provider_id;  // `spec.providerID`, which ties it to its machine
  // For a node that is kInterrupted or kDeleting: its Ready condition does not hold either.
  bool not_ready = false;
  // Persistent volumes whose data is on this machine alone. It stays until it is kDeleting or kInterrupted.
  std::vector<std::string> local_volumes;
  int attached_volumes = 0;  // that the cloud has yet to detach
  // What it was launched with. If missing, its pool's.
  std::optional<absl::Duration> expire_after;
  std::optional<absl::Duration> termination_grace_period;
  // What its drivers have published. While it is kBooting, it has those of its type for each driver that has not.
  std::vector<DeviceSlice> devices;
  std::vector<DeviceAllocation> allocations;

  bool operator==(const Node&) const = default;
};

// Guards against a plan that is cheap but brittle. The defaults are the `resilient` policy; zero lifts a setting. None
// keeps out a pod that could be placed, and Plan::policy_costs says what each adds to the price.
struct Policy {
  // Pods on a new node, daemon pods included, unless its pool or node class sets a number.
  int max_pods_per_node = 110;
  // Where its pool allows, a spot node can fall back on this many other types, each at most this much dearer. The
  // wish for spot variety adds no more than that to the price either.
  int spot_fallback_types = 5;
  int spot_fallback_premium_percent = 25;
  // Where the pools allow, no type makes up more than this share of a purchase of at least this many spot nodes.
  int max_spot_type_percent = 50;
  int large_spot_purchase = 10;
  // Part a workload's replicas among hosts where that costs nothing.
  bool part_replicas = true;
  // No node takes more than this share of a workload's replicas, rounded up. Jobs are exempt.
  int max_replica_percent = 50;
  // Consolidation never folds a workload that runs in several zones into one. Jobs are exempt.
  bool keep_zones = true;
  // A type with a kSpecialtyLabel is bought only where a pool or pod names it or asks for what it alone has, or where
  // nothing else fits.
  bool avoid_specialty_types = true;
  // A spread by nodes also keeps each domain's requested CPU within this many points of its share, or within one pod.
  int node_spread_load_points = 10;
  // In a stock-out, pods leave a tier when staying costs more than this many times the tier's price when in stock.
  int stock_out_price_factor = 3;
  // A soft spread sends no pod out of the home region.
  bool soft_spreads_stay_home = true;
  // A soft spread over hosts is met once its pods are even over this many hosts or more.
  int soft_spread_hosts = 3;

  static Policy Resilient() { return {}; }
  static Policy Cheapest() {
    return {.max_pods_per_node = 0,
            .spot_fallback_types = 0,
            .max_spot_type_percent = 0,
            .part_replicas = false,
            .max_replica_percent = 0,
            .keep_zones = false,
            .avoid_specialty_types = false,
            .node_spread_load_points = 0,
            .stock_out_price_factor = 0,
            .soft_spreads_stay_home = false,
            .soft_spread_hosts = 0};
  }
  bool operator==(const Policy&) const = default;
};

// Choices that hold for the whole cluster.
struct Settings {
  bool ignore_preferences = false;
  // Pods below this priority buy no nodes; they take the room that is left.
  std::optional<int32_t> priority_cutoff;
  // These get no new nodes.
  std::vector<std::string> impaired_zones;
  // Whether an impaired zone still counts as a domain, and so may hold a spread back.
  bool spreads_count_impaired_zones = false;
  // Whether a domain still counts when all that it offers is in Problem::sold_out.
  bool spreads_count_sold_out_domains = true;
  // For pods with no spread of their own. The selector of each is ignored: it counts the pods with the same labels.
  std::vector<PodSpread> default_spreads;
  // No node is drained or removed, unless the cloud is taking it back. Pending pods are still bought for.
  bool pause_disruption = false;
  // On the nodes that a provisioner ends by its own choice. If missing, 100, or as many as it has had at once in the
  // last hour if that is more.
  std::optional<int> max_terminations_per_hour;

  bool operator==(const Settings&) const = default;
};

struct Problem {
  std::shared_ptr<const Catalog> catalog;  // required
  // With none, one named "default" allows on-demand linux/amd64.
  std::vector<NodePool> pools;
  std::vector<PodSet> pods;
  std::vector<DaemonSet> daemon_sets;
  std::vector<Node> nodes;
  std::vector<NodeClass> node_classes;
  std::vector<NodeOverlay> overlays;
  std::vector<Quota> quotas;  // besides the catalog's
  // A passing stock-out: ids of offerings that cannot be launched for now, though the catalog lists them.
  std::vector<std::string> sold_out;
  std::vector<PodDisruptionBudget> pod_disruption_budgets;
  std::map<std::string, Labels> namespace_labels;
  // If empty, the first node's region, else that of the catalog's first offering.
  std::string home_region;
  Policy policy;
  Settings settings;
  absl::Time now = absl::UnixEpoch();
  // Pending pods that a plan places, but that a Provisioner buys nothing for, as they have not been made yet or wait in
  // another scheduler's queue. Each is "namespace/name", or "namespace/name-*" for all the `replicas` of that set.
  std::vector<std::string> planning_only;
  std::vector<DeviceClass> device_classes;
  // Devices that several nodes can reach. They are not modelled, so a pod with a claim that could get one is refused.
  std::vector<DeviceSlice> network_devices;
};

}  // namespace stowage
