#include "sim/referee/referee.h"

#include <algorithm>

namespace stowage::sim {
namespace {

bool IsTermination(const CloudCall& call) { return call.kind == CloudCall::Kind::kTerminate; }
bool IsLeaving(const Claim& claim) { return claim.phase >= ClaimPhase::kDraining; }

// A node has its pool's labels, whether its launch asks for them or not.
void AddPoolLabels(const core::Cluster& rules, const NodePool& pool, Labels& labels) {
  labels.try_emplace(kNodePoolLabel, pool.name);
  labels.insert(pool.labels.begin(), pool.labels.end());
  const std::vector<Labels> choices = rules.OwnLabelChoices(pool);
  if (!choices.empty()) labels.insert(choices.front().begin(), choices.front().end());
}

}  // namespace

Referee::Referee(const Scenario& scenario, const MockCluster& cluster, Refusals& refusals)
    : scenario_(&scenario),
      cluster_(&cluster),
      refusals_(&refusals),
      fleet_(scenario.problem, Fleet::Quotas::kOwn, scenario.provisioner.launch_timeout) {}

Departures Referee::departures() const {
  Departures departures = departures_;
  ReviewDepartures(*cluster_, fleet_, scenario_->provisioner.drain_timeout, departures);
  return departures;
}

void Referee::Follow(const std::vector<FakeMachine>& machines) {
  fleet_.Follow(machines);
  for (const FakeMachine& each : machines) keys_.insert(each.machine.idempotency_key);
}

void Referee::ReviewEvictions(Disruptions& disruptions, Actions& actions) {
  // Any other deletion is taken as an eviction.
  std::erase_if(actions.delete_pods, [&](const std::string& pod) {
    if (disruptions.MayForce(pod)) return false;
    actions.evict.push_back(pod);
    return true;
  });
  for (std::vector<std::string>* pods : {&actions.evict, &actions.delete_pods}) {
    std::erase_if(*pods, [&](const std::string& pod) {
      const std::optional<Violation> fault = disruptions.Evict(pod);
      if (fault) refusals_->Add(Refusals::kEvict, pod, *fault);
      return fault.has_value();
    });
  }
}

std::vector<CloudResult> Referee::Review(Actions& actions, FakeProvider& cloud) {
  if (actions.evict.empty() && actions.delete_pods.empty() && actions.delete_nodes.empty() &&
      std::ranges::none_of(actions.calls, IsTermination) && std::ranges::none_of(actions.store, IsLeaving)) {
    return {};
  }
  // An observer may have had the cloud take a machine.
  Follow(cloud.Machines());
  fleet_.AdvanceTo(cluster_->snapshot().problem.now);
  departures_ = departures();
  Disruptions disruptions(*scenario_, *cluster_, fleet_, departures_);
  for (const Claim& claim : actions.store) {
    const Node* node = IsLeaving(claim) ? disruptions.FindNode(claim.node) : nullptr;
    if (node != nullptr) disruptions.Drain(*node);
  }
  ReviewEvictions(disruptions, actions);

  std::set<std::string> going;
  const auto remove = [&](const std::string& name) {
    const Node* node = disruptions.FindNode(name);
    std::optional<Violation> fault = node == nullptr ? std::nullopt : disruptions.Remove(*node);
    if (fault) refusals_->Add(Refusals::kRemove, name, *fault);
    if (!fault) going.insert(name);
    return fault;
  };
  std::erase_if(actions.delete_nodes, [&](const std::string& name) { return remove(name).has_value(); });
  std::vector<CloudResult> results;
  std::erase_if(actions.calls, [&](const CloudCall& call) {
    const FakeMachine* machine = IsTermination(call) ? fleet_.Find(call.machine_id) : nullptr;
    const std::optional<Violation> fault = machine == nullptr ? std::nullopt : remove(machine->machine.name);
    if (fault) results.push_back({call.id, absl::FailedPreconditionError(fault->message)});
    return fault.has_value();
  });
  // Or a pod that may not be evicted could be ended with a node.
  std::erase_if(actions.placements, [&](const Placement& each) {
    if (!going.contains(each.node)) return false;
    refusals_->Add(Refusals::kPlace, each.pod, {"NODE_STATE", "node " + each.node + " is being removed"});
    return true;
  });
  return results;
}

CloudResult Referee::Launch(CloudCall call, FakeProvider& cloud) {
  LaunchRequest& request = call.launch;
  if (HasLaunched(request.idempotency_key)) return Perform(cloud, call);
  const core::Cluster& rules = fleet_.rules();
  fleet_.AdvanceTo(cluster_->snapshot().problem.now);
  if (request.pool.empty() && rules.pools().size() == 1) request.pool = rules.pools().front().name;
  const NodePool* pool = rules.FindPool(request.pool);
  if (pool != nullptr) AddPoolLabels(rules, *pool, request.labels);
  if (const std::optional<Violation> fault = fleet_.FaultOf(request)) {
    refusals_->Add(Refusals::kLaunch, request.name, *fault);
    return {call.id, absl::FailedPreconditionError(fault->message)};
  }
  const auto overrun = [&](const Offering& each) {
    return fleet_.Overrun(*pool, request.labels, *rules.catalog().FindOffering(each.id));
  };
  if (const std::optional<Violation> fault = overrun(request.offerings.front())) {
    refusals_->Add(Refusals::kLaunch, request.name, *fault);
    return {call.id, absl::ResourceExhaustedError(fault->message)};
  }
  std::erase_if(request.offerings, [&](const Offering& each) { return overrun(each).has_value(); });

  CloudResult result = Perform(cloud, call);
  if (result.status.ok()) {
    keys_.insert(request.idempotency_key);
    fleet_.Add({.machine = result.machine, .labels = request.labels});
  } else if (absl::IsDeadlineExceeded(result.status)) {
    Follow(cloud.Machines());
  } else if (!result.shortages.empty() && result.shortages.front().cause == Shortage::Cause::kOverQuota) {
    refusals_->Add(Refusals::kLaunch, request.name, {reason::kQuota, result.shortages.front().message});
  }
  return result;
}

}  // namespace stowage::sim
