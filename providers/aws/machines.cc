#include "providers/aws/machines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "providers/aws/instance_types.h"
#include "providers/common/offerings.h"
#include "support/text/fingerprint.h"
#include "support/text/strings.h"

namespace stowage::aws {
namespace {

constexpr char kKeyTag[] = "stowage.dev/idempotency-key";
constexpr char kNameTag[] = "stowage.dev/name";
constexpr char kPoolTag[] = "stowage.dev/pool";
constexpr char kClassTag[] = "stowage.dev/node-class";
constexpr char kCapacityTypeTag[] = "stowage.dev/capacity-type";
constexpr absl::Duration kLongestLookUpInOutage = absl::Seconds(3);

std::set<std::string> FirstInterfaceGroups(Xml instance) {
  std::set<std::string> groups;
  for (const Xml each : Items(instance, "networkInterfaceSet")) {
    if (Text(each, "attachment/deviceIndex") != "0" || Integer(each, "attachment/networkCardIndex") != 0) continue;
    for (const Xml group : Items(each, "groupSet")) groups.insert(Text(group, "groupId"));
  }
  return groups;
}

Instance ReadInstance(Xml item, const std::string& region, Labels& tags) {
  const std::string state = Text(item, "instanceState/name");
  Offering offering{.instance_type = Text(item, "instanceType"),
                    .region = region,
                    .zone = Text(item, "placement/availabilityZone"),
                    .capacity_type = tags[kCapacityTypeTag] == kSpot ? kSpot : kOnDemand,
                    .node_class = tags[kClassTag]};
  // When a reservation ends, its machines go on at the on-demand price.
  const std::string reservation = tags[kCapacityTypeTag] == kReserved ? Text(item, "capacityReservationId") : "";
  if (!reservation.empty()) offering.capacity_type = kReserved;
  Instance instance{.id = Text(item, "instanceId"),
                    .gone = state == "terminated",
                    .node_class = offering.node_class,
                    .image = Text(item, "imageId"),
                    .subnet = Text(item, "subnetId"),
                    .security_groups = FirstInterfaceGroups(item)};
  instance.machine = {.id = MachineId{offering.zone, instance.id}.ToString(),
                      .name = tags[kNameTag],
                      .pool = tags[kPoolTag],
                      .idempotency_key = tags[kKeyTag],
                      .offering_id = core::OfferingId(offering, reservation),
                      .instance_type = offering.instance_type,
                      .region = region,
                      .zone = offering.zone,
                      .capacity_type = offering.capacity_type,
                      // A stopped machine counts as running: it stays until someone terminates it.
                      .state = state == "pending" ? MachineState::kPending : MachineState::kRunning,
                      .launched = TimeOf(Text(item, "launchTime"))};
  if (instance.gone || state == "shutting-down") instance.machine.state = MachineState::kTerminating;
  if (Text(item, "instanceLifecycle") == kCapacityBlock) instance.capacity_block = reservation;
  const std::string reason = Text(item, "stateReason/code");
  const bool meant = reason.starts_with("Server.Spot") || reason.ends_with("Shutdown") ||
                     text::IsOneOf(reason, {"", "Client.InstanceTerminated", "Server.ScheduledStop"});
  if (instance.machine.state == MachineState::kTerminating && !meant) {
    instance.failure_code = reason;
    instance.failure = OneLine(Text(item, "stateReason/message"));
  }
  return instance;
}

absl::StatusOr<std::vector<Instance>> DescribeOurs(const Api& api, const http::Form& form, int page_size) {
  std::vector<Instance> instances;
  const auto read = [&](Xml reservation) {
    for (const Xml item : Items(reservation, "instancesSet")) {
      Labels tags;
      for (const Xml tag : Items(item, "tagSet")) tags[Text(tag, "key")] = Text(tag, "value");
      // Whatever passes here may be terminated.
      if (tags[kClusterTag] == api.options().cluster) instances.push_back(ReadInstance(item, api.region, tags));
    }
  };
  Fault fault;
  absl::Status status = api.Describe("DescribeInstances", form, page_size, "reservationSet", read, &fault);
  if (fault.code.starts_with("InvalidInstanceID.")) return absl::NotFoundError(status.message());
  if (!status.ok()) return status;
  std::sort(instances.begin(), instances.end(), [](const Instance& a, const Instance& b) { return a.id < b.id; });
  return instances;
}

}  // namespace

std::optional<MachineId> MachineId::Parse(std::string_view text) {
  constexpr std::string_view kScheme = "aws:///";
  if (!text.starts_with(kScheme)) return std::nullopt;
  text.remove_prefix(kScheme.size());
  const size_t slash = text.find("/i-");
  if (slash == std::string_view::npos) return std::nullopt;
  MachineId id{std::string(text.substr(0, slash)), std::string(text.substr(slash + 1))};
  // This keeps wildcards out of the filter that the id goes into.
  if (!std::all_of(id.instance.begin() + 2, id.instance.end(), absl::ascii_isalnum)) return std::nullopt;
  return id;
}

Labels InstanceTags(const LaunchRequest& request, const Offering& offering) {
  return {{kLaunchTag, text::Fingerprint(request.idempotency_key)},
          {kKeyTag, request.idempotency_key},
          {kNameTag, request.name},
          {kPoolTag, request.pool},
          {kClassTag, offering.node_class},
          {kCapacityTypeTag, offering.capacity_type}};
}

absl::StatusOr<std::vector<Instance>> FindInstances(const Api& api, Filters filters) {
  filters.push_back({std::string("tag:") + kClusterTag, {api.options().cluster}});
  return DescribeOurs(api, FilterForm(filters), 1000);
}

absl::StatusOr<std::vector<Instance>> GetInstances(const Api& api, const std::vector<std::string>& ids) {
  if (ids.empty()) return std::vector<Instance>();
  http::Form form;
  for (const std::string& id : ids) form.emplace_back("InstanceId." + std::to_string(form.size() + 1), id);
  return DescribeOurs(api, form, 0);
}

std::vector<Instance> GetEachInstance(const Api& api, const std::vector<std::string>& ids, absl::Status& status) {
  std::vector<Instance> instances;
  for (const std::string& id : ids) {
    const absl::StatusOr<std::vector<Instance>> found = GetInstances(api.Within(kLongestLookUpInOutage), {id});
    if (found.ok()) instances.insert(instances.end(), found->begin(), found->end());
    if (!absl::IsNotFound(found.status())) status.Update(found.status());
  }
  return instances;
}

}  // namespace stowage::aws
