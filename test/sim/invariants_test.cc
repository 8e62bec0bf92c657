// Seeded clusters go through half an hour of faults and crashes, then a calm, and then scale to nothing.
//
//   STOWAGE_STORMS=0-999 sim_test    other seeds, or just one: STOWAGE_STORMS=12
#include <cstdlib>
#include <random>

#include "fmt/format.h"
#include "fmt/ranges.h"
#include "sim/simulate.h"
#include "test/sim/mishaps.h"
#include "test/sim/watchdog.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {
namespace {

constexpr absl::Duration kStormEnds = absl::Minutes(30);
constexpr absl::Duration kCalmEnds = absl::Minutes(100);

class StormMaker {
 public:
  explicit StormMaker(uint64_t seed) : random_(seed) { scenario_.cloud.seed = seed; }

  Scenario Make() {
    scenario_.steering.reset();
    scenario_.cloud.boot_jitter = absl::Seconds(Pick(0, 60));
    scenario_.cloud.listing_delay = absl::Seconds(Pick(0, 60));
    scenario_.call_delay = absl::Seconds(Pick(0, 5));
    if (Pick(0, 3) == 0) scenario_.hidden = {{kMemory, Amount("1Gi")}};
    ProvisionerOptions& options = scenario_.provisioner;
    options.consolidation_interval = absl::Minutes(3);
    options.machines_interval = options.retry_interval = absl::Minutes(1);
    options.interruptions_interval = absl::Seconds(30);
    options.registration_timeout = absl::Minutes(5);
    options.failed_launch_pause = absl::Minutes(2);
    options.consolidate.repair_after = absl::Minutes(2);
    scenario_.pod_shutdown = absl::Seconds(Pick(0, 1) * Pick(0, 30));
    MakeCloudAndPools();
    MakeWorkloads();
    for (int i = Pick(6, 16); i > 0; --i) Add(Trouble());
    for (int i = Pick(1, 5); i > 0; --i) Add({.kind = Kind::kCrash, .duration = absl::Seconds(Pick(0, 200))});
    scenario_.events.push_back({.at = kStormEnds, .kind = Kind::kFaults});
    for (const PodSet& set : scenario_.problem.pods) {
      scenario_.events.push_back({.at = kCalmEnds, .workload = "default/" + set.name, .count = 0});
    }
    return scenario_;
  }

  // After Make. The scenario outlives them.
  Mishaps MakeMishaps(const Scenario& scenario) {
    const bool gives_uptime = Pick(0, 2) > 0;
    std::vector<Mishap> mishaps;
    for (int i = Pick(0, 6); i > 0; --i) {
      const auto kind = static_cast<Mishap::Kind>(Pick(0, static_cast<int>(Mishap::Kind::kPause)));
      Mishap mishap{kind, absl::Seconds(Pick(0, 1200)), absl::Seconds(Pick(30, 600)), Pick(0, 99)};
      if (kind == Mishap::Kind::kClockStep) mishap.size = Pick(-300, gives_uptime ? 300 : 0);
      if (kind == Mishap::Kind::kLostClaims) mishap.duration = kStormEnds - mishap.at;
      if (kind == Mishap::Kind::kSecondCluster || kind == Mishap::Kind::kDeletedNode)
        mishap.duration = absl::InfiniteDuration();
      mishaps.push_back(mishap);
    }
    return {scenario, std::move(mishaps), gives_uptime};
  }

 private:
  using Kind = ScenarioEvent::Kind;

  int Pick(int least, int most) { return least + static_cast<int>(random_() % (most - least + 1)); }
  std::string OneOf(const std::vector<std::string>& words) { return words[random_() % words.size()]; }
  void Add(ScenarioEvent event) {
    event.at = absl::Seconds(Pick(0, 1500));
    scenario_.events.push_back(std::move(event));
  }

  void MakeCloudAndPools() {
    Inventory inventory = SmallInventory();
    for (Offering& offering : inventory.offerings) {
      if (offering.instance_type != "gpu.8" && Pick(0, 4) == 0) offering.available = Pick(1, 3);
    }
    if (Pick(0, 1) == 0) {
      inventory.quotas = {{.name = "spot",
                           .requirements = {In(kCapacityTypeLabel, {kSpot})},
                           .amount = Quantity::Units(Pick(16, 80)),
                           .resource = kCpu}};
    }
    Problem& problem = scenario_.problem;
    problem.catalog = CatalogOf(std::move(inventory));
    if (Pick(0, 1) == 0) problem.policy = Policy::Resilient();
    Pool general = Pool("general").Require(NotIn(kFamilyLabel, {"gpu"}));
    if (Pick(0, 2) > 0) general.Limit(kCpu, std::to_string(Pick(16, 80)));
    if (Pick(0, 3) == 0) general.Limit(kNodes, std::to_string(Pick(4, 12)));
    if (Pick(0, 3) == 0) general.Spread({.topology_key = kZoneLabel, .max_skew = 2});
    problem.pools = {general,
                     Pool("gpu").AnyRegion().Require(In(kFamilyLabel, {"gpu"})).Tainted("gpu").Limit(kGpu, "8")};
    for (NodePool& pool : problem.pools) {
      pool.disruption.budgets = {
          {.nodes = Pick(0, 1) == 0 ? CountOrPercent{Pick(1, 3)} : CountOrPercent{Pick(10, 100), true}}};
      pool.disruption.consolidate_after = absl::Minutes(Pick(0, 2));
      if (Pick(0, 2) == 0) pool.disruption.termination_grace_period = absl::Minutes(Pick(2, 10));
    }
    problem.daemon_sets = {Pods("agent").Cpu("100m").Memory("128Mi").Tolerate("").AsDaemonSet(),
                           Pods("logs").Cpu("0").Memory("0").Tolerate("gpu").AsDaemonSet()};
  }

  void MakeWorkloads() {
    Problem& problem = scenario_.problem;
    const Group job = {.name = "job", .topology_key = kZoneLabel, .size = Pick(3, 5)};
    problem.pods = {Pods("web", Pick(0, 12)).Cpu(OneOf({"500m", "1", "1500m"})).SpreadOver(kZoneLabel),
                    Pods("cache", Pick(0, 4)).Memory(OneOf({"2Gi", "7Gi", "15Gi"})).Avoid("cache"),
                    Pods("batch", Pick(0, 8)).Cpu(OneOf({"1", "3", "6"})),
                    Pods("loner", Pick(0, 1)).Role(PodRole::kBare),
                    Pods("worker", 0).Request(kGpu, "1").Tolerate("gpu").InGroup(job),
                    Pods("chief", 0).Cpu("6").Tolerate("gpu").Select(kNodePoolLabel, "gpu").InGroup(job)};
    problem.pod_disruption_budgets = {
        {.name = "web", .selector = App("web"), .max_unavailable = CountOrPercent{Pick(1, 2)}},
        {.name = "cache", .selector = App("cache"), .min_available = CountOrPercent{50, true}}};
    const absl::Duration job_comes = absl::Seconds(Pick(0, 1200));
    scenario_.events = {{.at = job_comes, .workload = "default/worker", .count = job.size - 1},
                        {.at = job_comes, .workload = "default/chief", .count = 1}};
    for (int i = Pick(3, 8); i > 0; --i) {
      const std::string workload = OneOf({"web", "cache", "batch"});
      Add({.workload = "default/" + workload, .count = Pick(0, workload == "cache" ? 5 : 16)});
    }
  }

  ScenarioEvent Trouble() {
    const absl::Duration lasts = absl::Seconds(Pick(30, 300));
    const std::string zone = OneOf({"east-a", "east-b", "east-c", "west-a"});
    const auto chance = [&] { return Pick(0, 30) / 100.0; };
    switch (Pick(0, 7)) {
      case 0:
        return {.kind = Kind::kStockOut, .duration = lasts, .scope = {In(kZoneLabel, {zone})}};
      case 1:
        return {.kind = Kind::kStockOut, .duration = lasts, .scope = {In(kFamilyLabel, {OneOf({"gen", "gpu"})})}};
      case 2:
        return {.kind = Kind::kPrice, .scope = {In(kZoneLabel, {zone})}, .price = {.scale = Pick(50, 200) * 10'000}};
      case 3:
        return {.kind = Kind::kInterrupt, .count = Pick(1, 4), .duration = absl::Seconds(Pick(0, 120))};
      case 4:
        return {.kind = Kind::kZoneOutage, .duration = lasts, .place = zone};
      case 5:
        return {.kind = Kind::kRegionOutage, .duration = lasts, .place = zone.substr(0, 4)};
      default:
        return {.kind = Kind::kFaults,
                .faults = {chance(), chance(), chance(), chance()},
                .lost_writes = chance(),
                .stuck_pods = chance()};
    }
  }

  std::mt19937_64 random_;
  Scenario scenario_{.problem = SmallProblem(), .duration = absl::Minutes(170)};
};

// A pod disruption budget may hold up a node's deletion for good, and a failure is kept for a while.
bool IsAtRest(const Claim& claim) {
  if (claim.phase == ClaimPhase::kDraining) return claim.cause == RemovalCause::kDeleting && claim.evicting;
  return claim.phase == ClaimPhase::kReady || (claim.failure && claim.offerings.empty());
}

// What an operator does on the alarm.
void EndOrphans(const Snapshot& snapshot, FakeProvider& cloud) {
  for (const FakeMachine& each : cloud.Machines()) {
    const std::string& name = each.machine.name;
    if (std::ranges::count(snapshot.claims, name, &Claim::name) +
            std::ranges::count(snapshot.problem.nodes, name, &Node::name) ==
        0) {
      cloud.Terminate({each.machine.id}).IgnoreError();
    }
  }
}

// Adds to how often each event came.
void Weather(uint64_t seed, std::map<std::string, int>& counts) {
  Watchdog watchdog;
  std::string log;
  bool checked_calm = false;
  Snapshot last;
  StormMaker maker(seed);
  const Scenario scenario = maker.Make();
  Mishaps mishaps = maker.MakeMishaps(scenario);
  const auto observe = [&](const Snapshot& snapshot, const Actions& actions, FakeProvider& cloud) {
    const absl::Duration at = snapshot.problem.now - scenario.problem.now;
    watchdog.Observe(snapshot, mishaps.shown(), mishaps.has_confused(), actions, cloud);
    for (const Event& event : actions.events) {
      ++counts[event.reason];
      log += fmt::format("{} {} {}\n", absl::FormatDuration(at), event.reason, event.message);
      if (event.reason == "TOO_MANY_ORPHANS" && at > kStormEnds) EndOrphans(snapshot, cloud);
    }
    // A saving may be under way at any one time, so the check waits for a moment when none is.
    const bool still = std::all_of(snapshot.claims.begin(), snapshot.claims.end(), IsAtRest);
    if (still && at > kCalmEnds - absl::Minutes(15) && at < kCalmEnds && !std::exchange(checked_calm, true)) {
      watchdog.CheckSettled(snapshot, cloud, scenario.hidden);
    }
    if (at + absl::Minutes(1) >= scenario.duration) last = snapshot;
  };
  const SimulationOptions options = {.make_policy = [&] { return mishaps.MakePolicy(); }, .observe = observe};
  const absl::StatusOr<SimulationReport> report =
      mishaps.distorts() ? sim::RunOnTrust(scenario, options) : Simulate(scenario, options);
  CAPTURE(seed);
  INFO(log);
  REQUIRE(report.status() == absl::OkStatus());
  std::vector<std::string> faults = watchdog.faults();
  if (!checked_calm) faults.emplace_back("the cluster never settled");
  if (report->refused_evictions > 0) faults.emplace_back("an eviction would have broken a pod disruption budget");
  for (const RefusedAction& each : report->refusals) {
    if (each.action != "place" && each.reason != "QUOTA") faults.push_back(each.subject + ": " + each.message);
  }
  if (report->samples.back().machines > 0) faults.emplace_back("a machine outlasted all pods");
  for (const Claim& claim : last.claims) faults.push_back("the claim " + claim.name + " outlasted all pods");
  for (const Node& node : last.problem.nodes) faults.push_back("the node " + node.name + " outlasted all pods");
  faults.resize(std::min<size_t>(faults.size(), 3));
  CAPTURE(faults);
  CHECK(faults.empty());
}

TEST_CASE("the invariants hold through faults and crashes") {
  const char* chosen = std::getenv("STOWAGE_STORMS");  // NOLINT(concurrency-mt-unsafe)
  const std::string range = chosen != nullptr ? chosen : "0-9";
  std::map<std::string, int> counts;
  for (uint64_t seed = std::stoul(range); seed <= std::stoul(range.substr(range.find('-') + 1)); ++seed) {
    Weather(seed, counts);
  }
  if (chosen != nullptr) {
    for (const auto& [reason, count] : counts) fmt::print("{:>8} {}\n", count, reason);
    return;
  }
  // Or the storms would prove little.
  for (const char* reason :
       {"CRASHED", "OUT_OF_STOCK", "MACHINE_LOST", "REGISTRATION_TIMEOUT", "STEP_CALLED_OFF", "ADOPTED",
        "UNCLAIMED_MACHINE", "MACHINE_NOT_FOUND", "INVALID_OBJECT", "DISRUPTION_PAUSED"}) {
    CAPTURE(reason);
    CHECK(counts[reason] > 0);
  }
}

}  // namespace
}  // namespace stowage::testing
