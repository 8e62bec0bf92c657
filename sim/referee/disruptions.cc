#include "sim/referee/disruptions.h"

#include <algorithm>

#include "fmt/format.h"

namespace stowage::sim {

void ReviewDepartures(const MockCluster& cluster, const Fleet& fleet, absl::Duration drain_timeout,
                      Departures& departures) {
  const Snapshot& snapshot = cluster.snapshot();
  std::erase_if(departures, [&](const auto& entry) {
    const FakeMachine* machine = fleet.Find(entry.first);
    if (machine == nullptr || machine->machine.state == MachineState::kTerminating) return machine == nullptr;
    const Departure& departure = entry.second;
    if (departure.by_claim) {
      return std::ranges::none_of(snapshot.claims, [&](const Claim& claim) {
        return claim.node == machine->machine.name && claim.phase >= ClaimPhase::kDraining;
      });
    }
    return cluster.TrafficOf(entry.first).bound > departure.pods_bound ||
           snapshot.problem.now >= departure.since + drain_timeout;
  });
}

Disruptions::Disruptions(const Scenario& scenario, const MockCluster& cluster, const Fleet& fleet,
                         Departures& departures)
    : scenario_(&scenario), cluster_(&cluster), fleet_(&fleet), departures_(&departures) {}

const Node* Disruptions::FindNode(const std::string& name) const {
  const auto found = std::ranges::find(problem().nodes, name, &Node::name);
  return found == problem().nodes.end() ? nullptr : &*found;
}

const core::PodBudgets& Disruptions::budgets() { return budgets_ ? *budgets_ : budgets_.emplace(problem()); }

// Null unless the pod is bound, and not terminating.
const Node* Disruptions::NodeOfPod(const MockCluster::Seat* seat) const {
  if (seat == nullptr) return nullptr;
  const Pod& pod = problem().pods[seat->set].pods[seat->index];
  return pod.terminating ? nullptr : FindNode(pod.node);
}

bool Disruptions::IsLost(const Node& node) const {
  const FakeMachine* machine = fleet_->Find(node.provider_id);
  return machine == nullptr || machine->ends != absl::InfiniteFuture();
}

// To end a node that has never had a pod is only to take its launch back.
bool Disruptions::IsFree(const Node& node) const {
  return IsLost(node) || cluster_->TrafficOf(node.provider_id).bound == 0;
}

const consolidate::RemovalEligibility& Disruptions::EligibilityOf(const Node& node) {
  if (eligibilities_.empty()) {
    Problem aged = problem();
    for (Node& each : aged.nodes) {
      const auto truth = std::ranges::find(fleet_->nodes(), each.provider_id, &Node::provider_id);
      const std::vector<Claim>& claims = cluster_->snapshot().claims;
      const auto claim = std::ranges::find(claims, each.name, &Claim::name);
      if (truth == fleet_->nodes().end()) continue;
      each.created = fleet_->machines()[truth - fleet_->nodes().begin()].machine.launched;
      if (claim != claims.end()) each.created = std::clamp(claim->created, truth->created, each.created);
    }
    eligibilities_ = consolidate::EligibilitiesOf(core::Cluster(aged), budgets(), scenario_->provisioner.consolidate);
  }
  return eligibilities_[&node - problem().nodes.data()];
}

RemovalCause Disruptions::CauseOf(const Node& node) {
  if (const auto known = departures_->find(node.provider_id); known != departures_->end()) return known->second.cause;
  const consolidate::RemovalEligibility& eligibility = EligibilityOf(node);
  return eligibility.due.value_or(eligibility.pods == 0 ? RemovalCause::kEmpty : RemovalCause::kUnderutilized);
}

bool Disruptions::HasDeadline(const Node& node) {
  const NodePool* pool = fleet_->rules().PoolOf(node);
  return pool != nullptr && consolidate::GracePeriod(node, *pool, CauseOf(node)) != absl::InfiniteDuration();
}

std::optional<Violation> Disruptions::FaultOfDeparture(const Node& node) {
  if (IsFree(node) || departures_->contains(node.provider_id)) return std::nullopt;
  const explain::Verdict& blocker = EligibilityOf(node).blocker;
  // To give back time that is paid for is only unwise.
  if (!blocker.reason.empty() && blocker.reason != reason::kPaidFor) {
    return Violation{blocker.reason, fmt::format("node {} must stay: {}", node.name, blocker.Sentence())};
  }
  const NodePool& pool = *fleet_->rules().PoolOf(node);
  std::set<std::string_view> all;
  for (const Node& each : fleet_->nodes()) all.insert(each.name);
  core::PoolBudget budget(fleet_->rules(), pool, scenario_->provisioner.consolidate.ignore_budgets, all);
  for (const auto& [machine, departure] : *departures_) {
    if (departure.pool == &pool) budget.Count(departure.cause);
  }
  if (budget.Allows(CauseOf(node))) return std::nullopt;
  return Violation{reason::kBudget, fmt::format("the budget of pool {} lets no more nodes go for now", pool.name)};
}

void Disruptions::Depart(const Node& node) {
  if (IsFree(node)) return;
  departures_->try_emplace(node.provider_id, Departure{CauseOf(node), fleet_->rules().PoolOf(node), problem().now,
                                                       cluster_->TrafficOf(node.provider_id).bound});
}

void Disruptions::Drain(const Node& node) {
  if (IsFree(node) || FaultOfDeparture(node)) return;
  Depart(node);
  departures_->at(node.provider_id).by_claim = true;
}

// A pod may have come since its node was let go.
std::optional<Violation> Disruptions::Protection(const Node& node, MockCluster::Seat seat) {
  const PodSet& set = problem().pods[seat.set];
  const Pod& pod = set.pods[seat.index];
  const explain::Verdict verdict = consolidate::Protection(problem(), budgets(), static_cast<int>(seat.set), pod);
  if (!verdict.reason.empty() && verdict.reason != reason::kPodDisruptionBudget) {
    return Violation{verdict.reason, verdict.Sentence()};
  }
  if (!core::IsSaving(CauseOf(node)) || !core::RunsToCompletion(set, pod)) return std::nullopt;
  return Violation{"RUNNING_JOB", fmt::format("pod {}/{} would lose its work", set.namespace_name, pod.name)};
}

void Disruptions::Take(MockCluster::Seat seat, std::map<int, int64_t>& drawn) {
  const int set = static_cast<int>(seat.set);
  if (budgets().Exempts(set, problem().pods[set].pods[seat.index])) return;
  for (const int budget : budgets().Covering(set)) ++drawn[budget];
}

bool Disruptions::MayForce(const std::string& pod) {
  const Node* node = NodeOfPod(cluster_->FindPod(pod));
  return node == nullptr || IsLost(*node) || (!FaultOfDeparture(*node) && HasDeadline(*node));
}

std::optional<Violation> Disruptions::Evict(const std::string& pod) {
  const MockCluster::Seat* seat = cluster_->FindPod(pod);
  const Node* node = NodeOfPod(seat);
  if (node == nullptr) return std::nullopt;  // nothing comes of it
  if (!IsLost(*node)) {
    if (std::optional<Violation> fault = FaultOfDeparture(*node)) return fault;
    if (!IsWorkload(problem().pods[seat->set])) {
      if (std::ranges::count(node->taints, kDrainingTaint, &Taint::key) == 0) {
        return Violation{"DAEMON_POD", "a daemon pod leaves only a node whose claim is evicting"};
      }
    } else if (!HasDeadline(*node)) {
      if (std::optional<Violation> fault = Protection(*node, *seat)) return fault;
    }
    Depart(*node);
  }
  if (taken_.emplace(seat->set, seat->index).second) Take(*seat, drawn_);
  return std::nullopt;
}

// Those that this step evicts too, as their evictions may yet be refused.
std::vector<MockCluster::Seat> Disruptions::PodsLeftOn(const Node& node) const {
  std::vector<MockCluster::Seat> seats;
  for (size_t s = 0; s < problem().pods.size(); ++s) {
    const PodSet& set = problem().pods[s];
    for (size_t i = 0; i < set.pods.size() && IsWorkload(set); ++i) {
      if (set.pods[i].node == node.name && !set.pods[i].terminating) seats.push_back({s, i});
    }
  }
  return seats;
}

std::optional<Violation> Disruptions::FaultOfRemoval(const Node& node) {
  if (IsFree(node)) return std::nullopt;
  if (std::optional<Violation> fault = FaultOfDeparture(node)) return fault;
  if (HasDeadline(node)) return std::nullopt;
  std::map<int, int64_t> needed;
  std::map<int, int64_t> drawn = drawn_;
  for (const MockCluster::Seat seat : PodsLeftOn(node)) {
    if (std::optional<Violation> fault = Protection(node, seat)) return fault;
    Take(seat, needed);
    if (!taken_.contains({seat.set, seat.index})) Take(seat, drawn);
  }
  for (const auto& [budget, pods] : needed) {
    if (drawn[budget] <= budgets().Allowed(budget)) continue;
    return Violation{reason::kPodDisruptionBudget, fmt::format("disruption budget {} lets {} go now, and {} would",
                                                               problem().pod_disruption_budgets[budget].name,
                                                               budgets().Allowed(budget), drawn[budget])};
  }
  return std::nullopt;
}

std::optional<Violation> Disruptions::Remove(const Node& node) {
  if (std::optional<Violation> fault = FaultOfRemoval(node)) return fault;
  Depart(node);
  for (const MockCluster::Seat seat : PodsLeftOn(node)) {
    if (taken_.emplace(seat.set, seat.index).second) Take(seat, drawn_);
  }
  return std::nullopt;
}

}  // namespace stowage::sim
