// MockCluster's ReplicaSet and Deployment controllers.
#include <algorithm>

#include "sim/mock_cluster.h"
#include "sim/scale_down.h"

namespace stowage::sim {

void MockCluster::Arrive(const ScenarioEvent& arrival) {
  const size_t set = workloads_.at(arrival.workload).revisions.back();
  for (int i = 0; i < arrival.count; ++i) Add(set, now() + arrival.duration, i == 0 ? arrival.pod : "");
}

void MockCluster::Scale(const std::string& workload, int count) {
  Deployment& deployment = workloads_.at(workload);
  Resize(deployment,
         rolling_.contains(workload) ? deployment.rollout.Rescale(RevisionsOf(deployment), count) : std::vector{count});
}

void MockCluster::Roll(const std::string& workload, CountOrPercent max_surge, CountOrPercent max_unavailable) {
  Deployment& deployment = workloads_.at(workload);
  const bool was_rolling = !rolling_.insert(workload).second;
  deployment.rollout = {was_rolling ? deployment.rollout.replicas : RevisionsOf(deployment).back().pods, max_surge,
                        max_unavailable};
  const size_t last = deployment.revisions.back();
  deployment.revisions.push_back(sets().size());
  sets().push_back({.name = sets()[last].name,
                    .namespace_name = sets()[last].namespace_name,
                    .spec = WithTemplateHash(sets()[last].spec, "roll-" + std::to_string(++rolls_))});
  states_.push_back({.pattern = states_[last].pattern, .kind = scheduler_.AddKind(sets().back())});
  changed_ = true;
}

void MockCluster::SetDeletionCosts(const std::vector<DeletionCost>& costs) {
  deletion_costs_.clear();
  for (const DeletionCost& each : costs) deletion_costs_[each.pod] = each.cost;
}

std::vector<Revision> MockCluster::RevisionsOf(const Deployment& deployment) {
  std::vector<Revision> revisions;
  for (const size_t set : deployment.revisions) {
    Revision& revision = revisions.emplace_back();
    for (const Pod& pod : sets()[set].pods) {
      revision.pods += pod.terminating ? 0 : 1;
      revision.ready += pod.ready ? 1 : 0;
    }
  }
  return revisions;
}

// Returns whether any size changed.
bool MockCluster::Resize(const Deployment& deployment, const std::vector<int>& sizes) {
  const std::vector<Revision> before = RevisionsOf(deployment);
  bool resized = false;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const size_t set = deployment.revisions[i];
    const int surplus = before[i].pods - sizes[i];
    for (int made = 0; made < -surplus; ++made) Add(set, absl::InfiniteFuture());
    // A roll counts on pods that are not ready going first.
    if (surplus > 0) steerer_ || sizes.size() > 1 ? Shrink(deployment, set, surplus) : ShrinkAtRandom(set, surplus);
    resized |= surplus != 0;
  }
  return resized;
}

void MockCluster::ShrinkAtRandom(size_t set, int surplus) {
  const std::vector<Pod>& pods = sets()[set].pods;
  const size_t most = pods.size() - surplus;
  for (size_t i = pods.size(); i-- > 0 && pods.size() > most;) {
    if (pods[i].node.empty()) Remove({set, i});
  }
  while (pods.size() > most) {
    if (const size_t i = dice_->Below(pods.size()); !pods[i].terminating) Remove({set, i});
  }
}

void MockCluster::Shrink(const Deployment& deployment, size_t set, int surplus) {
  std::map<std::string_view, int> siblings;
  for (const size_t revision : deployment.revisions) {
    for (const Pod& pod : sets()[revision].pods) siblings[pod.node] += pod.terminating ? 0 : 1;
  }
  std::vector<Replica> replicas;
  std::vector<std::string> names;
  for (Seat seat{set, 0}; seat.index < sets()[set].pods.size(); ++seat.index) {
    const Pod& pod = PodAt(seat);
    if (pod.terminating) continue;
    const auto cost = deletion_costs_.find(names.emplace_back(FullName(seat)));
    replicas.push_back({.bound = !pod.node.empty(),
                        .ready = pod.ready,
                        .deletion_cost = cost == deletion_costs_.end() ? 0 : cost->second,
                        .siblings_on_node = siblings[pod.node],
                        .ready_for = now() - LifeAt(seat).ready_since,
                        .age = now() - LifeAt(seat).created});
  }
  const std::vector<size_t> order = ScaleDownOrder(replicas, *dice_);
  for (int i = 0; i < surplus; ++i) {
    const Seat seat = seats_.at(names[order[i]]);
    Delete(seat, ShutdownOf(seat), /*replace=*/false);
  }
}

// Returns whether a pod was made or deleted.
bool MockCluster::StepRollouts() {
  bool acted = false;
  for (auto workload = rolling_.begin(); workload != rolling_.end();) {
    Deployment& deployment = workloads_.at(*workload);
    const std::vector<int> sizes = deployment.rollout.NextSizes(RevisionsOf(deployment));
    const bool resized = Resize(deployment, sizes);
    acted |= resized;
    for (size_t i = deployment.revisions.size() - 1; !resized && i-- > 0;) {
      if (sets()[deployment.revisions[i]].pods.empty()) EraseSet(deployment.revisions[i]);
    }
    workload = deployment.revisions.size() == 1 ? rolling_.erase(workload) : std::next(workload);
  }
  return acted;
}

// A reader of a real cluster gives no set for a revision without pods.
void MockCluster::EraseSet(size_t set) {
  scheduler_.RemoveKind(states_[set].kind);
  sets().erase(sets().begin() + static_cast<std::ptrdiff_t>(set));
  states_.erase(states_.begin() + static_cast<std::ptrdiff_t>(set));
  for (auto& [name, seat] : seats_) seat.set -= seat.set > set ? 1 : 0;
  for (auto& [name, deployment] : workloads_) {
    std::erase(deployment.revisions, set);
    for (size_t& revision : deployment.revisions) revision -= revision > set ? 1 : 0;
  }
  changed_ = true;
}

}  // namespace stowage::sim
