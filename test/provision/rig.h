// Runs the provisioner in the simulator, and records what it did.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "stowage/simulator.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {

using Kind = ScenarioEvent::Kind;

class Rig {
 public:
  Rig() {
    scenario.problem.pools = {Pool("default").OnDemand()};
    scenario.provisioner.interruptions_interval = absl::Seconds(15);
  }

  Scenario scenario{.problem = SmallProblem(), .duration = absl::Minutes(10)};
  Problem& problem = scenario.problem;
  // These stand between the provisioner and the cluster.
  std::function<void(Snapshot&)> distort;
  std::function<void(Actions&)> intercept;
  std::function<void(const Snapshot&, const Actions&, FakeProvider&)> observe;

  SimulationReport report;
  SimulationSample end;
  Snapshot last;
  std::vector<Event> events;
  std::vector<LaunchRequest> launches;

  void Run() {
    const auto record = [&](const Snapshot& snapshot, const Actions& actions, FakeProvider& cloud) {
      last = snapshot;
      events.insert(events.end(), actions.events.begin(), actions.events.end());
      for (const CloudCall& call : actions.calls) {
        if (call.kind == CloudCall::Kind::kLaunch) launches.push_back(call.launch);
      }
      if (observe) observe(snapshot, actions, cloud);
    };
    const absl::StatusOr<SimulationReport> result =
        Simulate(scenario, {.make_policy = [&] { return std::make_unique<Wrapped>(*this); }, .observe = record});
    REQUIRE(result.status() == absl::OkStatus());
    report = *result;
    end = report.samples.back();
    for (const Event& event : events) {
      INFO(event.message);
      REQUIRE((event.reason != "SOLVE_FAILED" && event.reason != "CONSOLIDATION_FAILED"));
    }
  }

  int64_t Count(const std::string& reason) const {
    return std::count_if(events.begin(), events.end(), [&](const Event& each) { return each.reason == reason; });
  }
  int64_t NodesWith(const std::string& key, const std::string& value) const {
    return std::count_if(last.problem.nodes.begin(), last.problem.nodes.end(),
                         [&](const Node& node) { return Matches({In(key, {value})}, node.labels); });
  }
  void Stock(const std::function<std::optional<int64_t>(const Offering&)>& stock, std::vector<Quota> quotas = {}) {
    Inventory inventory = SmallInventory();
    for (Offering& offering : inventory.offerings) offering.available = stock(offering);
    inventory.quotas = std::move(quotas);
    problem.catalog = CatalogOf(std::move(inventory));
  }

 private:
  class Wrapped final : public Provisioner {
   public:
    explicit Wrapped(Rig& rig) : rig_(&rig), real_(Provisioner::Create(rig.scenario.provisioner).value()) {}

    Actions Step(const Snapshot& snapshot, std::vector<CloudResult> results, absl::Time now) override {
      Snapshot seen = snapshot;
      if (rig_->distort) rig_->distort(seen);
      Actions actions = real_->Step(seen, std::move(results), now);
      if (rig_->intercept) rig_->intercept(actions);
      return actions;
    }

   private:
    Rig* rig_;
    std::unique_ptr<Provisioner> real_;
  };
};

inline absl::Duration Elapsed(const Snapshot& snapshot) { return snapshot.problem.now - absl::UnixEpoch(); }

inline ScenarioEvent Scale(absl::Duration at, const std::string& workload, int count) {
  return {.at = at, .kind = Kind::kScale, .workload = "default/" + workload, .count = count};
}

}  // namespace stowage::testing
