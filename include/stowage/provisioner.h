// The loop that keeps a cluster's machines matched to its pods, as a state machine with no threads, I/O or clock.
//
//   auto provisioner = *Provisioner::Create({});
//   std::vector<CloudResult> results;
//   while (true) {
//     Actions actions = provisioner->Step(ReadCluster(), std::exchange(results, {}), absl::Now());
//     ApplyToCluster(actions);
//     for (const CloudCall& call : actions.calls) results.push_back(Perform(provider, call));
//     if (results.empty()) WaitForChangeUntil(actions.wake_at);
//   }
//
// stowage/driver.h runs this loop with calls in parallel. All that must outlast a crash is in the claims, so a new
// Provisioner takes over from a snapshot alone. Only one may act on a cluster at a time.
//
// Later releases add fields only at the ends of these structs, and only methods that have defaults.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/cloud_call.h"
#include "stowage/consolidate.h"
#include "stowage/problem.h"
#include "stowage/room_request.h"

namespace stowage {

// Each launch asks for this label, whose value is its claim's name. A provider may leave it out if its nodes report
// their machine's id as their provider id, which ties them to their claims first in any case.
inline constexpr char kClaimLabel[] = "stowage.dev/claim";
// Keeps daemon pods that have been evicted from coming back. See Claim::evicting.
inline constexpr char kDrainingTaint[] = "stowage.dev/draining";

enum class ClaimPhase {
  kLaunching,    // the machine may or may not exist
  kBooting,      // it exists; its node is not ready, or waits for the rest of a group
  kReady,        // open to pods: lift ProvisionerOptions::startup_taints and any cordon
  kDraining,     // on its way out: keep the node cordoned
  kTerminating,  // the claim is erased once the machine and its node are gone
};

// Why launches are held back, for a pool or for some workloads.
struct LaunchFailure {
  std::vector<std::string> workloads;  // pod sets, as "namespace/name@digest of the spec"
  int workload_failures = 0;
  int pool_failures = 0;
  absl::Time next_try = absl::InfinitePast();
  std::string settings;  // a digest of the pool and its node class, as an edit of either lifts the hold
  std::string message;

  bool operator==(const LaunchFailure&) const = default;
};

// The record of one machine, from before its launch until it is gone. Store every field. To hand the provisioner a
// machine that it did not launch, store a kReady claim with a name, pool, machine id and node.
struct Claim {
  std::string name;
  std::string uid;       // starts with a digest of the cluster's id; "uid/attempt" is the launch's idempotency key
  int attempt = 1;       // one more than the launches of its pool that have just failed
  int64_t revision = 0;  // rises with each write
  std::string pool;
  ClaimPhase phase = ClaimPhase::kLaunching;
  absl::Time created = absl::InfinitePast();
  absl::Time phase_since = absl::InfinitePast();

  std::vector<Offering> offerings;  // best first; after the launch, the one that was launched
  // These three are what it boots with. After the launch, the labels also have all those of its offering: add any that
  // its Node lacks.
  Labels labels;
  std::vector<Taint> taints;
  Resources hugepages;
  Resources capacity;  // these two are expected of the first offering
  Resources allocatable;
  Resources requests;             // of the pods that it was planned for
  std::vector<std::string> pods;  // pending pods that it keeps room for

  std::string machine_id;
  std::string node;  // once it has registered

  bool at_risk = false;                          // the cloud has advised moving off it
  std::optional<RemovalCause> cause;             // why it is being drained
  absl::Time deadline = absl::InfiniteFuture();  // when it goes, drained or not
  // The one field that the store may change: true asks for the machine to be drained and terminated.
  bool released = false;

  // Its pool's, at the launch.
  std::optional<absl::Duration> expire_after;
  std::optional<absl::Duration> termination_grace_period;
  // Its pods are about to be evicted. Before storing this, take the node out of load balancers and taint it with
  // kDrainingTaint, NoSchedule. Undo both if it turns false again.
  bool evicting = false;
  // The cloud did not show the machine while its node stayed ready, so only a release gives it up.
  bool out_of_sight = false;
  // A claim with this outlasts its machine, for as long as the hold does.
  std::optional<LaunchFailure> failure;

  bool operator==(const Claim&) const = default;
};

struct Snapshot {
  // The cluster as it is. Give only nodes that have registered, and only pods' real nodes. `catalog` and `now` are
  // ignored. Nodes without a claim take pods and count against limits, but are never removed. NodeState::kDeleting
  // asks for a node's removal, so a cordon alone is no reason to give it. Nothing is bought for the pods of
  // `planning_only`, nor for the largest sets' `replicas` if all those together are over 150,000.
  Problem problem;
  // As stored. They may lag behind the writes, but a Provisioner's first snapshot must be up to date.
  std::vector<Claim> claims;
  // Tells this cluster from any other that shares its cloud account: the UID of the namespace kube-system. If empty,
  // the identity in the stored claims is kept, or a new one is made.
  std::string cluster_id;
  // Why each pool that could not be read, or that lacks something, is closed. It launches nothing, and its nodes go
  // only if they are deleted or interrupted. It need not be in `problem`.
  std::map<std::string, std::string> faulty_pools;
  // The names of stored claims that could not be read. Their machines and nodes are left alone.
  std::vector<std::string> unreadable_claims;
  // A reading of a clock that is never set, taken with `now`. With it, timers also withstand steps forward.
  std::optional<absl::Duration> uptime;
  // Change it when the provider has been set up anew. All is then listed again, and holds on launches are lifted.
  int64_t provider_generation = 0;
  std::map<std::string, RoomRequest> requests;  // by "namespace/name"
};

// How a driver gets pods onto the nodes that they are placed on. docs/controller.md describes each.
enum class Steering { kReserve, kNominate, kBind, kNone };

struct Placement {
  std::string pod;  // "namespace/name"
  std::string node;

  bool operator==(const Placement&) const = default;
};

// The pod's `controller.kubernetes.io/pod-deletion-cost`: a ReplicaSet that shrinks deletes its lowest first.
struct DeletionCost {
  std::string pod;  // "namespace/name"
  int32_t cost = 0;

  bool operator==(const DeletionCost&) const = default;
};

struct Event {
  std::string reason;  // an open-ended code, such as "LAUNCHED" or "LAUNCHES_STOPPED"
  bool warning = false;
  std::string claim;              // what it concerns, if anything
  std::vector<std::string> pods;  // likewise
  std::string message;            // one sentence, which may quote users' and clouds' text

  bool operator==(const Event&) const = default;
};

struct MachineDrift {
  std::string claim;
  std::string message;  // as in Machine::drift

  bool operator==(const MachineDrift&) const = default;
};

// Carry these out in the order of the fields. Any change to the cluster may fail or be lost: a later snapshot shows
// that, and it is asked for again. Nothing is launched, drained or terminated until a snapshot shows its claim stored.
struct Actions {
  std::vector<Placement> placements;      // steer or bind these pending pods, in this order
  std::vector<Claim> store;               // create or replace, keeping `released`
  std::vector<std::string> evict;         // pods, through the Eviction API
  std::vector<std::string> delete_nodes;  // their machines are gone, so lift any finalizer of your own
  std::vector<std::string> erase;         // claims
  std::vector<CloudCall> calls;           // may run in parallel; each needs exactly one result, if only a timeout
  std::vector<Event> events;
  // Step again by then, and sooner if the cluster changes or a result comes.
  absl::Time wake_at = absl::InfiniteFuture();
  // Along with `evict`: delete these pods, whatever protects them, as their node's deadline is near.
  std::vector<std::string> delete_pods;
  // The nodes that keep room for the successors of `evict`.
  std::vector<std::string> destinations;
  // Before `evict`: all the nodes that a scheduler should now use only if it must, as by a PreferNoSchedule taint.
  std::vector<std::string> shunned;
  // If present, all the costs that pods should now have; a pod that is left out has none. They can wait, and should
  // yield to costs that the user has set.
  std::optional<std::vector<DeletionCost>> deletion_costs;
  // What the savings that have just been completed take off the cluster's price.
  Money saved_per_hour;
  // These two are only to be shown. Each comes whole: once it is first known, and then whenever it changes.
  std::optional<std::vector<KeptNode>> kept;        // why each ready claim's node stays
  std::optional<std::vector<MachineDrift>> drifts;  // the machines that the provider finds drifted
  // What to store for each of the snapshot's requests that is pending or provisioned.
  std::map<std::string, RequestStatus> requests;
};

struct ProvisionerOptions {
  // Its seed also goes into claims' names.
  SolveOptions solve;
  ConsolidateOptions consolidate;
  // Every machine boots with these, so that pods can be steered to it before others land. Planning ignores them.
  std::vector<Taint> startup_taints;

  // Pending pods are solved once none has come for `batch_idle`, or the first has waited for `batch_max`.
  absl::Duration batch_idle = absl::Seconds(1);
  absl::Duration batch_max = absl::Seconds(10);
  // How often refused pods, headroom and static pools are solved again.
  absl::Duration retry_interval = absl::Seconds(30);
  absl::Duration consolidation_interval = absl::Minutes(1);
  absl::Duration offerings_interval = absl::Minutes(5);
  absl::Duration machines_interval = absl::Seconds(30);
  absl::Duration interruptions_interval = absl::Seconds(5);

  absl::Duration launch_timeout = absl::Minutes(5);         // for a launch that gets no clear answer
  absl::Duration registration_timeout = absl::Minutes(15);  // from the launch to a ready node
  absl::Duration placement_timeout = absl::Minutes(1);      // room is kept this long for a pod that does not bind
  absl::Duration drain_timeout = absl::Minutes(15);         // a drain that gets no further is called off
  absl::Duration listing_lag = absl::Minutes(2);            // the longest that a cloud leaves a new machine unlisted

  // Once this many launches in a row have failed a pool or a workload, it gets one try after each pause. The pause
  // doubles, up to 20 minutes.
  int max_failed_launches = 3;
  absl::Duration failed_launch_pause = absl::Minutes(5);

  absl::Duration detach_timeout = absl::Minutes(5);  // for a drained node's volumes

  // Whether Actions::shunned is asked for, and a drain evicts for a few destinations at a time to make use of it.
  bool shun_nodes = true;
  // Whether Actions::deletion_costs is.
  bool order_deletions = true;
  // A saving pays `consolidate`'s charges in full if the cluster is expected to stay as it is for this long, and more
  // if it is not. Zero turns that off.
  absl::Duration payback_horizon = absl::Hours(6);
};

// For one thread at a time. The same calls give the same actions.
class Provisioner {
 public:
  // InvalidArgument names an option that is out of range.
  static absl::StatusOr<std::unique_ptr<Provisioner>> Create(ProvisionerOptions options = {});
  virtual ~Provisioner() = default;

  // `results` answer earlier calls, in any order; one with the id 0 may bring interruptions that no call asked for.
  // `now` is the time of day, and may be set back. Takes as long as the solves that are due, and keeps no reference to
  // its arguments. Failures come back as events, and the work is tried again.
  virtual Actions Step(const Snapshot& snapshot, std::vector<CloudResult> results, absl::Time now) = 0;
};

}  // namespace stowage
