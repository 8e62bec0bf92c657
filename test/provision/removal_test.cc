#include <deque>

#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

// One gen.16 with 4 of its 16 pods left from 5m on, so that a smaller node would do.
void Shrink(Rig& rig) {
  rig.problem.pools[0].requirements.push_back(In(kFamilyLabel, {"gen"}));
  rig.problem.pods = {Pods("web", 16)};
  rig.scenario.events = {Scale(absl::Minutes(5), "web", 4)};
  rig.scenario.duration = absl::Minutes(15);
}

bool AnyIn(const Snapshot& snapshot, ClaimPhase phase) {
  return std::any_of(snapshot.claims.begin(), snapshot.claims.end(), [&](auto& each) { return each.phase == phase; });
}

TEST_CASE("an underused node is replaced before it is drained, within the pods' budget") {
  Rig rig;
  Shrink(rig);
  rig.problem.pod_disruption_budgets = {{.name = "web", .selector = App("web"), .max_unavailable = CountOrPercent{1}}};
  rig.observe = [](auto&, const Actions& actions, auto&) { CHECK(actions.evict.size() <= 1); };
  rig.Run();
  CHECK(rig.end.price_per_hour == Dollars("0.19"));
  CHECK(rig.end.launches == 2);
  CHECK(rig.end.evictions == 4);
  CHECK(rig.report.refused_evictions == 0);
  CHECK(rig.report.pending_max == absl::Seconds(61));  // so no successor waited at all
}

TEST_CASE("a saving that only waits for time to pass is found, though nothing else changes") {
  Rig rig;
  Shrink(rig);
  DisruptionPolicy& policy = rig.problem.pools[0].disruption;
  if (GENERATE(true, false)) {
    policy.consolidate_after = absl::Minutes(6);
  } else {
    policy.budgets.push_back({.nodes = {0}, .schedule = "0 0 * * *", .duration = absl::Minutes(11)});
  }
  rig.Run();
  CHECK(rig.report.samples[2].launches == 1);
  CHECK(rig.end.price_per_hour == Dollars("0.19"));
}

TEST_CASE("no replacement is bought while a pending pod uses up the budget of those that would move") {
  Rig rig;
  Shrink(rig);
  rig.problem.pods.push_back(Pods("huge").Cpu("100").Label("app", "web"));
  rig.problem.pod_disruption_budgets = {{.name = "web", .selector = App("web"), .max_unavailable = CountOrPercent{1}}};
  rig.Run();
  CHECK(rig.end.launches == 1);
  CHECK(rig.Count("DRAINING") == 0);
}

TEST_CASE("a step is called off if the cluster has changed by the time that its nodes are up") {
  const bool another_pool_is_unreadable = GENERATE(false, true);
  Rig rig;
  Shrink(rig);
  bool protect = false;
  rig.distort = [&](Snapshot& snapshot) {
    protect |= AnyIn(snapshot, ClaimPhase::kDraining);
    snapshot.problem.pods[0].pods[0].do_not_disrupt = protect;
    if (another_pool_is_unreadable) snapshot.faulty_pools["other"] = "it cannot be read";
  };
  rig.Run();
  CHECK(rig.Count("STEP_CALLED_OFF") == 1);
  CHECK(rig.end.evictions == 0);
  CHECK(rig.end.price_per_hour == Dollars("0.70"));
  CHECK(rig.last.claims.at(0).phase == ClaimPhase::kReady);
}

TEST_CASE("a drain that gets no further is called off") {
  Rig rig;
  Shrink(rig);
  rig.scenario.provisioner.drain_timeout = absl::Minutes(3);
  rig.scenario.provisioner.payback_horizon = absl::ZeroDuration();
  rig.intercept = [](Actions& actions) { actions.evict.clear(); };
  rig.scenario.duration = absl::Minutes(10);
  rig.Run();
  CHECK(rig.Count("STEP_CALLED_OFF") == 1);
  CHECK(rig.end.evictions == 0);
}

TEST_CASE("a node whose moves kept failing goes as soon as it is empty") {
  Rig rig;
  Shrink(rig);
  rig.scenario.provisioner.drain_timeout = absl::Minutes(3);
  rig.intercept = [](Actions& actions) { actions.evict.clear(); };
  rig.scenario.events.push_back(Scale(absl::Minutes(70), "web", 0));
  rig.scenario.duration = absl::Minutes(75);
  rig.Run();
  CHECK(rig.Count("STEP_CALLED_OFF") > 2);
  CHECK(rig.end.machines == 0);
}

TEST_CASE("a replacement is resumed after a crash, not bought again") {
  for (const int crash_s : {290, 305, 330, 365}) {
    for (uint64_t seed = 0; seed < 4; ++seed) {
      CAPTURE(crash_s, seed);
      Rig rig;
      Shrink(rig);
      rig.scenario.cloud.seed = seed;
      rig.scenario.events.push_back({.at = absl::Seconds(crash_s), .kind = Kind::kCrash, .duration = absl::Seconds(5)});
      rig.Run();
      CHECK(rig.end.price_per_hour == Dollars("0.19"));
      CHECK(rig.end.launches == 2);
      CHECK(rig.end.evictions == 4);
    }
  }
}

TEST_CASE("snapshots that lag behind cause no second launch and bring no claim back") {
  Rig rig;
  Shrink(rig);
  std::deque<Snapshot> history;
  rig.distort = [&](Snapshot& snapshot) {
    history.push_back(snapshot);
    while (history.size() > 1 && history[1].problem.now + absl::Seconds(8) <= snapshot.problem.now) history.pop_front();
    snapshot = history.front();
  };
  rig.Run();
  CHECK(rig.end.launches == 2);
  CHECK(rig.end.evictions == 4);
  CHECK(rig.end.running_pods == 4);
  CHECK(rig.last.claims.size() == 1);
}

TEST_CASE("a node goes for each cause, and its pods move") {
  const std::pair<const char*, std::function<void(Claim&, Node&)>> kCauses[] = {
      {"Deleting", [](Claim& claim, Node&) { claim.released = true; }},
      {"Deleting", [](Claim&, Node& node) { node.state = NodeState::kDeleting; }},
      {"Drifted", [](Claim&, Node& node) { node.drifted = true; }},
      {"Expired", [](Claim&, Node& node) { node.created -= absl::Hours(2); }},
      {"Unhealthy", [](Claim&, Node& node) {
         node.state = NodeState::kUnhealthy;
         node.state_since -= absl::Hours(1);
       }}};
  for (const auto& cause : kCauses) {
    CAPTURE(cause.first);
    Rig rig;
    rig.problem.pods = {Pods("web", 2)};
    rig.problem.pools[0].disruption.expire_after = absl::Hours(1);
    rig.distort = [&](Snapshot& snapshot) {
      if (Elapsed(snapshot) < absl::Minutes(3)) return;
      if (snapshot.problem.nodes[0].name == rig.launches[0].name)
        cause.second(snapshot.claims[0], snapshot.problem.nodes[0]);
    };
    rig.Run();
    CHECK(std::count_if(rig.events.begin(), rig.events.end(),
                        [&](auto& each) { return each.message.ends_with(cause.first); }) == 1);
    CHECK(rig.end.launches == 2);
    CHECK(rig.end.machines == 1);
    CHECK(rig.end.evictions == 2);
    CHECK(rig.end.running_pods == 2);
  }
}

TEST_CASE("a node without a claim is never removed") {
  Rig rig;
  rig.problem.pods = {Pods("web").Cpu("3")};
  rig.problem.pools[0].disruption.expire_after = absl::Hours(1);
  const NodeState state = GENERATE(NodeState::kReady, NodeState::kInterrupted);
  rig.distort = [&](Snapshot& snapshot) {
    Node node = RunningNode(*rig.problem.catalog, "theirs", OfferingId("gen.2", "east-a"));
    node.created = absl::UnixEpoch() - absl::Hours(5);
    node.state = state;
    snapshot.problem.nodes.push_back(node);
  };
  rig.observe = [](auto&, const Actions& actions, auto&) { CHECK(actions.delete_nodes.empty()); };
  rig.Run();
  CHECK(rig.Count("DRAINING") == 0);
  CHECK(rig.end.running_pods == 1);
}

TEST_CASE("a lost zone's nodes are deleted, and a silent region's are kept") {
  const bool zone_fails = GENERATE(true, false);
  Rig rig;
  rig.problem.pods = {Pods("web", 3).SpreadOver(kZoneLabel)};
  rig.scenario.events = {{.at = absl::Minutes(3),
                          .kind = zone_fails ? Kind::kZoneOutage : Kind::kRegionOutage,
                          .duration = absl::Minutes(4),
                          .place = zone_fails ? "east-a" : "east"}};
  rig.scenario.duration = absl::Minutes(20);
  rig.Run();
  CHECK(rig.Count("MACHINE_LOST") == (zone_fails ? 1 : 0));
  CHECK(rig.end.running_pods == 3);
  CHECK(rig.last.problem.nodes.size() == 3);
  CHECK(rig.last.claims.size() == 3);
}

TEST_CASE("why a node stays is said as soon as that changes, and only then") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.scenario.duration = absl::Minutes(90);
  rig.distort = [&](Snapshot& snapshot) {
    const int64_t minute = absl::ToInt64Minutes(Elapsed(snapshot));
    for (Pod& pod : snapshot.problem.pods[0].pods) pod.do_not_disrupt = minute >= 4 && minute < 6;
    for (Node& node : snapshot.problem.nodes) {
      node.drifted = minute == 8 || minute == 9;
      if (node.drifted) node.local_volumes = {"data"};
    }
    if (minute == 12 || minute == 13) snapshot.faulty_pools["default"] = "a slip";
  };
  std::vector<std::string> said;
  rig.observe = [&](auto&, const Actions& actions, auto&) {
    if (!actions.kept || rig.elapsed < absl::Minutes(4)) return;
    said.push_back(actions.kept->at(0).reason);
    if (said.back() == "LOCAL_VOLUME")
      CHECK(actions.kept->at(0).message == "it has drifted, but the data of volume data is on it alone");
  };
  rig.Run();
  CHECK(said == std::vector<std::string>{"DO_NOT_DISRUPT", "NO_SAVING", "LOCAL_VOLUME", "NO_SAVING", "POOL_FAULT",
                                         "NO_SAVING"});
}

TEST_CASE("a provider's word on drift is passed on, unless it is of a class that the pool has left") {
  const bool left = GENERATE(false, true);
  const absl::Time now = absl::FromUnixSeconds(1000);
  Snapshot snapshot{.claims = {{.name = "c",
                                .pool = "p",
                                .phase = ClaimPhase::kReady,
                                .offerings = {{.id = "o", .node_class = "old"}},
                                .machine_id = "cloud://m"}}};
  snapshot.problem.pools = {{.name = "p", .node_class = "twin"}};
  snapshot.problem.node_classes = {{.name = "old", .spec_json = "{}"},
                                   {.name = "twin", .spec_json = left ? "{a: 1}" : "{}"}};
  const std::unique_ptr<Provisioner> provisioner = Provisioner::Create().value();
  const std::vector<CloudCall> calls = provisioner->Step(snapshot, {}, now).calls;
  CloudResult listed{.id = std::ranges::find(calls, CloudCall::Kind::kListMachines, &CloudCall::kind)->id};
  listed.machines.machines = {{.id = "cloud://m", .drift = "a new image"}};
  CHECK(provisioner->Step(snapshot, {listed}, now).drifts.value() ==
        (left ? std::vector<MachineDrift>() : std::vector<MachineDrift>{{"c", "a new image"}}));
}

}  // namespace
}  // namespace stowage::testing
