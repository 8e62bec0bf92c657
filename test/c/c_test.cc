// What only C++ can try on the ABI. test/compat/c and the Go tests cover its ordinary use.
#include "stowage/c.h"

#include <google/protobuf/message.h>
#include <pthread.h>

#include <functional>

#include "bindings/c/boundary.h"
#include "bindings/c/call.h"
#include "bindings/c/callbacks.h"
#include "bindings/c/controller_fields.h"
#include "bindings/c/pod_changes.h"
#include "test/proto/audit.h"

namespace stowage::proto {
template <>
inline constexpr int kMembersLeftOut<SolveOptions> = 3;  // the clock, the cancellation and the progress
template <>
inline constexpr int kMembersLeftOut<Manifests> = 5;  // the count of kinds, and those for a live cluster
template <>
inline constexpr int kMembersLeftOut<Actions> = 3;  // the driver's, and the answers to requests
template <>
inline constexpr int kMembersLeftOut<ListOfferingsRequest> = 1;  // these have a context
template <>
inline constexpr int kMembersLeftOut<LaunchRequest> = 1;
template <>
inline constexpr int kMembersLeftOut<MachineRequest> = 1;
template <>
inline constexpr int kMembersLeftOut<ListMachinesRequest> = 1;
template <>
inline constexpr int kMembersLeftOut<InspectRequest> = 1;
template <>
inline constexpr int kMembersLeftOut<SweepRequest> = 1;
template <>
inline constexpr int kMembersLeftOut<FakeProviderOptions> = 2;  // the clock and the faults
}  // namespace stowage::proto

namespace stowage::c {
namespace {

template <typename Struct>
void AuditAs(const char* type) {
  proto::Audit::CheckStruct<Struct>(NewMessage(type)->GetDescriptor());
}

// "CODE: message"
std::string Outcome(const std::function<stowage_code(stowage_bytes*)>& call) {
  stowage_bytes out;
  const stowage_code code = call(&out);
  const std::string text = code == STOWAGE_OK ? "" : std::string(out.data, out.data + out.size);
  stowage_bytes_free(&out);
  return absl::Status(static_cast<absl::StatusCode>(code), text).ToString();
}

std::string SolveBytes(const std::string& request) {
  return Outcome(
      [&](stowage_bytes* out) { return stowage_solve(nullptr, request.data(), request.size(), nullptr, out); });
}

// Every callback is `respond`.
struct Responder {
  std::function<void(std::string_view request, stowage_call*)> respond;

  stowage_callbacks Callbacks() {
    const stowage_callback each = [](void* user, const uint8_t* request, size_t size, stowage_call* call) {
      static_cast<Responder*>(user)->respond({reinterpret_cast<const char*>(request), size}, call);
    };
    return {sizeof(stowage_callbacks), this, each, each, each, each, each, each, each, nullptr};
  }
};

void Succeed(stowage_call* call, const std::string& reply) {
  stowage_call_answer(call, STOWAGE_OK, nullptr, reply.data(), reply.size());
}

std::string RunWith(const stowage_callbacks& callbacks) {
  stowage_provisioner* provisioner = nullptr;
  std::string outcome = Outcome([&](stowage_bytes* out) {
    const stowage_code code = stowage_provisioner_new(nullptr, 0, &callbacks, &provisioner, out);
    return code != STOWAGE_OK ? code : stowage_provisioner_run(provisioner, out);
  });
  stowage_provisioner_free(provisioner);
  return outcome;
}

TEST_CASE("every member of what crosses the ABI has a field, and every field a member") {
  AuditAs<CatalogSource>("CatalogSource");
  AuditAs<Manifests>("Reading");
  AuditAs<SolveRequest>("SolveRequest");
  AuditAs<ConsolidateRequest>("ConsolidateRequest");
  AuditAs<Consolidation>("Consolidation");
  AuditAs<VerifyRequest>("VerifyRequest");
  AuditAs<Verdict>("Verdict");
  AuditAs<DriverOptions>("DriverOptions");
  AuditAs<SnapshotReply>("Snapshot");
  AuditAs<Actions>("Actions");
  AuditAs<ListOfferingsRequest>("ListOfferingsRequest");
  AuditAs<LaunchRequest>("LaunchRequest");
  AuditAs<LaunchReply>("LaunchResult");
  AuditAs<MachineRequest>("MachineRequest");
  AuditAs<MachineList>("MachineList");
  AuditAs<InterruptionList>("InterruptionList");
  AuditAs<ListMachinesRequest>("ListMachinesRequest");
  AuditAs<InspectRequest>("InspectRequest");
  AuditAs<Inspection>("Inspection");
  AuditAs<SweepRequest>("SweepRequest");
  AuditAs<ControllerRequest>("ControllerOptions");
  AuditAs<LogLine>("LogLine");
  AuditAs<HttpRequest>("HttpRequest");
  AuditAs<HttpResponse>("HttpResponse");
  AuditAs<ProviderSource>("ProviderSource");
  AuditAs<LaunchOutcome>("LaunchOutcome");
  AuditAs<SoldOut>("SoldOut");
  AuditAs<ConformanceReport>("ConformanceReport");
  AuditAs<BootDataRequest>("BootDataRequest");
  AuditAs<SimulateRequest>("SimulateRequest");
  // A program may compile the same files.
  CHECK(google::protobuf::DescriptorPool::generated_pool()->FindFileByName("stowage/v1/problem.proto") == nullptr);
}

TEST_CASE("a bad request is refused by name") {
  using namespace std::string_literals;
  CHECK(SolveBytes("") == "INVALID_ARGUMENT: there is no catalog");
  CHECK(SolveBytes("\x0A\x05") == "INVALID_ARGUMENT: damaged, cut short or not a stowage.v1.SolveRequest");
  CHECK(SolveBytes("\x12\x02\x78\x01") ==
        "INVALID_ARGUMENT: options: this version does not know field 15 of stowage.v1.SolveOptions");
  CHECK(SolveBytes("\x0A\x04\x12\x02\x08\x02") ==
        "INVALID_ARGUMENT: input.problem: format_version is 2, and this version reads only 1");
  CHECK(SolveBytes("\x0A\x04\x0A\x00\x12\x00"s) == "INVALID_ARGUMENT: input: give manifests or a problem, not both");
}

TEST_CASE("a null pointer is refused, or does nothing") {
  CHECK(Outcome([](auto out) { return stowage_read(nullptr, nullptr, 1, nullptr, out); }) ==
        "INVALID_ARGUMENT: request is NULL");
  CHECK(stowage_catalog_new(nullptr, 0, nullptr, nullptr) == STOWAGE_INVALID_ARGUMENT);
  CHECK(stowage_catalog_inventory(nullptr, nullptr) == STOWAGE_INVALID_ARGUMENT);
  CHECK(stowage_provisioner_run(nullptr, nullptr) == STOWAGE_INVALID_ARGUMENT);
  stowage_provisioner* provisioner = nullptr;
  CHECK(stowage_provisioner_new(nullptr, 0, nullptr, &provisioner, nullptr) == STOWAGE_INVALID_ARGUMENT);
  stowage_callbacks callbacks = Responder().Callbacks();
  callbacks.launch = nullptr;
  CHECK(RunWith(callbacks) == "INVALID_ARGUMENT: callbacks.launch is NULL");
  callbacks.size = 0;
  CHECK(RunWith(callbacks) == "INVALID_ARGUMENT: callbacks.size must be sizeof(stowage_callbacks)");
  CHECK(stowage_call_time_left(nullptr) == 0);
  stowage_call_answer(nullptr, STOWAGE_OK, nullptr, nullptr, 0);
  stowage_bytes_free(nullptr);
  stowage_cancellation_cancel(nullptr);
  stowage_provisioner_wake(nullptr);
  stowage_provisioner_stop(nullptr);
}

TEST_CASE("an exception on any of the provisioner's threads ends the run with an error") {
  const bool on_worker = GENERATE(false, true);
  Responder responder{[on_worker, self = pthread_self()](std::string_view /*request*/, stowage_call* call) {
    if (on_worker == (pthread_equal(self, pthread_self()) == 0)) throw std::bad_alloc();
    Succeed(call, "");
  }};
  CHECK(RunWith(responder.Callbacks()) == "RESOURCE_EXHAUSTED: out of memory");
}

TEST_CASE("so does a thread that cannot start") {
  pthread_attr_t usual;
  pthread_attr_t huge;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&huge);
  pthread_attr_setstacksize(&huge, size_t{1} << 62);
  REQUIRE(pthread_setattr_default_np(&huge) == 0);
  Responder responder{[](std::string_view /*request*/, stowage_call* /*call*/) { throw std::logic_error("ran"); }};
  const std::string outcome = RunWith(responder.Callbacks());
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&huge);
  pthread_attr_destroy(&usual);
  CHECK(outcome == "RESOURCE_EXHAUSTED: cannot start a thread");
}

TEST_CASE("a provider's slip is never taken for an answer") {
  Responder responder{[](std::string_view /*request*/, stowage_call* /*call*/) {}};
  const std::unique_ptr<CloudProvider> provider = MakeCallbackProvider(responder.Callbacks());
  CHECK(provider->ListMachines({}).status() == absl::InternalError("the callback gave no answer"));
  CHECK(provider->PollInterruptions({}).ok());

  responder.respond = [](std::string_view /*request*/, stowage_call* call) { Succeed(call, ""); };
  CHECK(absl::IsInternal(provider->Launch({}).machine.status()));
  responder.respond = [](std::string_view /*request*/, stowage_call* call) { Succeed(call, "\xFF"); };
  CHECK(absl::IsInternal(provider->ListOfferings({}).status()));
  responder.respond = [](std::string_view /*request*/, stowage_call* call) {
    stowage_call_answer(call, -4, "caf\xE9", nullptr, 0);
  };
  CHECK(provider->Terminate({}) == absl::UnknownError("caf\uFFFD"));
}

TEST_CASE("a callback can tell when to give up") {
  int64_t left = -1;
  Responder responder{[&](std::string_view /*request*/, stowage_call* call) { left = stowage_call_time_left(call); }};
  const auto left_in = [&](const CallContext& context) {
    left = -1;
    Ask(responder.Callbacks().terminate, &responder, "", context);
    return left;
  };
  CHECK(left_in({}) == INT64_MAX);
  CHECK(left_in({.deadline = absl::UnixEpoch()}) == 0);
  const CallContext cancelled;
  cancelled.cancellation.Cancel();
  CHECK(left_in(cancelled) == 0);

  const std::unique_ptr<CloudProvider> provider = MakeCallbackProvider(responder.Callbacks());
  CHECK(absl::IsCancelled(provider->Terminate({.context = cancelled})));
  CHECK(absl::IsDeadlineExceeded(provider->Terminate({.context = {absl::UnixEpoch()}})));
}

TEST_CASE("a snapshot from manifests has only real pods, says when each node's last changed, and warns once") {
  std::string manifests =
      "{kind: Node, metadata: {name: a}}\n---\n{no: kind}\n---\n"
      "{kind: Node, metadata: {name: b, creationTimestamp: '2020-01-01T00:00:00Z'}}\n---\n"
      "{kind: Deployment, metadata: {name: d}, spec: {replicas: 3, template: {spec: {containers: [{name: c}]}}}}";
  std::vector<Event> events;
  Responder responder{[&](std::string_view request, stowage_call* call) {
    const absl::StatusOr<Actions> actions = Parse<Actions>("Actions", request);
    events.insert(events.end(), actions->events.begin(), actions->events.end());
    Succeed(call, *Write("Snapshot", SnapshotReply{.input = {.manifests = {{"m", manifests}}}}));
  }};
  const std::unique_ptr<ClusterAccess> cluster = MakeCallbackCluster(responder.Callbacks(), {});
  const Problem before = cluster->Read().value().problem;
  manifests += "\n---\n{kind: Pod, metadata: {name: p}, spec: {nodeName: b, containers: [{name: c}]}}";
  const Problem after = cluster->Read().value().problem;
  CHECK(before.pods.empty());
  CHECK(after.pods.size() == 1);
  CHECK(before.nodes.at(0).last_pod_change > absl::UnixEpoch());
  CHECK(after.nodes.at(0).last_pod_change == before.nodes.at(0).last_pod_change);
  CHECK(after.nodes.at(1).last_pod_change != before.nodes.at(1).last_pod_change);
  const auto about_kind = [](const Event& event) { return event.message.find("no kind") != std::string::npos; };
  CHECK(std::ranges::count_if(events, about_kind) == 1);
  CHECK(std::ranges::none_of(events, [](const Event& event) { return event.message.ends_with("pods to place"); }));
}

TEST_CASE("the time since a node's pods changed withstands a clock that is set") {
  PodChanges changes;
  const auto quiet_for = [&](int wall, int steady) {
    Problem problem = {.nodes = {{.name = "a"}}};
    changes.Stamp(problem, absl::FromUnixSeconds(wall), absl::FromUnixSeconds(steady));
    return absl::FromUnixSeconds(wall) - problem.nodes[0].last_pod_change;
  };
  CHECK(quiet_for(5000, 10) == absl::ZeroDuration());
  CHECK(quiet_for(9000, 20) == absl::Seconds(10));
  CHECK(quiet_for(1000, 30) == absl::Seconds(20));
}

TEST_CASE("a bad object or claim is set aside and reported once, and the rest of the snapshot is read") {
  using namespace std::string_literals;
  const auto daemon = [](const std::string& cpu) {
    return "{kind: DaemonSet, metadata: {name: d}, spec: {template: {spec: {containers: [{resources: {requests: "
           "{cpu: " +
           cpu + "}}}]}}}}";
  };
  SnapshotReply reply = {.input = {.manifests = {{"m", daemon("1")},
                                                 {"m", "{kind: Namespace, metadata: {name: kube-system, uid: ours}}"}}},
                         .claims = {{.name = "sound"}}};
  std::string more_claims;
  int reports = 0;
  Responder responder{[&](std::string_view request, stowage_call* call) {
    const absl::StatusOr<Actions> actions = Parse<Actions>("Actions", request);
    for (const Event& event : actions->events) reports += event.reason == "UNREADABLE" ? 1 : 0;
    Succeed(call, *Write("Snapshot", reply) + more_claims);
  }};
  const std::unique_ptr<ClusterAccess> cluster = MakeCallbackCluster(responder.Callbacks(), {});
  CHECK(cluster->Read().value().cluster_id == "ours");

  reply.cluster_id = "given";
  reply.input.manifests[0].text = daemon("lots") + "\n---\n{kind: NodePool, metadata: {name: p}, spec: {limit: {}}}";
  more_claims = "\x12\x06\x0A\x01x\x3A\x01?"s;  // named x, and created at "?"
  for (int round = 0; round < 2; ++round) {
    const Snapshot snapshot = cluster->Read().value();
    CHECK(snapshot.cluster_id == "given");
    CHECK(snapshot.problem.daemon_sets.size() == 1);
    CHECK(snapshot.faulty_pools.contains("p"));
    CHECK(snapshot.claims == reply.claims);
    CHECK(snapshot.unreadable_claims == std::vector<std::string>{"x"});
    CHECK_FALSE(snapshot.problem.settings.pause_disruption);
    CHECK(reports == 3);
  }

  more_claims = "\x12\x01\xFF";
  CHECK(cluster->Read().value().problem.settings.pause_disruption);
  more_claims.clear();
  reply.input.manifests[0].text = "{cut";
  CHECK(cluster->Read().value().problem.settings.pause_disruption);
}

TEST_CASE("a node that a torn text may hide is not taken for gone") {
  SnapshotReply reply = {.input = {.manifests = {{"m", "{kind: Node, metadata: {name: seen}}"}}},
                         .claims = {{.name = "a", .pool = "p", .phase = ClaimPhase::kReady, .node = "seen"},
                                    {.name = "b", .pool = "q", .phase = ClaimPhase::kBooting, .node = "hidden"}}};
  Responder responder{
      [&](std::string_view /*request*/, stowage_call* call) { Succeed(call, *Write("Snapshot", reply)); }};
  const std::unique_ptr<ClusterAccess> cluster = MakeCallbackCluster(responder.Callbacks(), {});
  CHECK(cluster->Read().value().claims == reply.claims);

  reply.input.manifests.push_back({"torn", "{kind: Node, metadata: {name: hidden"});
  const Snapshot snapshot = cluster->Read().value();
  CHECK(snapshot.claims == std::vector<Claim>{reply.claims[0]});
  CHECK(snapshot.unreadable_claims == std::vector<std::string>{"b"});
  CHECK(snapshot.faulty_pools.size() == 1);
  CHECK(snapshot.faulty_pools.contains("q"));
}

TEST_CASE("a listed machine with no name spoils no other, and never passes for garbage") {
  const MachineList given = {.machines = {{.id = "a", .idempotency_key = "k/1"}, {.id = "b", .name = "b"}}};
  Responder responder{
      [&](std::string_view /*request*/, stowage_call* call) { Succeed(call, *Write("MachineList", given)); }};
  CHECK(MakeCallbackProvider(responder.Callbacks())->ListMachines({}).value().machines ==
        std::vector<Machine>{{.id = "a"}, given.machines[1]});
}

TEST_CASE("a snapshot leaves out a pod that another scheduler has queued") {
  Responder responder{[](std::string_view /*request*/, stowage_call* call) {
    const std::string pod = "{kind: Pod, metadata: {name: p}, spec: {schedulerName: other, containers: [{name: c}]}}";
    Succeed(call, *Write("Snapshot", SnapshotReply{.input = {.manifests = {{.text = pod}}}}));
  }};
  CHECK(MakeCallbackCluster(responder.Callbacks(), {})->Read().value().problem.pods.empty());
}

}  // namespace
}  // namespace stowage::c
