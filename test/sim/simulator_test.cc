#include "stowage/simulator.h"

#include <cmath>
#include <fstream>
#include <sstream>

#include "sim/defaults.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {
namespace {

Problem WebProblem(int replicas) {
  Problem problem = SmallProblem();
  problem.pods = {Pods("web", replicas)};
  return problem;
}

// Launches one gen.2, places every pending pod on it, and tries to evict them all after half an hour.
class OneMachinePolicy final : public Provisioner {
 public:
  Actions Step(const Snapshot& snapshot, std::vector<CloudResult> /*results*/, absl::Time now) override {
    const absl::Time evict_at = absl::UnixEpoch() + absl::Minutes(30);
    Actions actions{.wake_at = now < evict_at ? evict_at : absl::InfiniteFuture()};
    if (!std::exchange(launched_, true)) {
      actions.calls.push_back({.kind = CloudCall::Kind::kLaunch,
                               .launch = {"key", "only", "default", {{.id = OfferingId("gen.2", "east-a")}}}});
    }
    const bool evicting = now == evict_at && !std::exchange(evicted_, true);
    for (const Pod& pod : snapshot.problem.pods[0].pods) {
      if (pod.node.empty()) actions.placements.push_back({"default/" + pod.name, "only"});
      if (evicting && !pod.node.empty()) actions.evict.push_back("default/" + pod.name);
    }
    return actions;
  }

 private:
  bool launched_ = false;
  bool evicted_ = false;
};

TEST_CASE("a policy of one's own is billed, timed and held to room and budgets") {
  Scenario scenario{.problem = WebProblem(3), .duration = absl::Hours(2), .sample_interval = absl::Minutes(50)};
  scenario.steering.reset();
  scenario.problem.pod_disruption_budgets = {
      {.name = "web", .selector = App("web"), .min_available = CountOrPercent{1}}};
  scenario.events = {{.at = absl::Hours(1), .kind = ScenarioEvent::Kind::kPrice, .price = {.scale = 2'000'000}}};
  const SimulationReport report =
      Simulate(scenario, {.make_policy = [] { return std::make_unique<OneMachinePolicy>(); }}).value();
  REQUIRE(report.samples.size() == 4);
  CHECK(report.samples.back() == SimulationSample{.at = absl::Hours(2),
                                                  .machines = 1,
                                                  .running_pods = 2,
                                                  .pending_pods = 1,
                                                  .price_per_hour = Dollars("0.2"),
                                                  .cost = Dollars("0.3"),
                                                  .launches = 1,
                                                  .evictions = 1});
  CHECK(report.pods == 3);
  CHECK(report.pending_median == absl::Minutes(1));
  CHECK(report.pending_p99 == absl::Hours(2));
  CHECK(report.refused_evictions == 1);
  CHECK(report.refused_placements > 0);
}

TEST_CASE("a scenario file is read in full, and gives the same report each time") {
  const Scenario scenario = ParseScenario("day.yaml", R"(
duration: 40m
sampleEvery: 10m
seed: 7
cloud: {bootDelay: 45s, bootJitter: 30s, hidden: {memory: 100Mi}}
provisioner: {consolidationInterval: 2m, evictionCharge: 0.001}
events:
  - {at: 20m, scale: {workload: web, replicas: 0}}
  - {at: 1m, arrive: {workload: default/web, pods: 5, for: 10m}}
  - {at: 2m, stockOut: {zone: [east-a, east-b], labels: {example.com/family: gen}, for: 5m}}
  - {at: 3m, price: {capacityType: spot, percent: 150}}
  - {at: 4m, interrupt: {machines: 2}}
  - {at: 5m, zoneOutage: {zone: east-c, for: 1m}}
  - {at: 6m, regionOutage: {region: west, for: 1m}}
  - {at: 7m, faults: {throttled: 0.1, lostWrite: 0.05}}
  - {at: 8m, crash: {}}
)",
                                          WebProblem(6))
                                .value();
  CHECK(scenario.cloud.boot_delay == absl::Seconds(45));
  CHECK(scenario.provisioner.consolidate.eviction_charge == Dollars("0.001"));
  CHECK(scenario.events.at(2).scope == Requirements{In(kZoneLabel, {"east-a", "east-b"}), In(kFamilyLabel, {"gen"})});
  CHECK(scenario.events.at(3).price.scale == 1'500'000);
  CHECK(scenario.events.at(7).lost_writes == 0.05);
  CHECK(scenario.events.at(8).kind == ScenarioEvent::Kind::kCrash);
  const SimulationReport report = Simulate(scenario).value();
  CHECK(report.pods == 11);
  CHECK(report.samples.back().machines == 0);
  CHECK(Simulate(scenario).value() == report);
}

TEST_CASE("a scenario in code has the defaults of a file") {
  using Kind = ScenarioEvent::Kind;
  const Scenario file = ParseScenario("day.yaml", R"(
duration: 40m
seed: 1
events:
  - {at: 2m, scale: {workload: web, replicas: 4}}
  - {at: 3m, arrive: {workload: web}}
  - {at: 4m, roll: {workload: api}}
  - {at: 6m, interrupt: {}}
  - {at: 7m, crash: {}}
  - {at: 20m, faults: {}}
  - {at: 30m, zoneOutage: {zone: east-c}}
  - {at: 31m, regionOutage: {region: west}}
  - {at: 32m, stockOut: {}}
)",
                                      [] {
                                        Problem problem = WebProblem(2);
                                        problem.pods.push_back(Pods("api", 2));
                                        problem.pools = {Pool("default")};
                                        return problem;
                                      }())
                            .value();
  Scenario code{.problem = file.problem,
                .events = {{.at = absl::Minutes(2), .kind = Kind::kScale, .workload = "default/web", .count = 4},
                           {.at = absl::Minutes(3), .kind = Kind::kArrive, .workload = "default/web"},
                           {.at = absl::Minutes(4), .kind = Kind::kRoll, .workload = "default/api"},
                           {.at = absl::Minutes(6), .kind = Kind::kInterrupt},
                           {.at = absl::Minutes(7), .kind = Kind::kCrash},
                           {.at = absl::Minutes(20), .kind = Kind::kFaults},
                           {.at = absl::Minutes(30), .kind = Kind::kZoneOutage, .place = "east-c"},
                           {.at = absl::Minutes(31), .kind = Kind::kRegionOutage, .place = "west"},
                           {.at = absl::Minutes(32), .kind = Kind::kStockOut}},
                .duration = absl::Minutes(40),
                .cloud = {.seed = 1}};
  const SimulationReport report = Simulate(code).value();
  CHECK(report == Simulate(file).value());
  const NodeRecord& first = report.node_records.at(0);
  CHECK(first.ready - first.launched == absl::Minutes(1));
  CHECK(first.ended <= absl::Minutes(8));
  CHECK(report.node_records.back().launched > absl::Minutes(6));
  CHECK(report.pods == 9);

  sim::FillDefaults(code);
  CHECK(code.events == file.events);
  CHECK(code.steering == file.steering);
  CHECK(code.cloud.termination_delay == file.cloud.termination_delay);

  code.cloud = {.boot_delay = absl::ZeroDuration()};
  CHECK(Simulate(code).value().node_records.at(0).ready < absl::Seconds(10));
  code.events = {{.workload = "default/web"}};
  CHECK(Simulate(code).status() ==
        absl::InvalidArgumentError("events[0], at 0: it scales default/web, but has no count"));
}

std::string WithoutSpacesOrSlashes(const char* path) {
  std::ostringstream all;
  all << std::ifstream(path).rdbuf();
  std::string text = all.str();
  std::erase_if(text, [](char each) { return each == ' ' || each == '\n' || each == '/'; });
  return text;
}

TEST_CASE("the header's example scales up") {
  const Problem problem = WebProblem(3);
  Scenario scenario{.problem = problem, .duration = absl::Hours(6)};
  scenario.events.push_back(
      {.at = absl::Hours(1), .kind = ScenarioEvent::Kind::kScale, .workload = "default/web", .count = 40});
  absl::StatusOr<SimulationReport> report = Simulate(scenario);
  CHECK(report.value().samples.back().running_pods == 40);

  const std::string header = WithoutSpacesOrSlashes("include/stowage/simulator.h");
  const size_t start = header.find("Scenarioscenario");
  const std::string example = header.substr(start, header.find("docssimulator.md") - start);
  CHECK(WithoutSpacesOrSlashes("test/sim/simulator_test.cc").find(example) != std::string::npos);
}

TEST_CASE("the records of pods and nodes add up to the totals") {
  using Kind = ScenarioEvent::Kind;
  Scenario scenario{.problem = WebProblem(0), .duration = absl::Hours(1)};
  scenario.problem.pools = {Pool("default")};
  scenario.events = {{.at = absl::Minutes(1), .kind = Kind::kArrive, .workload = "default/web", .pod = "stays"},
                     {.at = absl::Minutes(1),
                      .kind = Kind::kArrive,
                      .workload = "default/web",
                      .duration = absl::Seconds(20),
                      .pod = "brief"},
                     {.at = absl::Minutes(10), .kind = Kind::kInterrupt, .duration = absl::ZeroDuration()},
                     {.at = absl::Minutes(20), .kind = Kind::kInterrupt}};
  const SimulationReport report = Simulate(scenario).value();
  REQUIRE(report.pod_records.size() == 2);
  REQUIRE(report.node_records.size() == 3);
  const NodeRecord& first = report.node_records[0];
  const PodRecord& stays = report.pod_records[0];
  CHECK(stays.name == "default/stays");
  CHECK(stays.bound == first.ready);
  CHECK(stays.ended == absl::InfiniteDuration());
  CHECK(stays.pending + stays.running == absl::Minutes(59));
  CHECK(stays.node == report.node_records[2].name);
  CHECK(stays.instance_type == "gen.2");
  CHECK(std::tuple(stays.losses, stays.evictions, stays.unserved) == std::tuple(1, 1, false));
  CHECK(report.pod_records[1] == PodRecord{.name = "default/brief",
                                           .workload = "default/web",
                                           .created = absl::Minutes(1),
                                           .ended = absl::Seconds(80),
                                           .pending = absl::Seconds(20),
                                           .unserved = true});
  CHECK(report.unserved_pods == 1);
  CHECK(report.pending_total == stays.pending + absl::Seconds(20));

  CHECK(first.ended == absl::Minutes(10));
  CHECK(first.price_per_hour == Dollars("0.04"));
  CHECK(std::abs(first.cost.dollars() - 0.04 * absl::ToDoubleHours(first.ended - first.launched)) < 1e-8);
  CHECK(std::tuple(first.pods, first.lost_pods, report.node_records[1].evictions) == std::tuple(1, 1, 1));
  Money cost;
  for (const NodeRecord& node : report.node_records) cost += node.cost;
  CHECK(std::abs((cost - report.samples.back().cost).nanos()) <= 3);
}

TEST_CASE("a fault in a scenario file is named") {
  const std::pair<const char*, const char*> kFaults[] = {
      {"", "the scenario is empty"},
      {"events: []", "duration"},
      {"duration: Never", "over ten years"},
      {"{duration: 1h, sampleEvery: 0s}", "sample interval"},
      {"{duration: 1h, provisioner: {consolidationInterval: 0s}}", "must be positive"},
      {"{duration: 1h, events: [{at: 1m}]}", "one thing that happens"},
      {"{duration: 1h, events: [{at: 1m, scal: {}}]}", "did you mean \"scale\""},
      {"{duration: 1h, events: [{crash: {}}]}", "events[0].at"},
      {"{duration: 1h, events: [{at: 1m, scale: {workload: wbe, replicas: 1}}]}", "there are default/web"},
      {"{duration: 1h, events: [{at: 1m, scale: {workload: web, replicas: 2000000000}}]}", "ten million pods"},
      {"{duration: 1h, events: [{at: 1m, zoneOutage: {zone: mars}}]}", "no zone mars"},
      {R"({duration: 1h, events: [{at: 1m, zoneOutage: {zone: "\e[2J"}}]})", R"(no zone \x1b[2J)"},
      {R"({duration: 1h, events: [{at: 1m, scale: {workload: "\e", replicas: 1}}]})", R"(no workload default/\x1b;)"},
      {"{duration: 1h, events: [{at: 1m, stockOut: {instanceType: gen.3}}]}", "no offering"},
      {"{duration: 1h, events: [{at: 1m, faults: {throttled: 5}}]}", "a chance from 0 to 1"}};
  for (const auto& [text, expected] : kFaults) {
    const absl::Status status = ParseScenario("day.yaml", text, WebProblem(1)).status();
    const std::string message(status.message());
    CAPTURE(text, message);
    CHECK(absl::IsInvalidArgument(status));
    CHECK(message.starts_with("day.yaml"));
    CHECK(message.find(expected) != std::string::npos);
  }
}

TEST_CASE("a problem with too many pods is refused before any is made") {
  const Scenario scenario = ParseScenario("day.yaml", "duration: 1h", WebProblem(2'000'000'000)).value();
  CHECK(absl::IsInvalidArgument(Simulate(scenario).status()));
}

}  // namespace
}  // namespace stowage::testing
