// Scripts that join a k3s or kubeadm cluster. Their configuration files are JSON, which is also YAML.
#include "absl/strings/str_join.h"
#include "providers/bootstrap/kinds.h"
#include "providers/bootstrap/script.h"
#include "providers/common/taints.h"
#include "support/text/json.h"

namespace stowage::bootstrap {
namespace {

using text::Json;

Script StartScript(const Node& node) {
  Script script(node.windows);
  if (const std::string pages = HugepagesCommands(node.hugepages); !pages.empty()) script.Run(pages);
  return script;
}

Flags FlagsWithProviderId(const Node& node, Script& script) {
  Flags flags = KubeletFlags(node);
  if (node.provider_id.known()) flags.emplace_back("provider-id", script.Learn("provider_id", node.provider_id));
  return flags;
}

}  // namespace

std::string RenderK3s(const BootstrapOptions& options, const Node& node) {
  constexpr char kTokenFile[] = "/etc/rancher/k3s/join-token";
  Script script = StartScript(node);
  Json config = Json::Object({{"server", options.server}, {"token-file", kTokenFile}});
  if (node.name.known()) config.Set("node-name", script.Learn("node_name", node.name));
  if (options.external_ip) config.Set("node-external-ip", script.Learn("external_ip", node.external_ip));
  if (!node.labels.empty()) config.Set("node-label", Json::Strings(LabelArguments(node.labels)));
  if (!node.taints.empty()) config.Set("node-taint", Json::Strings(TaintArguments(node.taints)));
  std::vector<std::string> arguments;
  for (auto& [name, value] : FlagsWithProviderId(node, script)) arguments.push_back(name.append("=").append(value));
  if (!arguments.empty()) config.Set("kubelet-arg", Json::Strings(arguments));
  script.Write(kTokenFile, options.token);
  script.Write("/etc/rancher/k3s/config.yaml", config.text());
  // Fetched whole first, so that a broken download runs nothing. Without `agent` the installer makes a server.
  script.Run("installer=$(mktemp)");
  script.Run("curl -fsSL --proto '=https' --retry 10 --retry-connrefused -o \"$installer\" " +
             Quote(options.installer_url, false));
  script.Run("INSTALL_K3S_VERSION=" + Quote(options.version, false) + " sh \"$installer\" agent");
  return script.text();
}

std::string RenderKubeadm(const BootstrapOptions& options, const Node& node) {
  Script script = StartScript(node);
  Json registration = Json::Object({{"taints", providers::TaintsJson(node.taints)}});
  if (node.name.known()) registration.Set("name", script.Learn("node_name", node.name));
  if (node.windows) registration.Set("criSocket", "npipe:////./pipe/containerd-containerd");
  Flags flags = FlagsWithProviderId(node, script);
  if (!node.labels.empty()) flags.emplace_back("node-labels", absl::StrJoin(LabelArguments(node.labels), ","));
  Json arguments = Json::Array();
  for (const auto& [name, value] : flags) arguments.Push(Json::Object({{"name", name}, {"value", value}}));
  registration.Set("kubeletExtraArgs", arguments);

  std::string endpoint = options.server.substr(std::string_view("https://").size());
  endpoint = endpoint.substr(0, endpoint.find('/'));
  if (endpoint.ends_with(']') || endpoint.find(':') == std::string::npos) endpoint += ":443";
  const Json token = Json::Object({{"apiServerEndpoint", endpoint},
                                   {"token", options.token},
                                   {"caCertHashes", Json::Array({options.ca_cert_hash})}});
  const Json config = Json::Object({{"apiVersion", "kubeadm.k8s.io/v1beta4"},
                                    {"kind", "JoinConfiguration"},
                                    {"discovery", Json::Object({{"bootstrapToken", token}})},
                                    {"nodeRegistration", registration}});
  const std::string path = node.windows ? "C:\\k\\stowage-join.yaml" : "/etc/kubernetes/stowage-join.yaml";
  script.Write(path, config.text());
  script.Run("kubeadm join --config " + Quote(path, node.windows));
  if (node.windows) script.Run("if ($LASTEXITCODE -ne 0) { throw 'stowage: kubeadm join failed' }");
  script.Run((node.windows ? "Remove-Item " : "rm ") + Quote(path, node.windows));
  return script.text();
}

}  // namespace stowage::bootstrap
