#include "kube/controller/template_hash.h"

#include <algorithm>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "fmt/format.h"
#include "fmt/ranges.h"
#include "kube/kinds/names.h"
#include "providers/common/taints.h"
#include "support/text/fingerprint.h"
#include "support/text/json.h"

namespace stowage::controller {
namespace {

using document::Value;

// Only settings that differ from their defaults are listed, so a field can be added here without changing any hash
// but those of the classes that set it.
using Lines = std::set<std::string>;

struct BootField {
  std::string_view path;
  std::string_view fallback;
};

// What providers/aws/node_class.cc boots with. Selectors are missing, as the provider compares what they resolve to.
constexpr BootField kAwsBootFields[] = {
    {"associatePublicIPAddress"},
    {"connectionTracking.tcpEstablishedTimeout"},
    {"connectionTracking.udpStreamTimeout"},
    {"connectionTracking.udpTimeout"},
    {"cpuCredits", "unlimited"},
    {"detailedMonitoring", "false"},
    {"instanceProfile"},
    {"instanceStorePolicy", "None"},
    {"ipPrefixCount", "0"},
    {"metadataOptions.httpEndpoint", "enabled"},
    {"metadataOptions.httpProtocolIPv6", "disabled"},
    {"metadataOptions.httpPutResponseHopLimit", "1"},
    {"metadataOptions.httpTokens", "required"},
    {"role"},
    {"userData"},
};
constexpr BootField kAwsDiskFields[] = {
    {"rootVolume", "false"}, {"ebs.deleteOnTermination", "true"},
    {"ebs.encrypted"},       {"ebs.iops"},
    {"ebs.kmsKeyID"},        {"ebs.snapshotID"},
    {"ebs.throughput"},      {"ebs.volumeType"},
};
// Likewise for providers/azure/node_settings.cc, where that goes for the subnet and `imageID`.
constexpr BootField kAzureBootFields[] = {
    {"artifactStreaming.enabled", "false"},
    {"fipsMode", "Disabled"},
    {"gpu.mode", "Driver"},
    {"imageFamily", "Ubuntu"},
    {"kubelet.allowedUnsafeSysctls", "[]"},
    {"kubelet.containerLogMaxFiles", "5"},
    {"kubelet.containerLogMaxSize", "50Mi"},
    {"kubelet.podPidsLimit", "-1"},
    {"osDiskSizeGB", "128"},
    {"security.encryptionAtHost", "false"},
    {"security.trustedLaunch.secureBoot", "false"},
    {"security.trustedLaunch.vtpm", "false"},
    {"userData"},
};
constexpr BootField kKubeletBootFields[] = {
    {"cpuCFSQuota", "true"},
    {"cpuCFSQuotaPeriod", "100ms"},
    {"cpuManagerPolicy", "none"},
    {"failSwapOn", "true"},
    {"imageGCHighThresholdPercent", "85"},
    {"imageGCLowThresholdPercent", "80"},
    {"topologyManagerPolicy", "none"},
};
// These count through KubeletSettings, where two spellings of an amount are one.
constexpr std::string_view kTypedKubeletFields[] = {"evictionHard", "kubeReserved", "maxPods", "podsPerCore",
                                                    "systemReserved"};

void AddBootFields(Value root, std::span<const BootField> fields, std::string_view prefix, Lines& lines) {
  for (const BootField& field : fields) {
    Value value = root;
    const std::vector<std::string> keys = absl::StrSplit(std::string(field.path), '.');
    for (const std::string& key : keys) value = value[key];
    if (!value) continue;
    const std::string text = value.is_scalar() ? value.Verbatim() : value.Json();
    if (text != field.fallback) lines.insert(fmt::format("{}{}={}", prefix, field.path, text));
  }
}

void AddKubeletSettings(const KubeletSettings& kubelet, Lines& lines) {
  if (kubelet.max_pods) lines.insert(fmt::format("maxPods={}", *kubelet.max_pods));
  if (kubelet.pods_per_core.value_or(0) != 0) lines.insert(fmt::format("podsPerCore={}", *kubelet.pods_per_core));
  for (const auto& [name, amount] : kubelet.kube_reserved)
    lines.insert(fmt::format("kubeReserved.{}={}", name, amount.millis()));
  for (const auto& [name, amount] : kubelet.system_reserved)
    lines.insert(fmt::format("systemReserved.{}={}", name, amount.millis()));
  for (const auto& [signal, threshold] : kubelet.eviction_hard)
    lines.insert(fmt::format("evictionHard.{}={}", signal, threshold));
}

void AddAwsClass(Value spec, Lines& lines) {
  AddBootFields(spec, kAwsBootFields, "", lines);
  // The family decides how a machine is told to join, even where the image stays.
  std::string family = absl::AsciiStrToLower(spec["amiFamily"].String("al2023"));
  for (const Value term : spec["amiSelectorTerms"].Items()) {
    if (const std::string alias = term["alias"].String(); !alias.empty()) family = alias.substr(0, alias.find('@'));
  }
  if (family != "al2023") lines.insert("amiFamily=" + family);
  for (const Value disk : spec["blockDeviceMappings"].Items()) {
    const std::string prefix = disk["deviceName"].String() + '.';
    lines.insert(fmt::format("{}volumeSize={}", prefix, disk["ebs"]["volumeSize"].Amount().millis()));
    AddBootFields(disk, kAwsDiskFields, prefix, lines);
  }
  // The kubelet is handed every field.
  for (const Value field : spec["kubelet"].Fields()) {
    const auto is_it = [&](const BootField& each) { return each.path == field.key(); };
    if (std::count(std::begin(kTypedKubeletFields), std::end(kTypedKubeletFields), field.key()) == 0 &&
        std::none_of(std::begin(kKubeletBootFields), std::end(kKubeletBootFields), is_it)) {
      lines.insert(fmt::format("kubelet.{}={}", field.key(), field.Json()));
    }
  }
}

std::string DigestOf(const Lines& lines) {
  return text::Fingerprint(text::Json::Strings({lines.begin(), lines.end()}).text()).substr(0, 16);
}

std::string ClassDigest(const NodeClass& node_class) {
  Lines lines;
  AddKubeletSettings(node_class.kubelet, lines);
  // A malformed field is the provider's to report.
  document::Parse(node_class.name, node_class.spec_json, [&](Value spec) {
    AddBootFields(spec["kubelet"], kKubeletBootFields, "kubelet.", lines);
    if (node_class.provider == "aws") AddAwsClass(spec, lines);
    if (node_class.provider == "azure") AddBootFields(spec, kAzureBootFields, "", lines);
  }).IgnoreError();
  return DigestOf(lines);
}

std::string PoolDigest(const NodePool& pool) {
  Lines lines = {"class=" + ObjectNameOf(pool.node_class)};
  AddKubeletSettings(pool.kubelet, lines);
  for (const Taint& taint : pool.taints)
    lines.insert(fmt::format("taint.{}={}:{}", taint.key, taint.value, providers::EffectName(taint.effect)));
  return DigestOf(lines);
}

std::map<std::string, std::string> PartsOfHash(const std::string& hash) {
  std::map<std::string, std::string> parts;
  const std::vector<std::string> all = absl::StrSplit(hash, ',');
  for (const std::string& part : all) {
    if (const size_t at = part.find('='); at != std::string::npos) parts[part.substr(0, at)] = part.substr(at + 1);
  }
  return parts;
}

}  // namespace

std::map<std::string, std::string> TemplateHashes(const Snapshot& snapshot) {
  std::map<std::string, std::string> class_parts;
  for (const NodeClass& each : snapshot.problem.node_classes)
    class_parts[each.name] += fmt::format(",{}={}", each.provider, ClassDigest(each));
  std::map<std::string, std::string> hashes;
  for (const NodePool& pool : snapshot.problem.pools) {
    if (!snapshot.faulty_pools.contains(pool.name))
      hashes[pool.name] = "pool=" + PoolDigest(pool) + class_parts[pool.node_class];
  }
  return hashes;
}

TemplateChange ChangeOfTemplate(const ClaimObject& object, const std::string& current) {
  if (object.template_hash == current) return TemplateChange::kNone;
  const std::string cloud = object.claim.machine_id.substr(0, object.claim.machine_id.find(':'));
  const std::map<std::string, std::string> then = PartsOfHash(object.template_hash);
  const std::map<std::string, std::string> now = PartsOfHash(current);
  TemplateChange change = TemplateChange::kNone;
  for (const auto& [part, digest] : then) {
    if (!now.contains(part) || now.at(part) == digest) continue;
    if (part == "pool") return TemplateChange::kPool;
    if (part == cloud || (cloud != "aws" && cloud != "azure")) change = TemplateChange::kClass;
  }
  return change;
}

std::string FirstHash(const ClaimObject& object, const NodePool& pool, const std::string& current) {
  const std::vector<Taint>& booted = object.claim.taints;
  const auto lacks = [&](const Taint& each) { return std::find(booted.begin(), booted.end(), each) == booted.end(); };
  if (!object.has_other_hash || std::none_of(pool.taints.begin(), pool.taints.end(), lacks)) return current;
  // If the pool's new taints are taken off again, the machine is as it should be.
  NodePool earlier = pool;
  std::erase_if(earlier.taints, lacks);
  return "pool=" + PoolDigest(earlier) + current.substr(std::min(current.find(','), current.size()));
}

}  // namespace stowage::controller
