// The order and the pace of a drain.
#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

// The user deletes the first node at 3m.
void DeleteFirstNode(Rig& rig, const std::function<void(Snapshot&, Node&)>& also = {}) {
  rig.distort = [&rig, also](Snapshot& snapshot) {
    Node* node = rig.FirstNode(snapshot);
    if (node == nullptr || rig.elapsed < absl::Minutes(3)) return;
    node->state = NodeState::kDeleting;
    if (also) also(snapshot, *node);
  };
}

PodDisruptionBudget AtLeast(const std::string& app, int pods) {
  return {.name = app, .selector = App(app), .min_available = CountOrPercent{pods}};
}

TEST_CASE("a drain goes from load balancers to ordinary, critical and daemon pods, and then to the machine") {
  Rig rig;
  rig.problem.pods = {Pods("web").Cpu("500m"), Pods("dns").Cpu("500m").Priority(2'000'000'000)};
  rig.problem.daemon_sets = {Pods("logs").Cpu("100m").AsDaemonSet(), Pods("cni").Cpu("0").Tolerate("").AsDaemonSet()};
  rig.scenario.pod_shutdown = absl::Seconds(20);
  DeleteFirstNode(rig);
  rig.observe = [](const Snapshot& snapshot, const Actions& actions, auto&) {
    if (!actions.evict.empty()) CHECK(std::ranges::any_of(snapshot.claims, &Claim::evicting));
  };
  rig.Run();
  const absl::Duration began = rig.first.at("evict web");
  CHECK(rig.first.at("evicting") <= began);
  CHECK(rig.first.at("evict dns") - began == absl::Seconds(20));
  CHECK(rig.first.at("evict logs") - began == absl::Seconds(40));
  CHECK(rig.first.at("terminate") - began == absl::Seconds(60));
  CHECK(!rig.first.contains("evict cni"));  // it would come straight back
  CHECK(rig.end.running_pods == 2);
}

TEST_CASE("a drained node waits for its volumes to detach, but not for ever") {
  const auto [detached, waited] =
      GENERATE(std::pair{absl::Minutes(2), absl::Minutes(2)}, std::pair{absl::Hours(1), absl::Minutes(5)});
  Rig rig;
  rig.problem.pods = {Pods("db")};
  rig.scenario.duration = absl::Minutes(15);
  DeleteFirstNode(rig, [&, detached = detached](Snapshot&, Node& node) {
    node.attached_volumes = !rig.first.contains("evict db") || rig.elapsed < rig.first["evict db"] + detached ? 1 : 0;
  });
  rig.Run();
  CHECK(absl::Floor(rig.first.at("terminate") - rig.first.at("evict db"), absl::Minutes(1)) == waited);
  CHECK(rig.Count("VOLUMES_ATTACHED") == (detached == waited ? 0 : 1));
}

TEST_CASE("a daemon pod that would end with its machine holds it while its budget has no room") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.problem.daemon_sets = {Pods("store").Cpu("0").Tolerate("").AsDaemonSet()};
  rig.problem.pod_disruption_budgets = {AtLeast("store", 0)};
  DeleteFirstNode(rig, [&](Snapshot& snapshot, Node&) {
    snapshot.problem.pod_disruption_budgets[0].disruptions_allowed = rig.elapsed < absl::Minutes(8) ? 0 : 1;
  });
  rig.Run();
  CHECK(rig.first.at("evict web") < absl::Minutes(5));
  CHECK(absl::Floor(rig.first.at("terminate"), absl::Minutes(1)) == absl::Minutes(8));
}

TEST_CASE("a spot notice is used from its first moment, and each pod gets its own time to shut down") {
  Rig rig;
  rig.problem.pools = {
      Pool("spot").Require(In(kCapacityTypeLabel, {kSpot})).Require(In(kInstanceTypeLabel, {"gen.16"}))};
  rig.problem.pods = {Pods("web", 12), Pods("db", 0), Pods("free")};
  rig.problem.pods[1].pods = {{.name = "db-0", .do_not_disrupt = true, .termination_grace = absl::Seconds(90)}};
  rig.problem.pod_disruption_budgets = {AtLeast("web", 11)};
  rig.scenario.pod_shutdown = absl::Seconds(25);
  const absl::Duration notice = absl::Minutes(5);
  const absl::Duration end = notice + absl::Minutes(2);
  rig.scenario.events = {{.at = notice, .kind = Kind::kInterrupt, .count = 1, .duration = end - notice}};
  rig.Run();
  CHECK(rig.first.at("evict free") <= notice + absl::Seconds(16));  // one poll
  CHECK(rig.first.at("evict web") == rig.first.at("evict free"));
  CHECK(rig.first.at("delete db") == end - absl::Seconds(90));
  CHECK(rig.first.at("delete web") == end - absl::Seconds(30));
  CHECK(rig.end.lost_pods == 0);
  CHECK(rig.end.running_pods == 14);
  CHECK(rig.end.launches == 2);
}

TEST_CASE("a pod whose budget is at zero when its drain starts goes as soon as the budget has room") {
  Rig rig;
  rig.problem.pods = {Pods("web", 2)};
  rig.problem.pools[0].disruption.termination_grace_period = absl::Hours(1);
  rig.problem.pod_disruption_budgets = {AtLeast("web", 0)};
  DeleteFirstNode(rig, [&](Snapshot& snapshot, Node&) {
    if (rig.elapsed < absl::Minutes(6)) snapshot.problem.pod_disruption_budgets[0].disruptions_allowed = 0;
  });
  rig.Run();
  CHECK(absl::Floor(rig.first.at("evict web"), absl::Seconds(10)) == absl::Minutes(6));
  CHECK(!rig.first.contains("delete web"));
  CHECK(rig.end.evictions == 2);
  CHECK(rig.end.machines == 1);
}

TEST_CASE("a pod that is stuck terminating holds its node for a minute more than its grace period") {
  Rig rig;
  rig.problem.pods = {Pods("web", 0)};
  rig.problem.pods[0].pods = {{.name = "web-0", .termination_grace = absl::Minutes(2)}};
  rig.scenario.events = {{.kind = Kind::kFaults, .stuck_pods = 1}};
  DeleteFirstNode(rig);
  rig.Run();
  CHECK(rig.first.at("terminate") - rig.first.at("evict web") == absl::Minutes(3));
  CHECK(rig.end.machines == 1);
}

TEST_CASE("a node keeps the expiry that it was launched with") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.problem.pools[0].disruption.expire_after = absl::Minutes(30);
  rig.scenario.duration = absl::Minutes(40);
  const absl::Duration edited = GENERATE(absl::Minutes(15), absl::InfiniteDuration());
  rig.distort = [&](Snapshot& snapshot) {
    if (rig.elapsed > absl::Minutes(2)) snapshot.problem.pools[0].disruption.expire_after = edited;
  };
  rig.Run();
  CHECK(absl::Floor(rig.first.at("DRAINING"), absl::Minutes(5)) == absl::Minutes(30));
}

TEST_CASE("a machine that its provider reports as drifted is replaced") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.mishear = [&](auto, CloudResult& result) {
    for (Machine& each : result.machines.machines) each.drift = each.name == rig.launches[0].name ? "a new image" : "";
  };
  rig.Run();
  CHECK(rig.Count("DRIFTED", "a new image") == 1);
  CHECK(rig.end.launches == 2);
  CHECK(rig.end.machines == 1);
}

TEST_CASE("a node is spared if it gains a local volume or recovers while its replacement boots") {
  const bool recovers = GENERATE(true, false);
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.distort = [&](Snapshot& snapshot) {
    Node* node = rig.FirstNode(snapshot);
    if (node == nullptr || rig.elapsed < absl::Minutes(3)) return;
    const bool late = rig.launches.size() > 1;
    if (!recovers) {
      node->drifted = true;
      if (late) node->local_volumes = {"data"};
    } else if (!late) {
      node->state = NodeState::kUnhealthy;
      node->state_since -= absl::Hours(1);
    }
  };
  rig.Run();
  CHECK(rig.Count("STEP_CALLED_OFF", recovers ? "it has recovered" : "the local volume data") == 1);
  CHECK(rig.end.evictions == 0);
  CHECK(rig.FirstNode(rig.last) != nullptr);
}

TEST_CASE("a node that is spared at the very call to terminate it can go later") {
  const NodeState state = GENERATE(NodeState::kReady, NodeState::kUnhealthy);
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.scenario.events = {Scale(absl::Minutes(3), "web", 0)};
  rig.scenario.duration = absl::Minutes(15);
  rig.distort = [&](Snapshot& snapshot) {
    const bool late =
        rig.Count("SPARED") > 0 || std::ranges::count(snapshot.claims, ClaimPhase::kTerminating, &Claim::phase) > 0;
    if (!late || rig.elapsed >= absl::Minutes(8)) return;
    snapshot.problem.nodes.at(0).local_volumes = {"data"};
    snapshot.problem.nodes.at(0).state = state;
  };
  rig.Run();
  CHECK(rig.Count("SPARED", "the local volume data") == 1);
  CHECK(rig.first.at("terminate") >= absl::Minutes(8));
  CHECK(rig.end.machines == 0);
}

TEST_CASE("a successor lets go of a node with a local volume whose machine is gone") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  // A crash waits for a step that acts.
  rig.scenario.events = {Restart(absl::Minutes(6)), Scale(absl::Minutes(6), "web", 2)};
  rig.scenario.duration = absl::Minutes(20);
  bool lost = false;
  rig.observe = [&](auto&, auto&, FakeProvider& cloud) {
    if (rig.elapsed < absl::Minutes(2) || std::exchange(lost, true)) return;
    CHECK(cloud.Terminate({cloud.Machines().front().machine.id}).ok());
  };
  rig.distort = [&](Snapshot& snapshot) {
    if (Node* node = rig.FirstNode(snapshot)) node->local_volumes = {"data"};
  };
  rig.intercept = [&](Actions& actions) {
    if (rig.Count("CRASHED") == 0) actions.delete_nodes.clear();
  };
  rig.Run();
  CHECK(rig.first.at("MACHINE_LOST") < absl::Minutes(6));
  CHECK(rig.FirstNode(rig.last) == nullptr);
  CHECK(std::ranges::count(rig.last.claims, rig.launches[0].name, &Claim::name) == 0);
  CHECK(rig.end.running_pods == 2);
}

TEST_CASE("a pause stops a drain that is under way, and the drain goes on after it") {
  Rig rig;
  rig.problem.pods = {Pods("web", 4)};
  rig.problem.pod_disruption_budgets = {AtLeast("web", 3)};
  rig.scenario.duration = absl::Minutes(30);
  rig.scenario.sample_interval = absl::Minutes(15);
  rig.problem.pools[0].disruption.termination_grace_period = absl::Minutes(10);
  DeleteFirstNode(rig, [&](Snapshot& snapshot, Node&) {
    snapshot.problem.settings.pause_disruption = rig.first.contains("evict web") && rig.elapsed < absl::Minutes(20);
  });
  rig.Run();
  CHECK(rig.report.samples[1].evictions == 1);
  CHECK(rig.first.at("terminate") > absl::Minutes(20));
  CHECK(!rig.first.contains("delete web"));
  CHECK(rig.Count("DISRUPTION_PAUSED") > 0);
  CHECK(rig.end.evictions == 4);
}

TEST_CASE("a pause holds up neither an interruption nor buying") {
  Rig rig;
  rig.problem.settings.pause_disruption = true;
  rig.problem.pools = {Pool("spot").Require(In(kCapacityTypeLabel, {kSpot}))};
  rig.problem.pods = {Pods("web", 2)};
  rig.scenario.events = {{.at = absl::Minutes(3), .kind = Kind::kInterrupt, .count = 1, .duration = absl::Minutes(2)}};
  rig.Run();
  CHECK(rig.end.lost_pods == 0);
  CHECK(rig.end.running_pods == 2);
}

TEST_CASE("terminations by choice are capped within each hour") {
  Rig rig;
  rig.problem.settings.max_terminations_per_hour = 2;
  rig.problem.pools[0].disruption.budgets = {{.nodes = {100, true}}};
  rig.problem.pods = {Pods("web", 5).Avoid("web")};
  rig.scenario.events = {Scale(absl::Minutes(5), "web", 0)};
  rig.scenario.duration = absl::Hours(3);
  rig.scenario.sample_interval = absl::Hours(1);
  rig.Run();
  CHECK(rig.report.samples[1].machines == 3);
  CHECK(rig.report.samples[2].machines == 1);
  CHECK(rig.end.machines == 0);
  CHECK(rig.Count("TERMINATIONS_CAPPED") > 0);
}

TEST_CASE("by default, a fleet that keeps drifting is stopped at a hundred nodes an hour") {
  Rig rig;
  rig.problem.pools[0].disruption.budgets = {{.nodes = {100, true}}};
  rig.problem.pods = {Pods("web", 20).Avoid("web")};
  rig.scenario.duration = absl::Minutes(20);
  rig.distort = [](Snapshot& snapshot) {
    for (Node& node : snapshot.problem.nodes) node.drifted = true;
  };
  rig.Run();
  CHECK(rig.Count("TERMINATED") == 100);
  CHECK(rig.end.running_pods == 20);
}

}  // namespace
}  // namespace stowage::testing
