#include "test/controller/writing.h"

#include "kube/controller/claim_store.h"
#include "kube/controller/evictor.h"
#include "kube/controller/providers_file.h"
#include "kube/controller/traced_api.h"

namespace stowage::controller {
namespace {

TEST_CASE_METHOD(Writing, "an eviction that keeps failing is told of, unless a budget is the cause") {
  const auto [reply, told] = GENERATE(table<absl::Status, bool>({
      {absl::ResourceExhaustedError("Cannot evict pod as it would violate the pod's disruption budget."), false},
      {absl::ResourceExhaustedError("Too many requests"), true},
      {absl::UnavailableError("This pod has more than one PodDisruptionBudget"), true},
  }));
  PutPod("a", "nodeName: n");
  api.replies["/api/v1/namespaces/default/pods/a/eviction"] = reply;
  Evictor evictor(mirror, writer);
  CHECK(evictor.Evict({"default/a"}).notices.empty());
  CHECK(evictor.Evict({"default/a"}).notices.size() == (told ? 1 : 0));
  CHECK(evictor.Evict({"default/a"}).notices.empty());
}

TEST_CASE_METHOD(Writing, "a pod that is evicted twice counts once") {
  PutPod("a", "nodeName: n");
  Evictor evictor(mirror, writer);
  CHECK(evictor.Evict({"default/a"}).removed == std::vector<std::string>{"default/a"});
  CHECK(evictor.Evict({"default/a"}).removed.empty());
}

TEST_CASE_METHOD(Writing, "a deletion spares a newer pod of the same name") {
  Put("Pod", "default/a", "spec: {containers: [{name: c}]}", "uid: u-1");
  Evictor(mirror, writer).Delete({"default/a", "default/gone"});
  CHECK(api.bodies == std::map<std::string, std::string>{
                          {"/api/v1/namespaces/default/pods/a", R"({"preconditions":{"uid":"u-1"}})"}});
}

TEST_CASE_METHOD(Writing, "a running node's claim that the CRD cuts short is told of, and holds up no launch") {
  PutOwnNode("n");
  Claim draining = mirror.claims.at("claim-n").claim;
  api.replies["/apis/stowage.dev/v1/nodeclaims/claim-n"] = ClaimJson(draining, NewClaimMetadata(draining, ""));
  draining.evicting = true;
  ClaimConditions conditions(mirror, writer, metrics, [] {});
  ClaimStore(mirror, writer, conditions).Store({draining, {.name = "new"}}, {});
  CHECK(log.ends_with("apply this release's deploy/crds.yaml"));
  CHECK(api.bodies.contains("/apis/stowage.dev/v1/nodeclaims"));
}

TEST_CASE_METHOD(Writing, "each write is logged for debugging, and what needs a person as an error") {
  TracedApi traced(api, reporter);
  const Writer tracing(
      traced, [] { return true; }, reporter, metrics);
  const auto patch = [](kube::Api& to, const char* path) { return to.Patch(path, "a secret").status(); };
  api.replies = {{"/busy", absl::UnavailableError("later")}, {"/denied", absl::PermissionDeniedError("no")}};
  for (const char* path : {"/busy", "/denied", "/fine"}) tracing.Run("patch", std::vector{path}, patch);
  CHECK(lines == std::map<LogLevel, std::string>{{LogLevel::kDebug, "cluster: PATCH /fine: OK"},
                                                 {LogLevel::kWarning, "could not patch: later"},
                                                 {LogLevel::kError, "could not patch: no"}});
  reporter.Tell(Event{.reason = "DRAIN_BLOCKED", .warning = true, .message = "stuck"}, mirror);
  CHECK(lines[LogLevel::kError] == "DrainBlocked: stuck");
}

TEST_CASE_METHOD(Writing, "a providers file that is refused is shown, and so is one that is taken") {
  absl::Status status = absl::InvalidArgumentError("line 3");
  const Options options{.providers_file_status = [&] { return status; }, .providers_generation = [] { return 7; }};
  ShowProvidersFile(options, reporter, metrics);
  CHECK(lines[LogLevel::kError].ends_with("the old one serves: line 3"));
  CHECK(metrics.Text().ends_with("stowage_providers_file_valid 0\n"));
  status = absl::OkStatus();
  ShowProvidersFile(options, reporter, metrics);
  CHECK(metrics.Text().ends_with("stowage_providers_file_valid 1\n"));
  CHECK(TakeReading(mirror, options, now).value().snapshot.provider_generation == 7);
}

}  // namespace
}  // namespace stowage::controller
