#include "providers/aws/node_class.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/problem/kubelet.h"
#include "providers/aws/allocatable.h"
#include "providers/aws/descriptor/image.h"
#include "providers/common/requests.h"
#include "stowage/http_client.h"
#include "support/document/document.h"
#include "support/text/escape.h"

namespace stowage::aws {
namespace {

using document::Value;

Terms ReadTerms(Value list, std::initializer_list<std::string_view> fields) {
  Terms terms;
  for (const Value item : list.Items()) {
    item.AllowOnly(fields);
    if (item["alias"]) continue;
    const Term& term = terms.emplace_back(Term{.id = item["id"].String(),
                                               .name = item["name"].String(),
                                               .owner = item["owner"].String(item["ownerID"].Text()),
                                               .ssm_parameter = item["ssmParameter"].String(),
                                               .match_criteria = item["instanceMatchCriteria"].String(),
                                               .tags = item["tags"].StringMap()});
    if ((term.id + term.name + term.ssm_parameter + term.match_criteria).empty() && term.tags.empty()) {
      item.Fail("would select everything; give it an id or tags");
    }
  }
  return terms;
}

void SetFamily(Value source, const std::string& word, ClassSpec& spec) {
  if (word == "al2023") {
    spec.family = ImageFamily::kAl2023;
  } else if (word == "al2") {
    spec.family = ImageFamily::kAl2;
  } else if (word == "bottlerocket") {
    spec.family = ImageFamily::kBottlerocket;
  } else if (word == "custom") {
    spec.family = ImageFamily::kCustom;
  } else if (word == "windows2019" || word == "windows2022" || word == "windows2025") {
    spec.family = ImageFamily::kWindows;
    spec.windows_year = word.substr(word.size() - 4);
  } else {
    source.FailExpecting("AL2023, AL2, Bottlerocket, Windows2019, Windows2022, Windows2025 or Custom");
  }
}

void ReadImages(Value root, ClassSpec& spec) {
  spec.images = ReadTerms(root["amiSelectorTerms"], {"alias", "id", "name", "owner", "ssmParameter", "tags"});
  if (const Value family = root["amiFamily"]) SetFamily(family, absl::AsciiStrToLower(family.String()), spec);
  spec.custom_boot = spec.family == ImageFamily::kCustom;
  for (const Value term : root["amiSelectorTerms"].Items()) {
    if (!term["alias"]) continue;
    const std::string alias = term["alias"].String();
    const size_t at = alias.find('@');
    if (at == std::string::npos || at + 1 == alias.size()) return term["alias"].FailExpecting("family@version");
    if (!spec.images.empty() || !spec.alias_version.empty()) term.Fail("an alias must be the only term");
    SetFamily(term["alias"], alias.substr(0, at), spec);
    spec.alias_version = alias.substr(at + 1);
  }
}

// Copies the fields that are set, from their names in the class to their names in EC2.
void CopyFields(Value from, const std::string& prefix,
                std::initializer_list<std::pair<std::string_view, const char*>> names, http::Form& form) {
  for (const auto& [ours, theirs] : names) {
    if (from[ours]) form.emplace_back(prefix + theirs, from[ours].String());
  }
}

Disk DefaultDisk(ImageFamily family) {
  return {.device = family == ImageFamily::kBottlerocket ? "/dev/xvdb" : "",
          .ebs = {{"DeleteOnTermination", "true"}, {"Encrypted", "true"}, {"VolumeType", "gp3"}}};
}

void ReadDisks(Value root, ClassSpec& spec) {
  const int ephemeral = EphemeralMapping(root);
  bool maps_root = false;
  for (const Value item : root["blockDeviceMappings"].Items()) {
    item.AllowOnly({"deviceName", "ebs", "rootVolume"});
    const Value ebs = item["ebs"];
    ebs.AllowOnly({"deleteOnTermination", "encrypted", "iops", "kmsKeyID", "snapshotID", "throughput",
                   "volumeInitializationRate", "volumeSize", "volumeType"});
    Disk disk{.device = item["deviceName"].Required().String(), .gibibytes = GibibytesUp(ebs["volumeSize"].Amount())};
    disk.ephemeral_storage = std::ssize(spec.disks) == ephemeral;
    maps_root = maps_root || item["rootVolume"].Bool() || IsRootDevice(disk.device);
    disk.ebs = {{"DeleteOnTermination", ebs["deleteOnTermination"].Bool(true) ? "true" : "false"}};
    CopyFields(ebs, "",
               {{"encrypted", "Encrypted"},
                {"iops", "Iops"},
                {"kmsKeyID", "KmsKeyId"},
                {"snapshotID", "SnapshotId"},
                {"throughput", "Throughput"},
                {"volumeInitializationRate", "VolumeInitializationRate"},
                {"volumeType", "VolumeType"}},
               disk.ebs);
    spec.disks.push_back(std::move(disk));
  }
  // A custom image's root volume is encrypted too where another one holds ephemeral storage.
  if (spec.family == ImageFamily::kCustom && ephemeral >= 0 && !maps_root)
    spec.disks.emplace_back(DefaultDisk(spec.family)).gibibytes = kDefaultDiskMib / 1024;
}

void ReadKubelet(Value kubelet, ClassSpec& spec) {
  for (const Value field : kubelet.Fields()) {
    if (field.key() == "maxPods") {
      spec.kubelet.max_pods = field.Int();
    } else if (field.key() == "podsPerCore") {
      spec.kubelet.pods_per_core = field.Int();
    } else if (field.key() == "kubeReserved") {
      spec.kubelet.kube_reserved = field.Amounts();
    } else if (field.key() == "systemReserved") {
      spec.kubelet.system_reserved = field.Amounts();
    } else if (field.key() == "evictionHard") {
      spec.kubelet.eviction_hard = field.StringMap();
    } else if (field.key() == "registerWithTaints") {
      field.Fail("taints belong in the node pool");
    } else {
      spec.kubelet_extras.emplace(field.key(), field.Json());
    }
  }
}

void ReadInstanceFields(Value root, const AwsOptions& options, ClassSpec& spec) {
  const Value metadata = root["metadataOptions"];
  metadata.AllowOnly({"httpEndpoint", "httpProtocolIPv6", "httpPutResponseHopLimit", "httpTokens"});
  spec.metadata_off = metadata["httpEndpoint"].OneOf<bool>({{"enabled", false}, {"disabled", true}});
  spec.unlimited_credits = root["cpuCredits"].OneOf<bool>({{"unlimited", true}, {"standard", false}});
  spec.template_fields = {
      {"MetadataOptions.HttpEndpoint", spec.metadata_off ? "disabled" : "enabled"},
      {"MetadataOptions.HttpProtocolIpv6", metadata["httpProtocolIPv6"].String("disabled")},
      {"MetadataOptions.HttpPutResponseHopLimit", std::to_string(metadata["httpPutResponseHopLimit"].Int(1, 1, 64))},
      {"MetadataOptions.HttpTokens", metadata["httpTokens"].String("required")},
      // An account may have this on by default, and it then refuses tags whose keys hold a slash.
      {"MetadataOptions.InstanceMetadataTags", "disabled"},
      {"Monitoring.Enabled", root["detailedMonitoring"].Bool() ? "true" : "false"}};
  if (const Value given = root["associatePublicIPAddress"]; given || options.bootstrap.external_ip) {
    spec.interface_fields.emplace_back("AssociatePublicIpAddress", given.Bool(true) ? "true" : "false");
    if (options.bootstrap.external_ip && !given.Bool(true)) given.Fail("the bootstrap's externalIp needs one");
  }
  spec.prefixes = root["ipPrefixCount"].Int();
  if (spec.prefixes > 0) spec.pod_network = AwsPodNetwork::kVpcPrefixes;
  root["connectionTracking"].AllowOnly({"tcpEstablishedTimeout", "udpStreamTimeout", "udpTimeout"});
  spec.tracks_connections = !root["connectionTracking"].Fields().empty();
  CopyFields(root["connectionTracking"], "ConnectionTrackingSpecification.",
             {{"tcpEstablishedTimeout", "TcpEstablishedTimeout"},
              {"udpStreamTimeout", "UdpStreamTimeout"},
              {"udpTimeout", "UdpTimeout"}},
             spec.interface_fields);
}

void ReadTags(Value tags, ClassSpec& spec) {
  spec.tags = tags.StringMap();
  for (const auto& [key, value] : spec.tags) {
    // Karpenter terminates machines that carry its tags and that it has no claim for.
    for (const char* prefix : {"stowage.dev/", "kubernetes.io/cluster/", "karpenter.sh/nodepool", "aws:"}) {
      if (key.starts_with(prefix)) tags[key].Fail("this tag is reserved");
    }
  }
}

void ReadSpec(Value root, const AwsOptions& options, ClassSpec& spec) {
  for (const char* field : {"placementGroupSelector", "networkInterfaces", "cpuOptions"}) {
    if (root[field]) root[field].Fail("is not supported");
  }
  root.AllowOnly({"amiFamily", "amiSelectorTerms", "associatePublicIPAddress", "blockDeviceMappings",
                  "capacityReservationSelectorTerms", "connectionTracking", "context", "cpuCredits",
                  "detailedMonitoring", "instanceProfile", "instanceStorePolicy", "ipPrefixCount", "kubelet",
                  "metadataOptions", "role", "securityGroupSelectorTerms", "subnetSelectorTerms", "tags", "userData"});
  ReadImages(root, spec);
  spec.subnets = ReadTerms(root["subnetSelectorTerms"], {"id", "tags"});
  spec.security_groups = ReadTerms(root["securityGroupSelectorTerms"], {"id", "name", "tags"});
  spec.reservations =
      ReadTerms(root["capacityReservationSelectorTerms"], {"id", "instanceMatchCriteria", "ownerID", "tags"});
  spec.role = root["role"].String();
  spec.role.erase(0, spec.role.rfind('/') + 1);  // IAM takes a role's name without its path
  spec.instance_profile = root["instanceProfile"].String();
  spec.user_data = root["userData"].String();
  spec.fleet_context = root["context"].String();
  spec.raid_local_disks = root["instanceStorePolicy"].OneOf<bool>({{"None", false}, {"RAID0", true}});
  ReadTags(root["tags"], spec);
  ReadKubelet(root["kubelet"], spec);
  ReadDisks(root, spec);
  ReadInstanceFields(root, options, spec);
}

void SizeEphemeralDisk(std::optional<Quantity> wanted, ClassSpec& spec) {
  auto disk = std::find_if(spec.disks.begin(), spec.disks.end(), [](const Disk& d) { return d.ephemeral_storage; });
  if (disk == spec.disks.end()) {
    disk = spec.disks.insert(disk, DefaultDisk(spec.family));
    disk->ephemeral_storage = true;
  }
  if (wanted) disk->gibibytes = GibibytesUp(*wanted);
  if (disk->gibibytes == 0) disk->gibibytes = (spec.windows() ? kDefaultWindowsDiskMib : kDefaultDiskMib) / 1024;
}

AwsPodNetwork PodNetworkOf(const AwsOptions& options) {
  if (options.pod_network != AwsPodNetwork::kAuto) return options.pod_network;
  const BootstrapKind kind = options.bootstrap.kind;
  return kind == BootstrapKind::kK3s || kind == BootstrapKind::kKubeadm ? AwsPodNetwork::kOverlay : AwsPodNetwork::kVpc;
}

}  // namespace

absl::StatusOr<ClassSpec> ReadClass(const std::vector<NodeClass>& classes, const AwsOptions& options) {
  const NodeClass given = providers::ClassFor(kProviderName, classes);
  ClassSpec spec{.name = given.name, .pod_network = PodNetworkOf(options)};
  if (given.os == "windows") spec.family = ImageFamily::kWindows;
  const std::string& json = given.spec_json.empty() ? options.default_spec_json : given.spec_json;
  absl::Status status = document::Parse(given.spec_json.empty() ? "the default node class" : "node class " + given.name,
                                        json.empty() ? "{}" : json, [&](Value root) { ReadSpec(root, options, spec); });
  if (!status.ok()) return status;
  if (given.os == "windows" && spec.family == ImageFamily::kCustom) spec.family = ImageFamily::kWindows;
  if (!given.os.empty() && given.os != (spec.windows() ? "windows" : "linux")) {
    return absl::InvalidArgumentError(spec.Subject() + "its images are not for " + text::Excerpt(given.os));
  }
  if (spec.images.empty() && spec.alias_version.empty() && options.bootstrap.kind == BootstrapKind::kEks) {
    spec.alias_version = "latest";
    if (spec.windows() && spec.windows_year.empty()) spec.windows_year = "2022";
  }
  spec.raid_local_disks = spec.raid_local_disks || !given.local_disk_label.empty();
  spec.kubelet = core::MergedKubelet(spec.kubelet, given.kubelet);
  SizeEphemeralDisk(given.disk_size, spec);
  return spec;
}

ClassSpec PlainClass(const AwsOptions& options) {
  ClassSpec spec{.pod_network = PodNetworkOf(options)};
  SizeEphemeralDisk(std::nullopt, spec);
  return spec;
}

}  // namespace stowage::aws
