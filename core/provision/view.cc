#include "core/provision/view.h"

#include <algorithm>

#include "core/problem/budgets.h"
#include "core/problem/closed_pool.h"
#include "core/provision/allowance.h"
#include "core/provision/faults.h"
#include "core/provision/holds.h"

namespace stowage::provision {
namespace {

// A terminating claim whose machine is known to be gone takes up nothing.
bool Exists(const Worker& worker) { return !worker.In(ClaimPhase::kTerminating) || worker.claim->may_have_machine; }

Node UnregisteredNode(ProvisionPass& pass, const Claim& claim) {
  Node node{.name = claim.name, .labels = claim.labels, .capacity = claim.capacity, .allocatable = claim.allocatable};
  node.labels[kNodePoolLabel] = claim.pool;
  if (claim.offerings.empty()) return node;
  const Offering& offering = claim.offerings.front();
  const Catalog& catalog = pass.rules().catalog();
  if (const Offering* listed = catalog.FindOffering(offering.id)) {
    node.labels.merge(catalog.LabelsOf(*listed));
    if (node.capacity.empty()) node.capacity = catalog.CapacityOf(*listed);
  }
  node.labels.merge(core::PlaceLabels(offering));
  return node;
}

Node NodeOf(ProvisionPass& pass, const Worker& worker) {
  if (worker.claim == nullptr) return *worker.node;
  const Claim& claim = **worker.claim;
  Node node = worker.node != nullptr ? *worker.node : UnregisteredNode(pass, claim);
  if (worker.claim->starting() && !worker.Up()) {
    node.taints = claim.taints;
    if (const NodePool* pool = pass.rules().FindPool(claim.pool)) DropTaints(pool->startup_taints, node.taints);
  }
  DropPassingTaints(pass, node.taints);
  const absl::Time phase_since = pass.state.clock.TimeOfDay(claim.phase_since);
  // The cloud bills from the launch.
  if (node.created == absl::InfinitePast() || (claim.created != absl::InfinitePast() && claim.created < node.created))
    node.created = claim.created;
  for (absl::Time* date : {&node.created, &node.last_pod_change, &node.state_since})
    *date = pass.state.clock.Past(*date);
  if (node.state != worker.State()) node.state_since = phase_since;
  node.state = worker.State();
  if (!claim.offerings.empty()) node.offering_id = claim.offerings.front().id;
  // A node that is draining has waited its time, and a pod that leaves it does not start that anew.
  node.last_pod_change = worker.TakesPods() ? std::max(node.last_pod_change, phase_since) : absl::InfinitePast();
  node.drifted |= claim.at_risk || !worker.claim->drift.empty();
  if (claim.expire_after) node.expire_after = claim.expire_after;
  if (claim.termination_grace_period) node.termination_grace_period = claim.termination_grace_period;
  return node;
}

// Home must not follow the nodes that were launched away from it.
std::string HomeRegion(ProvisionPass& pass) {
  if (!pass.problem.home_region.empty()) return pass.problem.home_region;
  for (const Worker& worker : pass.workers) {
    if (worker.claim != nullptr) continue;
    if (const std::string* region = FindLabel(worker.node->labels, kRegionLabel)) return *region;
  }
  return pass.rules().home_region();
}

class PodMover {
 public:
  PodMover(ProvisionPass& pass, const std::set<std::string>& wanted, const ActiveStep* undone)
      : pass_(&pass), wanted_(&wanted) {
    for (const ActiveStep& active : pass.state.active_steps) {
      if (&active == undone || active.over) continue;
      for (const std::string& name : active.step.plan.remove_nodes) leaving_.insert(pass.FindWorker(name));
      for (const auto& [pod, room] : active.rooms) rooms_[pod] = &room;
    }
  }

  void Apply(PodSet& set) const {
    if (set.role == PodRole::kHeadroom) return;
    for (int i = 0; i < set.replicas; ++i) set.pods.push_back({.name = set.name + '-' + std::to_string(i)});
    set.replicas = 0;
    std::vector<Pod> kept;
    for (Pod& pod : set.pods) {
      if (pod.node.empty() ? KeepPending(set, pod) : KeepBound(set, pod)) kept.push_back(std::move(pod));
    }
    set.pods = std::move(kept);
  }

 private:
  bool KeepPending(const PodSet& set, Pod& pod) const {
    const std::string name = set.namespace_name + '/' + pod.name;
    const auto nomination = pass_->state.nominations.find(name);
    if (nomination == pass_->state.nominations.end()) return wanted_->contains(name);
    pod.ready = false;
    return MoveTo(nomination->second.worker, pod);
  }

  bool KeepBound(const PodSet& set, Pod& pod) const {
    const Worker* worker = pass_->FindWorker(pod.node);
    if (worker == nullptr || !Exists(*worker)) return false;
    // Its successor has room kept for it, or is not coming while it is stuck.
    pod.returns = pod.returns && !leaving_.contains(worker) && std::ranges::none_of(worker->pods, [&](BoundPod each) {
                    return each.stuck && each.pod->name == pod.name;
                  });
    if (set.role == PodRole::kDaemon || (!leaving_.contains(worker) && !worker->In(ClaimPhase::kTerminating)))
      return true;
    const auto room = rooms_.find(set.namespace_name + '/' + pod.name);
    if (room == rooms_.end() || !MoveTo(room->second->to, pod)) pod.terminating = true;
    return true;
  }

  bool MoveTo(const std::string& name, Pod& pod) const {
    const Worker* worker = pass_->FindOpenWorker(name);
    if (worker == nullptr) return false;
    pod.node = worker->name();
    return true;
  }

  ProvisionPass* pass_;
  const std::set<std::string>* wanted_;
  std::set<const Worker*> leaving_;
  std::map<std::string_view, const SuccessorRoom*> rooms_;
};

struct View {
  Problem problem;
  std::set<std::string> frozen_pools;  // whose nodes go only if they are deleted or interrupted
};

// Expiry and ill health can override `do_not_disrupt`, so the node must show neither.
void Shield(Node& node) {
  node.do_not_disrupt = true;
  node.created = absl::InfinitePast();
  node.drifted = false;
  if (node.state == NodeState::kReady || node.state == NodeState::kBooting) return;
  node.state = NodeState::kReady;
  node.allocatable = {};
}

// The snapshot's problem with these pods, and with no nodes or disruption budgets.
Problem ProblemWith(ProvisionPass& pass, std::vector<PodSet> pods) {
  const Problem& seen = pass.problem;
  return {.catalog = pass.state.offerings.catalog(),
          .pools = pass.pools,
          .pods = std::move(pods),
          .daemon_sets = seen.daemon_sets,
          .node_classes = pass.node_classes,
          .overlays = seen.overlays,
          .quotas = seen.quotas,
          .sold_out = seen.sold_out,
          .namespace_labels = seen.namespace_labels,
          .home_region = HomeRegion(pass),
          .policy = seen.policy,
          .settings = seen.settings,
          .now = pass.state.clock.TimeOfDay(pass.now)};
}

Problem WholeProblem(ProvisionPass& pass) {
  Problem view = ProblemWith(pass, pass.problem.pods);
  view.pod_disruption_budgets = pass.problem.pod_disruption_budgets;
  for (const Worker& worker : pass.workers) {
    if (Exists(worker)) view.nodes.push_back(NodeOf(pass, worker));
  }
  return view;
}

View MakeView(ProvisionPass& pass, Problem view, const std::set<std::string>& wanted, const ActiveStep* undone,
              const std::string& probed) {
  for (std::string& id : pass.state.offerings.SoldOut(pass.now)) view.sold_out.push_back(std::move(id));
  const PodMover mover(pass, wanted, undone);
  for (PodSet& set : view.pods) mover.Apply(set);
  std::erase_if(view.pods, [](const PodSet& set) { return set.pods.empty() && set.replicas == 0; });
  std::map<const PodSet*, size_t> stand_ins;
  int count = 0;
  for (const SuccessorRoom& vacancy : pass.state.vacancies) {
    const Worker* worker = pass.FindOpenWorker(vacancy.to);
    if (worker == nullptr) continue;
    const auto [at, added] = stand_ins.try_emplace(vacancy.set.get(), view.pods.size());
    if (added) view.pods.push_back(*vacancy.set);
    view.pods[at->second].pods.push_back(
        {.name = "(successor " + std::to_string(++count) + ")", .node = worker->name(), .ready = false});
  }
  ReserveForLaunches(pass, view);
  PoolFaults faults = SetFaultsAside(pass, view);
  pass.closed_pools = HeldPools(pass.state);
  pass.closed_pools.erase(probed);
  pass.closed_pools.merge(faults.closed);
  for (NodePool& pool : view.pools) {
    if (pass.closed_pools.contains(pool.name)) core::StopLaunches(pool);
  }
  return {std::move(view), std::move(faults.frozen)};
}

}  // namespace

void DropTaints(const std::vector<Taint>& passing, std::vector<Taint>& taints) {
  std::erase_if(taints, [&](const Taint& taint) {
    return std::ranges::any_of(passing,
                               [&](const Taint& each) { return each.key == taint.key && each.effect == taint.effect; });
  });
}

void DropPassingTaints(const ProvisionPass& pass, std::vector<Taint>& taints) {
  DropTaints(pass.options.startup_taints, taints);
  DropTaints({{kDrainingTaint}}, taints);
}

std::optional<std::string> ZoneInView(ProvisionPass& pass, const Worker& worker) {
  if (!Exists(worker)) return std::nullopt;
  const auto zone_of = [](const Node& node) {
    const std::string* zone = FindLabel(node.labels, kZoneLabel);
    return zone == nullptr ? std::nullopt : std::optional(*zone);
  };
  return worker.node != nullptr ? zone_of(*worker.node) : zone_of(UnregisteredNode(pass, **worker.claim));
}

std::set<const Worker*> AwaitedWorkers(ProvisionPass& pass) {
  std::set<const Worker*> awaited;
  for (const auto& [pod, nomination] : pass.state.nominations) awaited.insert(pass.FindWorker(nomination.worker));
  for (const SuccessorRoom& vacancy : pass.state.vacancies) awaited.insert(pass.FindWorker(vacancy.to));
  for (const ActiveStep& active : pass.state.active_steps) {
    for (const auto& [pod, room] : active.rooms) awaited.insert(pass.FindWorker(room.to));
  }
  return awaited;
}

Problem ViewForBuying(ProvisionPass& pass, const std::set<std::string>& wanted, const std::string& probed) {
  return MakeView(pass, WholeProblem(pass), wanted, nullptr, probed).problem;
}

Problem ViewForBuying(ProvisionPass& pass, const std::set<std::string>& wanted, Excerpt excerpt) {
  Problem part = ProblemWith(pass, std::move(excerpt.pods));
  for (const Worker* worker : excerpt.workers) {
    if (Exists(*worker)) part.nodes.push_back(NodeOf(pass, *worker));
  }
  return MakeView(pass, std::move(part), wanted, nullptr, "").problem;
}

Problem ViewForConsolidating(ProvisionPass& pass, const ActiveStep* undone) {
  auto [view, frozen_pools] = MakeView(pass, WholeProblem(pass), {}, undone, "");
  pass.withheld.clear();
  const auto withhold = [&](const Node& node, const char* reason, std::string why) {
    pass.withheld[node.name] = {node.name, reason, std::move(why)};
  };
  // Pending pods are left out of the view, but they still use up their disruption budgets.
  const core::PodBudgets budgets(pass.problem);
  for (int i = 0; i < std::ssize(view.pod_disruption_budgets); ++i) {
    view.pod_disruption_budgets[i].disruptions_allowed = static_cast<int>(budgets.Allowed(i));
    view.pod_disruption_budgets[i].satisfied = budgets.Satisfied(i);
  }
  const std::set<const Worker*> awaited = AwaitedWorkers(pass);
  for (Node& node : view.nodes) {
    const Worker& worker = *pass.FindWorker(node.name);
    if (worker.claim == nullptr) {
      Shield(node);
      continue;
    }
    const TrackedClaim& claim = *worker.claim;
    const bool resting =
        claim.Rests(worker.RunsWorkload() ? RemovalCause::kUnderutilized : RemovalCause::kEmpty, pass.now);
    if (worker.TakesPods() && !node.do_not_disrupt && (awaited.contains(&worker) || resting)) {
      node.do_not_disrupt = true;
      withhold(node, resting ? "RESTING" : "AWAITS_PODS",
               resting ? "its last drains were called off, so the next try waits" : "it keeps room for pods to come");
    }
    const bool unseen = worker.node == nullptr || claim.Unseen(pass.now);
    if (worker.In(ClaimPhase::kReady) && (unseen || frozen_pools.contains(claim->pool))) {
      Shield(node);
      withhold(node, unseen ? "NOT_FOUND" : "POOL_FAULT",
               unseen ? "its Node or its machine cannot be found"
                      : "pool " + claim->pool + " has a fault, and gives up no node until that is mended");
    }
    // A repair is judged again on the node as it really is.
    if (undone != nullptr && claim->cause == RemovalCause::kUnhealthy && worker.node != nullptr &&
        std::ranges::count(undone->step.plan.remove_nodes, node.name) > 0) {
      node.state = worker.node->state;
      node.state_since = pass.state.clock.Past(worker.node->state_since);
    }
  }
  return std::move(view);
}

}  // namespace stowage::provision
