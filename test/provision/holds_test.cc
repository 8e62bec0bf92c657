// Launches that keep failing.
#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

void NeverBoot(Rig& rig) {
  rig.scenario.cloud.faults.never_boots = 1;
  rig.scenario.provisioner.interruptions_interval = absl::Minutes(5);
  rig.scenario.provisioner.machines_interval = absl::Minutes(2);
  rig.scenario.provisioner.registration_timeout = absl::Minutes(5);
}

TEST_CASE("launches stop when node after node fails to take a pod, but for one try now and then") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.scenario.duration = absl::Minutes(45);
  rig.distort = [](Snapshot& snapshot) {
    for (Node& node : snapshot.problem.nodes) node.taints.push_back({.key = "surprise"});
  };
  rig.Run();
  CHECK(rig.report.samples[1].launches == 3);
  CHECK(rig.end.launches == 6);  // after 5, 10 and 20 minutes
  CHECK(rig.end.machines == 0);
  const auto stop = std::ranges::find(rig.events, "LAUNCHES_STOPPED", &Event::reason);
  REQUIRE(stop != rig.events.end());
  CHECK(stop->pods == std::vector<std::string>{"default/web-1"});
  CHECK(stop->message.find("labels or taints") != std::string::npos);
}

TEST_CASE("a static pool whose machines never boot gets one probe in 20 minutes, whatever restarts") {
  const bool restarts = GENERATE(false, true);
  Rig rig;
  NeverBoot(rig);
  rig.problem.pools[0].replicas = 10;
  rig.scenario.duration = absl::Hours(4);
  rig.scenario.sample_interval = absl::Hours(1);
  for (int minute = 45; restarts && minute < 240; minute += 30) {
    rig.scenario.events.push_back(Restart(absl::Minutes(minute)));
  }
  rig.Run();
  CHECK((rig.Count("CRASHED") > 0) == restarts);
  CHECK(rig.report.samples[1].launches <= 34);
  CHECK(rig.end.launches - rig.report.samples[1].launches == 9);
}

TEST_CASE("pods that keep changing their names do not get past the hold") {
  Rig rig;
  NeverBoot(rig);
  rig.problem.pods = {Pods("job", 0)};
  rig.scenario.duration = absl::Hours(2);
  rig.scenario.sample_interval = absl::Hours(1);
  for (int minute = 0; minute < 120; minute += 8) {
    rig.scenario.events.push_back({absl::Minutes(minute), Kind::kArrive, "default/job", 1, absl::Minutes(8)});
  }
  rig.Run();
  CHECK(rig.end.launches - rig.report.samples[1].launches == 3);
}

TEST_CASE("launches go on within 20 minutes of a mend, and at once after an edit") {
  const bool edited = GENERATE(false, true);
  const absl::Duration mended = absl::Minutes(125);
  Rig rig;
  NeverBoot(rig);
  rig.problem.pods = {Pods("web", 3).Avoid("web")};
  rig.problem.node_classes = {{.name = "main"}};
  rig.problem.pools[0].node_class = "main";
  rig.scenario.duration = absl::Hours(3);
  rig.scenario.events = {{.at = mended, .kind = Kind::kFaults}};
  rig.distort = [&](Snapshot& snapshot) {
    if (edited && rig.elapsed >= mended) snapshot.problem.node_classes[0].kubelet.max_pods = 50;
  };
  rig.Run();
  CHECK(rig.Count("LAUNCHES_RESUMED", edited ? "was edited" : "one has worked") > 0);
  CHECK(rig.report.pending_max <= mended + absl::Minutes(edited ? 3 : 23));
  CHECK(rig.end.running_pods == 3);
  CHECK(rig.last.claims.size() == 3);
}

TEST_CASE("a pool whose launches fail holds up no other") {
  Rig rig;
  rig.problem.pools.push_back(Pool("broken").OnDemand().Weight(10).Require(In(kFamilyLabel, {"cpu"})));
  rig.problem.pods = {Pods("web")};
  rig.scenario.duration = absl::Minutes(40);
  for (int i = 1; i < 6; ++i) rig.scenario.events.push_back(Scale(absl::Minutes(10 + 5 * i), "web", 1 + 4 * i));
  rig.distort = [](Snapshot& snapshot) {
    std::erase_if(snapshot.problem.nodes, [](const Node& node) { return node.labels.at(kNodePoolLabel) == "broken"; });
  };
  rig.scenario.provisioner.registration_timeout = absl::Minutes(2);
  rig.Run();
  CHECK(rig.report.samples[2].running_pods == 1);
  CHECK(rig.Count("LAUNCHED", "broken-") > 3);
  CHECK(rig.report.pending_median < absl::Seconds(70));  // so no later pod waited for a probe
  CHECK(rig.end.running_pods == 21);
}

TEST_CASE("pods whose launches fail are told so, and not that the cloud is sold out") {
  Rig rig;
  rig.problem.pods = {Pods("train").Request(kGpu, "1")};
  rig.intercept = [](Actions& actions) {
    for (CloudCall& call : actions.calls) call.launch.offerings.clear();
  };
  rig.mishear = [](CloudCall::Kind kind, CloudResult& result) {
    if (kind == CloudCall::Kind::kLaunch) result.status = absl::PermissionDeniedError("no right to the image");
  };
  rig.Run();
  CHECK(rig.Count("UNSCHEDULABLE", "LAUNCHES_FAILING") > 0);
  CHECK(rig.Count("UNSCHEDULABLE", "no right to the image") == rig.Count("UNSCHEDULABLE"));
  CHECK(rig.Count("UNSCHEDULABLE", "SOLD_OUT") == 0);
}

TEST_CASE("a provider that is set up anew is listed at once, and its holds are lifted") {
  Rig rig;
  rig.problem.pods = {Pods("web")};
  rig.scenario.duration = absl::Minutes(3);
  const auto mended = [&] { return rig.elapsed >= absl::Minutes(1); };
  rig.distort = [&](Snapshot& snapshot) { snapshot.provider_generation = mended() ? 1 : 0; };
  rig.mishear = [&](CloudCall::Kind kind, CloudResult& result) {
    if (kind == CloudCall::Kind::kLaunch && !mended()) result.status = absl::PermissionDeniedError("no");
  };
  int listings = 0;
  rig.observe = [&](auto&, const Actions& actions, auto&) {
    if (mended()) listings += std::ranges::count(actions.calls, CloudCall::Kind::kListOfferings, &CloudCall::kind);
  };
  rig.Run();
  CHECK(listings == 1);
  CHECK(rig.Count("LAUNCHES_RESUMED", "set up anew") > 0);
}

}  // namespace
}  // namespace stowage::testing
