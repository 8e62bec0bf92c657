// What a program with a provider and a cluster of its own can count on.
#include <set>

#include "stowage/manifests.h"
#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

using CallKind = CloudCall::Kind;
using Code = absl::StatusCode;

// The plainest loop: a node registers at once with its request's labels and no others, and a placed pod is bound.
struct OwnLoop {
  OwnLoop() {
    problem.pools = {Pool("default").OnDemand()};
    problem.pools[0].disruption.consolidate_after = absl::Hours(1);
    problem.pods = {Pods("web", 0)};
    problem.pods[0].pods = {{.name = "web"}};
  }

  void RunFor(absl::Duration time) {
    for (const absl::Time end = now + time; now < end; now += absl::Seconds(2)) {
      Snapshot snapshot{.problem = problem, .cluster_id = "own"};
      for (const auto& [name, claim] : claims) snapshot.claims.push_back(claim);
      Apply(provisioner->Step(snapshot, std::exchange(results, {}), now));
    }
  }

  void Apply(const Actions& actions) {
    for (const Placement& each : actions.placements) {
      for (PodSet& set : problem.pods) {
        for (Pod& pod : set.pods) pod.node = "default/" + pod.name == each.pod ? each.node : pod.node;
      }
    }
    for (const Claim& claim : actions.store) {
      const bool released = claims[claim.name].released;
      (claims[claim.name] = claim).released = released;
    }
    for (const std::string& name : actions.delete_nodes)
      std::erase_if(problem.nodes, [&](const Node& node) { return node.name == name; });
    for (const std::string& name : actions.erase) claims.erase(name);
    for (const Event& event : actions.events) events.emplace(event.reason, event.message);
    for (const CloudCall& call : actions.calls) {
      ++calls[call.kind];
      if (call.kind == CallKind::kLaunch) launches.push_back(call.launch);
      const bool fails = failing && failing->first == call.kind;
      results.push_back(fails ? CloudResult{call.id, absl::Status(failing->second, "planted")} : Perform(*cloud, call));
      if (call.kind == CallKind::kLaunch && results.back().status.ok()) Register(call.launch, results.back().machine);
    }
  }

  void Register(const LaunchRequest& request, const Machine& machine) {
    Node& node = problem.nodes.emplace_back(RunningNode(*problem.catalog, machine.name, machine.offering_id));
    node.labels = request.labels;
    node.offering_id.clear();
    node.provider_id = machine.id;
  }

  void ReadFrom(const std::string& text) {
    ManifestReader reader;
    REQUIRE(reader.AddText("cluster", text).ok());
    const std::shared_ptr<const Catalog> catalog = problem.catalog;
    problem = reader.Build().value().problem;
    problem.catalog = catalog;
  }

  Claim& OnlyClaim() {
    REQUIRE(claims.size() == 1);
    return claims.begin()->second;
  }

  Problem problem = SmallProblem();
  absl::Time now = absl::UnixEpoch();
  std::unique_ptr<FakeProvider> cloud = FakeProvider::Create(SmallInventory(), {.clock = [&] { return now; }}).value();
  std::unique_ptr<Provisioner> provisioner = Provisioner::Create().value();
  std::optional<std::pair<CallKind, Code>> failing;

  std::map<std::string, Claim> claims;
  std::vector<CloudResult> results;
  std::multimap<std::string, std::string> events;
  std::map<CallKind, int> calls;
  std::vector<LaunchRequest> launches;
};

TEST_CASE_METHOD(OwnLoop, "a node that boots with its request's labels takes a pod that selects by them") {
  const Labels wanted = {
      {kZoneLabel, "east-b"}, {kInstanceTypeLabel, "mem.4"}, {kCapacityTypeLabel, kOnDemand}, {kFamilyLabel, "mem"}};
  problem.pods[0].spec.node_selector = wanted;
  RunFor(absl::Seconds(20));
  REQUIRE(launches.size() == 1);
  CHECK(std::ranges::includes(launches[0].labels, wanted));
  CHECK(problem.pods[0].pods[0].node == launches[0].name);
}

TEST_CASE_METHOD(OwnLoop, "a request's labels are true of each fallback, and the claim then has the rest") {
  problem.pods[0].spec.node_affinity = {{In(kZoneLabel, {"east-a", "east-b"}), In(kFamilyLabel, {"arm", "gen"})}};
  problem.pods[0].spec.requests[kCpu] = Amount("3");
  cloud->SellOut({In(kFamilyLabel, {"arm"})}, absl::Hours(1));
  RunFor(absl::Seconds(20));
  REQUIRE(launches.size() == 1);
  for (const Offering& offering : launches[0].offerings) {
    for (const auto& label : problem.catalog->LabelsOf(offering)) {
      const std::string* given = FindLabel(launches[0].labels, label.first);
      CHECK((given == nullptr || *given == label.second));
    }
  }
  CHECK(launches[0].labels.at(kCapacityTypeLabel) == kOnDemand);
  CHECK(std::ranges::includes(OnlyClaim().labels, problem.catalog->LabelsOf(OnlyClaim().offerings.at(0))));
  CHECK(OnlyClaim().labels.at(kFamilyLabel) == "gen");
  CHECK(problem.pods[0].pods[0].node == launches[0].name);
  CHECK_FALSE(events.contains("PODS_NOT_TAKEN"));
}

TEST_CASE_METHOD(OwnLoop, "a catalog's label that Kubernetes would refuse is given to no node") {
  Inventory inventory = SmallInventory();
  for (InstanceType& type : inventory.instance_types)
    type.labels.insert({{"vendor", "Acme Inc."}, {"Bad.Prefix/key", "x"}, {"example.com/Good_key", ""}});
  cloud = FakeProvider::Create(inventory, {.clock = [&] { return now; }}).value();
  RunFor(absl::Seconds(20));
  for (const Labels& labels : {launches.at(0).labels, OnlyClaim().labels}) {
    CHECK_FALSE((labels.contains("vendor") || labels.contains("Bad.Prefix/key")));
    CHECK(labels.contains("example.com/Good_key"));
  }
}

TEST_CASE_METHOD(OwnLoop, "of what a manifest reader gives, only the pods that wait for a node are bought for") {
  const std::string spec = "containers: [{name: c, resources: {requests: {cpu: 1}}}]";
  const std::string unreal =
      "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {replicas: 9, template: {spec: {" + spec +
      "}}}}\n---\n{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: s}, spec: {replicas: 3, ordinals: "
      "{start: 5}, template: {spec: {" +
      spec + "}}}}\n---\n{apiVersion: v1, kind: Pod, metadata: {name: queued}, spec: {schedulerName: other, " + spec +
      "}}\n";
  ReadFrom(unreal);
  RunFor(absl::Seconds(20));
  CHECK(launches.empty());
  CHECK(events.count("NOT_PENDING") == 1);
  ReadFrom(unreal +
           "---\n{apiVersion: v1, kind: Pod, metadata: {name: s-5, ownerReferences: [{kind: StatefulSet, name: s, "
           "controller: true}]}, spec: {" +
           spec + "}}");
  RunFor(absl::Seconds(4));
  CHECK(OnlyClaim().pods == std::vector<std::string>{"default/s-5"});
}

TEST_CASE_METHOD(OwnLoop, "a set with a huge number of replicas is refused, and the others are served") {
  const int replicas = GENERATE(150'000, std::numeric_limits<int>::max());
  problem.pods = {Pods("slip", replicas).Role(GENERATE(PodRole::kManaged, PodRole::kHeadroom)), Pods("web", 2)};
  RunFor(absl::Seconds(6));
  CHECK(OnlyClaim().pods == std::vector<std::string>{"default/web-0", "default/web-1"});
  REQUIRE(events.count("INVALID_OBJECT") == 1);
  CHECK(events.find("INVALID_OBJECT")->second.starts_with("pod set default/slip: replicas: "));
}

// These four are the table of docs/providers/writing.md.
Code AnyError() { return static_cast<Code>(GENERATE(range(1, 17))); }

TEST_CASE_METHOD(OwnLoop, "a launch is repeated only after an error that leaves its outcome open") {
  const std::set open = {Code::kUnavailable, Code::kDeadlineExceeded, Code::kCancelled,
                         Code::kAborted,     Code::kUnknown,          Code::kInternal};
  const Code code = AnyError();
  CAPTURE(code);
  failing = {CallKind::kLaunch, code};
  RunFor(absl::Seconds(20));
  REQUIRE(launches.size() >= 2);
  CHECK((launches[1].idempotency_key == launches[0].idempotency_key) == open.contains(code));
  CHECK((launches[1].offerings.front() == launches[0].offerings.front()) == open.contains(code));
  CHECK(events.contains("OUT_OF_STOCK") == (code == Code::kResourceExhausted));
  CHECK(events.contains("LAUNCH_FAILED") == (!open.contains(code) && code != Code::kResourceExhausted));
  RunFor(absl::Minutes(open.contains(code) ? 6 : 1));
  CHECK(events.contains("LAUNCH_FAILED") == (code != Code::kResourceExhausted));
  CHECK(events.contains("LAUNCHES_STOPPED") == (!open.contains(code) && code != Code::kResourceExhausted));
}

TEST_CASE_METHOD(OwnLoop, "a termination is repeated after every error but NotFound") {
  RunFor(absl::Seconds(40));
  failing = {CallKind::kTerminate, AnyError()};
  CAPTURE(failing->second);
  problem.pods.clear();
  OnlyClaim().released = true;
  RunFor(absl::Minutes(2));
  CHECK(claims.empty() == (failing->second == Code::kNotFound));
  CHECK((calls[CallKind::kTerminate] > 3) == (failing->second != Code::kNotFound));
}

TEST_CASE_METHOD(OwnLoop, "a look-up is repeated after every error but NotFound") {
  RunFor(absl::Seconds(40));
  failing = {CallKind::kGetMachine, AnyError()};
  CAPTURE(failing->second);
  REQUIRE(cloud->Terminate({.id = OnlyClaim().machine_id}).ok());
  problem.nodes.at(0).state = NodeState::kUnhealthy;
  problem.nodes.at(0).state_since = now;
  RunFor(absl::Minutes(2));
  CHECK(events.contains("MACHINE_LOST") == (failing->second == Code::kNotFound));
  CHECK((calls[CallKind::kGetMachine] > 2) == (failing->second != Code::kNotFound));
}

TEST_CASE_METHOD(OwnLoop, "a listing is repeated after every error") {
  const auto [kind, times] = GENERATE(table<CallKind, int>(
      {{CallKind::kListOfferings, 4}, {CallKind::kListMachines, 2}, {CallKind::kPollInterruptions, 6}}));
  failing = {kind, AnyError()};
  CAPTURE(kind, failing->second);
  problem.pods.clear();
  RunFor(absl::Seconds(40));
  CHECK(calls[kind] >= times);
  CHECK(events.contains("CLOUD_ERROR"));
}

TEST_CASE("free machines are given back when fewer would do") {
  Rig rig;
  rig.problem.overlays = {{.name = "own", .price = PriceChange{.scale = 0}}};
  rig.problem.pools[0].requirements.push_back(In(kInstanceTypeLabel, {"gen.4"}));
  rig.problem.pods = {Pods("web", 2), Pods("job", 0).Cpu("2"), Pods("api", 0)};
  rig.scenario.events = {Scale(absl::ZeroDuration(), "job", 1), Scale(absl::Minutes(3), "api", 2),
                         Scale(absl::Minutes(6), "job", 0)};
  rig.scenario.duration = absl::Minutes(60);
  rig.Run();
  CHECK(rig.end.launches == 2);
  CHECK(rig.last.problem.nodes.size() == 1);
  CHECK(rig.end.running_pods == 4);
}

TEST_CASE("a simulated cluster makes the pods that are only for planning") {
  Rig rig;
  rig.problem.pods = {Pods("web", 3)};
  rig.problem.planning_only = {"default/web-1", "default/web-2"};
  rig.problem.pods[0].spec.host_ports = {{.port = 80}};
  rig.Run();
  CHECK(rig.end.running_pods == 3);
}

}  // namespace
}  // namespace stowage::testing
