// Replays a scenario on the fake provider in virtual time. Link stowage::sim.
//
//   Scenario scenario{.problem = problem, .duration = absl::Hours(6)};
//   scenario.events.push_back(
//       {.at = absl::Hours(1), .kind = ScenarioEvent::Kind::kScale, .workload = "default/web", .count = 40});
//   absl::StatusOr<SimulationReport> report = Simulate(scenario);
//
// docs/simulator.md says what is modelled. These functions keep no state, so any number of calls may run at once.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "stowage/fake_provider.h"
#include "stowage/provisioner.h"

namespace stowage {

struct ScenarioEvent {
  static constexpr int kUnsetCount = std::numeric_limits<int>::min();

  // Each kind reads the fields that its comment names. If they are not set, they are as in a scenario file: one pod
  // arrives, all spot machines are interrupted with 2 minutes' notice, a crash lasts 30 seconds, and all else lasts to
  // the end. kScale must have a count.
  enum class Kind {
    kScale,         // `workload` gets `count` pods
    kArrive,        // `workload` gets `count` more pods, which leave after `duration`
    kStockOut,      // offerings within `scope` cannot be launched for `duration`
    kPrice,         // offerings within `scope` cost `price` of the catalog's figure
    kInterrupt,     // up to `count` spot machines within `scope` are taken back after a notice of `duration`
    kZoneOutage,    // the zone `place` loses its machines, and launches none for `duration`
    kRegionOutage,  // the region `place` answers no call for `duration`
    kFaults,        // from now on, `faults`, `lost_writes` and `stuck_pods` hold
    kCrash,         // the policy dies part of the way through its next actions, and starts afresh after `duration`
    kRoll,          // `workload` replaces its pods as a Deployment does, within `max_surge` and `max_unavailable`
  };
  absl::Duration at;  // from the start
  Kind kind = Kind::kScale;
  std::string workload;  // a pod set, as "namespace/name"
  int count = kUnsetCount;
  absl::Duration duration = kUnsetDuration;
  Requirements scope;  // on offerings' labels
  PriceChange price;
  std::string place;
  FakeFaults faults;
  double lost_writes = 0;  // the chance that a change to the cluster is dropped
  double stuck_pods = 0;   // the chance that an evicted pod is terminating for as long as its machine runs
  CountOrPercent max_surge = {.value = 25, .percent = true};
  CountOrPercent max_unavailable = {.value = 25, .percent = true};
  std::string pod;  // for kArrive: the first pod's name, if not one after its workload

  bool operator==(const ScenarioEvent&) const = default;
};

struct Scenario {
  // These also hold for a `cloud` that does not set them.
  static constexpr absl::Duration kBootDelay = absl::Seconds(60);
  static constexpr absl::Duration kTerminationDelay = absl::Seconds(30);

  // The catalog is what the cloud sells, and `now` is the start. The cluster starts with no nodes, and all pods
  // pending.
  Problem problem;
  std::vector<ScenarioEvent> events;  // in any order; those at one time happen in the order given
  absl::Duration duration = absl::Hours(24);
  absl::Duration sample_interval = absl::Minutes(5);
  // Its clock is the simulator's, and its seed also chooses the pods and machines that events hit.
  FakeProviderOptions cloud = {.boot_delay = kBootDelay, .termination_delay = kTerminationDelay};
  absl::Duration call_delay = absl::Seconds(1);    // from a call to the cloud to its result
  absl::Duration pod_startup = absl::Seconds(10);  // from binding to being ready
  Resources hidden;                                // how much less each real node has than its pool promises
  ProvisionerOptions provisioner = {.solve = {.effort = Effort::kFast},
                                    .consolidate = {.solve = {.effort = Effort::kFast}}};
  absl::Duration pod_shutdown;  // from its deletion until a pod is gone, but at most its Pod::termination_grace
  // With this, a model of kube-scheduler places the pods, steered as the controller would. Without, they bind where the
  // policy places them and nowhere else: a file's `exact`.
  std::optional<Steering> steering = Steering::kReserve;
};

struct SimulationSample {
  absl::Duration at;
  int64_t machines = 0;
  int64_t running_pods = 0;  // neither count takes in daemon pods
  int64_t pending_pods = 0;
  Money price_per_hour;
  // These are totals since the start.
  Money cost;
  int64_t launches = 0;
  int64_t evictions = 0;         // pods that the policy evicted, or whose machine it terminated
  int64_t lost_pods = 0;         // pods whose machine the cloud took
  Money booting_price_per_hour;  // the part of `price_per_hour` for machines that have yet to boot

  bool operator==(const SimulationSample&) const = default;
};

// A pod and its successors. Times count from the start, and are infinite for what had not happened by the end.
struct PodRecord {
  std::string name;      // the first pod's, as "namespace/name"
  std::string workload;  // likewise
  absl::Duration created;
  absl::Duration bound = absl::InfiniteDuration();  // for the first time
  absl::Duration ended = absl::InfiniteDuration();
  absl::Duration pending;  // these two are sums, and make up its life
  absl::Duration running;
  std::string node;  // the last that it was bound to, if any
  std::string instance_type;
  int64_t evictions = 0;
  int64_t losses = 0;     // of its machine to the cloud
  bool unserved = false;  // it was pending when it ended, or when the run did

  bool operator==(const PodRecord&) const = default;
};

// A machine. Times are as in a PodRecord.
struct NodeRecord {
  std::string name;
  std::string pool;
  std::string offering_id;
  std::string instance_type;
  std::string zone;
  std::string capacity_type;
  absl::Duration launched;
  absl::Duration ready = absl::InfiniteDuration();
  absl::Duration ended = absl::InfiniteDuration();
  Money price_per_hour;  // its last
  Money cost;
  int64_t pods = 0;  // that were bound to it, daemon pods aside
  int64_t evictions = 0;
  int64_t lost_pods = 0;

  bool operator==(const NodeRecord&) const = default;
};

// What a policy asked for against the rules. It had no effect.
struct RefusedAction {
  std::string action;   // "launch", "place", "evict" or "remove"
  std::string subject;  // the pod, as "namespace/name", or the node
  std::string reason;   // an open-ended code, such as "POD_ANTI_AFFINITY" or "BUDGET"
  std::string message;  // these two are of the first time
  absl::Duration at;
  int64_t count = 0;

  bool operator==(const RefusedAction&) const = default;
};

struct SimulationReport {
  std::vector<SimulationSample> samples;  // the last is the end
  int64_t pods = 0;                       // that ever existed, each counted once with its successors
  // Over those pods, of all the time that each spent pending.
  absl::Duration pending_median;
  absl::Duration pending_p99;
  absl::Duration pending_max;
  int64_t refused_placements = 0;  // for any reason
  int64_t refused_evictions = 0;   // by a pod disruption budget
  // Pods that wait cost nothing, so compare bills only where these are alike.
  int64_t unserved_pods = 0;     // see PodRecord::unserved
  absl::Duration pending_total;  // these two are summed over all pods
  absl::Duration running_total;
  std::vector<RefusedAction> refusals;  // one for each action, subject and reason, earliest first
  std::vector<PodRecord> pod_records;   // these two are oldest first
  std::vector<NodeRecord> node_records;

  bool operator==(const SimulationReport&) const = default;
};

// Its functions are only called from the thread that calls Simulate, and their arguments last for the call.
struct SimulationOptions {
  // Makes the policy, at the start and after each crash. If empty, Provisioner::Create(scenario.provisioner). A policy
  // of your own need store no claims: a machine registers under its launch's name. Each of its actions is verified, and
  // one that breaks a rule is refused. A refused call's result is FailedPrecondition, or ResourceExhausted at a limit.
  std::function<std::unique_ptr<Provisioner>()> make_policy;
  // Sees each step before it is carried out, less what a crash cuts off. The time is the snapshot's `problem.now`.
  std::function<void(const Snapshot&, const Actions&, FakeProvider&)> observe;
  Cancellation cancellation;
  // Sees each pod but a daemon pod as it is bound. A successor is created when the pod before it is evicted.
  std::function<void(const Placement&, absl::Time created, absl::Time now)> observe_binding;
};

// The same scenario gives the same report. InvalidArgument names the event or setting at fault; Cancelled; Internal if
// the policy keeps acting without letting time pass.
absl::StatusOr<SimulationReport> Simulate(const Scenario& scenario, const SimulationOptions& options = {});

// Reads a scenario file's text. `name` stands for it in messages; InvalidArgument gives the line and field.
absl::StatusOr<Scenario> ParseScenario(std::string_view name, std::string text, Problem problem);

}  // namespace stowage
