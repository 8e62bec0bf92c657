#include "providers/aws/health.h"

namespace stowage::aws {
namespace {

// A reboot fails a check for a minute or two.
constexpr absl::Duration kLongestPassingFailure = absl::Minutes(5);

bool IsAiling(Xml status, absl::Time now) {
  for (const char* checks : {"systemStatus/details", "instanceStatus/details"}) {
    for (const Xml check : Items(status, checks)) {
      const absl::Time since = TimeOf(Text(check, "impairedSince"));
      if (Text(check, "status") == "failed" && since != absl::InfinitePast() && now - since >= kLongestPassingFailure) {
        return true;
      }
    }
  }
  for (const Xml event : Items(status, "eventsSet")) {
    // An event is listed for a week after it is over.
    const std::string description = Text(event, "description");
    if (!description.starts_with("[Completed]") && !description.starts_with("[Canceled]")) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<std::set<std::string>> FetchAiling(const Api& api) {
  std::set<std::string> ids;
  const auto read = [&](Xml item) {
    if (IsAiling(item, api.Now())) ids.insert(Text(item, "instanceId"));
  };
  // One call's filters must all hold.
  const Filters causes = {
      {"system-status.status", {"impaired"}},
      {"instance-status.status", {"impaired"}},
      {"event.code",
       {"instance-reboot", "system-reboot", "system-maintenance", "instance-retirement", "instance-stop"}}};
  for (const Filters::value_type& cause : causes) {
    absl::Status status = api.Describe("DescribeInstanceStatus", FilterForm({cause}), 1000, "instanceStatusSet", read);
    if (!status.ok()) return status;
  }
  return ids;
}

}  // namespace stowage::aws
