#include "kube/controller/tickets.h"

#include "absl/time/clock.h"
#include "test/controller/writing.h"

namespace stowage::controller {
namespace {

struct Ticketing {
  static constexpr char kSecretsPath[] = "/api/v1/namespaces/kube-system/secrets";
  static constexpr char kLeasePath[] =
      "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/cloud-controller-manager";

  Ticketing() { api.replies[kLeasePath] = absl::NotFoundError("none"); }
  absl::StatusOr<JoinTicket> Issue(const std::string& key) { return tickets.Issue(join, {.idempotency_key = key}); }

  ScriptedApi api;
  Tickets tickets{api};
  BootstrapOptions join{.kind = BootstrapKind::kK3s};
};

TEST_CASE_METHOD(Ticketing, "each launch gets a token of its own, and a repeat the same") {
  const JoinTicket first = Issue("a").value();
  CHECK(first.token.size() == 23);
  CHECK(api.bodies.at(kSecretsPath).find("system:bootstrappers:k3s:default-node-token") != std::string::npos);
  CHECK(Issue("b").value().token != first.token);
  const int requests = api.requests;
  CHECK(Issue("a").value() == first);
  CHECK(api.requests == requests);

  join.token_file = "token";
  CHECK(Issue("a").value().token.empty());
}

TEST_CASE_METHOD(Ticketing, "a token that cannot be minted leaves the launch open, and names the remedy") {
  api.replies[kSecretsPath] = absl::PermissionDeniedError("forbidden");
  const absl::Status status = Issue("a").status();
  CHECK(absl::IsUnavailable(status));
  CHECK(status.ToString().find("deploy/optional/tokens.yaml") != std::string::npos);
  api.replies.erase(kSecretsPath);
  CHECK(Issue("a").ok());
}

TEST_CASE_METHOD(Ticketing, "only a Lease that is still renewed means a cloud controller") {
  for (const int minutes : {1, 120}) {
    api.replies[kLeasePath] =
        R"({"spec":{"renewTime":")" + kube::Timestamp(absl::Now() - absl::Minutes(minutes)) + "\"}}";
    CHECK(Issue(std::to_string(minutes)).value().cloud_controller == (minutes == 1));
  }
}

}  // namespace
}  // namespace stowage::controller
