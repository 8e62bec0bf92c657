// Holds a policy to the rules that a pool's owner has set, which neither a cloud nor Kubernetes would enforce.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/referee/disruptions.h"
#include "sim/referee/fleet.h"
#include "sim/refusals.h"

namespace stowage::sim {

class Referee {
 public:
  // All three outlive this.
  Referee(const Scenario& scenario, const MockCluster& cluster, Refusals& refusals);

  const Scenario& scenario() const { return *scenario_; }
  const MockCluster& cluster() const { return *cluster_; }
  const Fleet& fleet() const { return fleet_; }
  bool HasLaunched(const std::string& idempotency_key) const { return keys_.contains(idempotency_key); }
  // As the next review will find them.
  Departures departures() const;

  void Follow(const std::vector<FakeMachine>& machines);
  // Takes the evictions and removals that break a rule out of `actions`. Returns the results of the calls among them.
  std::vector<CloudResult> Review(Actions& actions, FakeProvider& cloud);
  // Passes the call on if the pool may launch it, less the further offerings that would pass a limit.
  CloudResult Launch(CloudCall call, FakeProvider& cloud);

 private:
  void ReviewEvictions(Disruptions& disruptions, Actions& actions);

  const Scenario* scenario_;
  const MockCluster* cluster_;
  Refusals* refusals_;
  Fleet fleet_;
  Departures departures_;
  std::set<std::string> keys_;  // of the launches that have made a machine
};

}  // namespace stowage::sim
