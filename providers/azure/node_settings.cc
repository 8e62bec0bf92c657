#include "providers/azure/node_settings.h"

#include <algorithm>

#include "providers/common/offerings.h"
#include "providers/common/requests.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::azure {
namespace {

using document::Value;

constexpr ImageFamily kImageFamilies[] = {
    {"Ubuntu", "Canonical", "ubuntu-24_04-lts", "server-gen1", "server", "server-arm64"},
    {"Ubuntu2404", "Canonical", "ubuntu-24_04-lts", "server-gen1", "server", "server-arm64"},
    {"Ubuntu2204", "Canonical", "0001-com-ubuntu-server-jammy", "22_04-lts", "22_04-lts-gen2", "22_04-lts-arm64"},
    {"AzureLinux", "MicrosoftCBLMariner", "azure-linux-3", "azure-linux-3", "azure-linux-3-gen2",
     "azure-linux-3-arm64"},
    {"Windows2019", "MicrosoftWindowsServer", "WindowsServer", "2019-datacenter", "2019-datacenter-gensecond", ""},
    {"Windows2022", "MicrosoftWindowsServer", "WindowsServer", "2022-datacenter", "2022-datacenter-g2", ""},
    {"Windows2025", "MicrosoftWindowsServer", "WindowsServer", "2025-datacenter", "2025-datacenter-g2", ""},
};

void ReadImageFamily(Value field, const NodeClass& node_class, NodeSettings& settings) {
  const std::string_view name = field.Text(node_class.os == "windows" ? "Windows2022" : "Ubuntu");
  std::string known;
  for (const ImageFamily& family : kImageFamilies) {
    if (family.name == name) settings.image = family;
    known.append(known.empty() ? "" : ", ").append(family.name);
  }
  if (settings.image.name.empty()) field.FailExpecting("one of " + known);
}

void ReadImageIds(Value spec, NodeSettings& settings) {
  const auto add = [&](Value id) {
    if (!IsImageId(id.String())) id.FailExpecting("the resource id of an image, or of a gallery's image or version");
    settings.image_ids.push_back(id.String());
  };
  if (!spec["imageID"].Text().empty()) add(spec["imageID"]);
  for (const Value id : spec["imageIDs"].Items()) add(id);
}

// Returns whether it is one of those that KubeletSettings has.
bool ReadRoomSetting(Value field, KubeletSettings& kubelet) {
  const std::string_view key = field.key();
  if (key == "maxPods") kubelet.max_pods = field.Int(0, 1);
  if (key == "podsPerCore") kubelet.pods_per_core = field.Int();
  if (key == "kubeReserved") kubelet.kube_reserved = field.Amounts();
  if (key == "systemReserved") kubelet.system_reserved = field.Amounts();
  if (key == "evictionHard") kubelet.eviction_hard = field.StringMap();
  return text::IsOneOf(key, {"maxPods", "podsPerCore", "kubeReserved", "systemReserved", "evictionHard"});
}

void ReadKubeletConfig(Value kubelet, bool aks, NodeSettings& settings) {
  const std::map<std::string_view, std::string> aks_names = {{"cpuManagerPolicy", "cpuManagerPolicy"},
                                                             {"cpuCFSQuota", "cpuCfsQuota"},
                                                             {"cpuCFSQuotaPeriod", "cpuCfsQuotaPeriod"},
                                                             {"imageGCHighThresholdPercent", "imageGcHighThreshold"},
                                                             {"imageGCLowThresholdPercent", "imageGcLowThreshold"},
                                                             {"topologyManagerPolicy", "topologyManagerPolicy"},
                                                             {"allowedUnsafeSysctls", "allowedUnsafeSysctls"},
                                                             {"containerLogMaxFiles", "containerLogMaxFiles"},
                                                             {"podPidsLimit", "podMaxPids"},
                                                             {"failSwapOn", "failSwapOn"}};
  for (const Value field : kubelet.Fields()) {
    const std::string_view key = field.key();
    if (ReadRoomSetting(field, settings.kubelet)) continue;
    if (aks && aks_names.contains(key)) {
      settings.kubelet_config[aks_names.at(key)] = field.Json();
    } else if (aks && key == "containerLogMaxSize") {
      settings.kubelet_config["containerLogMaxSizeMB"] = std::to_string(field.Amount().units() >> 20);
    } else {
      settings.unsupported.push_back("kubelet." + text::Excerpt(key));
    }
  }
}

void ReadSpec(Value spec, const NodeClass& node_class, bool aks, NodeSettings& settings) {
  ReadImageFamily(spec["imageFamily"], node_class, settings);
  ReadImageIds(spec, settings);
  settings.user_data = spec["userData"].String();
  settings.subnet_id = spec["vnetSubnetID"].String();
  // Windows Server's images are 127 GB.
  settings.disk_gb = spec["osDiskSizeGB"].Int(settings.disk_gb, settings.windows() && !aks ? 127 : 30, 4095);
  settings.tags = spec["tags"].StringMap();
  settings.encryption_at_host = spec["security"]["encryptionAtHost"].Bool();
  settings.vtpm = spec["security"]["trustedLaunch"]["vtpm"].Bool();
  settings.secure_boot = spec["security"]["trustedLaunch"]["secureBoot"].Bool();
  settings.fips = spec["fipsMode"].OneOf<bool>({{"Disabled", false}, {"FIPS", true}});
  settings.gpu_driver = spec["gpu"]["mode"].OneOf<bool>({{"Driver", true}, {"None", false}});
  settings.artifact_streaming = spec["artifactStreaming"]["enabled"].Bool();
  ReadKubeletConfig(spec["kubelet"], aks, settings);
  if (spec["maxPods"]) settings.kubelet.max_pods = spec["maxPods"].Int(0, 10, 250);
  // These have the pool's settings in them, which win.
  settings.kubelet = core::MergedKubelet(settings.kubelet, node_class.kubelet);

  for (const Value field : spec.Fields()) {
    if (!text::IsOneOf(field.key(), {"artifactStreaming", "fipsMode", "gpu", "imageFamily", "imageID", "imageIDs",
                                     "kubelet", "linuxOSConfig", "localDNS", "maxPods", "osDiskSizeGB", "security",
                                     "tags", "userData", "vnetSubnetID"})) {
      settings.unsupported.push_back(text::Excerpt(field.key()));
    }
  }
  const KubeletSettings& kubelet = settings.kubelet;
  const bool reserves =
      !kubelet.kube_reserved.empty() || !kubelet.system_reserved.empty() || !kubelet.eviction_hard.empty();
  for (const auto& [name, asked] :
       {std::pair{"linuxOSConfig", !spec["linuxOSConfig"].Fields().empty()},
        {"localDNS", spec["localDNS"]["mode"].Text() == "Required"},
        {"fipsMode", !aks && settings.fips},
        {"artifactStreaming", !aks && settings.artifact_streaming},
        {"gpu.mode", !aks && spec["gpu"]["mode"] && settings.gpu_driver},
        {spec["imageIDs"] ? "imageIDs" : "imageID", aks && !settings.image_ids.empty()},
        {"trustedLaunch on Windows", aks && settings.trusted_launch() && settings.windows()},
        {"userData", aks && !settings.user_data.empty()},
        {"the kubelet's reservations", aks && reserves}}) {
    if (asked) settings.unsupported.emplace_back(name);
  }
}

}  // namespace

std::string NodeSettings::MisfitOf(const Image& candidate) const {
  if (!candidate.fault.empty()) return candidate.fault;
  if (candidate.windows != windows()) return candidate.windows ? "is for Windows" : "is not for Windows";
  return trusted_launch() && !candidate.generation2 ? "is of generation 1, which has no trusted launch" : "";
}

const Image* NodeSettings::ImageFor(const Sku& sku) const {
  const auto found = std::ranges::find_if(images, [&](const Image& each) { return each.BootsOn(sku); });
  return found == images.end() ? nullptr : &*found;
}

bool NodeSettings::HasImageFor(const Sku& sku) const {
  if (aks || image_ids.empty()) return !sku.size.arm64 || !image.arm64.empty();
  return ImageFor(sku) != nullptr;
}

absl::StatusOr<NodeSettings> ReadNodeSettings(const std::vector<NodeClass>& classes, const AzureOptions& options) {
  const NodeClass node_class = providers::ClassFor(kProviderName, classes);
  NodeSettings settings = {.class_name = node_class.name, .from_options = node_class.spec_json.empty()};
  if (node_class.disk_size) {
    const int64_t unit = DiskCapacity(1).units();
    settings.disk_gb =
        static_cast<int>(std::clamp<int64_t>((node_class.disk_size->units() + unit - 1) / unit, 30, 4095));
  }
  const std::string& json = settings.from_options ? options.default_spec_json : node_class.spec_json;
  absl::Status status = document::Parse(
      settings.from_options ? "the default node class" : "node class " + text::Excerpt(node_class.name),
      json.empty() ? "{}" : json, [&](Value spec) { ReadSpec(spec, node_class, options.aks.has_value(), settings); });
  if (!status.ok()) return status;
  if (settings.image.name.empty()) settings.image = kImageFamilies[0];
  return settings;
}

KubeletSettings KubeletOf(const NodeSettings& settings, const Size& size) {
  KubeletSettings kubelet =
      core::FullKubelet(DefaultsOfImage(settings.windows(), size.cpus, size.memory_mib, settings.max_pods_of_network()),
                        settings.kubelet, size.cpus);
  kubelet.pods_per_core = settings.kubelet.pods_per_core;
  return kubelet;
}

}  // namespace stowage::azure
