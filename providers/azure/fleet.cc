#include "providers/azure/fleet.h"

#include "absl/strings/ascii.h"
#include "support/text/fingerprint.h"

namespace stowage::azure {
namespace {

// Fifteen characters in all, the most that Windows allows a host's name.
constexpr std::string_view kNamePrefix = "st";
constexpr size_t kNameDigits = 13;

}  // namespace

std::string MachineName(const std::string& cluster, const std::string& idempotency_key) {
  return std::string(kNamePrefix) + text::Fingerprint(cluster + "\n" + idempotency_key).substr(0, kNameDigits);
}

std::string MachineNameIn(std::string_view text) {
  for (size_t at = text.find(kNamePrefix); at != std::string_view::npos; at = text.find(kNamePrefix, at + 1)) {
    const std::string_view digits = text.substr(at + kNamePrefix.size(), kNameDigits);
    if (digits.size() == kNameDigits && digits.find_first_not_of("0123456789abcdef") == std::string_view::npos) {
      return std::string(kNamePrefix).append(digits);
    }
  }
  return "";
}

std::string ProviderId(std::string resource_id) {
  constexpr std::string_view kGroups = "/resourcegroups/";
  const size_t groups = absl::AsciiStrToLower(resource_id).find(kGroups);
  if (groups == std::string::npos) return "";
  resource_id.replace(groups, kGroups.size(), "/resourceGroups/");
  for (size_t at = groups + kGroups.size(); at < resource_id.size() && resource_id[at] != '/'; ++at) {
    resource_id[at] = absl::ascii_tolower(resource_id[at]);
  }
  return "azure://" + resource_id;
}

absl::Time LaunchTime(document::Value tags) {
  // Anyone can edit a tag, so a malformed one is no fault of the reply.
  absl::Time time;
  return absl::ParseTime(absl::RFC3339_full, tags[kLaunchedTag].String(), &time, nullptr) ? time : absl::InfinitePast();
}

Instance ReadInstance(document::Value resource, document::Value tags, const std::string& region) {
  const document::Value properties = resource["properties"];
  Instance instance = {.name = resource["name"].Required().String(),
                       .cluster = tags[kClusterTag].String(),
                       .machine = {.name = tags[kNameTag].String(),
                                   .pool = tags[kPoolTag].String(),
                                   .idempotency_key = tags[kKeyTag].String(),
                                   .offering_id = tags[kOfferingTag].String(),
                                   .region = region,
                                   .capacity_type = properties["priority"].Text() == "Spot" ? kSpot : kOnDemand,
                                   .state = MachineState::kRunning,
                                   .launched = LaunchTime(tags)}};
  // Only its offering shows whether a machine with no zone was asked for as zone "0".
  if (instance.machine.offering_id.find("/" + region + "/" + kNoZone + "/") != std::string::npos)
    instance.machine.zone = kNoZone;
  for (const document::Value zone : resource["zones"].Items()) instance.machine.zone = region + "-" + zone.String();
  const std::string_view state = properties["provisioningState"].Text("Creating");
  if (state == "Failed" || state == "Canceled") instance.failure = AzureError(absl::StatusCode::kAborted, "Failed", "");
  if (state == "Creating" || !instance.failure.ok()) instance.machine.state = MachineState::kPending;
  instance.deleting = state == "Deleting";
  if (instance.deleting) instance.machine.state = MachineState::kTerminating;
  return instance;
}

}  // namespace stowage::azure
