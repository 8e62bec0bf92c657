#include "providers/aws/boot_data.h"

#include <algorithm>

#include "providers/aws/machines.h"
#include "providers/aws/shape.h"
#include "providers/common/requests.h"
#include "stowage/boot_data.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::aws {
namespace {

constexpr size_t kMostUserData = 16 * 1024;
constexpr std::string_view kPowerShellStart = "<powershell>";
constexpr std::string_view kPowerShellEnd = "</powershell>";

// A command for the new machine, which prints an entry of its own metadata.
std::string MetadataCommand(const std::string& entry, bool windows) {
  const std::string base = "http://169.254.169.254/latest/";
  if (windows) {
    return "Invoke-RestMethod -Headers @{'X-aws-ec2-metadata-token' = (Invoke-RestMethod -Method Put -Headers "
           "@{'X-aws-ec2-metadata-token-ttl-seconds' = '60'} -Uri " +
           base + "api/token)} -Uri " + base + "meta-data/" + entry;
  }
  const std::string curl = "curl -fsS --retry 5 --noproxy '*' ";
  return curl + "-H \"X-aws-ec2-metadata-token: $(" + curl + "-X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' " +
         base + "api/token)\" " + base + "meta-data/" + entry;
}

Labels BootLabels(const Types& types, const LaunchRequest& request, const Offering& offering) {
  Labels labels = providers::LabelsToBoot(kProviderName, request, offering, [&](const std::string& name) {
    const auto type = types.find(name);
    return type == types.end() ? Labels() : type->second.labels;
  });
  if (!request.pool.empty()) labels.emplace(kNodePoolLabel, request.pool);
  labels.erase(kSubnetLabel);
  return labels;
}

// The agent on Windows runs only what stands between its tags, or else a list of tasks in YAML.
bool HasAgentTags(std::string_view data) {
  const std::string lower = text::Lower(text::Trim(data));
  const std::initializer_list<std::string_view> tags = {
      "<powershell>", "<powershellarguments>", "<script>", "<persist>", "<detach>", "<runaslocalsystem>"};
  return std::ranges::any_of(tags, [&](std::string_view tag) { return lower.starts_with(tag); });
}

bool IsAgentYaml(std::string_view data) {
  return data.starts_with("tasks:") || data.find("\ntasks:") != std::string_view::npos;
}

struct WindowsData {
  std::string script;
  std::string other_tags;
};

WindowsData SplitWindowsData(const std::string& data) {
  if (!HasAgentTags(data)) return {.script = data};
  const std::string lower = text::Lower(data);
  const size_t open = lower.find(kPowerShellStart);
  if (open == std::string::npos) return {.other_tags = data};
  const size_t start = open + kPowerShellStart.size();
  const size_t close = std::min(lower.find(kPowerShellEnd, start), data.size());
  return {data.substr(start, close - start),
          data.substr(0, open) + data.substr(std::min(close + kPowerShellEnd.size(), data.size()))};
}

bool IsUsersOwn(BootstrapKind kind) { return kind == BootstrapKind::kNone || kind == BootstrapKind::kTemplate; }

// A setting that the plan counts on, and that nothing is known to hand to the machine.
std::optional<ClassFlaw> UnappliedSetting(const ClassSpec& spec, const AwsOptions& options) {
  const BootstrapOptions& boot = options.bootstrap;
  if (!IsUsersOwn(boot.kind)) return std::nullopt;
  const auto unless_vouched = [&](const std::string& field, const std::string& what, const std::string& other_way) {
    const ClassFlaw flaw{"your own boot data is not given " + what,
                         other_way + "remove it, or if the boot data carries it out by itself, list " + field +
                             " under bootDataApplies in the providers file"};
    return std::ranges::count(options.boot_data_applies, field) > 0 ? std::nullopt : std::optional(flaw);
  };
  const bool takes_flags =
      boot.kind == BootstrapKind::kTemplate && boot.template_text.find("stowage.kubeletFlags") != std::string::npos;
  std::optional<ClassFlaw> flaw;
  if (!spec.kubelet_extras.empty()) {
    flaw = unless_vouched("kubelet", "kubelet." + text::Excerpt(spec.kubelet_extras.begin()->first), "");
  } else if (spec.kubelet != KubeletSettings() && !takes_flags) {
    flaw = unless_vouched("kubelet", "the kubelet settings", "use {{stowage.kubeletFlags}} in a template, ");
  }
  if (!flaw && spec.raid_local_disks) flaw = unless_vouched("instanceStorePolicy", "instanceStorePolicy", "");
  return flaw;
}

std::optional<ClassFlaw> FlawUnderEks(const ClassSpec& spec) {
  if (spec.role.empty() && spec.instance_profile.empty()) {
    return ClassFlaw{"a node cannot sign in to EKS with no role or instanceProfile",
                     "set role to the nodes' IAM role, and give that an access entry in the cluster"};
  }
  if (spec.security_groups.empty()) {
    return ClassFlaw{"a node cannot reach EKS with no securityGroupSelectorTerms",
                     "select the cluster's security group, or one that it admits"};
  }
  if (spec.custom_boot) {
    return ClassFlaw{"amiFamily Custom asks for no boot data but the class's own, and the bootstrap kind eks adds some",
                     "name the image's family, or use the bootstrap kind template"};
  }
  if (spec.family == ImageFamily::kAl2) {
    return ClassFlaw{"the bootstrap kind eks joins AL2023, Bottlerocket and Windows images; others need a template",
                     "change amiFamily, or use the bootstrap kind template"};
  }
  return std::nullopt;
}

std::optional<ClassFlaw> FirstFlaw(const ClassSpec& spec, const AwsOptions& options) {
  const BootstrapKind kind = options.bootstrap.kind;
  if (spec.subnets.empty()) return ClassFlaw{"a launch needs subnetSelectorTerms", "select the nodes' subnets"};
  if (spec.images.empty() && spec.alias_version.empty()) {
    return ClassFlaw{"a launch needs amiSelectorTerms", "select the nodes' image"};
  }
  if (!spec.role.empty() && !spec.instance_profile.empty()) {
    return ClassFlaw{"role and instanceProfile exclude each other", "remove one of them"};
  }
  if (spec.metadata_off && (kind != BootstrapKind::kNone || !spec.user_data.empty())) {
    return ClassFlaw{"a machine cannot read its boot data with metadataOptions.httpEndpoint disabled",
                     "enable it; httpPutResponseHopLimit: 1 already keeps pods from it"};
  }
  if (spec.windows() && !IsUsersOwn(kind) && IsAgentYaml(spec.user_data)) {
    return ClassFlaw{"the join cannot be added to userData in EC2Launch's YAML", "write userData in PowerShell"};
  }
  return kind == BootstrapKind::kEks ? FlawUnderEks(spec) : UnappliedSetting(spec, options);
}

}  // namespace

std::optional<ClassFlaw> FlawOf(const ClassSpec& spec, const AwsOptions& options) {
  std::optional<ClassFlaw> flaw = FirstFlaw(spec, options);
  if (flaw) flaw->message.insert(0, spec.Subject());
  return flaw;
}

absl::StatusOr<std::string> BootData(const BootstrapOptions& boot, const AwsOptions& options, const ClassSpec& spec,
                                     const Types& types, const LaunchRequest& request, const Offering& offering) {
  const TypeInfo& type = types.at(offering.instance_type);
  const bool windows = spec.windows();
  // The join must go inside the class's own PowerShell tags, if it has any.
  const WindowsData own =
      windows && !IsUsersOwn(boot.kind) ? SplitWindowsData(spec.user_data) : WindowsData{.script = spec.user_data};
  // The instance's id names the node, as it is unique across regions.
  const std::string instance = MetadataCommand("instance-id", windows);
  const std::string id_prefix = "'" + MachineId{offering.zone, ""}.ToString() + "'";
  absl::StatusOr<std::string> data = bootstrap::Render(
      boot, {.name = {.command = instance},
             .provider_id = {.command = windows ? id_prefix + " + (" + instance + ")"
                                                : "id=$(" + instance + ") && echo " + id_prefix + "\"$id\""},
             .external_ip = {.command = MetadataCommand("public-ipv4", windows)},
             .windows = windows,
             .labels = BootLabels(types, request, offering),
             .taints = request.taints,
             .hugepages = request.hugepages,
             .kubelet = ShapeOf(type, spec, options).kubelet,
             .kubelet_extras = spec.kubelet_extras,
             .raid_local_disks = spec.raid_local_disks && type.local_disk_gigabytes > 0,
             .user_data = own.script,
             .ticket = request.ticket,
             .bottlerocket = spec.family == ImageFamily::kBottlerocket});
  if (!data.ok()) return data;
  if (windows && !data->empty() && !HasAgentTags(*data) && !IsAgentYaml(*data)) {
    *data = std::string(kPowerShellStart) + "\n" + *data + "\n" + std::string(kPowerShellEnd) + own.other_tags;
  }
  if (data->size() > kMostUserData) {
    return absl::InvalidArgumentError(spec.Subject() + "the boot data is " + std::to_string(data->size()) +
                                      " bytes, and EC2 takes " + std::to_string(kMostUserData));
  }
  return data;
}

}  // namespace stowage::aws
