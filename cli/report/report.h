// `-o html`: one page that needs no network. These write its data, which the scripts in this folder draw.
#pragma once

#include <map>
#include <set>
#include <string>

#include "stowage/consolidate.h"
#include "stowage/simulator.h"

namespace stowage::cli {

// The results are valid for the problem.
std::string PlanPage(const Problem& problem, const Plan& plan);
std::string ConsolidationPage(const Problem& problem, const Consolidation& result);
// For a plan that is not, and so describes no cluster to draw.
std::string ViolationsPage(const std::vector<Violation>& violations);

// Watches a simulation for what its report leaves out: the nodes, and why pods waited.
class SimulationPage {
 public:
  // `scenario` outlives this.
  explicit SimulationPage(const Scenario& scenario)
      : scenario_(&scenario), latest_{.catalog = scenario.problem.catalog} {}

  void Observe(const Snapshot& snapshot, const Actions& actions, FakeProvider& cloud);
  std::string ToString(const SimulationReport& report) const;

 private:
  struct Waiting {
    absl::Duration since;
    std::set<std::string> pods;
  };

  const Scenario* scenario_;
  Problem latest_;
  Problem busiest_;
  int64_t most_bound_ = 0;                   // the pods that `busiest_` has on nodes
  std::map<std::string, Waiting> refusals_;  // by "CODE: message"
};

}  // namespace stowage::cli
