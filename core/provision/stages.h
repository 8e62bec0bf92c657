// The stages of one pass, in the order in which they run.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/provision/pass.h"

namespace stowage::provision {

// results.cc: takes in the cloud's answers.
void TakeResults(ProvisionPass& pass, std::vector<CloudResult> results);
// nodes.cc: follows each claim's node, and learns allocatable resources from it.
void FollowNodes(ProvisionPass& pass);
// successors.cc: keeps room for the successors of pods that have left a draining node.
void FollowSuccessors(ProvisionPass& pass);
// workloads.cc: notes how the workloads have changed.
void FollowWorkloads(ProvisionPass& pass);
// requests.cc: gives back the starting nodes that only a request which is over has wanted.
void GiveBackUnrequested(ProvisionPass& pass);
// steering.cc: drops nominations that no longer hold.
void ReviewNominations(ProvisionPass& pass);
// buying.cc: batches pending pods, solves, and makes claims.
void Buy(ProvisionPass& pass);
// requests.cc: nominates the placeholders that no node is bought for.
void BookSpareRoom(ProvisionPass& pass);
// steering.cc: opens nodes that are up, and places their pods.
void PlacePods(ProvisionPass& pass);
// requests.cc: moves each request on, and says where it stands.
void AnswerRequests(ProvisionPass& pass);
// holds.h has ReviewHolds, which comes here.
// sparing.cc: spares the nodes on their way out that must not go after all.
void ReviewRemovals(ProvisionPass& pass);
// steps.cc: checks the steps that are under way.
void AdvanceSteps(ProvisionPass& pass);
// seeking.cc: asks consolidation for more.
void SeekSteps(ProvisionPass& pass);
// steps.cc: starts them.
void StartSteps(ProvisionPass& pass);
// drain.cc: evicts pods, and retires the nodes that are drained.
void Drain(ProvisionPass& pass);
// shedding.cc: says which pods a scale-down should delete first.
void OrderDeletions(ProvisionPass& pass);
// calls.cc: makes the calls to the cloud that are due.
void CallCloud(ProvisionPass& pass);

// Shared between stages.

// buying.cc: makes a claim for each of the plan's nodes, and returns their names in the same order.
std::vector<std::string> ClaimNodes(ProvisionPass& pass, const Problem& view, std::vector<PlannedNode> nodes);
// buying.cc: keeps room for the plan's pods. `claims` are those of its new nodes.
void Nominate(ProvisionPass& pass, const Plan& plan, const std::vector<std::string>& claims);
// buying.cc: whether headroom or a static pool may want nodes though no pod does.
bool HasStandingDemand(const Problem& problem);
// "namespace/group", or empty for pods of no group.
inline std::string GroupOf(const PodSet& set) {
  return set.spec.group.name.empty() ? "" : set.namespace_name + '/' + set.spec.group.name;
}
// steering.cc: the groups that cannot start with their running members and those pending ones that `has_room` accepts.
std::set<std::string> IncompleteGroups(const ProvisionPass& pass,
                                       const std::function<bool(const std::string&)>& has_room);
// workloads.cc: takes out the pods of rollouts that will soon have the room of the pods that they replace.
void LeaveSurges(ProvisionPass& pass, std::set<std::string>& wanted);
// workloads.cc: adds the pods that are expected back to the nodes that they left.
void AddExpectedPods(ProvisionPass& pass, Problem& view);
// successors.cc: keeps room for each pod that the step moves, where its plan puts it.
void KeepRoom(ProvisionPass& pass, const std::map<std::string, BoundPod>& moving, ActiveStep& active);
// successors.cc: whether the nodes that keep room for the step's pods still have it.
bool HasRoom(ProvisionPass& pass, const ActiveStep& active);
// nodes.cc: the claim's node is going whether or not its pods find a place.
void Condemn(ProvisionPass& pass, Worker& worker, RemovalCause cause, absl::Time deadline);
// machines.cc: takes in a listing that the call with this id has brought.
void TakeMachines(ProvisionPass& pass, const MachineList& list, const OpenCall& call, int64_t id);
// machines.cc: ties a machine to the claim that launched it.
void Attach(ProvisionPass& pass, TrackedClaim& tracked, const Machine& machine);
// machines.cc: whether the cloud would have shown the claim's machine when asked at that time, if it has it.
bool WouldShow(const ProvisionPass& pass, const TrackedClaim& claim, absl::Time asked);
// machines.cc: acts on a claim's machine that is shutting down or cannot be found.
void FollowMachine(ProvisionPass& pass, const Worker& worker);
// machines.cc: whether one more machine that has no node may be terminated now.
bool MayCollect(ProvisionPass& pass);
// machines.cc: a working node that nothing ties to a machine, and that may be one launched at this time of day.
const Worker* UnidentifiedNode(const ProvisionPass& pass, absl::Time launched, bool of_unknown_age);
inline bool IsPaused(const ProvisionPass& pass, const TrackedClaim& claim) {
  return pass.paused() && claim->cause != RemovalCause::kInterrupted;
}
// sparing.cc: both say why a draining node stays, and open it again unless it has to go.
void CallOffDrain(ProvisionPass& pass, TrackedClaim& claim, const std::string& why);
void GiveUpDrain(ProvisionPass& pass, const Worker& worker, const std::string& why);
// steps.cc: ends a step early. The nodes that it was to remove stay, unless they have to go.
void CallOff(ProvisionPass& pass, ActiveStep& active, const std::string& why);
// termination_cap.cc: how many more nodes may start to go, beside those that are draining. Raises an alarm if none may.
int TerminationsLeft(ProvisionPass& pass);
void CountTermination(ProvisionPass& pass);

}  // namespace stowage::provision
