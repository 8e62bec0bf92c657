#include <set>

#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

TEST_CASE("pods that come together are solved together, and booting nodes count as placed") {
  Rig rig;
  rig.problem.pods = {Pods("web", 0)};
  for (int i = 1; i <= 6; ++i) rig.scenario.events.push_back(Scale(absl::Milliseconds(500) * i, "web", i));
  rig.scenario.events.push_back(Scale(absl::Seconds(30), "web", 8));
  rig.problem.pools[0].requirements.push_back(In(kInstanceTypeLabel, {"gen.2", "gen.8"}));
  rig.Stock([](const Offering& each) { return each.instance_type == "gen.2" ? 1 : 9; });
  rig.problem.pods[0].spec.node_selector[kZoneLabel] = "east-a";
  rig.Run();
  CHECK(rig.end.launches == 1);
  CHECK(rig.end.running_pods == 8);
  CHECK(rig.report.pending_max == absl::Milliseconds(63'500));  // the batch closes at 4s, and the boot takes 60s
}

TEST_CASE("a node boots with its pool's kubelet settings laid over its class's") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.problem.node_classes = {{.name = "main", .kubelet = {.max_pods = 20, .pods_per_core = 9}}};
  rig.problem.pools[0].node_class = "main";
  rig.problem.pools[0].kubelet.max_pods = 7;
  rig.Run();
  REQUIRE(rig.launches.size() == 1);
  CHECK(rig.launches[0].node_classes.at(0).kubelet == KubeletSettings{.max_pods = 7, .pods_per_core = 9});
}

TEST_CASE("a steady trickle of pods cannot hold a batch open") {
  Rig rig;
  rig.problem.pods = {Pods("web", 1)};
  for (int i = 1; i <= 60; ++i) rig.scenario.events.push_back(Scale(absl::Milliseconds(500) * i, "web", i + 1));
  rig.Run();
  CHECK(rig.report.pending_max == absl::Seconds(70));
}

TEST_CASE("nothing is launched before its claim is stored") {
  Rig rig;
  rig.problem.pods = {Pods("web", 3)};
  rig.scenario.events = {{.kind = Kind::kFaults, .lost_writes = 1}, {.at = absl::Minutes(5), .kind = Kind::kFaults}};
  rig.Run();
  CHECK(rig.report.samples[1].launches == 0);
  CHECK(rig.end.running_pods == 3);
}

TEST_CASE("a stock-out is solved around, and pods move home when it ends") {
  Rig rig;
  rig.problem.pools = {Pool("default").OnDemand().AnyRegion()};
  rig.problem.pods = {Pods("train", 2).Request(kGpu, "1")};
  rig.scenario.duration = absl::Minutes(60);
  rig.scenario.events = {
      {.kind = Kind::kStockOut, .duration = absl::Minutes(20), .scope = {In(kRegionLabel, {"east"})}}};
  int64_t most_away = 0;
  rig.observe = [&](auto&, auto&, auto&) { most_away = std::max(most_away, rig.NodesWith(kRegionLabel, "west")); };
  rig.Run();
  CHECK(rig.report.samples[1].running_pods == 2);
  CHECK(most_away == 2);
  CHECK(rig.NodesWith(kRegionLabel, "east") == 2);
  CHECK(rig.end.launches == 4);
  CHECK(rig.end.evictions == 2);
}

TEST_CASE("limits and quotas hold whichever fallbacks are launched") {
  const bool by_quota = GENERATE(false, true);
  Rig rig;
  rig.problem.pods = {Pods("web", 4).Avoid("web")};
  if (by_quota) {
    rig.Stock([](auto&) { return std::nullopt; }, {{.name = "cores", .amount = Amount("12"), .resource = kCpu}});
  } else {
    rig.problem.pools[0].limits[kCpu] = Amount("12");
  }
  rig.scenario.duration = absl::Seconds(1);
  rig.Run();
  REQUIRE(rig.launches.size() == 4);
  Quantity worst;
  for (const LaunchRequest& launch : rig.launches) {
    Quantity most;
    for (const Offering& each : launch.offerings) {
      most = std::max(most, rig.problem.catalog->CapacityOf(*rig.problem.catalog->FindOffering(each.id)).Get(kCpu));
    }
    worst += most;
  }
  CHECK(worst == Amount("12"));  // the first choices take 8, and the rest is not wasted
}

TEST_CASE("stock that has been launched since the listing is not planned again") {
  Rig rig;
  rig.Stock([](const Offering& each) { return each.instance_type == "gpu.8" ? 2 : 0; });
  rig.problem.pods = {Pods("train", 1).Request(kGpu, "1")};
  rig.scenario.events = {Scale(absl::Seconds(5), "train", 3)};
  rig.Run();
  CHECK(rig.launches.size() == 2);
  CHECK(rig.end.pending_pods == 1);
}

TEST_CASE("a launch draws on a quota of pods only for the daemons that will run on it") {
  Rig rig;
  rig.problem.quotas = {{.name = "addresses", .amount = Amount("4"), .resource = "", .per_pod = Amount("1")}};
  rig.problem.daemon_sets = {Pods("agent").Cpu("100m").AsDaemonSet(),
                             Pods("elsewhere").Select(kOsLabel, "windows").AsDaemonSet()};
  rig.problem.pods = {Pods("web").Avoid("web")};
  rig.scenario.events = {Scale(absl::Seconds(5), "web", 2)};
  rig.scenario.duration = absl::Seconds(30);
  rig.Run();
  CHECK(rig.Count("UNSCHEDULABLE") == 0);
  CHECK(rig.launches.size() == 2);
}

TEST_CASE("a group that cannot be launched whole is rolled back and tried in its next domain") {
  Rig rig;
  rig.problem.pools = {Pool("default").OnDemand().AnyRegion()};
  const Group job = {.name = "job", .topology_key = kZoneLabel, .size = 3};
  rig.problem.pods = {Pods("worker", 2).Request(kGpu, "1").InGroup(job), Pods("chief").Cpu("12").InGroup(job)};
  rig.scenario.events = {
      {.kind = Kind::kStockOut, .scope = {In(kZoneLabel, {"east-b"}), In(kInstanceTypeLabel, {"gpu.8"})}}};
  rig.scenario.duration = absl::Minutes(2);
  rig.scenario.cloud.boot_jitter = absl::Seconds(30);
  rig.observe = [](auto&, const Actions& actions, auto&) { CHECK(actions.placements.size() % 3 == 0); };
  rig.Run();
  CHECK(rig.Count("GROUP_ROLLED_BACK") == 1);
  CHECK(rig.end.running_pods == 3);
  CHECK(rig.end.machines == 3);
  CHECK(rig.NodesWith(kZoneLabel, "west-a") == 3);
}

TEST_CASE("a group is solved afresh if its nodes turn out to be in two zones") {
  Rig rig;
  const Group job = {.name = "job", .topology_key = kZoneLabel, .size = 3};
  rig.problem.pods = {Pods("worker", 3).Request(kGpu, "1").InGroup(job)};
  rig.distort = [&](Snapshot& snapshot) {
    if (Node* node = rig.FirstNode(snapshot)) node->labels[kZoneLabel] = "east-c";
  };
  rig.observe = [&](auto&, const Actions& actions, auto&) {
    for (const Placement& each : actions.placements) CHECK(each.node != rig.launches[0].name);
  };
  rig.Run();
  CHECK(rig.end.running_pods == 3);
  CHECK(rig.end.machines == 3);
}

TEST_CASE("a group's members are placed together, though they came at different times") {
  Rig rig;
  rig.problem.pods = {Pods("worker", 2).Request(kGpu, "1").InGroup({.name = "job"})};
  rig.scenario.events = {Scale(absl::Seconds(70), "worker", 3)};
  rig.problem.pools[0].replicas = 3;
  rig.problem.pools[0].requirements.push_back(In(kInstanceTypeLabel, {"gpu.8"}));
  rig.intercept = [&](Actions& actions) {
    if (rig.elapsed < absl::Seconds(70)) actions.placements.clear();
    CHECK(actions.placements.size() % 3 == 0);
  };
  rig.Run();
  CHECK(rig.end.running_pods == 3);
}

TEST_CASE("a group does not start in a new domain while its move may be called off") {
  Rig rig;
  rig.problem.pools = {Pool("default").OnDemand().AnyRegion()};
  rig.problem.pools[0].disruption.budgets = {{.nodes = CountOrPercent{2}}};
  rig.problem.pods = {Pods("worker", 2).Request(kGpu, "1").InGroup({.name = "job", .topology_key = kZoneLabel})};
  rig.scenario.events = {
      {.kind = Kind::kStockOut, .duration = absl::Minutes(2), .scope = {In(kRegionLabel, {"east"})}}};
  // While the nodes at home boot, one member's node is lost. The other's is protected just as they come up.
  std::string lost;
  rig.observe = [&](const Snapshot& snapshot, const Actions&, FakeProvider& cloud) {
    if (!lost.empty() || cloud.Machines().size() < 4) return;
    lost = snapshot.problem.nodes.front().provider_id;
    CHECK(cloud.Terminate({lost}).ok());
  };
  rig.distort = [&](Snapshot& snapshot) {
    const auto at_home = [](const Node& node) { return node.labels.at(kRegionLabel) == "east"; };
    if (std::ranges::count_if(snapshot.problem.nodes, at_home) < 2) return;
    for (Node& node : snapshot.problem.nodes) node.do_not_disrupt |= !at_home(node);
  };
  rig.Run();
  CHECK(rig.Count("STEP_CALLED_OFF") > 0);
  CHECK(rig.end.running_pods == 2);
  CHECK(rig.NodesWith(kRegionLabel, "west") == 2);
}

TEST_CASE("a successor does not launch more of its claims than the pool's limits allow") {
  Rig rig;
  rig.problem.pools[0].limits[kNodes] = Quantity::Units(1);
  rig.problem.pods = {Pods("web")};
  rig.distort = [&](Snapshot& snapshot) {
    if (rig.elapsed > absl::ZeroDuration()) return;
    for (const char* name : {"given-up", "replacement"}) {
      const Offering& offering = *rig.problem.catalog->FindOffering(OfferingId("gen.2", "east-a"));
      snapshot.claims.push_back({.name = name, .uid = name, .pool = "default", .offerings = {offering}});
    }
  };
  rig.Run();
  CHECK(rig.end.launches == 1);
  CHECK(rig.end.running_pods == 1);
}

TEST_CASE("a machine that never registers is replaced") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.scenario.duration = absl::Minutes(20);
  rig.scenario.events = {{.kind = Kind::kFaults, .faults = {.never_boots = 1}},
                         {.at = absl::Minutes(1), .kind = Kind::kFaults}};
  rig.Run();
  CHECK(rig.Count("REGISTRATION_TIMEOUT") == 1);
  CHECK(rig.end.launches == 2);
  CHECK(rig.end.machines == 1);
  CHECK(rig.end.running_pods == 1);
}

TEST_CASE("a crash at any point of a launch doubles and leaks nothing") {
  std::set<size_t> requests;
  for (const int crash_ms : {0, 1500, 2500, 61'000}) {
    for (uint64_t seed = 0; seed < 8; ++seed) {
      CAPTURE(crash_ms, seed);
      Rig rig;
      rig.problem.pods = {Pods("web", 4).Avoid("web")};
      rig.scenario.cloud.seed = seed;
      rig.scenario.cloud.listing_delay = absl::Seconds(45);
      rig.scenario.duration = absl::Minutes(4);
      rig.scenario.events = {{.kind = Kind::kFaults, .faults = {.lost_reply = 0.3}},
                             {.at = absl::Milliseconds(crash_ms), .kind = Kind::kCrash, .duration = absl::Seconds(5)}};
      rig.Run();
      CHECK(rig.Count("CRASHED") == 1);
      CHECK(rig.end.launches == 4);
      CHECK(rig.end.running_pods == 4);
      CHECK(rig.last.claims.size() == 4);
      requests.insert(rig.launches.size());
    }
  }
  CHECK(requests.size() > 1);  // so some launches were repeated
}

TEST_CASE("memory that real nodes lack is learned, also for other types of that size") {
  Rig rig;
  rig.problem.pods = {Pods("db").Memory("14Gi")};
  rig.scenario.hidden = {{kMemory, Amount("4Gi")}};
  rig.Run();
  CHECK(rig.Count("LEARNED_ALLOCATABLE") == 2);
  CHECK(rig.end.launches == 2);
  CHECK(rig.end.machines == 1);
  CHECK(rig.NodesWith(kInstanceTypeLabel, "mem.4") == 1);
  CHECK(rig.report.refused_placements == 0);
}

TEST_CASE("a node is found by its label, and waited for until it reports a late resource") {
  Rig rig;
  rig.problem.pods = {Pods("train").Request(kGpu, "1")};
  rig.scenario.provisioner.startup_taints = {{.key = "example.com/starting"}};
  rig.distort = [](Snapshot& snapshot) {
    for (Node& node : snapshot.problem.nodes) {
      node.name.insert(0, "ip-");
      node.taints.push_back({.key = "example.com/starting"});
      if (Elapsed(snapshot) < absl::Minutes(4)) node.allocatable.Erase(kGpu);
    }
    for (Pod& pod : snapshot.problem.pods[0].pods) pod.node.insert(0, pod.node.empty() ? "" : "ip-");
  };
  rig.intercept = [](Actions& actions) {
    for (Placement& placement : actions.placements) placement.node.erase(0, 3);
  };
  rig.Run();
  REQUIRE(rig.launches.size() == 1);
  CHECK(rig.launches[0].taints == rig.scenario.provisioner.startup_taints);
  CHECK(rig.report.pending_max >= absl::Minutes(4));
  CHECK(rig.end.running_pods == 1);
  CHECK(rig.last.claims[0].node == "ip-" + rig.last.claims[0].name);
}

TEST_CASE("a refusal is reported once") {
  Rig rig;
  rig.problem.pods = {Pods("huge", 2).Cpu("100")};
  rig.Run();
  REQUIRE(rig.events.size() == 1);
  CHECK(rig.events[0].reason == "UNSCHEDULABLE");
  CHECK(rig.events[0].pods.size() == 2);
}

TEST_CASE("beside a pool with a node class, one with none asks for offerings of its own") {
  Rig rig;
  rig.problem.pools.push_back(Pool("special").Tainted("special").Edit([](NodePool& pool) { pool.node_class = "gpu"; }));
  rig.problem.pods = {Pods("web", 1)};
  std::vector<std::string> asked;
  rig.intercept = [&](Actions& actions) {
    for (const CloudCall& call : actions.calls) {
      if (call.kind == CloudCall::Kind::kListOfferings) asked.push_back(call.node_classes.at(0).name);
    }
  };
  rig.Run();
  CHECK((asked.at(0) == "gpu" && asked.at(1) == "stowage-default"));
  CHECK(rig.launches.at(0).node_classes.at(0).name == "stowage-default");
}

// Steps a provisioner by hand, on one ready node of two cores that has a claim.
class SlowScheduler {
 public:
  SlowScheduler() {
    snapshot.problem = {.pools = {Pool("default").OnDemand()}, .nodes = {{.name = "n"}}};
    snapshot.problem.nodes[0].allocatable = {{kCpu, Quantity::Units(2)}, {kPods, Quantity::Units(9)}};
    snapshot.problem.pods = {{.name = "web", .pods = {{"a"}, {"b"}, {"c"}, {"d"}}}};
    snapshot.problem.pods[0].spec.requests = {{kCpu, Quantity::Millis(500)}};
    snapshot.claims = {{.name = "n",
                        .pool = "default",
                        .phase = ClaimPhase::kReady,
                        .pods = {"default/a", "default/b", "default/c", "default/d"},
                        .machine_id = "m",
                        .node = "n"}};
  }
  // Returns the pods that the node was blamed for.
  std::vector<std::string> StepAt(int seconds) {
    const Actions actions = provisioner_->Step(snapshot, {}, absl::FromUnixSeconds(seconds));
    return actions.events.empty() ? std::vector<std::string>() : actions.events[0].pods;
  }

  Snapshot snapshot;

 private:
  std::unique_ptr<Provisioner> provisioner_ = Provisioner::Create({.startup_taints = {{.key = "starting"}}}).value();
};

TEST_CASE_METHOD(SlowScheduler, "no pod is late while the scheduler works through those that were placed with it") {
  std::vector<Pod>& pods = snapshot.problem.pods[0].pods;
  CHECK(StepAt(0).empty());
  for (int i = 0; i < 3; ++i) {
    pods[i].node = "n";
    CHECK(StepAt(50 * (i + 1)).empty());
  }
  CHECK(StepAt(209).empty());
  CHECK(StepAt(210) == std::vector<std::string>{"default/d"});
}

TEST_CASE_METHOD(SlowScheduler, "a node that other pods fill is not blamed") {
  CHECK(StepAt(0).empty());
  snapshot.problem.pods.push_back({.name = "other", .pods = {{"o", "n"}}});
  snapshot.problem.pods[1].spec.requests = {{kCpu, Quantity::Units(2)}};
  const bool is_daemon = GENERATE(false, true);
  if (is_daemon) snapshot.problem.pods[1].role = PodRole::kDaemon;
  CHECK(StepAt(1).size() == (is_daemon ? 4 : 0));
}

TEST_CASE_METHOD(SlowScheduler, "a node takes no more pods than it can attach volumes for") {
  snapshot.problem.nodes[0].allocatable[std::string(kAttachLimitPrefix) + "disk"] = Quantity::Units(3);
  const std::string claim = GENERATE("", "shared");
  snapshot.problem.pods[0].spec.volumes = {{.claim = claim, .driver = "disk"}};
  CHECK(StepAt(0).size() == (claim.empty() ? 1 : 0));
}

TEST_CASE_METHOD(SlowScheduler, "a node does not take a pod whose host port a daemon has, or will have") {
  snapshot.claims[0].pods.resize(1);
  snapshot.problem.pods[0].spec.host_ports = {{.port = 80}};
  const int port = GENERATE(80, 81);
  const DaemonSet daemon = Pods("agent").Cpu("0").Memory("0").Port(port).AsDaemonSet();
  if (GENERATE(false, true)) {
    snapshot.problem.pods.push_back({"agent", "default", 0, {{"agent-1", "n"}}, daemon.spec, PodRole::kDaemon});
  } else {
    snapshot.problem.daemon_sets = {daemon};
    snapshot.claims[0].phase = ClaimPhase::kBooting;
  }
  CHECK(StepAt(0).size() == (port == 80 ? 1 : 0));
}

TEST_CASE_METHOD(SlowScheduler, "a daemon that is too large for a new node takes no room from its pods") {
  snapshot.problem.daemon_sets = {Pods("agent").Cpu("3").Memory("0").AsDaemonSet()};
  snapshot.claims[0].phase = ClaimPhase::kBooting;
  CHECK(StepAt(0).empty());
}

TEST_CASE_METHOD(SlowScheduler, "a startup taint is known by its key and effect, whatever its value") {
  snapshot.problem.nodes[0].taints = {{.key = "starting", .value = "true"}};
  CHECK(StepAt(0).empty());
}

TEST_CASE("headroom and static pools are kept up with no pod pending") {
  Rig rig;
  rig.problem.pools.push_back(Pool("fixed").Tainted("fixed").Edit([](NodePool& pool) { pool.replicas = 2; }));
  rig.problem.pods = {Pods("spare", 2).Role(PodRole::kHeadroom)};
  rig.Run();
  CHECK(rig.NodesWith(kNodePoolLabel, "fixed") == 2);
  CHECK(rig.NodesWith(kNodePoolLabel, "default") == 1);
  CHECK(rig.end.launches == 3);
}

TEST_CASE("options out of range are refused by name") {
  CHECK(Provisioner::Create({.retry_interval = absl::ZeroDuration()}).status().message() ==
        "retry_interval must be positive");
  CHECK(absl::IsInvalidArgument(Provisioner::Create({.max_failed_launches = 0}).status()));
}

}  // namespace
}  // namespace stowage::testing
