#include <thread>

#include "fmt/format.h"
#include "kube/controller/claim_store.h"
#include "kube/controller/class_status.h"
#include "kube/controller/guarded_cloud.h"
#include "kube/controller/lifecycle.h"
#include "kube/controller/pool_status.h"
#include "test/controller/writing.h"

namespace stowage::controller {
namespace {

bool Mentions(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

// Each as "True Reason: message", by type.
Labels ConditionsIn(const std::string& object) {
  Labels spelt;
  REQUIRE(document::Parse("object", object, [&](document::Value root) {
            for (const document::Value each : root["status"]["conditions"].Items()) {
              const std::string message = each["message"].String();
              spelt[each["type"].String()] = fmt::format("{} {}{}{}", each["status"].Text(), each["reason"].Text(),
                                                         message.empty() ? "" : ": ", message);
            }
          }) == absl::OkStatus());
  return spelt;
}

struct InspectedCloud final : CloudProvider {
  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest&) override { return Inventory(); }
  LaunchResult Launch(const LaunchRequest&) override { return {absl::UnimplementedError("")}; }
  absl::Status Terminate(const MachineRequest&) override { return absl::UnimplementedError(""); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest&) override { return absl::NotFoundError(""); }
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest&) override { return MachineList(); }
  absl::StatusOr<Inspection> Inspect(const InspectRequest& request) override {
    misused = misused || request.thorough || std::this_thread::get_id() == loop;
    asked.push_back(request.node_classes.empty() ? "default" : request.node_classes.front().spec_json);
    return answer;
  }
  absl::Status Sweep(const SweepRequest& /*request*/) override {
    ++sweeps;
    return absl::OkStatus();
  }

  absl::StatusOr<Inspection> answer = Inspection();
  std::vector<std::string> asked;
  int sweeps = 0;
  std::atomic<bool> misused = false;
  std::thread::id loop = std::this_thread::get_id();
};

struct Inspecting : Writing {
  // Returns what the cloud was asked about.
  std::vector<std::string> Inspect(absl::Duration later = absl::Minutes(1), int64_t generation = 0) {
    steady += later;
    Snapshot snapshot = Take();
    snapshot.provider_generation = generation;
    for (inspector.Review(mirror, snapshot, steady); inspector.busy(); inspector.Review(mirror, snapshot, steady))
      std::this_thread::yield();
    return std::exchange(cloud.asked, {});
  }
  void PutPool(const std::string& node_spec, const std::string& more = "") {
    Put("NodePool", "p", "spec: {template: {spec: {" + node_spec + "}}, " + more + "}", "uid: u-p");
  }
  Labels OfPool() { return ConditionsIn("{\"status\":" + pools.Review(Look(), now).at("u-p").json + "}"); }

  InspectedCloud cloud;
  bool leading = true;
  GuardedCloud guarded{cloud, [this] { return leading; }, reporter, metrics};
  Inspector inspector{guarded, reporter, [] {}};
  ProvisionerOptions options;
  PoolStatus pools{mirror, inspector, options, reporter, metrics};
  absl::Time steady = absl::UnixEpoch();
};

TEST_CASE_METHOD(Inspecting, "classes in use, our own and the default are inspected each minute and on a change") {
  using Asked = std::vector<std::string>;
  PutPool("nodeClassRef: {kind: EC2NodeClass, name: used}");
  Put("EC2NodeClass", "used", "spec: {role: a}");
  Put("EC2NodeClass", "idle", "spec: {role: b}");
  Put("AWSNodeClass", "ours", "spec: {role: c}");
  CHECK(Inspect() == Asked{R"({"role":"a"})", R"({"role":"c"})", "default"});
  CHECK(Inspect(absl::Seconds(59)).empty());
  Put("AWSNodeClass", "ours", "spec: {role: d}");
  CHECK(Inspect(absl::ZeroDuration()) == Asked{R"({"role":"d"})"});
  CHECK(Inspect(absl::Seconds(1)) == Asked{R"({"role":"a"})", "default"});
  CHECK(Inspect(absl::ZeroDuration(), 1).size() == 3);

  CHECK(guarded.Sweep({}).ok());
  leading = false;
  CHECK(absl::IsCancelled(guarded.Sweep({})));
  CHECK(cloud.sweeps == 1);
  CHECK_FALSE(cloud.misused);
  CHECK(Mentions(metrics.Text(), R"(stowage_cloud_calls_total{call="Sweep",code="OK"} 1)"));
  CHECK(Mentions(metrics.Text(), R"(stowage_cloud_calls_total{call="Inspect",code="OK"} 9)"));
}

TEST_CASE_METHOD(Inspecting, "our classes show what they select on their own cloud, and Karpenter's are left alone") {
  PutPool("nodeClassRef: {kind: EC2NodeClass, name: c}");
  Put("EC2NodeClass", "c", "spec: {}", "uid: theirs");
  Put("AWSNodeClass", "c", "spec: {}", "uid: aws");
  Put("AzureNodeClass", "c", "spec: {}", "uid: azure");
  Put("AWSNodeClass", "bad", "spec: {kubelet: 1}", "uid: bad");
  CHECK(ClassStatuses(mirror, inspector, now).size() == 1);
  cloud.answer = Inspection{
      {{"subnets", "s-2", "aws", "east"}, {"subnets", "s-1", "aws", "east", {{"zone", "a"}}}, {"images", "i", "azure"}},
      {{"IMAGE_ID", Finding::Verdict::kFault, "it is gone", "Name another.", "azure", "west", "c"}}};
  Inspect();
  const auto status = [&](const std::string& uid) {
    return "{\"status\":" + ClassStatuses(mirror, inspector, now).at(uid).json + "}";
  };
  CHECK(!ClassStatuses(mirror, inspector, now).contains("theirs"));
  CHECK(Mentions(status("aws"), R"("images":null,"subnets":[{"id":"s-1","region":"east","details":{"zone":"a"}},)"));
  CHECK(ConditionsIn(status("aws")).at("Ready") == "True Sound");
  CHECK(ConditionsIn(status("azure")).at("Ready") == "False ImageId: azure west: it is gone (Name another.)");
  CHECK(ConditionsIn(status("bad")).at("Ready").starts_with("False Unreadable: AWSNodeClass bad: spec.kubelet"));

  cloud.answer = absl::UnavailableError("throttled");
  Inspect();
  CHECK(!Mentions(status("aws"), "subnets"));
  CHECK(ConditionsIn(status("aws")).at("Ready").starts_with("Unknown InspectionFailed"));
}

TEST_CASE_METHOD(Inspecting, "a fault shows on the pools that may launch where it holds, and closes none") {
  const auto [requirement, of_class, ready] = GENERATE(table<std::string, bool, bool>({
      {"{key: topology.kubernetes.io/region, operator: In, values: [east]}", true, true},
      {"{key: topology.kubernetes.io/region, operator: In, values: [east, west]}", false, true},
      {"{key: topology.kubernetes.io/region, operator: In, values: [west]}", false, false},
      {"{key: topology.kubernetes.io/region, operator: In, values: [north]}", false, false},
      {"{key: kubernetes.io/arch, operator: Exists}", true, true},  // it stays at home
  }));
  CAPTURE(requirement);
  Put("Settings", "default", "spec: {homeRegion: east}");
  PutPool("requirements: [" + requirement + "]");
  CHECK(OfPool().at("NodeClassReady").starts_with("Unknown"));
  cloud.answer = Inspection{{{"subnets", "s", "aws", "east"}, {"subnets", "t", "azure", "north"}},
                            {{"SUBNETS", Finding::Verdict::kFault, "none", "", "aws", "west"},
                             {"ROLE", Finding::Verdict::kFault, "none", "", "azure"}}};
  Inspect();
  CHECK(OfPool().at("NodeClassReady").starts_with("True") == of_class);
  CHECK(OfPool().at("Ready").starts_with("True") == ready);
  CHECK(Take().faulty_pools.empty());
}

TEST_CASE_METHOD(Inspecting, "a pool whose class is missing or unreadable, or whose schedule is malformed, says so") {
  PutPool("nodeClassRef: {kind: AWSNodeClass, name: c}");
  CHECK(OfPool().at("NodeClassReady").starts_with("False Unavailable: there is no node class called c of the kind"));
  Put("AWSNodeClass", "c", "spec: {}");
  Put("AWSNodeClass", "c", "spec: {kubelet: 1}");
  CHECK(OfPool().at("NodeClassReady").starts_with("False Unavailable: AWSNodeClass c: spec.kubelet"));
  PutPool("", "disruption: {budgets: [{nodes: 1, schedule: 'at dawn', duration: 1h}]}");
  CHECK(OfPool().at("Ready").starts_with("False InvalidBudget: pool p: disruption.budgets[0].schedule"));
  CHECK(Mentions(metrics.Text(), R"(stowage_pool_condition{pool="p",type="Ready"} 0)"));
}

TEST_CASE_METHOD(Inspecting, "spot without notices is a condition, and is told once") {
  cloud.answer = Inspection{{}, {{kNoticesCheck, Finding::Verdict::kWarning, "no queue", "", "aws", "east"}}};
  PutPool("requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]");
  Inspect();
  CHECK(OfPool().at("InterruptionNotices") == "True NoSpot");
  PutPool("");
  CHECK(OfPool().at("InterruptionNotices") == "False SpotWithoutNotices: aws east: no queue");
  CHECK(OfPool().at("Ready") == "True Valid");
  CHECK(Mentions(metrics.Text(), R"(stowage_events_total{reason="SpotWithoutNotices"} 1)"));
}

TEST_CASE_METHOD(Inspecting, "a pool shows its holds, and its use against its limits") {
  PutPool("", "limits: {cpu: 3, memory: 1Ki, nvidia.com/gpu: 0}");
  Put("NodeClaim", "failed",
      "spec: {pool: p}, status: {phase: Terminating, failure: {poolFailures: 3, message: 'no'}}");
  CHECK(OfPool().at("LaunchesAllowed") == "False PoolHeldBack: 3 launches in a row have failed; the last: no");
  CHECK(!Mentions(metrics.Text(), "stowage_claims{"));
  Delete("NodeClaim", "failed");
  CHECK(OfPool().at("LaunchesAllowed") == "True NotHeldBack");

  Put("Node", "n", "status: {capacity: {cpu: 1500m}}", "labels: {karpenter.sh/nodepool: p}");
  CHECK(OfPool().at("BelowLimits") == "True RoomLeft");
  PutPod("a");
  pools.Note({.events = {{"UNSCHEDULABLE", true, "", {"default/a"}, "POOL_LIMIT: pool p is held by its limit"}}});
  CHECK(OfPool().at("BelowLimits") == "False PodsRefused: pool p is held by its limit");
  Delete("Pod", "default/a");
  pools.Note({});
  CHECK(OfPool().at("BelowLimits") == "True RoomLeft");
  Put("NodeClaim", "c", "spec: {pool: p, expected: {capacity: {cpu: 2}}}, status: {phase: Launching}");
  CHECK(OfPool().at("BelowLimits") == "False LimitReached: its limit on cpu, 3, is reached");
  for (const char* line :
       {R"(stowage_pool_usage{pool="p",resource="cpu"} 3.5)", R"(stowage_pool_usage{pool="p",resource="nodes"} 2)",
        R"(stowage_pool_usage{pool="p",resource="memory"} 0)",
        R"(stowage_pool_limit{pool="p",resource="memory"} 1024)"}) {
    CHECK(Mentions(metrics.Text(), line));
  }
}

TEST_CASE_METHOD(Writing, "a status that has been written is not written again") {
  StatusWriter statuses("write", writer, [] {});
  statuses.Write({{"u", {"/a", "{}"}}});
  statuses.Collect(absl::Minutes(1));
  CHECK(api.bodies.at("/a/status") == R"({"status":{}})");
  statuses.Write({{"u", {"/a", "{}"}}});
  CHECK(statuses.wake_at() == absl::InfiniteFuture());
  CHECK(api.requests == 1);
}

constexpr char kClaimsPath[] = "/apis/stowage.dev/v1/nodeclaims/";

struct Claiming : Writing {
  Claiming() { Put("NodePool", "p", "spec: {}"); }

  void Add(const std::string& name, const std::string& labels = "") {
    Put("Node", name,
        "spec: {providerID: 'aws:///" + name + "'}, status: {conditions: [{type: Ready, status: 'True'}]}",
        "labels: {" + labels + "}");
    Put("NodeClaim", name,
        "spec: {pool: p}, status: {phase: Ready, providerID: 'aws:///" + name + "', nodeName: " + name + "}",
        "resourceVersion: '1', annotations: {stowage.dev/template-hash-v2: '" + Look().template_hashes.at("p") + "'}");
    ClaimObject& object = mirror.claims.at(name);
    api.replies[kClaimsPath + name] =
        ClaimJson(object.claim, text::Json::Object({{"name", name}, {"resourceVersion", "2"}}), {{"Ready"}});
  }
  // Sends what is due a second later, and shows the mirror the patches unless it lags.
  int Review(bool lags = false) {
    const int before = api.requests;
    conditions.Review(
        Look(), [](const std::string&) { return true; }, steady += absl::Seconds(1), now += absl::Seconds(1));
    conditions.Collect(absl::Minutes(1));
    for (const auto& entry : std::exchange(api.bodies, {})) {
      if (lags) continue;
      ClaimObject& object = mirror.claims.at(entry.first.substr(std::size(kClaimsPath) - 1));
      document::Parse("patch", entry.second, [&](document::Value root) {
        object.conditions = ReadConditions(root);
      }).IgnoreError();
      object.resource_version += '1';
      ++mirror.version;
    }
    conditions.Collect();
    return api.requests - before;
  }
  Labels Of(const std::string& name) {
    const ClaimObject& object = mirror.claims.at(name);
    return ConditionsIn(ClaimJson(object.claim, text::Json::Object(), object.conditions));
  }

  ClaimConditions conditions{mirror, writer, metrics, [] {}};
  absl::Time steady = internal::SteadyNow();
};

TEST_CASE_METHOD(Claiming, "claims get their conditions at a bounded rate, and then cause no writes") {
  for (int i = 0; i < 25; ++i) Add("n" + std::to_string(i));
  conditions.Note({.kept = {{{"n0", "DO_NOT_DISRUPT", "pod a is marked \xff"}}}, .drifts = {{{"n1", "a new image"}}}});
  CHECK(Review() == 20);
  CHECK(Review() == 5);
  CHECK(Review() == 0);
  CHECK(conditions.wake_at() == absl::InfiniteFuture());
  CHECK(Of("n0") == Labels{{"Launched", "True Launched"},
                           {"Registered", "True Registered"},
                           {"Ready", "True Ready"},
                           {"Drifted", "False NotDrifted"},
                           {"Draining", "False NotDraining"},
                           {"Kept", "True DoNotDisrupt: pod a is marked \\ufffd"}});
  CHECK(Of("n1").at("Drifted") == "True MachineDiffers: a new image");
  CHECK(Mentions(metrics.Text(), R"(stowage_nodes_drifted{pool="p"} 1)"));

  ClaimConditions successor(mirror, writer, metrics, [] {});
  successor.Review(
      Look(), [](const std::string&) { return true; }, steady, now + absl::Hours(1));
  successor.Collect(absl::Minutes(1));
  CHECK(api.bodies.empty());
}

TEST_CASE_METHOD(Claiming, "a claim says what differs") {
  Put("NodePool", "p", "spec: {template: {spec: {nodeClassRef: {name: c}}}}");
  Put("AWSNodeClass", "c", "spec: {}");
  Add("n", "team: a");
  const auto [kind, spec, says] = GENERATE(table<std::string, std::string, std::string>({
      {"AWSNodeClass", "role: r", "True NodeClassChanged"},
      {"NodePool", "", "True PoolChanged"},
      {"NodePool", "template: {metadata: {labels: {team: b}}, spec: {nodeClassRef: {name: c}}}",
       "True RequirementsChanged: its pool no longer allows team=a"},
      {"NodePool", "delete", "True PoolDeleted"},
  }));
  const std::string name = kind == "NodePool" ? "p" : "c";
  spec == "delete" ? Delete(kind, name) : Put(kind, name, "spec: {" + spec + "}");
  Review();
  CAPTURE(Of("n"));
  CHECK(Of("n").at("Drifted").starts_with(says));
}

TEST_CASE_METHOD(Claiming, "a claim is stored in one request on top of a patch that the mirror has yet to show") {
  Add("n");
  REQUIRE(Review(true) == 1);
  Claim claim = mirror.claims.at("n").claim;
  claim.phase = ClaimPhase::kDraining;
  claim.cause = RemovalCause::kExpired;
  api.replies.clear();
  ClaimStore(mirror, writer, conditions).Store({claim}, {});
  CHECK(api.requests == 2);
  const std::string& body = api.bodies.begin()->second;
  CHECK(Mentions(body, R"("resourceVersion":"2")"));
  CHECK(ConditionsIn(body).at("Draining").starts_with("True Expired"));
}

TEST_CASE_METHOD(Claiming, "a claim is stored though the CRD refuses conditions") {
  api.refused = "conditions";
  ClaimStore store(mirror, writer, conditions);
  store.Store({{.name = "new"}}, {});
  CHECK(Mentions(api.bodies.begin()->second, R"("status":{"revision":0,"phase":"Launching"})"));
  CHECK(lines[LogLevel::kError].starts_with("claims get no conditions"));
  store.Store({{.name = "next"}}, {});
  CHECK(api.requests == 3);
}

TEST_CASE("launches and whole drains are measured") {
  Metrics metrics;
  Claim claim{.pool = "p", .created = absl::UnixEpoch()};
  const auto become = [&](ClaimPhase phase, int second) {
    const Claim before = claim;
    claim.phase = phase;
    claim.phase_since = absl::FromUnixSeconds(second);
    claim.cause = phase > ClaimPhase::kReady ? std::optional(RemovalCause::kEmpty) : std::nullopt;
    MeasureChange(before, claim, metrics);
  };
  using enum ClaimPhase;
  become(kBooting, 5);
  become(kReady, 45);
  become(kDraining, 50);
  become(kReady, 60);
  become(kDraining, 100);
  become(kTerminating, 107);
  become(kTerminating, 107);
  for (const char* line :
       {"# TYPE stowage_launch_seconds histogram", R"(stowage_launch_seconds_bucket{le="30",pool="p"} 0)",
        R"(stowage_launch_seconds_bucket{le="45",pool="p"} 1)",
        R"(stowage_launch_seconds_bucket{le="+Inf",pool="p"} 1)", R"(stowage_launch_seconds_count{pool="p"} 1)",
        R"(stowage_drain_seconds_sum{pool="p"} 7)", R"(stowage_disruptions_total{cause="Empty",pool="p"} 1)"}) {
    CAPTURE(line);
    CHECK(Mentions(metrics.Text(), std::string(line) + '\n'));
  }
}

TEST_CASE_METHOD(Fixture, "a pod waits from its creation, or from when its gates are lifted") {
  const std::string created = "creationTimestamp: 1970-01-01T00:15:00Z";  // 100 seconds ago
  const auto put = [&](const std::string& name, const std::string& spec) {
    Put("Pod", "default/" + name, "spec: {containers: [{name: c}], " + spec + "}", created);
  };
  put("old", "");
  put("gated", "schedulingGates: [{name: g}]");
  put("running", "nodeName: n");
  now += absl::Seconds(10);
  put("old", "");
  put("gated", "");
  now += absl::Seconds(5);
  for (const char* name : {"old", "gated", "running", "old"}) put(name, "nodeName: n");
  CHECK(mirror.TakeWaits() == std::vector{absl::Seconds(115), absl::Seconds(5)});
}

}  // namespace
}  // namespace stowage::controller
