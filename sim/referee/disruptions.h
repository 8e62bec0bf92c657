// Whether a policy may evict a pod or end a machine. The rules are those that consolidation is verified by.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/consolidate/eligibility.h"
#include "sim/mock_cluster.h"
#include "sim/referee/fleet.h"

namespace stowage::sim {

// A node that its policy has been let to disrupt. It holds a place in its pool's budget.
struct Departure {
  RemovalCause cause = RemovalCause::kUnderutilized;
  const NodePool* pool = nullptr;
  absl::Time since;
  int64_t pods_bound = 0;  // by then
  bool by_claim = false;   // a claim has said that it is draining
};
using Departures = std::map<std::string, Departure>;  // by machine id

// Forgets the machines that are gone, and the drains that were called off or abandoned.
void ReviewDepartures(const MockCluster& cluster, const Fleet& fleet, absl::Duration drain_timeout,
                      Departures& departures);

// One step's disruptions. Each that is allowed counts against those after it. The cluster must not change meanwhile.
class Disruptions {
 public:
  // All four outlive this.
  Disruptions(const Scenario& scenario, const MockCluster& cluster, const Fleet& fleet, Departures& departures);

  // Null if it has not registered, or has been deleted.
  const Node* FindNode(const std::string& name) const;

  // The node's claim says that it is draining. That is never refused, but what follows may be.
  void Drain(const Node& node);
  // The mock cluster judges its disruption budgets later, as the Eviction API.
  std::optional<Violation> Evict(const std::string& pod);
  // Whether no budget or protection holds for the pod: its machine is lost, or has a deadline that the user has set.
  bool MayForce(const std::string& pod);
  // With all the pods that are on it.
  std::optional<Violation> FaultOfRemoval(const Node& node);
  std::optional<Violation> Remove(const Node& node);

 private:
  const Problem& problem() const { return cluster_->snapshot().problem; }
  const core::PodBudgets& budgets();
  const Node* NodeOfPod(const MockCluster::Seat* seat) const;
  bool IsLost(const Node& node) const;
  bool IsFree(const Node& node) const;
  const consolidate::RemovalEligibility& EligibilityOf(const Node& node);
  bool HasDeadline(const Node& node);
  RemovalCause CauseOf(const Node& node);
  std::optional<Violation> FaultOfDeparture(const Node& node);
  void Depart(const Node& node);
  std::optional<Violation> Protection(const Node& node, MockCluster::Seat seat);
  std::vector<MockCluster::Seat> PodsLeftOn(const Node& node) const;
  void Take(MockCluster::Seat seat, std::map<int, int64_t>& drawn);

  const Scenario* scenario_;
  const MockCluster* cluster_;
  const Fleet* fleet_;
  Departures* departures_;
  // These two are worked out when they are first needed.
  std::optional<core::PodBudgets> budgets_;
  consolidate::Eligibilities eligibilities_;
  std::set<std::pair<size_t, size_t>> taken_;  // the seats of the pods that go
  std::map<int, int64_t> drawn_;               // by them, on each disruption budget
};

}  // namespace stowage::sim
