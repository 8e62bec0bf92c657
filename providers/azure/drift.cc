#include "providers/azure/drift.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "providers/common/requests.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::azure {
namespace {

// A gallery's image stands for any of its versions, as the latest at the launch is not known.
bool IsSameImage(const std::string& a, const std::string& b) {
  const std::string first(absl::StripSuffix(absl::AsciiStrToLower(a), "/versions/latest"));
  const std::string second(absl::StripSuffix(absl::AsciiStrToLower(b), "/versions/latest"));
  return first == second || first.starts_with(second + "/versions/") || second.starts_with(first + "/versions/");
}

std::string Shown(const std::string& image) { return image.empty() ? "the marketplace's" : text::Excerpt(image); }

// Empty if it is not such as "1.33.4".
std::vector<int64_t> NumbersOfVersion(const std::string& version) {
  std::vector<int64_t> numbers;
  for (const std::string_view part : text::Split(version, '.')) {
    const std::optional<int64_t> number = internal::ParseInteger(part);
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers.size() == 3 ? numbers : std::vector<int64_t>();
}

}  // namespace

std::string DriftFromCluster(const Instance& instance, const AksFacts* cluster) {
  if (!instance.outdated.empty()) return "AKS wants it made again: " + instance.outdated;
  if (cluster == nullptr || cluster->changing) return "";
  // A newer one only means that what is known of the cluster is old.
  const std::vector<int64_t> its = NumbersOfVersion(instance.version);
  if (its.empty() || its >= NumbersOfVersion(cluster->version)) return "";
  return "it runs Kubernetes " + text::Excerpt(instance.version) + ", and the cluster " +
         text::Excerpt(cluster->version);
}

const NodeClass* ClassOf(const Machine& machine, const std::vector<NodeClass>& classes) {
  // An offering's id ends with its capacity type and its class.
  for (const NodeClass& each : classes) {
    if (providers::IsFor(kProviderName, each) &&
        machine.offering_id.ends_with("/" + machine.capacity_type + "/" + each.name)) {
      return each.spec_json.empty() ? nullptr : &each;
    }
  }
  return nullptr;
}

std::string DriftOf(const Instance& instance, const Networks& networks, const NodeSettings& settings,
                    const AzureRegion& region) {
  const std::vector<std::string> images = settings.image_ids.empty() ? std::vector<std::string>(1) : settings.image_ids;
  const auto is_its = [&](const std::string& id) { return IsSameImage(*instance.image_id, id); };
  if (instance.image_id && std::ranges::none_of(images, is_its)) {
    return "its image is " + Shown(*instance.image_id) + ", and its class now has " + Shown(images.front()) +
           (images.size() > 1 ? " and others" : "");
  }
  const auto found = networks.find(instance.name);
  if (found == networks.end()) return "";
  const Network& network = found->second;
  const std::string& subnet = SubnetOf(settings, region);
  if (!network.subnet_id.empty() && !subnet.empty() && !absl::EqualsIgnoreCase(network.subnet_id, subnet)) {
    return "its subnet is no longer its class's, " + text::Excerpt(subnet);
  }
  const std::string& group = region.network_security_group_id;
  if (group.empty() || absl::EqualsIgnoreCase(network.security_group_id, group)) return "";
  return "its security group is not its region's, " + text::Excerpt(group);
}

}  // namespace stowage::azure
