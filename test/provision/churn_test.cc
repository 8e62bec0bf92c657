// What the cluster costs and evicts over time, beside a model of kube-scheduler.
#include "core/provision/history.h"
#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

class ScheduledRig : public Rig {
 public:
  ScheduledRig() {
    scenario.steering = Steering::kReserve;
    scenario.sample_interval = absl::Minutes(1);
    problem.pools[0].disruption.budgets = {{.nodes = {100, true}}};
  }

  void OnlyType(const std::string& type) { problem.pools[0].requirements.push_back(In(kInstanceTypeLabel, {type})); }
  void MixedServices() {
    for (int i = 0; i < 9; ++i) {
      Pods pods = Pods("app" + std::to_string(i), 12).Cpu(std::to_string(300 + 200 * i) + "m");
      if (i % 2 == 0) pods.SpreadOver(kZoneLabel);
      problem.pods.push_back(pods);
    }
  }
  void ScaleAll(absl::Duration at, int count) {
    for (const PodSet& set : problem.pods) scenario.events.push_back(Scale(at, set.name, count));
  }
  const SimulationSample& At(int minute) const { return report.samples.at(minute); }
};

TEST_CASE("a steady deploy costs what was planned, and then nothing happens") {
  ScheduledRig rig;
  rig.scenario.steering = GENERATE(Steering::kReserve, Steering::kBind);
  rig.MixedServices();
  rig.scenario.duration = absl::Hours(2);
  rig.Run();
  const Plan plan = Solve(rig.problem, rig.scenario.provisioner.solve).value();
  CHECK(rig.end.price_per_hour == plan.price_per_hour);
  CHECK(rig.end.launches == std::ssize(plan.nodes));
  CHECK(rig.end.evictions == 0);
  CHECK(rig.end.pending_pods == 0);
}

TEST_CASE("a cluster that has shrunk settles, and then rests") {
  ScheduledRig rig;
  rig.MixedServices();
  rig.ScaleAll(absl::Minutes(5), 5);
  rig.scenario.duration = absl::Minutes(100);
  Money saved;
  rig.observe = [&](const Snapshot&, const Actions& actions, FakeProvider&) { saved += actions.saved_per_hour; };
  rig.Run();
  CHECK(rig.At(30).price_per_hour * 2 < rig.At(4).price_per_hour);
  CHECK(saved == rig.At(4).price_per_hour - rig.end.price_per_hour);
  CHECK(rig.end.launches == rig.At(30).launches);
  CHECK(rig.end.evictions == rig.At(30).evictions);
  CHECK(rig.end.price_per_hour == rig.At(30).price_per_hour);
}

TEST_CASE("deletion costs let a scale-down empty whole nodes") {
  ScheduledRig rig;
  rig.OnlyType("gen.8");
  rig.problem.pools[0].disruption.consolidation = ConsolidationPolicy::kWhenEmpty;
  rig.problem.pods = {Pods("web", 48)};
  rig.scenario.events = {Scale(absl::Minutes(5), "web", 20)};
  const bool ordered = rig.scenario.provisioner.order_deletions = GENERATE(true, false);
  rig.Run();
  CHECK(rig.end.evictions == 0);
  CHECK(rig.end.machines == (ordered ? 3 : 6));
}

TEST_CASE("deletion costs keep a spread even, and the last two replicas apart") {
  ScheduledRig rig;
  rig.OnlyType("gen.4");
  rig.problem.pools[0].disruption.consolidate_after = absl::InfiniteDuration();
  rig.problem.pods = {Pods("web", 18).SpreadOver(kZoneLabel), Pods("api", 10)};
  rig.scenario.events = {Scale(absl::Minutes(5), "web", 6), Scale(absl::Minutes(5), "api", 2)};
  rig.Run();
  std::map<std::string, int> by_zone;
  for (const Pod& pod : rig.last.problem.pods[0].pods) {
    ++by_zone[std::ranges::find(rig.last.problem.nodes, pod.node, &Node::name)->labels.at(kZoneLabel)];
  }
  CHECK(by_zone == std::map<std::string, int>{{"east-a", 2}, {"east-b", 2}, {"east-c", 2}});
  const std::vector<Pod>& api = rig.last.problem.pods[1].pods;
  CHECK(api.at(0).node != api.at(1).node);
}

TEST_CASE("a workload that swings keeps its room, until it stops") {
  ScheduledRig rig;
  rig.problem.pods = {Pods("web", 24)};
  for (int i = 0; i < 11; ++i) rig.scenario.events.push_back(Scale(absl::Minutes(3 + 2 * i), "web", i % 2 ? 24 : 19));
  rig.scenario.duration = absl::Minutes(50);
  rig.Run();
  CHECK(rig.At(24).launches == rig.At(7).launches);
  CHECK(rig.At(24).evictions == rig.At(7).evictions);
  CHECK(rig.end.price_per_hour < rig.At(22).price_per_hour);
}

TEST_CASE("a cluster that keeps growing is bought for in fewer and larger batches") {
  ScheduledRig rig;
  rig.OnlyType("gen.2");
  rig.problem.pods = {Pods("web").Cpu("1500m")};
  for (int i = 0; i < 10; ++i) rig.scenario.events.push_back(Scale(absl::Seconds(300 + 3 * i), "web", 2 + i));
  std::vector<absl::Duration> purchases;
  rig.observe = [&](const Snapshot& snapshot, const Actions& actions, FakeProvider&) {
    if (std::ranges::count(actions.calls, CloudCall::Kind::kLaunch, &CloudCall::kind) > 0)
      purchases.push_back(Elapsed(snapshot));
  };
  rig.Run();
  // The first pod waits a second for company, and later ones as long as a batch may.
  CHECK(purchases ==
        std::vector{absl::Seconds(1), absl::Seconds(301), absl::Seconds(313), absl::Seconds(325), absl::Seconds(337)});
}

TEST_CASE("nodes that a budget has held back go as soon as it has room") {
  ScheduledRig rig;
  rig.OnlyType("gen.2");
  rig.problem.pools[0].disruption.budgets = {{.nodes = {1, false}}};
  rig.scenario.provisioner.consolidation_interval = absl::Minutes(10);
  rig.problem.pods = {Pods("web", 5).Cpu("1500m")};
  rig.scenario.events = {Scale(absl::Minutes(5), "web", 0)};
  rig.scenario.duration = absl::Minutes(17);
  rig.Run();
  CHECK(rig.At(10).machines == 5);
  CHECK(rig.At(17).machines == 0);
}

TEST_CASE("a rollout's surge is bought for only if it cannot go on without") {
  ScheduledRig rig;
  rig.OnlyType("gen.8");
  rig.problem.pods = {Pods("web", 32)};
  const int unavailable = GENERATE(25, 0);
  rig.scenario.events = {
      {.at = absl::Minutes(3), .kind = Kind::kRoll, .workload = "default/web", .max_unavailable = {unavailable, true}}};
  rig.Run();
  CHECK(rig.end.launches == (unavailable == 0 ? 5 : 4));
  REQUIRE(rig.last.problem.pods.size() == 1);
  CHECK(rig.last.problem.pods[0].spec.labels.contains("pod-template-hash"));
  CHECK(rig.end.running_pods == 32);
}

TEST_CASE("successors land where room was kept, so no pod is evicted twice") {
  ScheduledRig rig;
  rig.MixedServices();
  rig.scenario.provisioner.order_deletions = false;
  rig.scenario.provisioner.payback_horizon = absl::ZeroDuration();
  rig.ScaleAll(absl::Minutes(5), 6);
  rig.scenario.duration = absl::Minutes(20);
  Snapshot before;
  std::vector<std::string> shunned;
  rig.observe = [&](const Snapshot& snapshot, const Actions& actions, FakeProvider&) {
    if (Elapsed(snapshot) < absl::Minutes(5)) before = snapshot;
    for (const std::string& name : actions.evict) {
      const auto is_it = [&](const Pod& pod) { return "default/" + pod.name == name; };
      CHECK(std::ranges::any_of(before.problem.pods,
                                [&](const PodSet& set) { return std::ranges::any_of(set.pods, is_it); }));
    }
    for (const std::string& node : actions.destinations) CHECK(std::ranges::count(actions.shunned, node) == 0);
    shunned = actions.shunned;
  };
  rig.Run();
  CHECK(rig.end.evictions > 0);
  CHECK(rig.Count("STEP_CALLED_OFF") == 0);
  CHECK(shunned.empty());
}

TEST_CASE("a node that is paid for is kept until it is due") {
  ScheduledRig rig;
  Inventory inventory = SmallInventory();
  for (Offering& offering : inventory.offerings) offering.billing_increment = absl::Hours(1);
  rig.problem.catalog = CatalogOf(inventory);
  rig.OnlyType("gen.2");
  rig.problem.pods = {Pods("web")};
  rig.scenario.events = {Scale(absl::Minutes(5), "web", 0), Scale(absl::Minutes(30), "web", 1),
                         Scale(absl::Minutes(65), "web", 0)};
  rig.scenario.duration = absl::Hours(3);
  rig.Run();
  CHECK(rig.end.launches == 1);
  CHECK(rig.At(110).machines == 1);
  CHECK(rig.end.machines == 0);
  CHECK(rig.end.cost == Dollars("0.20"));
}

TEST_CASE("the pods are expected to stay as they are for as long as a fiftieth of them took to change") {
  const absl::Duration horizon = absl::Hours(6);
  const auto minute = [](int count) { return absl::UnixEpoch() + absl::Minutes(count); };
  provision::History history;
  const auto note = [&](int at, int pods) { history.Note({{"default", "web", "", pods}}, 0, minute(at), horizon); };
  note(0, 100);
  CHECK(history.Lifetime(minute(1), horizon) == horizon);
  note(10, 101);
  CHECK(history.Lifetime(minute(11), horizon) == horizon);
  note(20, 100);
  note(30, 99);
  CHECK(history.Lifetime(minute(35), horizon) == absl::Minutes(15));
  history.Note({{"default", "web", "", 80}, {"default", "web", "next", 40}}, 0, minute(36), horizon);
  history.Note({{"default", "web", "next", 99}}, 0, minute(37), horizon);
  CHECK(history.Lifetime(minute(37), horizon) == history.boot_time());
  // Still for twice as long as it ever paused.
  CHECK(history.Lifetime(minute(49), horizon) == absl::Minutes(29));
  CHECK(history.Lifetime(minute(50), horizon) == horizon);
}

}  // namespace
}  // namespace stowage::testing
