// What may go into boot data. Quoting keeps text from the shell; these checks also keep it from the kubelet's own
// comma-separated flags, and catch at launch what would otherwise fail unseen on a machine already paid for.
#include <algorithm>

#include "absl/strings/escaping.h"
#include "core/problem/label_syntax.h"
#include "providers/bootstrap/kinds.h"
#include "providers/bootstrap/script.h"
#include "support/text/strings.h"

namespace stowage::bootstrap {
namespace {

using core::IsLabelKey;
using core::IsLabelValue;
using text::MadeOf;

absl::Status Malformed(const std::string& what, const std::string& text) {
  return absl::InvalidArgumentError("bootstrap: " + what + " \"" + absl::CHexEscape(text.substr(0, 100)) +
                                    "\" is malformed");
}

absl::Status CheckSettings(const BootstrapOptions& options, bool minted) {
  const bool k3s = options.kind == BootstrapKind::kK3s;
  const bool kubeadm = options.kind == BootstrapKind::kKubeadm;
  const bool eks = options.kind == BootstrapKind::kEks;
  const struct {
    std::string name;
    const std::string& text;
    bool needed;
    std::string_view punctuation;
    std::string_view prefix;
  } settings[] = {
      {"server", options.server, k3s || kubeadm || eks, "-._:/[]", "https://"},
      {"token", options.token, k3s || kubeadm, "-._:+/=~"},
      {"version", options.version, k3s, "-.+"},
      {"installerUrl", options.installer_url, k3s, "-._:/[]%+~?=&", "https://"},
      {"caCertHash", options.ca_cert_hash, kubeadm || (k3s && minted), ":", "sha256:"},
      {"clusterName", options.cluster_name, eks, "-_"},
      {"certificateAuthority", options.certificate_authority, eks, "+/="},
      {"serviceCidr", options.service_cidr, eks, ".:/"},
  };
  for (const auto& [name, text, needed, punctuation, prefix] : settings) {
    if (text.empty() && needed) return absl::InvalidArgumentError("bootstrap: " + name + " is missing");
    if (text.empty() || (MadeOf(text, punctuation) && text.starts_with(prefix))) continue;
    // The text is not shown, as it may be a secret.
    std::string message = "bootstrap: " + name + " may hold only letters, digits and ";
    message.append(punctuation).append(prefix.empty() ? "" : ", and must start with ").append(prefix);
    return absl::InvalidArgumentError(message);
  }
  return absl::OkStatus();
}

absl::Status CheckNodeText(const Node& node) {
  for (const Fact* fact : {&node.name, &node.provider_id, &node.external_ip}) {
    if (!MadeOf(fact->text, "-._:/()")) return Malformed("the node's name, id or address", fact->text);
  }
  for (const auto& [key, value] : node.labels) {
    if (!IsLabelKey(key)) return Malformed("the label key", key);
    if (!IsLabelValue(value)) return Malformed("the value of the label " + key, value);
  }
  for (const Taint& taint : node.taints) {
    if (!IsLabelKey(taint.key)) return Malformed("the taint key", taint.key);
    if (!IsLabelValue(taint.value)) return Malformed("the value of the taint " + taint.key, taint.value);
  }
  for (const auto& [name, bytes] : node.hugepages) {
    if (!PageSize(name)) return Malformed("the hugepages resource", name);
  }
  for (const auto& [name, amount] : node.kubelet.kube_reserved + node.kubelet.system_reserved) {
    if (!IsLabelKey(name)) return Malformed("the reserved resource", name);
  }
  for (const auto& [signal, threshold] : node.kubelet.eviction_hard) {
    if (!IsLabelKey(signal)) return Malformed("the eviction signal", signal);
    if (threshold.empty() || !MadeOf(threshold, ".%")) return Malformed("the eviction threshold", threshold);
  }
  return absl::OkStatus();
}

absl::Status CheckSupport(const BootstrapOptions& options, const Node& node) {
  const bool nodeadm = options.kind == BootstrapKind::kEks && !node.windows && !node.bottlerocket;
  const bool hugepages = !HugepagesCommands(node.hugepages).empty();
  std::string fault;
  if (node.windows && options.kind == BootstrapKind::kK3s) fault = "k3s has no Windows agent";
  if (node.windows && hugepages) fault = "Windows nodes have no hugepages";
  if (node.bottlerocket && (options.kind == BootstrapKind::kK3s || options.kind == BootstrapKind::kKubeadm))
    fault = "Bottlerocket runs no script, so it joins only by the kind eks or template";
  if (options.kind == BootstrapKind::kNone && hugepages) fault = "hugepages need a kind of bootstrap to reserve them";
  if (options.external_ip && !node.external_ip.known()) fault = "externalIp: this machine has no public address";
  if (options.kind == BootstrapKind::kTemplate && options.template_text.empty()) fault = "the template is empty";
  // With the user's own boot data, these are the user's to carry out.
  if (!nodeadm && options.kind != BootstrapKind::kNone && options.kind != BootstrapKind::kTemplate) {
    if (node.raid_local_disks) fault = "only AL2023 under EKS can join local disks as ephemeral storage";
    if (!node.kubelet_extras.empty()) {
      fault = "only AL2023 under EKS takes the kubelet setting " + absl::CHexEscape(node.kubelet_extras.begin()->first);
    }
  }
  return fault.empty() ? absl::OkStatus() : absl::InvalidArgumentError("bootstrap: " + fault);
}

}  // namespace

absl::Status Check(const BootstrapOptions& options, const Node& node) {
  absl::Status status = CheckSettings(options, !node.ticket.token.empty());
  status.Update(CheckNodeText(node));
  status.Update(CheckSupport(options, node));
  return status;
}

// The NodeRestriction admission plugin's list.
bool KubeletMaySet(std::string_view key) {
  const size_t slash = key.find('/');
  if (slash == std::string_view::npos) return true;
  const std::string domain = "." + std::string(key.substr(0, slash));
  if (!domain.ends_with(".kubernetes.io") && !domain.ends_with(".k8s.io")) return true;
  if (domain.ends_with(".kubelet.kubernetes.io") || domain.ends_with(".node.kubernetes.io")) return true;
  constexpr std::string_view kAllowed[] = {kHostnameLabel,
                                           kArchLabel,
                                           kOsLabel,
                                           kZoneLabel,
                                           kRegionLabel,
                                           "beta.kubernetes.io/arch",
                                           "beta.kubernetes.io/os",
                                           "beta.kubernetes.io/instance-type",
                                           "failure-domain.beta.kubernetes.io/zone",
                                           "failure-domain.beta.kubernetes.io/region"};
  return std::find(std::begin(kAllowed), std::end(kAllowed), key) != std::end(kAllowed);
}

}  // namespace stowage::bootstrap
