#include "kube/manifests/conventions.h"

#include "kube/manifests/fields.h"
#include "providers/built_in/providers.h"

namespace stowage::manifests {
namespace {

constexpr providers::LabelAlias kOlderLabels[] = {
    {"failure-domain.beta.kubernetes.io/zone", kZoneLabel},
    {"failure-domain.beta.kubernetes.io/region", kRegionLabel},
    {"beta.kubernetes.io/arch", kArchLabel},
    {"beta.kubernetes.io/os", kOsLabel},
    {"beta.kubernetes.io/instance-type", kInstanceTypeLabel},
    {"karpenter.sh/provisioner-name", kNodePoolLabel},
};

// Google's cloud has no provider, but its clusters can be planned for.
constexpr providers::LabelAlias kGoogleAliases[] = {{"topology.gke.io/zone", kZoneLabel}};
constexpr char kGoogleSpotLabel[] = "cloud.google.com/gke-spot";
constexpr providers::CapacityLabel kGoogleSpot[] = {
    {kGoogleSpotLabel, "true", true}, {kGoogleSpotLabel, "True", true}, {kGoogleSpotLabel, "TRUE", true}};
constexpr std::string_view kGoogleTaints[] = {"cloud.google.com/impending-node-termination"};
constexpr ZonalDriver kGoogleDrivers[] = {{"pd.csi.storage.gke.io", "kubernetes.io/gce-pd", "gcePersistentDisk"}};

using providers::Conventions;
constexpr auto kConventions = std::apply(
    [](const auto&... cloud) {
      return std::array{Conventions{kOlderLabels}, cloud.second...,
                        Conventions{kGoogleAliases, kGoogleSpot, kGoogleTaints, kGoogleDrivers}};
    },
    providers::kEach<&providers::Descriptor::conventions>);

// The first entry of anyone's list that passes the test, or null.
template <typename Entry, typename Test>
const Entry* FindEntry(std::span<const Entry> Conventions::*list, Test test) {
  for (const Conventions& conventions : kConventions) {
    for (const Entry& entry : conventions.*list) {
      if (test(entry)) return &entry;
    }
  }
  return nullptr;
}

}  // namespace

std::string_view CanonicalKey(std::string_view key) {
  const auto* found = FindEntry(&Conventions::label_aliases, [&](const auto& each) { return each.alias == key; });
  return found == nullptr ? key : found->stable;
}

void AddCanonicalLabels(Labels& labels) {
  for (const Conventions& conventions : kConventions) {
    for (const auto& [alias, stable] : conventions.label_aliases) {
      const std::string* value = FindLabel(labels, alias);
      if (value != nullptr && !value->empty()) labels.emplace(stable, *value);
    }
  }
}

void AddCloudLabels(std::string_view provider_id, Labels& labels) {
  for (const bool spot : {true, false}) {  // where two labels disagree, spot is the safer guess
    const auto says_so = [&](const providers::CapacityLabel& each) {
      const std::string* value = each.spot == spot ? FindLabel(labels, each.key) : nullptr;
      return value != nullptr && *value == each.value;
    };
    if (FindEntry(&Conventions::capacity_labels, says_so) != nullptr)
      labels.emplace(kCapacityTypeLabel, spot ? kSpot : kOnDemand);
  }
  const std::string_view cloud = provider_id.substr(0, provider_id.find("://"));
  if (providers::IsBuiltIn(cloud)) labels.emplace(kProviderLabel, cloud);
}

std::set<std::string_view> CapacityLabelKeys() {
  std::set<std::string_view> keys;
  for (const Conventions& conventions : kConventions) {
    for (const providers::CapacityLabel& each : conventions.capacity_labels) keys.insert(each.key);
  }
  return keys;
}

bool HasInterruptionTaint(const Node& node) {
  const auto on_node = [&](std::string_view key) {
    return std::ranges::any_of(node.taints, [&](const Taint& each) { return each.key == key; });
  };
  return FindEntry(&Conventions::interruption_taints, on_node) != nullptr;
}

bool HasInterruptionCondition(document::Value node) {
  const auto holds = [&](const providers::InterruptionCondition& each) {
    return ConditionHolds(node, each.type) &&
           (each.mere_advice.empty() ||
            !FindCondition(node, each.type)["message"].Text().starts_with(each.mere_advice));
  };
  return FindEntry(&Conventions::interruption_conditions, holds) != nullptr;
}

void DropReservedLabels(const Labels& present, Labels& wanted) {
  const auto* reserved = FindEntry(&Conventions::reserved_labels,
                                   [&](const auto& each) { return FindLabel(present, each.sign) != nullptr; });
  if (reserved == nullptr) return;
  std::erase_if(wanted, [&](const auto& label) {
    return std::ranges::any_of(reserved->keys, [&](std::string_view key) {
      return key.ends_with('/') ? label.first.starts_with(key) : label.first == key;
    });
  });
}

const ZonalDriver* FindZonalDriver(std::string_view ZonalDriver::*member, std::string_view name) {
  if (name.empty()) return nullptr;
  return FindEntry(&Conventions::zonal_drivers, [&](const ZonalDriver& each) { return each.*member == name; });
}

}  // namespace stowage::manifests
