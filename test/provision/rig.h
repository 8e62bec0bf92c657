// Runs the provisioner in the simulator, and records what it did.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sim/simulate.h"
#include "stowage/simulator.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {

using Kind = ScenarioEvent::Kind;

inline absl::Duration Elapsed(const Snapshot& snapshot) { return snapshot.problem.now - absl::UnixEpoch(); }

class Rig {
 public:
  Rig() {
    scenario.steering.reset();
    scenario.problem.pools = {Pool("default").OnDemand()};
    scenario.provisioner.interruptions_interval = absl::Seconds(15);
  }

  Scenario scenario{.problem = SmallProblem(), .duration = absl::Minutes(10)};
  Problem& problem = scenario.problem;
  // These stand between the provisioner and the cluster.
  std::function<void(Snapshot&)> distort;
  std::function<void(Actions&)> intercept;
  std::function<void(CloudCall::Kind, CloudResult&)> mishear;
  absl::Duration clock_error;
  std::function<void(const Snapshot&, const Actions&, FakeProvider&)> observe;

  SimulationReport report;
  SimulationSample end;
  Snapshot last;
  std::vector<Event> events;
  std::vector<LaunchRequest> launches;
  absl::Duration elapsed;
  // When each was first asked for: "evict POD", "delete POD", "evicting", "terminate", "delete node", or an event's
  // reason. A pod goes by its workload's name.
  std::map<std::string, absl::Duration> first;

  void Run() {
    const auto record = [&](const Snapshot& snapshot, const Actions& actions, FakeProvider& cloud) {
      last = snapshot;
      events.insert(events.end(), actions.events.begin(), actions.events.end());
      for (const CloudCall& call : actions.calls) {
        if (call.kind == CloudCall::Kind::kLaunch) launches.push_back(call.launch);
      }
      NoteFirsts(actions);
      if (observe) observe(snapshot, actions, cloud);
    };
    const SimulationOptions options = {.make_policy = [&] { return std::make_unique<Wrapped>(*this); },
                                       .observe = record};
    const bool misled = distort || intercept || mishear || clock_error != absl::ZeroDuration();
    const absl::StatusOr<SimulationReport> result =
        misled ? sim::RunOnTrust(scenario, options) : Simulate(scenario, options);
    REQUIRE(result.status() == absl::OkStatus());
    report = *result;
    end = report.samples.back();
    for (const RefusedAction& refused : report.refusals) {
      CAPTURE(refused.action, refused.subject, refused.message);
      CHECK((distort || intercept || refused.reason == "QUOTA"));
    }
    for (const Event& event : events) {
      INFO(event.message);
      REQUIRE((event.reason != "SOLVE_FAILED" && event.reason != "CONSOLIDATION_FAILED"));
    }
  }

  int64_t Count(const std::string& reason) const {
    return std::count_if(events.begin(), events.end(), [&](const Event& each) { return each.reason == reason; });
  }
  int64_t Count(const std::string& reason, const std::string& words) const {
    return std::ranges::count_if(events, [&](const Event& each) {
      return each.reason == reason && each.message.find(words) != std::string::npos;
    });
  }
  // The node of the first launch, or null.
  Node* FirstNode(Snapshot& snapshot) const {
    const auto found = std::ranges::find(snapshot.problem.nodes, launches.empty() ? "" : launches[0].name, &Node::name);
    return found == snapshot.problem.nodes.end() ? nullptr : &*found;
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
  void NoteFirsts(const Actions& actions) {
    const auto note = [&](const std::string& what) { first.try_emplace(what, elapsed); };
    const auto workload = [](const std::string& pod) {
      return pod.substr(0, pod.rfind('-')).substr(pod.find('/') + 1);
    };
    for (const std::string& pod : actions.evict) note("evict " + workload(pod));
    for (const std::string& pod : actions.delete_pods) note("delete " + workload(pod));
    for (const Event& event : actions.events) note(event.reason);
    if (std::ranges::any_of(actions.store, &Claim::evicting)) note("evicting");
    if (std::ranges::count(actions.calls, CloudCall::Kind::kTerminate, &CloudCall::kind) > 0) note("terminate");
    if (!actions.delete_nodes.empty()) note("delete node");
  }

  class Wrapped final : public Provisioner {
   public:
    explicit Wrapped(Rig& rig) : rig_(&rig), real_(Provisioner::Create(rig.scenario.provisioner).value()) {}

    Actions Step(const Snapshot& snapshot, std::vector<CloudResult> results, absl::Time now) override {
      Snapshot seen = snapshot;
      rig_->elapsed = Elapsed(snapshot);
      if (rig_->distort) rig_->distort(seen);
      for (CloudResult& result : results) {
        if (rig_->mishear) rig_->mishear(asked_[result.id], result);
      }
      Actions actions = real_->Step(seen, std::move(results), now + rig_->clock_error);
      actions.wake_at -= rig_->clock_error;
      for (const CloudCall& call : actions.calls) asked_[call.id] = call.kind;
      if (rig_->intercept) rig_->intercept(actions);
      return actions;
    }

   private:
    Rig* rig_;
    std::unique_ptr<Provisioner> real_;
    std::map<int64_t, CloudCall::Kind> asked_;
  };
};

inline ScenarioEvent Restart(absl::Duration at) {
  return {.at = at, .kind = Kind::kCrash, .duration = absl::ZeroDuration()};
}

inline ScenarioEvent Scale(absl::Duration at, const std::string& workload, int count) {
  return {.at = at, .kind = Kind::kScale, .workload = "default/" + workload, .count = count};
}

}  // namespace stowage::testing
