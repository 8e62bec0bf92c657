#include "sim/mock_cluster.h"

#include <algorithm>

#include "core/problem/reasons.h"

namespace stowage::sim {
namespace {

// A real kubelet knows nothing of the planning policy's cap on pods.
Problem MachineRules(const Problem& problem) {
  return {.catalog = problem.catalog,
          .pools = problem.pools,
          .node_classes = problem.node_classes,
          .overlays = problem.overlays,
          .policy = Policy::Cheapest()};
}

}  // namespace

MockCluster::MockCluster(const Scenario& scenario, const SimulationOptions& options, Dice& dice, Refusals& refusals,
                         bool trusted)
    : scenario_(&scenario),
      options_(&options),
      dice_(&dice),
      refusals_(&refusals),
      rules_problem_(MachineRules(scenario.problem)),
      rules_(rules_problem_),
      snapshot_{scenario.problem},
      scheduler_(scenario.problem, dice),
      binder_(scheduler_, snapshot_.problem, refusals, trusted) {
  snapshot_.cluster_id = "simulated";
  Problem& problem = snapshot_.problem;
  problem.home_region = core::Cluster(scenario.problem).home_region();
  problem.nodes.clear();
  problem.planning_only.clear();  // this cluster makes every pod
  std::erase_if(sets(), [](const PodSet& set) { return set.role == PodRole::kDaemon; });
  for (const DaemonSet& daemon : problem.daemon_sets) {
    sets().push_back({daemon.name, daemon.namespace_name, 0, {}, daemon.spec, PodRole::kDaemon});
  }
  if (scenario.steering) steerer_.emplace(*scenario.steering, scheduler_);
  states_.resize(sets().size());
  for (size_t s = 0; s < sets().size(); ++s) {
    states_[s].kind = scheduler_.AddKind(sets()[s]);
    if (!IsWorkload(sets()[s])) continue;
    workloads_.try_emplace(sets()[s].namespace_name + '/' + sets()[s].name, Deployment{{s}});
    std::vector<Pod> pods = std::exchange(sets()[s].pods, {});
    pods.resize(pods.size() + std::max(std::exchange(sets()[s].replicas, 0), 0));
    for (const Pod& pod : pods) {
      if (pod.terminating) continue;
      if (!pod.name.empty()) {
        states_[s].pattern.termination_grace = pod.termination_grace;
        states_[s].pattern.runs_to_completion = pod.runs_to_completion;
      }
      PodAt(Add(s, absl::InfiniteFuture())).do_not_disrupt = pod.do_not_disrupt;
    }
  }
}

MockCluster::Seat MockCluster::Add(size_t set, absl::Time ends, const std::string& name) {
  const Seat seat{set, sets()[set].pods.size()};
  sets()[set].pods.push_back(states_[set].pattern);
  states_[set].lives.push_back({.ends = ends, .pending_since = now()});
  next_change_ = std::min(next_change_, ends);
  Name(seat, name);
  if (!IsWorkload(sets()[set])) return seat;
  LifeAt(seat).record = records_.size();
  records_.push_back({FullName(seat), sets()[set].namespace_name + '/' + sets()[set].name, elapsed()});
  return seat;
}

void MockCluster::Name(Seat seat, std::string wanted) {
  PodAt(seat).name = std::move(wanted);
  while (PodAt(seat).name.empty() || seats_.contains(FullName(seat))) {
    PodAt(seat).name = sets()[seat.set].name + '-' + std::to_string(++pods_named_);
  }
  LifeAt(seat).created = now();
  const std::string name = FullName(seat);
  seats_[name] = seat;
  scheduler_.AddPending(name, states_[seat.set].kind);
  changed_ = true;
}

const MockCluster::Seat* MockCluster::FindPod(const std::string& name) const {
  const auto found = seats_.find(name);
  return found == seats_.end() ? nullptr : &found->second;
}

void MockCluster::Bind(Seat seat, Node& node) {
  Life& life = LifeAt(seat);
  const Placement binding{FullName(seat), node.name};
  scheduler_.Bind(binding);
  if (IsWorkload(sets()[seat.set])) {
    if (options_->observe_binding) options_->observe_binding(binding, life.created, now());
    PodRecord& record = records_[life.record];
    record.bound = std::min(record.bound, elapsed());
    record.pending += now() - life.pending_since;
    record.node = node.name;
    record.instance_type = node.labels.at(kInstanceTypeLabel);
    ++traffic_[node.provider_id].bound;
  }
  life.pending_since = absl::InfiniteFuture();
  life.ready_since = life.ready_at = now() + scenario_->pod_startup;
  next_change_ = std::min(next_change_, life.ready_at);
  PodAt(seat).node = node.name;
  node.last_pod_change = now();
  changed_ = true;
}

void MockCluster::Unbind(Seat seat) {
  Pod& pod = PodAt(seat);
  seats_.erase(FullName(seat));
  changed_ = true;
  if (pod.node.empty()) {
    scheduler_.RemovePending(FullName(seat));
    return;
  }
  scheduler_.RemoveBound(states_[seat.set].kind, pod.node, pod.terminating);
  FindNode(pod.node)->last_pod_change = now();
  pod.node.clear();
  pod.ready = false;
}

void MockCluster::Remove(Seat seat) {
  Unbind(seat);
  Vacate(seat);
}

// The set's last pod takes the seat.
void MockCluster::Vacate(Seat seat) {
  std::vector<Life>& lives = states_[seat.set].lives;
  std::vector<Pod>& pods = sets()[seat.set].pods;
  if (IsWorkload(sets()[seat.set]) && !PodAt(seat).terminating) {
    PodRecord& record = records_[LifeAt(seat).record];
    record.ended = elapsed();
    CloseRecord(LifeAt(seat), record);
  }
  std::swap(lives[seat.index], lives.back());
  std::swap(pods[seat.index], pods.back());
  lives.pop_back();
  pods.pop_back();
  if (seat.index < pods.size()) seats_[FullName(seat)] = seat;
}

// The pod is deleted, and its controller, if it has one, makes another.
void MockCluster::Restart(Seat seat) {
  if (sets()[seat.set].role != PodRole::kManaged || PodAt(seat).terminating) return Remove(seat);
  Unbind(seat);
  Succeed(seat);
}

void MockCluster::Succeed(Seat seat) {
  Life& life = LifeAt(seat);
  life = {.ends = life.ends, .pending_since = now(), .record = life.record};
  Name(seat);
}

absl::Duration MockCluster::ShutdownOf(Seat seat) {
  return std::min(scenario_->pod_shutdown, PodAt(seat).termination_grace);
}

// The pod stays on its node for `shutdown`. A successor carries its life on.
void MockCluster::Delete(Seat seat, absl::Duration shutdown, bool replace) {
  if (shutdown <= absl::ZeroDuration() || PodAt(seat).node.empty()) return replace ? Restart(seat) : Remove(seat);
  const std::string name = FullName(seat);
  SetState& state = states_[seat.set];
  std::vector<Pod>& pods = sets()[seat.set].pods;
  Pod leaving = PodAt(seat);
  leaving.terminating = true;
  leaving.ready = false;
  FindNode(leaving.node)->last_pod_change = now();
  scheduler_.StartTerminating(state.kind, leaving.node);
  if (replace && sets()[seat.set].role == PodRole::kManaged) {
    PodAt(seat).node.clear();
    PodAt(seat).ready = false;
    Succeed(seat);
  } else {
    Vacate(seat);
  }
  seats_[name] = {seat.set, pods.size()};
  pods.push_back(std::move(leaving));
  state.lives.push_back({.ends = now() + shutdown});
  next_change_ = std::min(next_change_, now() + shutdown);
  changed_ = true;
}

void MockCluster::AdvanceTo(absl::Time time) {
  snapshot_.problem.now = time;
  snapshot_.uptime = time - scenario_->problem.now;
  if (time < next_change_) return;
  next_change_ = absl::InfiniteFuture();
  for (size_t s = 0; s < states_.size(); ++s) {
    for (size_t i = states_[s].lives.size(); i-- > 0;) {
      Life& life = LifeAt({s, i});
      if (life.ends <= time) {
        Remove({s, i});
        continue;
      }
      if (life.ready_at <= time) {
        life.ready_at = absl::InfiniteFuture();
        changed_ = PodAt({s, i}).ready = true;
      }
      next_change_ = std::min({next_change_, life.ends, life.ready_at});
    }
  }
}

void MockCluster::Schedule() {
  if (steerer_) {
    while (const std::optional<Placement> next = scheduler_.Next()) Bind(seats_.at(next->pod), *FindNode(next->node));
  } else if (changed_) {
    for (const Placement& each : binder_.Retry()) Bind(seats_.at(each.pod), *FindNode(each.node));
  }
}

void MockCluster::Reconcile() {
  do {
    Schedule();
  } while (changed_ && StepRollouts());
  if (changed_) PublishBudgets();
}

void MockCluster::Place(std::vector<Placement> placements, const std::vector<bool>& lost) {
  if (!steerer_) {
    for (const Placement& each : binder_.Place(placements, lost)) Bind(seats_.at(each.pod), *FindNode(each.node));
    return;
  }
  std::vector<Placement> arrived;
  for (size_t i = 0; i < placements.size(); ++i) {
    if (!lost[i] && binder_.Names(placements[i])) arrived.push_back(std::move(placements[i]));
  }
  // A node without a claim is open, so the scheduler has already tried the pod on it.
  std::vector<Placement> unclaimed;
  for (const Placement& each : arrived) {
    if (!FindNode(each.node)->labels.contains(kClaimLabel)) unclaimed.push_back(each);
  }
  binder_.CountRefusals(unclaimed);
  for (const Placement& each : steerer_->Steer(arrived, snapshot_.problem, now()))
    Bind(seats_.at(each.pod), *FindNode(each.node));
}

void MockCluster::Evict(const std::string& pod) {
  const auto seat = seats_.find(pod);
  if (seat == seats_.end() || PodAt(seat->second).node.empty() || PodAt(seat->second).terminating) return;
  if (BudgetsAllow(seat->second)) return DeletePod(pod);
  refusals_->Add(Refusals::kEvict, pod, {reason::kPodDisruptionBudget, "a disruption budget allows no eviction of it"});
}

void MockCluster::DeletePod(const std::string& pod) {
  const auto found = seats_.find(pod);
  if (found == seats_.end() || PodAt(found->second).node.empty() || PodAt(found->second).terminating) return;
  const Seat seat = found->second;
  CountLoss(seat, /*to_cloud=*/false);
  Delete(seat, dice_->Happens(stuck_pods_) ? absl::InfiniteDuration() : ShutdownOf(seat), /*replace=*/true);
}

}  // namespace stowage::sim
