// The parts of an EC2NodeClass, or of EKS Auto Mode's NodeClass, that change what a node can hold and its labels.
#include "providers/aws/allocatable.h"
#include "providers/aws/descriptor/descriptor.h"
#include "providers/aws/descriptor/image.h"
#include "providers/common/offerings.h"
#include "providers/descriptor/pool.h"

namespace stowage::aws {
namespace {

constexpr char kKarpenterPrefix[] = "karpenter.k8s.aws/instance-";
constexpr char kAutoModePrefix[] = "eks.amazonaws.com/instance-";
constexpr char kComputeTypeLabel[] = "eks.amazonaws.com/compute-type";

std::optional<Quantity> EphemeralDiskSize(document::Value spec, bool windows) {
  int before = EphemeralMapping(spec);
  for (const document::Value mapping : spec["blockDeviceMappings"].Items()) {
    const document::Value stated = mapping["ebs"]["volumeSize"];
    // EBS sells whole GiB.
    if (before-- == 0 && stated) return Quantity::Mebibytes(1024) * GibibytesUp(stated.Amount());
  }
  return windows ? std::optional(Quantity::Mebibytes(kDefaultWindowsDiskMib)) : std::nullopt;
}

// After "Learn about Amazon EKS Auto Mode Managed instances". Its image is a variant of Bottlerocket.
void ReadAutoModeClass(document::Value spec, NodeClass& node_class) {
  node_class.os = "linux";
  node_class.disk_size = spec["ephemeralStorage"]["size"].Amount(Quantity::Mebibytes(80 << 10));
  node_class.image_rules = BottlerocketRules();
  node_class.image_rules->most_pods = 110;
  node_class.requirements = {{std::string(kKarpenterPrefix) + "cpu", Operator::kGt, {"1"}},
                             {std::string(kKarpenterPrefix) + "size", Operator::kNotIn, {"nano", "micro", "small"}}};
  node_class.spec_json.clear();  // the provider would take it for an EC2NodeClass's
}

void ImplyAutoModeLabels(NodePool& pool) {
  pool.implied_labels.push_back({kComputeTypeLabel, "auto"});
  for (const char* name : {"accelerator-count",
                           "accelerator-manufacturer",
                           "accelerator-name",
                           "capability-flex",
                           "category",
                           "cpu",
                           "cpu-manufacturer",
                           "cpu-sustained-clock-speed-mhz",
                           "ebs-bandwidth",
                           "encryption-in-transit-supported",
                           "family",
                           "generation",
                           "gpu-count",
                           "gpu-manufacturer",
                           "gpu-memory",
                           "gpu-name",
                           "hypervisor",
                           "local-nvme",
                           "memory",
                           "network-bandwidth",
                           "size"}) {
    pool.implied_labels.push_back(
        {.key = std::string(kAutoModePrefix) + name, .source = std::string(kKarpenterPrefix) + name});
  }
}

}  // namespace

void ReadClassManifest(std::string_view kind, document::Value spec, NodeClass& node_class) {
  if (kind == kAutoModeClassKind) return ReadAutoModeClass(spec, node_class);
  const std::string family = FamilyOf(spec);
  const bool windows = family.starts_with("windows");
  node_class.disk_size = EphemeralDiskSize(spec, windows);
  if (spec["instanceStorePolicy"].Text() == "RAID0")
    node_class.local_disk_label = std::string(kKarpenterPrefix) + "local-nvme";
  if (!family.empty() && family != "custom") node_class.os = windows ? "windows" : "linux";
  if (family == "bottlerocket") node_class.image_rules = BottlerocketRules();
  // Amazon Linux 2023 needs a newer core than the first Graviton's.
  if (AliasedFamily(spec) == "al2023")
    node_class.requirements = {{std::string(kKarpenterPrefix) + "family", Operator::kNotIn, {"a1"}}};
  if (spec["ipPrefixCount"].Int() > 0 || !spec["connectionTracking"].Fields().empty())
    node_class.requirements.push_back({std::string(kKarpenterPrefix) + "hypervisor", Operator::kNotIn, {"xen"}});
}

void CompletePool(const providers::PoolContext& context, NodePool& pool) {
  if (const std::string family = FamilyOf(context.class_spec); family.starts_with("windows"))
    providers::ImplyWindowsBuild(std::string_view(family).substr(std::size("windows") - 1), pool);

  const std::string named = providers::KeyNamedUnder(kAutoModePrefix, pool);
  const bool auto_mode = context.class_kind == kAutoModeClassKind || (pool.node_class.empty() && !named.empty());
  if (auto_mode && !context.launched_here) return ImplyAutoModeLabels(pool);
  if (named.empty()) return;
  context.warnings.push_back(named +
                             " chooses instance types only on EKS Auto Mode, and here only labels the nodes; use " +
                             kKarpenterPrefix + named.substr(std::size(kAutoModePrefix) - 1));
}

}  // namespace stowage::aws
