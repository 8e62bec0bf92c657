// Whether a machine that boots with a provider's join settings would get into this cluster. `server` is never called:
// it is the machines' way in, which may not be the doctor's.
#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "cli/doctor/authority.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/join_token.h"
#include "fmt/format.h"
#include "kube/client/credentials.h"
#include "kube/kinds/names.h"
#include "providers/common/minting.h"
#include "stowage/boot_data.h"
#include "support/http/url.h"
#include "support/text/file.h"
#include "support/text/strings.h"

namespace stowage::cli::doctor {
namespace {

using document::Value;

constexpr kube::Resource kConfigMaps{"v1", "configmaps", "ConfigMap"};
constexpr std::string_view kHashPrefix = "sha256:";

void TryBootData(BootstrapOptions join, bool steered, Check& check) {
  bootstrap::Node node{.name = {"node"},
                       .provider_id = {"cloud://node"},
                       .external_ip = {"192.0.2.1"},
                       .labels = {{kClaimLabel, "node"}}};
  if (steered) node.taints.push_back({kSteeringTaint});
  node.ticket = providers::MadeUpTicket(join);
  if (!join.token_file.empty() && text::ReadTrimmed(join.token_file).value_or("").empty()) join.token = "unread";
  if (join.kind == BootstrapKind::kEks) {
    // The provider asks EKS for those that are left out.
    for (const auto& [setting, stand_in] : {std::pair{&join.server, "https://eks.invalid"},
                                            {&join.cluster_name, "cluster"},
                                            {&join.certificate_authority, "AAAA"},
                                            {&join.service_cidr, "10.100.0.0/16"}}) {
      if (setting->empty()) *setting = stand_in;
    }
  }
  if (const absl::Status status = bootstrap::Render(join, node).status(); !status.ok()) {
    check.Fault("no boot data can be written: " + Why(status),
                "Mend `bootstrap` in the providers file, as docs/providers/bootstrap.md describes.");
  }
}

void CheckServer(const std::string& server, Check& check) {
  const std::optional<http::Url> url = http::ParseUrl(server);
  if (!url || !(url->IsLoopback() || text::IsOneOf(url->host, {"0.0.0.0", "[::]"}))) return;
  check.Fault(fmt::format("server is at {}, which to a new machine is itself", url->host),
              "Set bootstrap.server to an address at which the machines reach the API server.");
}

// The 33 of "v1.33.4+k3s1" or "1.33".
std::optional<int> MinorVersionOf(std::string_view version) {
  const std::vector<std::string_view> parts = text::Split(version, '.');
  int minor = 0;
  if (parts.size() < 2 || !text::IsOneOf(parts[0], {"1", "v1"}) || !absl::SimpleAtoi(std::string(parts[1]), &minor))
    return std::nullopt;
  return minor;
}

void CheckVersion(const Cluster& cluster, const std::string& version, Check& check) {
  constexpr int kMostBehind = 3;
  const std::optional<int> kubelet = MinorVersionOf(version);
  const std::optional<int> server = MinorVersionOf(cluster.version);
  if (!kubelet || !server) return;
  const std::string remedy = fmt::format("Set bootstrap.version to a release of 1.{}.", *server);
  if (*kubelet > *server) {
    check.Fault(fmt::format("version {} is newer than the API server's {}", version, cluster.version), remedy);
  } else if (*kubelet < *server - kMostBehind) {
    check.Warn(fmt::format("version {} is more than {} releases older than the API server's {}", version, kMostBehind,
                           cluster.version),
               remedy);
  }
}

// kubeadm learns the authority from this, and believes it for the token's signature and the hash. Returns the PEM.
std::string CheckClusterInfo(const Cluster& cluster, const JoinToken& token, Check& check) {
  Labels data;
  const absl::Status status =
      cluster.Get(kConfigMaps.Path("kube-public/cluster-info"), [&](Value root) { data = root["data"].StringMap(); });
  if (!status.ok() && !absl::IsNotFound(status)) {
    check.Unchecked("the ConfigMap kube-public/cluster-info", status);
    return "";
  }
  std::string pem;
  document::Parse("kubeconfig", data["kubeconfig"], [&](Value root) {
    for (const Value each : root["clusters"].Items())
      absl::Base64Unescape(each["cluster"]["certificate-authority-data"].String(), &pem);
  }).IgnoreError();
  if (pem.empty()) {
    check.Fault(fmt::format("the ConfigMap kube-public/cluster-info, by which kubeadm finds the cluster, {}",
                            status.ok() ? "holds no authority" : "is missing"),
                "Run `kubeadm init phase bootstrap-token` on a control plane node.");
  } else if (!token.id.empty() && !data.contains("jws-kubeconfig-" + token.id)) {
    check.Fault("kube-public/cluster-info is not signed with the bootstrap token " + token.id,
                "Use a live token that has the usage `signing`, and run kube-controller-manager's bootstrapsigner.");
  }
  return pem;
}

// An administrator's kubeconfig may lead through a proxy with an authority of its own, but a pod's does not.
absl::StatusOr<std::string> ReadAuthority(const Cluster& cluster) {
  std::string pem;
  absl::Status status = cluster.Get(kConfigMaps.Path("kube-system/kube-root-ca.crt"),
                                    [&](Value root) { pem = root["data"]["ca.crt"].String(); });
  if (status.ok()) return pem;
  if (cluster.as_account) return cluster.api->link().credentials->access().route.authority;
  return status;
}

void CompareAuthority(const std::string& pem, const BootstrapOptions& join, const JoinToken& token, Check& check) {
  const std::vector<CertificateHashes> certificates = HashCertificates(pem);
  if (certificates.empty())
    return check.Unchecked("the cluster's authority", absl::UnknownError("the cluster shows no certificate of it"));
  std::vector<std::string> hashes;
  if (join.kind == BootstrapKind::kK3s) hashes = K3sHashesOf(pem);
  for (const CertificateHashes& each : certificates) {
    if (join.kind == BootstrapKind::kKubeadm) hashes.push_back(each.public_key);
  }
  const auto known = [&](const std::string& hash) { return std::ranges::count(hashes, hash) > 0; };
  if (!hashes.empty() && join.ca_cert_hash.starts_with(kHashPrefix)) {
    const std::string hash = join.ca_cert_hash.substr(kHashPrefix.size());
    if (!known(join.kind == BootstrapKind::kKubeadm ? text::Lower(hash) : hash)) {
      check.Fault("caCertHash is not that of this cluster's authority",
                  fmt::format("Set bootstrap.caCertHash to {}{}.", kHashPrefix, hashes.front()));
    }
  }
  if (join.kind == BootstrapKind::kK3s && !join.token_file.empty() && !known(token.authority_hash)) {
    const std::string remedy = fmt::format("Use a token of this cluster's, which starts with K10{}::", hashes.front());
    if (!token.authority_hash.empty()) {
      check.Fault("the token in tokenFile has the hash of another cluster's authority", remedy);
    } else if (!token.id.empty()) {
      check.Warn("the token in tokenFile has no hash of the authority, so a machine trusts any server", remedy);
    }
  }
  if (std::string given; join.kind == BootstrapKind::kEks && !join.certificate_authority.empty()) {
    absl::Base64Unescape(join.certificate_authority, &given);
    const auto ours = [&](const CertificateHashes& each) {
      return std::ranges::count(certificates, each.public_key, &CertificateHashes::public_key) > 0;
    };
    if (std::ranges::none_of(HashCertificates(given), ours)) {
      check.Fault("certificateAuthority is not this cluster's authority",
                  "Take bootstrap.certificateAuthority out, so that it is read from EKS.");
    }
  }
}

void CheckAgainstCluster(const Cluster& cluster, const BootstrapOptions& join, const JoinToken& token, Check& check) {
  if (join.kind == BootstrapKind::kK3s || join.kind == BootstrapKind::kEks) CheckVersion(cluster, join.version, check);
  const std::string published = join.kind == BootstrapKind::kKubeadm ? CheckClusterInfo(cluster, token, check) : "";
  const bool pinned =
      join.kind == BootstrapKind::kEks ? !join.certificate_authority.empty() : join.kind != BootstrapKind::kTemplate;
  if (!pinned) return;
  const absl::StatusOr<std::string> pem = published.empty() ? ReadAuthority(cluster) : published;
  pem.ok() ? CompareAuthority(*pem, join, token, check) : check.Unchecked("the cluster's authority", pem.status());
}

}  // namespace

void CheckJoin(const Cluster* cluster, const std::string& provider, const BootstrapOptions& join, Report& report) {
  Check check(report, "JOIN", provider);
  TryBootData(join, cluster == nullptr || cluster->ControllerFlag("--steering") != "none", check);
  CheckServer(join.server, check);
  JoinToken token;
  if (!join.token_file.empty()) {
    const std::string text = text::ReadTrimmed(join.token_file).value_or("");
    token = JoinToken::Parse(text, join.kind);
    if (text.empty()) {
      check.Fault(
          fmt::format("tokenFile {} cannot be read, or is empty", join.token_file),
          "Put the token there; the controller's pod has the files of the Secret stowage-join in /etc/stowage.");
    } else {
      CheckToken(cluster, token, join.kind, check);
    }
  }
  if (cluster != nullptr) CheckAgainstCluster(*cluster, join, token, check);
  check.Otherwise(cluster != nullptr ? "the boot data can be written, and its settings suit this cluster"
                                     : "the boot data can be written");
}

}  // namespace stowage::cli::doctor
