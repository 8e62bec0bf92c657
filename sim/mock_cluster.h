// What Kubernetes does, as far as an autoscaler sees it: controllers remake pods, machines register, placements bind
// and evictions are granted or refused. Its methods are in mock_{cluster,nodes,workloads,budgets,records}.cc.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/problem/cluster.h"
#include "sim/dice.h"
#include "sim/mock_binder.h"
#include "sim/mock_steerer.h"
#include "sim/rollout.h"
#include "stowage/simulator.h"

namespace stowage::sim {

inline bool IsWorkload(const PodSet& set) { return set.role == PodRole::kManaged || set.role == PodRole::kBare; }

class MockCluster {
 public:
  struct Seat {
    size_t set;
    size_t index;
  };
  // What has become of pods on one machine, daemon pods aside.
  struct Traffic {
    int64_t bound = 0;
    int64_t evicted = 0;
    int64_t lost = 0;
  };

  // All four outlive this.
  MockCluster(const Scenario& scenario, const SimulationOptions& options, Dice& dice, Refusals& refusals, bool trusted);
  MockCluster(const MockCluster&) = delete;
  MockCluster& operator=(const MockCluster&) = delete;

  const Snapshot& snapshot() const { return snapshot_; }
  // Whether the snapshot has changed since the last call.
  bool TakeChange() { return std::exchange(changed_, false); }
  // When a pod next leaves or becomes ready.
  absl::Time NextChange() const { return next_change_; }
  void AdvanceTo(absl::Time now);
  // Lets the scheduler and the Deployment controller act until neither can.
  void Reconcile();
  // Null without Scenario::steering.
  MockSteerer* steerer() { return steerer_ ? &*steerer_ : nullptr; }
  // With Scenario::steering, it has nothing to do.
  MockBinder& binder() { return binder_; }
  const MockBinder& binder() const { return binder_; }
  // Where the snapshot has the pod. Null if there is none.
  const Seat* FindPod(const std::string& name) const;
  // The place of a pod that exists among SimulationReport::pod_records.
  size_t RecordOf(const std::string& pod) const;
  Traffic TrafficOf(const std::string& machine_id) const;

  void Arrive(const ScenarioEvent& arrival);
  void Scale(const std::string& workload, int count);
  void Roll(const std::string& workload, CountOrPercent max_surge, CountOrPercent max_unavailable);
  void SetDeletionCosts(const std::vector<DeletionCost>& costs);
  void set_stuck_pods(double chance) { stuck_pods_ = chance; }
  // Registers the machines that have booted, and kills the nodes of those that have ended.
  void Follow(const std::vector<FakeMachine>& machines);
  // The policy has just ended the machine, and with no delay, so its pods are not lost to the cloud.
  void NoteTermination(const std::string& machine_id);

  // The writes that are marked as `lost` do not arrive.
  void Place(std::vector<Placement> placements, const std::vector<bool>& lost);
  void Store(const Claim& claim);
  void Evict(const std::string& pod);
  void DeletePod(const std::string& pod);
  void DeleteNode(const std::string& name);
  void Erase(const std::string& claim);

  void Measure(SimulationSample& sample) const;
  void Summarise(FakeProvider& cloud, SimulationReport& report) const;

 private:
  // A pod and its successors.
  struct Life {
    absl::Time ends = absl::InfiniteFuture();
    absl::Time pending_since = absl::InfiniteFuture();
    absl::Time ready_at = absl::InfiniteFuture();
    size_t record = 0;   // unless it is a daemon pod, or terminating
    absl::Time created;  // the present pod
    absl::Time ready_since;
  };
  // Beside each of the snapshot's pod sets.
  struct SetState {
    Pod pattern = {.ready = false};
    std::vector<Life> lives;        // beside its pods
    const PodKind* kind = nullptr;  // the scheduler's
  };
  struct Deployment {
    std::vector<size_t> revisions;  // pod sets, oldest first
    Rollout rollout;                // while there are several
  };
  struct Health {
    int healthy = 0;
    int needed = 0;
  };

  absl::Time now() const { return snapshot_.problem.now; }
  absl::Duration elapsed() const { return now() - scenario_->problem.now; }
  std::vector<PodSet>& sets() { return snapshot_.problem.pods; }
  Pod& PodAt(Seat seat) { return sets()[seat.set].pods[seat.index]; }
  std::string FullName(Seat seat) { return sets()[seat.set].namespace_name + '/' + PodAt(seat).name; }
  Node* FindNode(const std::string& name);
  Life& LifeAt(Seat seat) { return states_[seat.set].lives[seat.index]; }
  Seat Add(size_t set, absl::Time ends, const std::string& name = "");
  void Name(Seat seat, std::string wanted = "");
  void CountLoss(Seat seat, bool to_cloud);
  void Bind(Seat seat, Node& node);
  void Unbind(Seat seat);
  void Remove(Seat seat);
  void Vacate(Seat seat);
  void Restart(Seat seat);
  void Succeed(Seat seat);
  void Delete(Seat seat, absl::Duration shutdown, bool replace);
  absl::Duration ShutdownOf(Seat seat);
  void Schedule();
  void Clear(const std::string& node, bool by_cloud);
  void StartDaemons(Node& node);
  void Register(const FakeMachine& machine);
  Health HealthOf(const PodDisruptionBudget& budget);
  bool BudgetsAllow(Seat seat);
  void PublishBudgets();
  void SummarisePods(SimulationReport& report) const;
  void CloseRecord(const Life& life, PodRecord& record) const;
  std::vector<Revision> RevisionsOf(const Deployment& deployment);
  bool Resize(const Deployment& deployment, const std::vector<int>& sizes);
  void ShrinkAtRandom(size_t set, int surplus);
  void Shrink(const Deployment& deployment, size_t set, int surplus);
  bool StepRollouts();
  void EraseSet(size_t set);

  const Scenario* scenario_;
  const SimulationOptions* options_;
  Dice* dice_;
  Refusals* refusals_;
  double stuck_pods_ = 0;
  Problem rules_problem_;
  core::Cluster rules_;
  Snapshot snapshot_;
  Scheduler scheduler_;  // without a steerer, it only keeps count
  MockBinder binder_;
  std::optional<MockSteerer> steerer_;
  std::vector<SetState> states_;
  std::map<std::string, Deployment> workloads_;
  std::set<std::string> rolling_;
  absl::flat_hash_map<std::string, int32_t> deletion_costs_;
  std::map<std::string, Seat> seats_;
  struct Registered {
    std::string node;
    bool terminated = false;
    bool ended_by_policy = false;
  };
  std::map<std::string, Registered> registered_;  // by machine id
  std::map<std::string, Traffic> traffic_;        // likewise, for all that have ever registered
  std::vector<PodRecord> records_;
  absl::Time next_change_ = absl::InfiniteFuture();
  int64_t pods_named_ = 0;
  int64_t rolls_ = 0;
  int64_t evictions_ = 0;
  int64_t lost_pods_ = 0;
  bool changed_ = true;
};

}  // namespace stowage::sim
