#include "providers/aws/fleet.h"

#include <algorithm>
#include <set>

#include "providers/aws/machines.h"
#include "stowage/http_client.h"

namespace stowage::aws {
namespace {

using Outcome = FleetResult::Outcome;

constexpr char kNoSpotRole[] = "AuthFailure.ServiceLinkedRoleCreationNotPermitted";

// Whether an entry of the reply is about this choice. One that names no override is about them all.
bool Concerns(Xml entry, const FleetChoice& choice) {
  const Xml named = entry.first_element_by_path("launchTemplateAndOverrides/overrides");
  const auto allows = [](const std::string& given, const std::string& ours) { return given.empty() || given == ours; };
  return allows(Text(named, "instanceType"), choice.offering->instance_type) &&
         allows(Text(entry, "instanceType"), choice.offering->instance_type) &&
         allows(Text(named, "subnetId"), choice.subnet) &&
         allows(Text(named, "availabilityZone"), choice.offering->zone);
}

std::optional<Shortage> ShortageOf(const std::string& code, const Types& types, const FleetChoice& choice) {
  const Offering& offering = *choice.offering;
  Shortage shortage{
      .scope = PoolScope(offering.instance_type, offering.zone, offering.capacity_type),
      .message = code + " for " + offering.capacity_type + " " + offering.instance_type + " in " + offering.zone};
  const std::string* reservation = FindLabel(offering.labels, kReservationLabel);
  const auto type = types.find(offering.instance_type);
  if ((code == "VcpuLimitExceeded" || code == "MaxSpotInstanceCountExceeded") && type != types.end()) {
    shortage.cause = Shortage::Cause::kOverQuota;
    shortage.scope = OverQuotaScope(offering.region, types, type->second, offering.capacity_type == kSpot);
  } else if (code == "InstanceLimitExceeded" || code == "MaxFleetCountExceeded" || code == "VolumeLimitExceeded") {
    shortage.cause = Shortage::Cause::kOverQuota;
    shortage.scope = {{kRegionLabel, Operator::kIn, {offering.region}}};
  } else if (code == kNoSpotRole && offering.capacity_type == kSpot) {
    shortage.scope = {{kRegionLabel, Operator::kIn, {offering.region}}, {kCapacityTypeLabel, Operator::kIn, {kSpot}}};
    shortage.avoid_for = absl::Minutes(10);
    shortage.message = std::string("spot needs the role ") + kSpotRole;
  } else if (code == "InsufficientFreeAddressesInSubnet" || code == "InsufficientCidrBlocks") {
    shortage.cause = Shortage::Cause::kOverQuota;
    shortage.scope = {{kSubnetLabel, Operator::kIn, {choice.subnet}}};
  } else if (reservation != nullptr &&
             (code == "ReservationCapacityExceeded" || code.starts_with("InvalidCapacityReservation"))) {
    shortage.scope = {{kReservationLabel, Operator::kIn, {*reservation}}};
  } else if (code == "Unsupported" || code == "InvalidFleetConfiguration") {
    // The zone does not run this type with this configuration, which will not change soon.
    shortage.avoid_for = absl::Hours(1);
  } else if (code != "InsufficientInstanceCapacity" && code != "UnfulfillableCapacity" &&
             code != "InsufficientCapacity" && code != "SpotMaxPriceTooLow") {
    return std::nullopt;
  }
  return shortage;
}

// Whether the error is one of capacity or quota.
bool AddShortages(const std::string& code, Xml entry, const Types& types, const std::vector<FleetChoice>& choices,
                  std::vector<Shortage>& shortages) {
  bool any = false;
  for (const FleetChoice& choice : choices) {
    std::optional<Shortage> shortage = Concerns(entry, choice) ? ShortageOf(code, types, choice) : std::nullopt;
    if (!shortage) continue;
    any = true;
    const auto same = [&](const Shortage& known) { return known.scope == shortage->scope; };
    if (std::none_of(shortages.begin(), shortages.end(), same)) shortages.push_back(*std::move(shortage));
  }
  return any;
}

// IAM tells EC2 of a new profile only after some seconds.
bool MissesNewProfile(const std::string& message) {
  return message.find("Invalid IAM Instance Profile") != std::string::npos &&
         message.find("(stowage-") != std::string::npos;
}

FleetResult ReadFault(const absl::Status& status, const Fault& fault, const Types& types,
                      const std::vector<FleetChoice>& choices) {
  FleetResult result{.status = status, .misses_spot_role = fault.code == kNoSpotRole};
  if (fault.code == "IdempotentParameterMismatch") {
    result.outcome = Outcome::kTokenTaken;
  } else if (IsMissingTemplate(fault.code)) {
    result.outcome = Outcome::kTemplateMissing;
    result.misses_template = true;
  } else if (AddShortages(fault.code, {}, types, choices, result.shortages)) {
    result.status = absl::ResourceExhaustedError(status.message());
  } else if (fault.repeated || MissesNewProfile(fault.message)) {
    // An attempt before this one may have launched, so the caller must ask again before it gives up.
    result.status = absl::UnavailableError(status.message());
  }
  return result;
}

FleetResult ReadErrors(Xml reply, const Types& types, const std::vector<FleetChoice>& choices) {
  FleetResult result;
  absl::Status passing;
  absl::Status shortage;
  absl::Status fault;
  std::set<const FleetChoice*> short_of_stock;
  for (const Xml entry : Items(reply, "errorSet")) {
    const std::string code = Text(entry, "errorCode");
    const std::string message = "ec2:CreateFleet: " + OneLine(code + ": " + Text(entry, "errorMessage"));
    result.misses_template = result.misses_template || IsMissingTemplate(code);
    result.misses_spot_role = result.misses_spot_role || code == kNoSpotRole;
    if (IsPassingError(code) || IsMissingTemplate(code) || MissesNewProfile(message)) {
      passing.Update(absl::AbortedError(message));
    } else if (AddShortages(code, entry, types, choices, result.shortages)) {
      shortage.Update(absl::ResourceExhaustedError(message));
      for (const FleetChoice& choice : choices) {
        if (Concerns(entry, choice)) short_of_stock.insert(&choice);
      }
    } else {
      fault.Update(absl::Status(CodeOfError(code), message));
    }
  }
  // A fault of configuration or permission matters most. Throttling counts only while an offering may yet be had.
  result.outcome = Outcome::kRefused;
  if (!fault.ok()) {
    result.status = fault;
  } else if (!shortage.ok() && (passing.ok() || short_of_stock.size() == choices.size())) {
    result.status = shortage;
  } else if (!passing.ok()) {
    result.outcome = Outcome::kRefusedInPassing;
    result.status = passing;
  } else {
    // That is no record that nothing was launched.
    result.outcome = Outcome::kTokenTaken;
  }
  return result;
}

}  // namespace

http::Form FleetForm(const AwsOptions& options, const ClassSpec& spec, const LaunchRequest& request,
                     const std::vector<FleetChoice>& choices) {
  const Offering& first = *choices.front().offering;
  const bool spot = first.capacity_type == kSpot;
  const bool on_demand = !spot && !IsCapacityBlock(first);
  http::Form form = {{"Type", "instant"},
                     {"TargetCapacitySpecification.TotalTargetCapacity", "1"},
                     {"TargetCapacitySpecification.DefaultTargetCapacityType",
                      spot ? kSpot : (on_demand ? kOnDemand : kCapacityBlock)}};
  if (spot) form.emplace_back("SpotOptions.AllocationStrategy", "price-capacity-optimized");
  if (on_demand) form.emplace_back("OnDemandOptions.AllocationStrategy", "prioritized");
  if (!spec.fleet_context.empty()) form.emplace_back("Context", spec.fleet_context);
  for (size_t i = 0; i < choices.size(); ++i) {
    const FleetChoice& choice = choices[i];
    const std::string config = "LaunchTemplateConfigs." + std::to_string(i + 1);
    form.insert(form.end(), {{config + ".LaunchTemplateSpecification.LaunchTemplateName", choice.launch_template.name},
                             {config + ".LaunchTemplateSpecification.Version", "1"},
                             {config + ".Overrides.1.ImageId", choice.launch_template.image},
                             {config + ".Overrides.1.InstanceType", choice.offering->instance_type},
                             {config + ".Overrides.1.SubnetId", choice.subnet}});
    if (!choice.boot_data.empty()) {
      form.emplace_back(config + ".LaunchTemplateSpecification.LaunchTemplateSpecificationUserData", choice.boot_data);
    }
    if (on_demand) form.emplace_back(config + ".Overrides.1.Priority", std::to_string(i));
  }
  const Labels shared = SharedTags(spec, options);
  Labels tags = InstanceTags(request, first);
  tags.insert(shared.begin(), shared.end());
  tags.emplace("Name", request.name);
  AddTags("TagSpecification.1", "instance", tags, form);
  AddTags("TagSpecification.2", "fleet", shared, form);
  AddTags("TagSpecification.3", "volume", shared, form);
  return form;
}

FleetResult CreateFleet(const Api& api, const Types& types, const ClassSpec& spec, const LaunchRequest& request,
                        const std::vector<FleetChoice>& choices, const std::string& token) {
  http::Form form = FleetForm(api.options(), spec, request, choices);
  form.emplace_back("ClientToken", token);
  Fault fault;
  const absl::StatusOr<pugi::xml_document> reply = api.Query(kEc2, "CreateFleet", form, &fault);
  if (!reply.ok()) return ReadFault(reply.status(), fault, types, choices);
  FleetResult result = ReadErrors(reply->document_element(), types, choices);
  for (const Xml entry : Items(reply->document_element(), "fleetInstanceSet")) {
    const std::string instance = Text(entry, "instanceIds/item");
    if (instance.empty()) continue;
    const auto concerned = [&](const FleetChoice& choice) { return Concerns(entry, choice); };
    if (std::count_if(choices.begin(), choices.end(), concerned) != 1) {
      return {.status = absl::UnavailableError("ec2:CreateFleet launched " + instance + " but does not say where")};
    }
    const Offering& offering = *std::find_if(choices.begin(), choices.end(), concerned)->offering;
    result.outcome = Outcome::kLaunched;
    result.status = absl::OkStatus();
    result.machine = MachineFor(request, offering);
    result.machine.id = MachineId{offering.zone, instance}.ToString();
    result.machine.launched = api.Now();
  }
  return result;
}

Requirements PoolScope(const std::string& type, const std::string& zone, const std::string& capacity_type) {
  return {{kInstanceTypeLabel, Operator::kIn, {type}},
          {kZoneLabel, Operator::kIn, {zone}},
          {kCapacityTypeLabel, Operator::kIn, {capacity_type}}};
}

}  // namespace stowage::aws
