#include "cli/doctor/join_token.h"

#include "absl/strings/escaping.h"
#include "absl/time/clock.h"
#include "fmt/format.h"
#include "kube/client/kubeconfig.h"
#include "kube/controller/names.h"
#include "support/text/strings.h"

namespace stowage::cli::doctor {
namespace {

constexpr char kRenewToken[] =
    "Take tokenFile out and apply deploy/optional/tokens.yaml, so that each launch gets a token of its own; or put a "
    "new one from `kubeadm token create` or `k3s token create` in the file.";

// Empty if it is of no type that the API server takes for a token.
absl::StatusOr<Labels> ReadTokenSecret(const Cluster& cluster, const std::string& id) {
  absl::StatusOr<std::string> reply = cluster.api->Get(controller::kSecrets.Path("kube-system/bootstrap-token-" + id));
  if (!reply.ok()) return reply.status();
  Labels fields;
  absl::Status status = kube::ParseSecret("Secret", *std::move(reply), [&](document::Value root) {
    if (root["type"].Text() != "bootstrap.kubernetes.io/token") return;
    for (const auto& [key, encoded] : root["data"].StringMap()) absl::Base64Unescape(encoded, &fields[key]);
  });
  if (!status.ok()) return status;
  return fields;
}

}  // namespace

JoinToken JoinToken::Parse(std::string_view text, BootstrapKind kind) {
  constexpr std::string_view kK3sPrefix = "K10";
  constexpr size_t kIdSize = 6;
  constexpr size_t kSecretSize = 16;
  JoinToken token;
  const size_t colons = text.find("::");
  if (kind != BootstrapKind::kKubeadm && text.starts_with(kK3sPrefix) && colons != std::string_view::npos) {
    token.authority_hash = text.substr(kK3sPrefix.size(), colons - kK3sPrefix.size());
    text.remove_prefix(colons + 2);
  }
  if (text.size() == kIdSize + 1 + kSecretSize && text.find('.') == kIdSize && text.rfind('.') == kIdSize &&
      text::MadeOf(text, ".") && text::Lower(text) == text) {
    token.id = text.substr(0, kIdSize);
    token.secret = text.substr(kIdSize + 1);
  }
  return token;
}

void CheckToken(const Cluster* cluster, const JoinToken& token, BootstrapKind kind, Check& check) {
  if (token.id.empty()) {
    if (kind == BootstrapKind::kKubeadm)
      check.Fault("tokenFile holds no bootstrap token, which is six letters or digits, a dot and sixteen", kRenewToken);
    if (kind == BootstrapKind::kK3s)
      check.Warn("tokenFile holds a password that never expires, and every machine's boot data shows it", kRenewToken);
    return;
  }
  if (cluster == nullptr) return;
  const std::string subject = "the bootstrap token " + token.id;
  absl::StatusOr<Labels> secret = ReadTokenSecret(*cluster, token.id);
  if (absl::IsNotFound(secret.status()))
    return check.Fault(subject + " does not exist in this cluster; one that has expired is deleted", kRenewToken);
  if (!secret.ok()) return check.Unchecked(subject, secret.status());
  Labels& fields = *secret;
  if (fields["token-id"] != token.id || fields["token-secret"] != token.secret)
    return check.Fault(subject + " in tokenFile is not the one that the cluster has by that id", kRenewToken);
  if (fields["usage-bootstrap-authentication"] != "true")
    return check.Fault(subject + " lacks the usage `authentication`", kRenewToken);
  if (fields["expiration"].empty()) return;
  absl::Time expiry = absl::InfinitePast();
  if (!absl::ParseTime(absl::RFC3339_full, fields["expiration"], &expiry, nullptr) || expiry <= absl::Now())
    return check.Fault(fmt::format("{} expired at {}", subject, fields["expiration"]), kRenewToken);
  check.Warn(fmt::format("{} expires at {}, and no machine joins with it after that", subject, fields["expiration"]),
             kRenewToken);
}

}  // namespace stowage::cli::doctor
