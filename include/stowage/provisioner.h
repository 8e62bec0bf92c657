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
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/cloud_call.h"
#include "stowage/consolidate.h"
#include "stowage/problem.h"

namespace stowage {

// Each machine boots with this label, whose value is its claim's name.
inline constexpr char kClaimLabel[] = "stowage.dev/claim";

enum class ClaimPhase {
  kLaunching,    // the machine may or may not exist
  kBooting,      // it exists; its node is not ready, or waits for the rest of a group
  kReady,        // open to pods: lift ProvisionerOptions::startup_taints and any cordon
  kDraining,     // on its way out: keep the node cordoned
  kTerminating,  // the claim is erased once the machine and its node are gone
};

// The record of one machine, from before its launch until it is gone. Store every field. To hand the provisioner a
// machine that it did not launch, store a kReady claim with a name, pool, machine id and node.
struct Claim {
  std::string name;
  std::string uid;       // "uid/attempt" is the launch's idempotency key
  int attempt = 1;       // one more than the nodes that have already failed its pods
  int64_t revision = 0;  // rises with each write
  std::string pool;
  ClaimPhase phase = ClaimPhase::kLaunching;
  absl::Time created = absl::InfinitePast();
  absl::Time phase_since = absl::InfinitePast();

  std::vector<Offering> offerings;  // best first; after the launch, the one that was launched
  Labels labels;                    // these three are what it boots with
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

  bool operator==(const Claim&) const = default;
};

struct Snapshot {
  // The cluster as it is. Give only nodes that have registered, and only pods' real nodes. `catalog` and `now` are
  // ignored. Nodes without a claim take pods and count against limits, but are never removed. NodeState::kDeleting
  // asks for a node's removal, so a cordon alone is no reason to give it.
  Problem problem;
  // As stored. They may lag behind the writes, but a Provisioner's first snapshot must be up to date.
  std::vector<Claim> claims;
};

struct Placement {
  std::string pod;  // "namespace/name"
  std::string node;

  bool operator==(const Placement&) const = default;
};

struct Event {
  std::string reason;  // an open-ended code, such as "LAUNCHED" or "LAUNCHES_STOPPED"
  bool warning = false;
  std::string claim;              // what it concerns, if anything
  std::vector<std::string> pods;  // likewise
  std::string message;            // one sentence, which may quote users' and clouds' text

  bool operator==(const Event&) const = default;
};

// Carry these out in the order of the fields. Any change to the cluster may fail or be lost: a later snapshot shows
// that, and it is asked for again. Nothing is launched, drained or terminated until a snapshot shows its claim stored.
struct Actions {
  std::vector<Placement> placements;  // steer or bind these pending pods, in this order
  std::vector<Claim> store;           // create or replace, keeping `released`
  std::vector<std::string> evict;     // pods, through the Eviction API
  std::vector<std::string> delete_nodes;
  std::vector<std::string> erase;  // claims
  std::vector<CloudCall> calls;    // may run in parallel; each needs exactly one result, if only a timeout
  std::vector<Event> events;
  // Step again by then, and sooner if the cluster changes or a result comes.
  absl::Time wake_at = absl::InfiniteFuture();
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

  // Once this many nodes have failed a pod, nothing is bought for it for a pause, which doubles with each further one.
  int max_failed_launches = 3;
  absl::Duration failed_launch_pause = absl::Minutes(30);
};

// For one thread at a time. The same calls give the same actions.
class Provisioner {
 public:
  // InvalidArgument names an option that is out of range.
  static absl::StatusOr<std::unique_ptr<Provisioner>> Create(ProvisionerOptions options = {});
  virtual ~Provisioner() = default;

  // `results` answer earlier calls, in any order. `now` never runs backwards. Takes as long as the solves that are due,
  // and keeps no reference to its arguments. Failures come back as events, and the work is tried again.
  virtual Actions Step(const Snapshot& snapshot, std::vector<CloudResult> results, absl::Time now) = 0;
};

}  // namespace stowage
