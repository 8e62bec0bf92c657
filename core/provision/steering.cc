// Keeps room for pending pods while it is of use, and places them when their nodes are up.
#include <algorithm>

#include "core/problem/placeholders.h"
#include "core/provision/holds.h"
#include "core/provision/room.h"
#include "core/provision/stages.h"

namespace stowage::provision {
namespace {

using Nominated = std::map<std::string, Nomination>::iterator;

void SortForBinding(std::vector<Nominated>& pods) {
  std::sort(pods.begin(), pods.end(), [](Nominated a, Nominated b) { return a->second.order < b->second.order; });
}

void CheckFit(ProvisionPass& pass, const Worker& worker, std::vector<Nominated> pods) {
  SortForBinding(pods);
  Room room(pass, worker, Room::Beside::kAllPods);
  std::map<std::string, std::vector<std::string>> failed;
  for (const Nominated each : pods) {
    const PodSet& set = *pass.pending[each->first];
    const absl::Duration patience =
        room.Awaits(set.spec) ? pass.options.registration_timeout : pass.options.placement_timeout;
    const bool late = pass.Due(std::max(each->second.placed, each->second.queue_moved) + patience);
    const std::string why = late ? "had room, but the pod was not bound to it" : room.Take(set);
    if (why.empty()) continue;
    // A node that other pods have filled has not failed, and they may have left room elsewhere.
    const bool crowded = !late && worker.RunsWorkload() && Room(pass, worker, Room::Beside::kDaemons).Take(set).empty();
    if (each->second.launched_for && !crowded && worker.claim != nullptr) failed[why].push_back(each->first);
    pass.state.nominations.erase(each);
    (crowded ? pass.state.crowded : pass.state.solve_now) = true;
  }
  for (const auto& [why, names] : failed) {
    const std::string message = worker.name() + ' ' + why;
    pass.Warn("PODS_NOT_TAKEN", (*worker.claim)->name, message, names);
    NoteFailure(pass, *worker.claim, names, message);
  }
}

// A scheduler works through a long queue slowly. While it does, no pod in it is late, and the room that is left for
// those that were crowded out is not known.
void NoteBindings(ProvisionPass& pass) {
  State& state = pass.state;
  absl::Time earliest = absl::InfiniteFuture();
  for (const auto& [pod, nomination] : state.nominations) {
    if (!pass.pending.contains(pod)) earliest = std::min(earliest, nomination.placed);
  }
  if (earliest == absl::InfiniteFuture()) return;
  for (auto& [pod, nomination] : state.nominations) {
    if (earliest < nomination.placed + pass.options.placement_timeout) nomination.queue_moved = pass.now;
  }
  if (state.crowded) state.batch_grew = pass.now;
}

// The groups that would span domains, with their nominated members and those that run on a worker that `counts`.
std::set<std::string> SplitGroups(ProvisionPass& pass, bool (*counts)(const Worker&)) {
  std::map<std::pair<std::string, std::string_view>, std::string_view> domains;  // by group and key
  std::set<std::string> split;
  const auto note = [&](const PodSet& set, const Worker& worker) {
    const std::string& key = set.spec.group.topology_key;
    const std::string* domain = key.empty() ? nullptr : FindLabel(worker.node->labels, key);
    if (domain != nullptr && domains.try_emplace({GroupOf(set), key}, *domain).first->second != *domain)
      split.insert(GroupOf(set));
  };
  for (const auto& [pod, nomination] : pass.state.nominations) {
    const PodSet& set = *pass.pending[pod];
    if (set.spec.group.topology_key.empty()) continue;
    if (const Worker& worker = *pass.FindWorker(nomination.worker); worker.Up()) note(set, worker);
  }
  if (domains.empty()) return {};
  for (const Worker& worker : pass.workers) {
    if (!counts(worker)) continue;
    for (const BoundPod& each : worker.pods) {
      if (!each.pod->terminating) note(*each.set, worker);
    }
  }
  return split;
}

// A claim that missed a write, or could not be read, may still name pods of a group that has since gone elsewhere.
void DropSplitGroups(ProvisionPass& pass) {
  const std::set<std::string> split = SplitGroups(pass, [](const Worker& worker) { return worker.Up(); });
  if (split.empty()) return;
  pass.state.solve_now |= 0 < std::erase_if(pass.state.nominations, [&](const auto& entry) {
                            return split.contains(GroupOf(*pass.pending[entry.first]));
                          });
}

// The workers and groups that must wait. A new node waits for each group that has a pod on it, and a group for each of
// its nodes.
std::pair<std::set<const Worker*>, std::set<std::string>> Waiting(ProvisionPass& pass) {
  std::set<const Worker*> workers;
  while (true) {
    const std::set<std::string> groups = IncompleteGroups(pass, [&](const std::string& pod) {
      const auto found = pass.state.nominations.find(pod);
      const Worker* worker = found == pass.state.nominations.end() ? nullptr : pass.FindWorker(found->second.worker);
      return worker != nullptr && worker->Up() && !workers.contains(worker);
    });
    const size_t before = workers.size();
    for (const auto& [pod, nomination] : pass.state.nominations) {
      const Worker* worker = pass.FindWorker(nomination.worker);
      if (worker->In(ClaimPhase::kBooting) && groups.contains(GroupOf(*pass.pending[pod]))) workers.insert(worker);
    }
    if (workers.size() == before) return {workers, groups};
  }
}

// A solve takes its pods for moved, but until the drain begins it may well be called off.
bool MayYetStay(const Worker& worker) {
  return worker.node != nullptr && worker.In(ClaimPhase::kDraining) && !(*worker.claim)->evicting;
}

// A binder takes a group whole or not at all, so members that were placed before and still wait come again with any
// other.
std::vector<Nominated> ReadyToPlace(ProvisionPass& pass, const std::set<std::string>& waiting_groups) {
  std::vector<Nominated> ready;
  std::set<std::string> due_groups;
  const auto is_due = [&](Nominated each) { return each->second.placed > pass.now; };
  for (auto each = pass.state.nominations.begin(); each != pass.state.nominations.end(); ++each) {
    if (core::IsPlaceholder(each->first)) continue;
    const std::string group = GroupOf(*pass.pending[each->first]);
    if ((group.empty() && !is_due(each)) || waiting_groups.contains(group)) continue;
    if (pass.FindWorker(each->second.worker)->State() != NodeState::kReady) continue;
    ready.push_back(each);
    if (is_due(each)) due_groups.insert(group);
  }
  std::erase_if(ready, [&](Nominated each) { return !due_groups.contains(GroupOf(*pass.pending[each->first])); });
  SortForBinding(ready);
  return ready;
}

// A successor learns from the claims which pods have room, and so does not buy for them again.
void RecordPods(ProvisionPass& pass) {
  std::map<const Worker*, std::vector<std::string>> pods;
  for (auto& [pod, nomination] : pass.state.nominations) {
    const Worker* worker = pass.FindWorker(nomination.worker);
    nomination.tentative &= worker->In(ClaimPhase::kLaunching);
    if (!nomination.tentative) pods[worker].push_back(pod);
  }
  for (const Worker& worker : pass.workers) {
    if (worker.claim == nullptr) continue;
    TrackedClaim& claim = *worker.claim;
    const auto found = pods.find(&worker);
    if (found == pods.end()) {
      if (!claim->pods.empty()) claim.SetPods({});
    } else if (claim.starting()) {
      claim.SetPods(std::move(found->second));
    }
  }
}

}  // namespace

std::set<std::string> IncompleteGroups(const ProvisionPass& pass,
                                       const std::function<bool(const std::string&)>& has_room) {
  struct Tally {
    int with_room = 0;
    int without = 0;
    int min_count = 0;
  };
  std::map<std::string, Tally> tallies;
  for (const auto& [pod, set] : pass.pending) {
    if (set->spec.group.name.empty()) continue;
    Tally& tally = tallies[GroupOf(*set)];
    ++(has_room(pod) ? tally.with_room : tally.without);
  }
  if (tallies.empty()) return {};
  for (const PodSet& set : pass.problem.pods) {
    const auto tally = tallies.find(GroupOf(set));
    if (tally == tallies.end()) continue;
    tally->second.min_count = std::max(tally->second.min_count, set.spec.group.min_count);
    for (const Pod& pod : set.pods) tally->second.with_room += !pod.node.empty() && !pod.terminating ? 1 : 0;
  }
  std::set<std::string> groups;
  for (const auto& [group, tally] : tallies) {
    if (tally.without > 0 && (tally.min_count == 0 || tally.with_room < tally.min_count)) groups.insert(group);
  }
  return groups;
}

void ReviewNominations(ProvisionPass& pass) {
  State& state = pass.state;
  NoteBindings(pass);
  const auto settled = [&](const auto& entry) { return !pass.pending.contains(entry.first); };
  std::erase_if(state.nominations, settled);
  std::erase_if(state.refusals, settled);
  const auto lost = [&](const auto& entry) { return pass.FindOpenWorker(entry.second.worker) == nullptr; };
  state.solve_now |= std::erase_if(state.nominations, lost) > 0;
  DropSplitGroups(pass);
  std::map<std::string_view, std::vector<Nominated>> by_worker;
  for (auto each = state.nominations.begin(); each != state.nominations.end(); ++each) {
    const Worker& worker = *pass.FindWorker(each->second.worker);
    if (worker.Up()) by_worker[worker.name()].push_back(each);
  }
  for (auto& [name, pods] : by_worker) CheckFit(pass, *pass.FindWorker(name), std::move(pods));
}

void PlacePods(ProvisionPass& pass) {
  RecordPods(pass);
  auto [waiting_workers, waiting_groups] = Waiting(pass);
  for (const Worker& worker : pass.workers) {
    if (worker.In(ClaimPhase::kBooting) && worker.Up() && !waiting_workers.contains(&worker)) {
      worker.claim->SetPhase(ClaimPhase::kReady, pass.now);
      if (!worker.claim->inherited && worker.claim->first_launch_call <= pass.now)
        pass.state.history.NoteBoot(pass.now - worker.claim->first_launch_call);
    }
  }
  waiting_groups.merge(SplitGroups(pass, MayYetStay));
  for (const Nominated each : ReadyToPlace(pass, waiting_groups)) {
    each->second.placed = pass.now;
    pass.actions.placements.push_back({each->first, pass.FindWorker(each->second.worker)->name()});
    pass.Due(pass.now + pass.options.placement_timeout);
  }
}

}  // namespace stowage::provision
