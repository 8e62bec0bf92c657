#include "providers/aws/launcher.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "providers/aws/boot_data.h"
#include "providers/aws/machines.h"
#include "support/text/escape.h"
#include "support/text/fingerprint.h"

namespace stowage::aws {
namespace {

using FleetOutcome = FleetResult::Outcome;

// Each offering has boot data of its own in the request. EC2 allows 50 offerings, and states no limit in bytes.
constexpr size_t kMostOfferingsPerFleet = 20;
constexpr size_t kMostBootDataPerFleet = 96 * 1024;
constexpr int kMostTriesPerFleet = 6;
constexpr size_t kLongestTagValue = 256;
constexpr absl::Duration kLongestSearchForEarlier = absl::Seconds(20);

// A fleet has one region and capacity type, and names each type and zone once. A capacity block needs its own.
bool FitsIn(const std::vector<FleetChoice>& fleet, const Offering& offering) {
  size_t bytes = 0;
  for (const FleetChoice& choice : fleet) {
    const Offering& other = *choice.offering;
    if (other.region != offering.region || other.capacity_type != offering.capacity_type || IsCapacityBlock(other) ||
        IsCapacityBlock(offering) || (other.instance_type == offering.instance_type && other.zone == offering.zone)) {
      return false;
    }
    bytes += choice.boot_data.size();
  }
  return fleet.size() < kMostOfferingsPerFleet && bytes < kMostBootDataPerFleet;
}

absl::Status CheckRequest(const LaunchRequest& request, const ClassSpec& spec, const RegionStates& regions,
                          const AwsOptions& options) {
  if (request.idempotency_key.empty()) return absl::InvalidArgumentError("a launch needs an idempotency key");
  if (request.offerings.empty()) return absl::InvalidArgumentError("a launch needs an offering");
  if (std::max({request.idempotency_key.size(), request.name.size(), request.pool.size()}) > kLongestTagValue) {
    return absl::InvalidArgumentError("a launch's key, name and pool must each fit a tag of 256 characters");
  }
  for (const Offering& offering : request.offerings) {
    const std::string subject = "the offering " + text::Excerpt(offering.id);
    const bool reserved = offering.labels.contains(kReservationLabel);
    const bool sold = reserved ? offering.capacity_type == kReserved
                               : offering.capacity_type == kSpot || offering.capacity_type == kOnDemand;
    if (!sold || !regions.contains(offering.region)) {
      return absl::InvalidArgumentError(subject + " is not one of this provider's");
    }
    if (offering.node_class != spec.name) return absl::InvalidArgumentError(subject + " is for another node class");
    if (!CanJoinFrom(offering.region, options)) {
      return absl::InvalidArgumentError(subject + " is outside the EKS cluster's region");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Machine>> FindEarlier(const Api& api, const std::string& key,
                                                   const std::set<std::string>& regions) {
  for (const std::string& region : regions) {
    const absl::StatusOr<std::vector<Instance>> found =
        FindInstances(api.In(region).Within(kLongestSearchForEarlier),
                      {{std::string("tag:") + kLaunchTag, {text::Fingerprint(key)}}});
    if (!found.ok()) return found.status();
    if (!found->empty()) return std::optional(found->front().machine);
  }
  return std::optional<Machine>();
}

// The subnet that the plan counted addresses in, while the class still selects it; else the zone's roomiest.
const Subnet* SubnetFor(const Offering& offering, const std::vector<Subnet>& subnets, const Cluster& cluster) {
  const std::string* planned = FindLabel(offering.labels, kSubnetLabel);
  const Subnet* chosen = nullptr;
  for (const Subnet& subnet : subnets) {
    if (subnet.zone != offering.zone || !CanJoinFrom(subnet, cluster)) continue;
    if (chosen == nullptr || (planned != nullptr && subnet.id == *planned)) chosen = &subnet;
  }
  return chosen;
}

// The fleet that starts with the request's offering at `start`.
absl::StatusOr<std::vector<FleetChoice>> NextFleet(const Api& api, Region& region, const ClassSpec& spec,
                                                   const LaunchRequest& request, size_t start) {
  Notes ages;
  const Known<Types> types = region.types.Get(api, ages);
  if (!types.ok()) return types.status();
  const Known<Cluster> cluster = region.cluster.Get(api, ages);
  if (!cluster.ok()) return cluster.status();
  const Known<Subnets> subnets = region.subnets.Get(api, ages, spec.subnets);
  if (!subnets.ok()) return subnets.status();
  const absl::StatusOr<std::string> profile = region.EnsureInstanceProfile(api, spec);
  if (!profile.ok()) return profile.status();
  std::vector<FleetChoice> fleet;
  for (size_t i = start; i < request.offerings.size() && FitsIn(fleet, request.offerings[i]); ++i) {
    const Offering& offering = request.offerings[i];
    const Subnet* subnet = SubnetFor(offering, (*subnets)->found, **cluster);
    if (subnet == nullptr) {
      return absl::InvalidArgumentError(spec.Subject() + "no subnet matches in " + text::Excerpt(offering.zone));
    }
    absl::StatusOr<LaunchTemplate> draft = DraftTemplate(api, region, spec, offering, *profile);
    if (!draft.ok()) return draft.status();
    const absl::StatusOr<std::string> boot =
        BootData((*cluster)->boot, api.options(), spec, **types, request, offering);
    if (!boot.ok()) return boot.status();
    fleet.push_back({&offering, subnet->id, *std::move(draft), absl::Base64Escape(*boot)});
  }
  return fleet;
}

void NoteSpotRole(const Api& api, const FleetResult& result, RegionState& region) {
  if (result.misses_spot_role) {
    region.incidents.Replace(kSpotRole,
                             "AWS " + api.region + ": spot is unavailable, as the account lacks the role " + kSpotRole +
                                 "; " + kHowToMakeSpotRole,
                             api.TimerNow());
  } else if (result.machine.capacity_type == kSpot) {
    region.incidents.Erase(kSpotRole);
  }
}

}  // namespace

absl::StatusOr<Machine> Launcher::Launch(const Api& api, LaunchRequest request, std::vector<Shortage>& shortages) {
  const std::string& key = request.idempotency_key;
  const providers::NameLocks::Guard turn(keys_in_flight_, key, api.context);
  if (!turn.status().ok()) return turn.status();
  const absl::StatusOr<ClassSpec> spec = ReadClass(request.node_classes, api.options());
  if (!spec.ok()) return spec.status();
  if (absl::Status status = CheckRequest(request, *spec, *regions_, api.options()); !status.ok()) return status;
  if (const std::optional<ClassFlaw> flaw = FlawOf(*spec, api.options())) {
    return absl::InvalidArgumentError(flaw->message + "; " + flaw->remedy);
  }

  std::set<std::string> regions;
  for (const Offering& offering : request.offerings) regions.insert(offering.region);
  const absl::Time asked = api.TimerNow();
  const absl::StatusOr<std::optional<Machine>> earlier = FindEarlier(api, key, regions);
  if (earlier.ok() && earlier->has_value()) return **earlier;
  // A search fails while any zone is down, which is when machines are most needed. Client tokens alone keep a launch
  // single, but only within a region.
  if (!earlier.ok() && (regions.size() > 1 || !MayBeOutage(earlier.status()))) return earlier.status();
  const absl::Time searched = earlier.ok() ? asked : absl::InfinitePast();
  if (!request.ticket.token.empty()) request.ticket = tickets_.Add(key, request.ticket, asked);

  const std::string stem = text::Fingerprint(api.options().cluster + "\n" + key) + "-";
  absl::Status refusal;
  for (size_t next = 0, number = 0; next < request.offerings.size(); ++number) {
    const Api local = api.In(request.offerings[next].region);
    RegionState& region = regions_->at(local.region);
    const absl::StatusOr<std::vector<FleetChoice>> fleet = NextFleet(local, region.facts, *spec, request, next);
    if (!fleet.ok()) return fleet.status();
    next += fleet->size();
    FleetResult result = TryFleet(local, *spec, request, *fleet, stem + std::to_string(number), searched);
    shortages.insert(shortages.end(), result.shortages.begin(), result.shortages.end());
    region.facts.ExpireUsage();
    NoteSpotRole(local, result, region);
    if (result.outcome == FleetOutcome::kLaunched) {
      launched_.Add(result.machine.id, true, api.TimerNow());
      if (const std::optional<MachineId> id = MachineId::Parse(result.machine.id)) region.roster.Add(*id);
      return std::move(result.machine);
    }
    if (result.outcome != FleetOutcome::kRefused) return result.status;
    if (refusal.ok() || absl::IsResourceExhausted(refusal)) refusal = result.status;
  }
  return refusal;
}

FleetResult Launcher::TryFleet(const Api& api, const ClassSpec& spec, const LaunchRequest& request,
                               const std::vector<FleetChoice>& choices, const std::string& token_stem,
                               absl::Time searched) {
  RegionState& region = regions_->at(api.region);
  Notes ages;
  const Known<Types> types = region.facts.types.Get(api, ages);
  if (!types.ok()) return {.status = types.status()};

  FleetResult result;
  // EC2 would only replay its answers to the tokens before this one.
  const std::string chain = api.region + " " + token_stem;
  int spent = tokens_spent_.Find(chain, api.TimerNow()).value_or(0);
  for (int tries = 0; tries < kMostTriesPerFleet; ++tries) {
    if (absl::Status status = api.Wait(absl::Milliseconds(500) * tries); !status.ok()) return {.status = status};
    for (const FleetChoice& choice : choices) {
      if (absl::Status status = region.templates.Ensure(api, choice.launch_template); !status.ok()) {
        return {.status = status};
      }
    }
    const std::string token = token_stem + "-" + std::to_string(spent);
    result = CreateFleet(api, **types, spec, request, choices, token);
    if (result.misses_template) {
      for (const FleetChoice& choice : choices) region.templates.Forget(choice.launch_template.name);
    }
    if (result.outcome == FleetOutcome::kTemplateMissing) continue;
    if (result.outcome == FleetOutcome::kTokenTaken) {
      const absl::Time now = api.TimerNow();
      result.status =
          absl::UnavailableError("a launch with this key may have made a machine that EC2 does not show yet");
      if (searched < tokens_taken_.Add(api.region + " " + token, now, now) + kSlowestAppearance) return result;
    } else if (result.outcome != FleetOutcome::kRefusedInPassing) {
      return result;
    }
    tokens_spent_.Replace(chain, ++spent, api.TimerNow());
  }
  if (result.outcome == FleetOutcome::kTemplateMissing) result.status = absl::UnavailableError(result.status.message());
  return result;
}

}  // namespace stowage::aws
