// What the provisioner remembers between passes, and the cluster as one pass sees it.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/problem/free_nodes.h"
#include "core/problem/node_shape.h"
#include "core/provision/bookings.h"
#include "core/provision/claims.h"
#include "core/provision/device_view.h"
#include "core/provision/history.h"
#include "core/provision/offering_book.h"
#include "core/provision/search_pace.h"
#include "core/provision/seating.h"

namespace stowage::provision {

// Room that is kept for a pending pod.
struct Nomination {
  std::string worker;
  int64_t order = 0;          // of binding
  bool launched_for = false;  // the worker was bought for it
  bool tentative = false;     // it joined a launch late, so the launch's fallbacks may not suit it
  absl::Time placed = absl::InfiniteFuture();
  absl::Time queue_moved = absl::InfinitePast();  // when a pod that was placed about as early was last bound
};

// Room that is kept for a running pod, and then for the pod that replaces it.
struct SuccessorRoom {
  std::string pod;
  std::shared_ptr<const PodSet> set;  // without pods
  std::string from;
  std::string to;
  absl::Time expires = absl::InfiniteFuture();
  absl::Time evicted = absl::InfiniteFuture();  // when that was first asked for
  bool changes_domain = false;                  // of its workload's spread
};

// Where a workload that swings had its pods, and the nodes that are kept for those that are expected back.
struct Swing {
  std::shared_ptr<const PodSet> set;  // without pods
  std::map<std::string, int> seats;   // by node, since it last grew
  std::map<std::string, int> missing;
};

// A step of consolidation that is under way.
struct ActiveStep {
  Step step;  // its new nodes are among `existing_nodes`, under their claims' names
  std::vector<std::string> launched;
  std::map<std::string, SuccessorRoom> rooms;  // of the pods that have not left yet
  Money saving;                                // by the hour, once it is done
  bool draining = false;
  bool over = false;
  absl::Time progress;
  absl::Time next_check = absl::InfinitePast();
};

// The launches that have failed a pool or a workload since the last that worked. It is in force once they are enough.
struct LaunchHold {
  int failures = 0;  // launches that fail side by side are one
  absl::Time failed = absl::InfinitePast();
  absl::Time next_try = absl::InfinitePast();
  std::string pool;
  std::string settings;  // a digest of that pool
  std::string message;
  std::string record;  // the claim that stores it
};

// The nodes that the provisioner has ended by choice within the hour.
struct Terminations {
  std::deque<absl::Time> times;
  int64_t most_nodes = 0;
  absl::Time most_seen = absl::InfinitePast();
};

struct OpenCall {
  CloudCall::Kind kind;
  std::string subject;  // a claim or a node class
  absl::Time asked;
};

// A call that is made over and over, one at a time.
struct Poll {
  bool calling = false;
  absl::Time due = absl::InfinitePast();
};

struct State {
  ProvisionerOptions options;
  Clock clock;
  ClaimBook claims;
  OfferingBook offerings;
  Seating seating;
  devices::LoweringMemory device_memory;
  absl::Time lessons_expire = absl::InfinitePast();

  int64_t next_call = 1;
  std::map<int64_t, OpenCall> calls;
  Poll machines;
  Poll interruptions;
  std::map<std::string, absl::Time> orphans;  // by machine id, since when each has had no claim and no node
  std::map<std::string, absl::Time> alarms;   // when each was last raised
  Terminations terminations;

  std::map<std::string, LaunchHold> pool_holds;
  std::map<std::string, LaunchHold> workload_holds;
  std::map<std::string, absl::Time> last_good_launch;  // by pool

  // These are by pod, and hold only pending ones.
  std::map<std::string, Nomination> nominations;
  std::map<std::string, std::string> refusals;
  std::set<std::string> batch;
  int64_t next_order = 0;
  absl::Time batch_opened;
  absl::Time batch_grew;
  absl::Time last_purchase = absl::InfinitePast();
  absl::Time next_retry = absl::InfinitePast();
  absl::Time next_explanation = absl::InfinitePast();  // of the refusals that are known
  bool solve_now = false;
  bool crowded = false;  // the batch has a pod whose room another took

  std::map<std::string, Booking> bookings;  // by request

  History history;
  std::map<std::string, Swing> swings;            // by workload
  std::map<std::string, absl::Time> surge_since;  // by pending pod
  absl::Time next_deletion_costs = absl::InfinitePast();
  std::vector<DeletionCost> deletion_costs;
  size_t seating_hash = 0;  // a hash of the pods and nodes that they were worked out for
  absl::Time deletion_costs_sent = absl::InfinitePast();

  SearchPace search_pace;
  bool budget_bound = false;  // a budget held the last search back, so the next follows as soon as its steps are done
  std::deque<Step> queue;
  std::list<ActiveStep> active_steps;
  std::vector<SuccessorRoom> vacancies;                   // of pods that have left
  std::map<std::string, std::set<std::string>> siblings;  // by workload that has pods to move, those that were there
  std::map<std::string, absl::Time> evictions;            // asked for, by pod, and not yet seen
  std::map<std::string, absl::Time> deletions;            // likewise
  std::map<std::pair<std::string, std::string>, absl::Time> terminating_since;  // by pod and node
  absl::Time next_consolidation = absl::InfinitePast();
  absl::Time next_rescue = absl::InfinitePast();

  // As the last pass that had them gave or saw them.
  std::optional<std::vector<KeptNode>> kept;
  std::optional<std::vector<MachineDrift>> drifts;
  std::optional<int64_t> provider_generation;
};

// A machine as the provisioner knows it: by its node, its claim, or both.
struct Worker {
  const Node* node = nullptr;
  TrackedClaim* claim = nullptr;
  SeatedPods pods;
  ActiveStep* removed_by = nullptr;

  const std::string& name() const { return node != nullptr ? node->name : (*claim)->name; }
  bool In(ClaimPhase phase) const { return claim != nullptr && (*claim)->phase == phase; }
  // The step that is to remove it, if one is under way.
  ActiveStep* step() const { return removed_by != nullptr && !removed_by->over ? removed_by : nullptr; }
  NodeState State() const;
  bool TakesPods() const { return State() == NodeState::kReady || State() == NodeState::kBooting; }
  // Whether its node is ready and reports the resources that it was bought for.
  bool Up() const;
  bool RunsWorkload() const;
  // Those that would need a place if it went.
  int64_t PodsToPlace() const;
  bool Alive() const { return node != nullptr && core::IsAlive(*node); }
  // What its offering cost at the launch. Zero without a claim.
  Money Price() const {
    return claim == nullptr || (*claim)->offerings.empty() ? Money() : (*claim)->offerings.front().price_per_hour;
  }
  // The same in dollars, but never nothing, so that free nodes can be weighed against each other.
  double Weight() const { return std::max(Price(), core::kNegligiblePrice).dollars(); }
  bool HoldsData() const { return node != nullptr && !node->local_volumes.empty(); }
  // Whether the user has deleted it, or the cloud is taking it.
  bool LetGo() const;
};

// One call of Provisioner::Step.
class ProvisionPass {
 public:
  ProvisionPass(State& memory, const Snapshot& seen, const devices::Lowered* of_devices = nullptr);

  State& state;
  const ProvisionerOptions& options;
  const Snapshot& snapshot;
  const Problem& problem;
  const devices::Lowered* lowered;  // null, or what the snapshot's devices were lowered by
  // These stand in for the problem's, as core::NameClasses leaves them.
  std::vector<NodePool> pools;
  std::vector<NodeClass> node_classes;
  const absl::Time now;  // the own time of `state.clock`
  Actions actions;
  std::deque<Worker> workers;  // first those of the snapshot's nodes, in their order
  std::map<std::string, const PodSet*> pending;
  // Why each pool launches nothing, in the last view.
  std::map<std::string, std::string> closed_pools;
  // By name, the nodes that the last view for consolidating shows as do-not-disrupt though they are not, and why.
  std::map<std::string, KeptNode> withheld;
  const bool provider_changed;  // since the last pass

  // By the name of its node or its claim. Null if there is none.
  Worker* FindWorker(std::string_view name);
  // Its place in `workers`, or NameIndex::kMissing.
  int IndexOfWorker(std::string_view name) const;
  // As FindWorker, or null if it takes no pods.
  Worker* FindOpenWorker(std::string_view name);
  // The worker that has the machine's node. Null if there is none.
  Worker* FindNode(const Machine& machine);
  Worker& AddWorker(Claim claim);
  // Sets each worker's `removed_by`. Call it whenever the list of active steps changes.
  void LinkSteps();
  // As the snapshot has it. Null if it has none.
  const NodePool* FindPool(std::string_view name) const;
  const Seating& seating() const { return state.seating; }
  bool paused() const { return problem.settings.pause_disruption; }
  // The pools, classes and overlays on the present catalog, with no nodes or pods. Needs a catalog.
  const core::Cluster& rules();
  void RefreshCatalog();
  // A node may register without the labels in which its launch's offerings differed, and is about to be given them.
  // Call it once the answers to launches are in.
  void CompleteLabels();

  // Whether the time has come. If not, asks for a pass at that time.
  bool Due(absl::Time time);
  void Call(CloudCall call, std::string subject = "");
  void Note(std::string reason, const std::string& claim, std::string message);
  void Warn(std::string reason, const std::string& claim, std::string message, std::vector<std::string> pods = {});
  // A warning of something that lasts. It is repeated now and then for the same reason, claim and `subject`.
  void Alarm(std::string reason, const std::string& claim, std::string message, std::string_view subject = {});

  void StartDraining(TrackedClaim& claim, RemovalCause cause);
  // Gives up on the claim's machine.
  void Retire(TrackedClaim& claim) const;
  // Whether the cloud is about to take a machine that still runs pods.
  bool IsInHurry() const;
  // The options for a solve, which must not keep pods waiting on a machine that is about to go.
  SolveOptions Hurried(SolveOptions solve) const;

 private:
  void PairClaims();
  Worker& Pair(int index, TrackedClaim& claim);
  int IndexOf(const Node* node) const {
    return node == nullptr ? NameIndex::kMissing : static_cast<int>(node - problem.nodes.data());
  }
  Worker* WorkerAt(int index) { return index < 0 ? nullptr : &workers[index]; }
  void SeatPods();
  void MarkStuckPods();

  NameIndex by_name_;
  std::optional<core::NodeFinder> nodes_;
  std::deque<Node> completed_nodes_;  // they stand in for the problem's
  Problem rules_problem_;
  std::optional<core::Cluster> rules_;
};

inline std::shared_ptr<const PodSet> WithoutPods(const PodSet& set) {
  return std::make_shared<PodSet>(PodSet{set.name, set.namespace_name, 0, {}, set.spec, set.role});
}

// The node that a claim's launch would make of an offering. Missing if the pool or the offering is no longer known.
std::optional<core::NodeShape> PromiseOf(const core::Cluster& rules, const Claim& claim, std::string_view offering_id);
// Sets what the claim expects of its node to that, if it is known.
void ExpectOffering(const core::Cluster& rules, std::string_view offering_id, Claim& claim);

}  // namespace stowage::provision
