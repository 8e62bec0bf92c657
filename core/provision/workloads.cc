// Follows the workloads as they scale and roll, so that nothing is bought for a surge that will pass, and nothing is
// given back that a swing will soon want again.
#include <algorithm>

#include "core/provision/room.h"
#include "core/provision/stages.h"

namespace stowage::provision {
namespace {

// A Deployment takes its next step within this of its pods' being ready.
constexpr absl::Duration kRolloutStep = absl::Seconds(2);

void FollowSwing(ProvisionPass& pass, const std::string& name, const PodSet& set) {
  Swing& swing = pass.state.swings[name];
  if (swing.set == nullptr || swing.set->spec != set.spec) swing = {WithoutPods(set)};
  std::map<std::string, int> seats;
  for (const Pod& pod : set.pods) {
    if (!pod.node.empty() && !pod.terminating) ++seats[pod.node];
  }
  const History::Workload& workload = *pass.state.history.Find(name);
  if (workload.shrank < workload.regrew) swing.seats = seats;
  swing.missing = swing.seats;
  for (auto& [node, pods] : swing.missing) pods -= seats[node];
}

struct RolloutProgress {
  Replicas bound;
  bool under_way = false;  // a pod is starting or ending, which will let it take its next step
};

}  // namespace

void FollowWorkloads(ProvisionPass& pass) {
  State& state = pass.state;
  std::vector<History::Count> counts;
  counts.reserve(pass.problem.pods.size());
  const auto count = [&](const PodSet& set, int64_t pods) {
    if (pods > 0) counts.push_back({set.namespace_name, set.name, RevisionOf(set), static_cast<int>(pods)});
  };
  for (size_t at = 0; at < pass.problem.pods.size(); ++at) {
    const PodSet& set = pass.problem.pods[at];
    if (set.role != PodRole::kManaged && set.role != PodRole::kBare) continue;
    count(set, set.replicas + std::ssize(set.pods) - pass.seating().TallyOf(at).terminating);
  }
  // Our own evictions are no change.
  for (const SuccessorRoom& vacancy : state.vacancies) count(*vacancy.set, 1);
  state.history.Note(counts, static_cast<int>(pass.pending.size()), pass.now, pass.options.payback_horizon);
  if (pass.options.payback_horizon == absl::ZeroDuration()) return;

  std::erase_if(state.swings, [&](const auto& entry) { return state.history.Find(entry.first) == nullptr; });
  for (auto& [name, swing] : state.swings) swing.missing = swing.seats;
  for (const PodSet& set : pass.problem.pods) {
    if (set.role != PodRole::kManaged) continue;
    const History::Workload* workload = state.history.Find(set);
    if (workload == nullptr) continue;
    if (workload->replicas.size() <= 1 && workload->Swings(pass.now)) {
      FollowSwing(pass, WorkloadOf(set), set);
    } else if (!state.swings.empty()) {
      state.swings.erase(WorkloadOf(set));
    }
  }
}

void AddExpectedPods(ProvisionPass& pass, Problem& view) {
  std::map<const Worker*, Room> rooms;
  int count = 0;
  for (const auto& [name, swing] : pass.state.swings) {
    const History::Workload& workload = *pass.state.history.Find(name);
    if (workload.ExpectedBack() <= pass.now) continue;
    PodSet expected = *swing.set;
    for (const auto& [node, pods] : swing.missing) {
      const Worker* worker = pods > 0 ? pass.FindOpenWorker(node) : nullptr;
      if (worker == nullptr || worker->node == nullptr) continue;
      Room& room = rooms.try_emplace(worker, pass, *worker).first->second;
      // A pod that is about to return holds its room against savings, and against nothing else.
      for (int i = 0; i < pods && room.Take(*swing.set).empty(); ++i) {
        expected.pods.push_back({.name = "(expected " + std::to_string(++count) + ")",
                                 .node = node,
                                 .terminating = true,
                                 .ready = false,
                                 .returns = true});
      }
    }
    if (!expected.pods.empty()) view.pods.push_back(std::move(expected));
  }
}

void LeaveSurges(ProvisionPass& pass, std::set<std::string>& wanted) {
  State& state = pass.state;
  std::erase_if(state.surge_since, [&](const auto& entry) { return !pass.pending.contains(entry.first); });
  if (wanted.empty()) return;
  std::map<std::string, RolloutProgress> rollouts;
  for (const PodSet& set : pass.problem.pods) {
    const History::Workload* workload = set.role == PodRole::kManaged ? state.history.Find(set) : nullptr;
    if (workload == nullptr || workload->replicas.size() < 2) continue;
    RolloutProgress& rollout = rollouts[WorkloadOf(set)];
    rollout.under_way |= !pass.Due(workload->replaced + kRolloutStep);
    for (const Pod& pod : set.pods) {
      if (pod.node.empty()) continue;
      rollout.under_way |= pod.terminating || !pod.ready;
      ++rollout.bound[std::string(RevisionOf(set))];
    }
  }
  if (rollouts.empty()) return;
  std::erase_if(wanted, [&](const std::string& pod) {
    const PodSet& set = *pass.pending[pod];
    const auto rollout = rollouts.find(WorkloadOf(set));
    if (rollout == rollouts.end() || !rollout->second.under_way || !set.spec.group.name.empty()) return false;
    Replicas& bound = rollout->second.bound;
    const auto replaced = std::ranges::find_if(
        bound, [&](const auto& entry) { return entry.first != RevisionOf(set) && entry.second > 0; });
    // To wait for longer than a boot takes would be slower than to buy.
    if (replaced == bound.end() ||
        pass.Due(state.surge_since.try_emplace(pod, pass.now).first->second + state.history.boot_time())) {
      return false;
    }
    --replaced->second;
    return true;
  });
}

}  // namespace stowage::provision
