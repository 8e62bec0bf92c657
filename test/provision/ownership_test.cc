// Which machines are the provisioner's to end.
#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

constexpr char kOldUid[] = "1a2b3c4d5e6f70818293a4b5c6d7e8f9";  // as release 0.1 made them

// What the cluster with this id stores for one pod.
Claim ClaimMadeBy(const std::string& cluster_id) {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.distort = [&](Snapshot& snapshot) { snapshot.cluster_id = cluster_id; };
  rig.Run();
  return rig.last.claims.at(0);
}

LaunchRequest LaunchOf(const std::string& uid, const std::string& name) {
  return {.idempotency_key = uid + "/1",
          .name = name,
          .pool = "default",
          .offerings = {{.id = OfferingId("gen.2", "east-a")}},
          .labels = {{kClaimLabel, name}}};
}

// Machines that the cloud lists, and that never join this cluster.
void AddStrays(Rig& rig, const std::string& uid, int count) {
  rig.observe = [=](auto&, auto&, FakeProvider& cloud) mutable {
    for (; count > 0; --count) cloud.Launch(LaunchOf(uid + std::to_string(count), "stray-" + std::to_string(count)));
  };
  rig.distort = [](Snapshot& snapshot) {
    std::erase_if(snapshot.problem.nodes, [](const Node& node) { return node.name.starts_with("stray-"); });
  };
}

void HideMachinesFrom(Rig& rig, absl::Duration time) {
  rig.mishear = [&rig, time](auto, CloudResult& result) {
    if (rig.elapsed >= time) result.machines.machines.clear();
  };
  rig.intercept = [&rig, time](Actions& actions) {
    for (CloudCall& call : actions.calls) call.machine_id += rig.elapsed >= time ? "-of-another-account" : "";
  };
}

TEST_CASE("a machine without a claim or a node is collected only if this cluster launched it") {
  const auto [uid, ours] =
      GENERATE(std::pair{ClaimMadeBy("simulated").uid, true}, std::pair{ClaimMadeBy("staging").uid, false},
               std::pair{std::string(kOldUid), false});
  CAPTURE(uid);
  Rig rig;
  AddStrays(rig, uid, 1);
  rig.Run();
  CHECK(rig.end.machines == (ours ? 0 : 1));
  CHECK(rig.Count("COLLECTED") == (ours ? 1 : 0));
  CHECK(rig.Count("UNCLAIMED_MACHINE") == (ours ? 0 : 1));
}

TEST_CASE("a machine with no key is collected only if the cluster has no identity either") {
  const bool identified = GENERATE(true, false);
  Rig rig;
  AddStrays(rig, kOldUid, 1);
  rig.distort = [&, hide = rig.distort](Snapshot& snapshot) {
    hide(snapshot);
    if (!identified) snapshot.cluster_id.clear();
  };
  rig.mishear = [](auto, CloudResult& result) {
    for (Machine& each : result.machines.machines) each.idempotency_key.clear();
  };
  rig.Run();
  CHECK(rig.end.machines == (identified ? 1 : 0));
}

TEST_CASE("many orphans at once raise an alarm, and none is collected") {
  const int count = GENERATE(3, 4);
  Rig rig;
  AddStrays(rig, ClaimMadeBy("simulated").uid, count);
  rig.Run();
  CHECK(rig.end.machines == (count == 3 ? 0 : 4));
  CHECK(rig.Count("TOO_MANY_ORPHANS") == (count == 3 ? 0 : 1));
}

TEST_CASE("a claim from another cluster's backup is dropped, and its machine runs on") {
  Rig rig;
  Claim theirs = ClaimMadeBy("production");
  rig.observe = [&](auto&, auto&, FakeProvider& cloud) {
    theirs.machine_id = cloud.Launch(LaunchOf(theirs.uid, theirs.name)).machine->id;
  };
  rig.distort = [&](Snapshot& snapshot) {
    snapshot.problem.nodes.clear();
    if (rig.elapsed > absl::ZeroDuration() && rig.Count("FOREIGN_CLAIM") == 0) snapshot.claims.push_back(theirs);
  };
  rig.Run();
  CHECK(rig.Count("FOREIGN_CLAIM") == 1);
  CHECK(rig.end.machines == 1);
  CHECK(rig.last.claims.empty());
}

TEST_CASE("a ready node is kept when the cloud stops showing its machine, even once it is no longer ready") {
  Rig rig;
  rig.problem.pods = {Pods("db")};
  rig.scenario.duration = absl::Hours(2);
  rig.scenario.events = {Restart(absl::Minutes(9))};
  HideMachinesFrom(rig, absl::Minutes(3));
  rig.distort = [&](Snapshot& snapshot) {
    if (rig.elapsed > absl::Minutes(20)) snapshot.problem.nodes.at(0).state = NodeState::kUnhealthy;
  };
  rig.Run();
  CHECK(rig.Count("MACHINE_NOT_FOUND") > 0);
  CHECK(!rig.first.contains("delete node"));
  CHECK(rig.end.launches == 1);
  CHECK(rig.end.evictions == 0);
  CHECK(rig.last.claims.at(0).out_of_sight);
}

TEST_CASE("a machine that was given up for lost while it booted is adopted if it comes up after all") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.scenario.cloud.boot_delay = absl::Minutes(4);
  rig.scenario.duration = absl::Minutes(20);
  const auto hidden = [&] { return rig.elapsed > absl::Minutes(1) && rig.elapsed < absl::Minutes(6); };
  rig.mishear = [&](auto, CloudResult& result) {
    std::erase_if(result.machines.machines, [&](auto& each) { return hidden() && each.name == rig.launches[0].name; });
  };
  rig.intercept = [&](Actions& actions) {
    for (CloudCall& call : actions.calls) call.machine_id += hidden() ? "-of-another-account" : "";
  };
  rig.Run();
  CHECK(rig.Count("MACHINE_LOST") == 1);
  CHECK(rig.Count("ADOPTED") == 1);
  CHECK(rig.end.machines == 1);
  CHECK(rig.last.problem.nodes.size() == 1);
  CHECK(rig.last.claims.size() == 1);
}

TEST_CASE("a dead node's machine that the cloud cannot find is let go with no call that could end it") {
  Rig rig;
  rig.problem.pods = {Pods("db")};
  HideMachinesFrom(rig, absl::Minutes(3));
  rig.distort = [&](Snapshot& snapshot) {
    Node* node = rig.FirstNode(snapshot);
    if (node != nullptr && rig.elapsed > absl::Minutes(2)) node->state = NodeState::kUnhealthy;
  };
  rig.scenario.duration = absl::Minutes(4);
  rig.Run();
  CHECK(rig.first.contains("delete node"));
  CHECK(!rig.first.contains("terminate"));
}

TEST_CASE("a region that is no longer configured is unknown, not empty") {
  Rig rig;
  rig.problem.pools = {Pool("default").OnDemand().AnyRegion()};
  rig.problem.pods = {Pods("db").Select(kRegionLabel, "west")};
  rig.scenario.duration = absl::Hours(1);
  rig.scenario.events = {Restart(absl::Seconds(30))};
  HideMachinesFrom(rig, absl::Minutes(1));
  rig.mishear = [&, hide = rig.mishear](CloudCall::Kind kind, CloudResult& result) {
    hide(kind, result);
    if (rig.Count("CRASHED") == 0) return;
    std::erase_if(result.inventory.offerings, [](const Offering& each) { return each.region == "west"; });
  };
  rig.distort = [&](Snapshot& snapshot) {
    if (rig.elapsed > absl::Minutes(2)) snapshot.problem.nodes.at(0).state = NodeState::kUnhealthy;
  };
  rig.Run();
  CHECK(rig.Count("MACHINE_NOT_FOUND", "does not serve its region, west") > 0);
  CHECK(!rig.first.contains("delete node"));
  CHECK(rig.last.claims.at(0).phase == ClaimPhase::kReady);
}

TEST_CASE("a node under its own host name is matched by its provider id, with or without its claim") {
  const bool claims_lost = GENERATE(false, true);
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.scenario.duration = absl::Minutes(40);
  rig.scenario.events = {Restart(absl::Minutes(5)), Scale(absl::Minutes(5), "web", 2)};
  rig.distort = [&](Snapshot& snapshot) {
    std::erase_if(snapshot.claims, [&](const Claim& claim) {
      return claims_lost && rig.Count("CRASHED") > 0 && rig.launches[0].idempotency_key.starts_with(claim.uid);
    });
    for (Node& node : snapshot.problem.nodes) {
      node.name.insert(0, "ip-");
      node.labels.erase(kClaimLabel);
    }
    for (Pod& pod : snapshot.problem.pods[0].pods) pod.node.insert(0, pod.node.empty() ? "" : "ip-");
  };
  rig.intercept = [](Actions& actions) {
    for (Placement& placement : actions.placements) placement.node.erase(0, 3);
  };
  rig.Run();
  CHECK(rig.Count("ADOPTED") == (claims_lost ? 1 : 0));
  CHECK(!rig.first.contains("terminate"));
  CHECK(rig.end.launches == 1);
  CHECK(rig.end.running_pods == 2);
}

TEST_CASE("a machine that registers again has its new node, even while that boots") {
  const absl::Time now = absl::FromUnixSeconds(1000);
  Snapshot snapshot{.claims = {{.name = "c", .phase = ClaimPhase::kReady, .machine_id = "cloud://m", .node = "old"}}};
  snapshot.problem.nodes = {
      {.name = "new", .state = NodeState::kBooting, .created = now, .provider_id = "cloud://m"},
      {.name = "old", .state = NodeState::kUnhealthy, .created = now - absl::Minutes(9), .provider_id = "cloud://m"}};
  if (GENERATE(false, true)) std::ranges::reverse(snapshot.problem.nodes);
  const Actions actions = Provisioner::Create().value()->Step(snapshot, {}, now);
  REQUIRE(actions.store.size() == 1);
  CHECK(actions.store[0].node == "new");
}

TEST_CASE("a machine is spared while a working node that has no provider id may be its own") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.scenario.duration = absl::Minutes(40);
  rig.distort = [&](Snapshot& snapshot) {
    for (Node& node : snapshot.problem.nodes) {
      node.name.insert(0, "ip-");
      node.labels.erase(kClaimLabel);
      node.provider_id.clear();
      snapshot.problem.pods[0].pods[0].node = node.name;
    }
  };
  rig.Run();
  CHECK(rig.Count("REGISTRATION_TIMEOUT", "is left running") > 0);
  CHECK(!rig.first.contains("terminate"));
}

TEST_CASE("a claim and a machine of release 0.1 are used, and given back when they are empty") {
  const bool has_claim = GENERATE(true, false);
  Rig rig;
  rig.problem.pools[0].disruption.consolidate_after = absl::Minutes(5);
  rig.problem.pods = {Pods("web", 0)};
  rig.scenario.duration = absl::Minutes(30);
  rig.scenario.events = {Scale(absl::Minutes(3), "web", 1), Scale(absl::Minutes(15), "web", 0)};
  rig.intercept = [&](Actions& actions) {
    if (rig.launches.empty())
      actions.calls.push_back({.kind = CloudCall::Kind::kLaunch, .launch = LaunchOf(kOldUid, "old")});
  };
  rig.distort = [&](Snapshot& snapshot) {
    if (!has_claim || snapshot.problem.nodes.empty() || !snapshot.claims.empty()) return;
    snapshot.claims = {{.name = "old",
                        .uid = kOldUid,
                        .pool = "default",
                        .phase = ClaimPhase::kReady,
                        .offerings = {*rig.problem.catalog->FindOffering(rig.launches[0].offerings[0].id)},
                        .machine_id = snapshot.problem.nodes[0].provider_id,
                        .node = "old"}};
  };
  rig.Run();
  CHECK(rig.Count("ADOPTED") == (has_claim ? 0 : 1));
  CHECK(rig.report.samples[2].running_pods == 1);
  CHECK(rig.first.at("terminate") >= absl::Minutes(20));
  CHECK(rig.end.launches == 1);
  CHECK(rig.end.machines == 0);
}

TEST_CASE("a node with only a provider id may register before its launch is answered") {
  const bool given_up = GENERATE(false, true);
  const absl::Time now = absl::FromUnixSeconds(1000);
  Snapshot snapshot{.problem = SmallProblem(),
                    .claims = {{.name = "c",
                                .uid = "u",
                                .pool = "default",
                                .phase = given_up ? ClaimPhase::kTerminating : ClaimPhase::kLaunching,
                                .phase_since = now,
                                .offerings = {{.id = OfferingId("gen.2", "east-a")}}}}};
  snapshot.problem.nodes = {{.name = "ip-1", .created = now, .provider_id = "cloud://m"}};
  snapshot.problem.pods = {{.name = "web", .pods = {{.name = "web-0", .node = "ip-1"}}}};
  const std::unique_ptr<Provisioner> provisioner = Provisioner::Create().value();
  std::vector<CloudResult> results;
  for (int second = 0; second < 6; ++second) {
    const Actions actions = provisioner->Step(snapshot, std::exchange(results, {}), now + absl::Seconds(second));
    CHECK(std::ranges::count(actions.calls, CloudCall::Kind::kTerminate, &CloudCall::kind) == 0);
    for (const CloudCall& call : actions.calls) {
      if (call.kind != CloudCall::Kind::kListMachines) continue;
      results.push_back({.id = call.id});
      results.back().machines.machines = {{.id = "cloud://m", .name = "c", .idempotency_key = "u/1"}};
    }
    if (!actions.store.empty()) snapshot.claims = actions.store;
  }
  REQUIRE(snapshot.claims.size() == 1);
  CHECK(snapshot.claims[0].name == "c");
  CHECK(snapshot.claims[0].node == "ip-1");
  CHECK(snapshot.claims[0].phase == ClaimPhase::kReady);
}

}  // namespace
}  // namespace stowage::testing
