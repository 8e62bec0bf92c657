// What the controller shows of itself: Prometheus metrics, and whether it is ready and alive.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kube/controller/pulse.h"
#include "stowage/requirements.h"

namespace stowage::controller {

// One with buckets is a histogram, one whose name ends in "_total" a counter, and any other a gauge.
struct Metric {
  std::string_view name;
  std::string_view help;
  std::span<const double> buckets;  // their upper bounds
};

inline constexpr double kSecondsBuckets[] = {1, 2.5, 5, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, 900, 1800, 3600};

inline constexpr Metric kLeader{"stowage_leader", "1 while this replica holds the lease"};
inline constexpr Metric kPendingPods{"stowage_pending_pods", "Pending pods that Stowage answers for"};
inline constexpr Metric kClaims{"stowage_claims", "Machines, by pool and phase"};
inline constexpr Metric kPrice{"stowage_price_dollars_per_hour", "The list price of each pool's machines"};
inline constexpr Metric kClusterPrice{"stowage_cluster_price_dollars_per_hour",
                                      "The price of Stowage's nodes when the lower bound was found"};
inline constexpr Metric kLowerBound{"stowage_lower_bound_dollars_per_hour",
                                    "The least that those nodes' pods could cost"};
inline constexpr Metric kSaved{"stowage_saved_dollars_per_hour_total", "What consolidation has taken off the price"};
inline constexpr Metric kEvictions{"stowage_evictions_total", "Pods evicted, by why their node went"};
inline constexpr Metric kPaused{"stowage_disruption_paused", "1 while only interruptions take nodes away"};
inline constexpr Metric kPoolReady{"stowage_pool_ready", "1 while the pool is Ready"};
inline constexpr Metric kUnreadable{"stowage_unreadable_objects", "Objects that cannot be read, by kind"};
inline constexpr Metric kFailingWatches{"stowage_watch_failing", "1 for each resource that cannot be watched"};
inline constexpr Metric kEventCount{"stowage_events_total", "Events, by reason"};
inline constexpr Metric kCloudCalls{"stowage_cloud_calls_total", "Calls to the cloud, by call and code"};
inline constexpr Metric kWrites{"stowage_cluster_writes_total", "Changes to the cluster, by action and code"};
inline constexpr Metric kSteps{"stowage_steps_total", "Turns of the provisioner"};
inline constexpr Metric kStepSeconds{"stowage_step_seconds_total", "Time spent in those turns, solves included"};
inline constexpr Metric kPodPendingSeconds{"stowage_pod_pending_seconds", "How long pods waited to be bound",
                                           kSecondsBuckets};
inline constexpr Metric kLaunchSeconds{"stowage_launch_seconds", "From a claim to its ready node", kSecondsBuckets};
inline constexpr Metric kDrainSeconds{"stowage_drain_seconds", "From a node's cordon to the end of its drain",
                                      kSecondsBuckets};
inline constexpr Metric kDisruptions{"stowage_disruptions_total", "Nodes that have gone, by pool and cause"};
inline constexpr Metric kPoolUsage{"stowage_pool_usage", "What counts against each pool's limits, in base units"};
inline constexpr Metric kPoolLimit{"stowage_pool_limit", "Each pool's limits, in base units"};
inline constexpr Metric kPoolCondition{"stowage_pool_condition", "1 while the pool's condition is True"};
inline constexpr Metric kNodesDrifted{"stowage_nodes_drifted", "Nodes that have drifted, by pool"};
inline constexpr Metric kCatalogAge{"stowage_catalog_age_seconds", "Since the last good listing of offerings"};
inline constexpr Metric kProvidersFileValid{"stowage_providers_file_valid",
                                            "0 while a changed providers file is refused"};
inline constexpr Metric kDryRunNodes{"stowage_dry_run_nodes", "Nodes that a dry run would launch or remove"};
inline constexpr Metric kDryRunPrice{"stowage_dry_run_price_dollars_per_hour",
                                     "The cluster's price before and after a dry run's plan"};

// Safe to use from many threads.
class Metrics {
 public:
  using Series = std::map<Labels, double>;

  void Add(const Metric& metric, const Labels& labels = {}, double amount = 1);
  // Replaces every series of the metric.
  void Set(const Metric& metric, Series series);
  // Makes the gauge show the seconds since this steady time.
  void SetAge(const Metric& metric, absl::Time since);
  void Observe(const Metric& histogram, const Labels& labels, absl::Duration duration);
  // In Prometheus' text format.
  std::string Text() const;

  void SetReadiness(absl::Status status);
  absl::Status readiness() const;
  Pulse& pulse() { return pulse_; }
  const Pulse& pulse() const { return pulse_; }

 private:
  struct Family {
    Metric metric;
    Series series;                                  // of a histogram, the sums
    std::map<Labels, std::vector<int64_t>> counts;  // by bucket, and last of all
    absl::Time since = absl::InfiniteFuture();
  };

  mutable std::mutex mutex_;
  std::map<std::string_view, Family> families_;
  absl::Status readiness_ = absl::UnavailableError("starting");
  Pulse pulse_;
};

}  // namespace stowage::controller
