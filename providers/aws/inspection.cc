#include "providers/aws/inspection.h"

#include <algorithm>

#include "providers/aws/boot_data.h"
#include "providers/aws/findings.h"
#include "providers/aws/permissions.h"
#include "providers/common/minting.h"
#include "providers/common/requests.h"
#include "support/parallel/fan_out.h"
#include "support/text/escape.h"

namespace stowage::aws {
namespace {

constexpr char kCredentialsCheck[] = "CREDENTIALS";
constexpr char kRegionCheck[] = "REGION";
constexpr char kBootCheck[] = "BOOT_DATA";
constexpr char kSubnetsCheck[] = "SUBNETS";
constexpr char kGroupsCheck[] = "SECURITY_GROUPS";
constexpr char kImagesCheck[] = "IMAGES";
constexpr char kProfileCheck[] = "INSTANCE_PROFILE";
constexpr char kReservationsCheck[] = "CAPACITY_RESERVATIONS";
constexpr char kPricesCheck[] = "PRICES";

// Whether AWS can be asked anything more.
bool CheckCredentials(const Api& api, Findings& findings) {
  absl::Status status = api.credentials->Get(api.context).status();
  std::string message = "credentials were found";
  if (status.ok() && findings.thorough()) {
    // This needs no permission. A private network may have no route to it, which stops no launch.
    const absl::StatusOr<pugi::xml_document> who = api.Within(absl::Seconds(15)).Query(kSts, "GetCallerIdentity", {});
    if (who.ok())
      message = "AWS knows the caller as " + OneLine(Text(who->document_element(), "GetCallerIdentityResult/Arn"));
    if (absl::IsUnauthenticated(who.status())) status = who.status();
  }
  status.ok() ? findings.Sound(kCredentialsCheck, message) : findings.Unanswered(kCredentialsCheck, status);
  return status.ok();
}

// `api` is null if AWS cannot be asked.
void CheckNotices(const Api* api, const AwsRegion& region, const RegionState& state, absl::Time now,
                  Findings& findings) {
  const std::string& queue = region.interruption_queue_url;
  if (queue.empty()) {
    return findings.Warn(
        kNoticesCheck, "AWS " + region.name + " has no queue, so spot machines go with no notice",
        "send EventBridge's EC2 events to an SQS queue, and name it as the region's interruptionQueueUrl");
  }
  std::optional<absl::Status> status = state.polls.Find(queue, now);
  if (api != nullptr && (!status || (status->ok() && findings.thorough()))) {
    // Receiving, even with no visibility timeout, would count against a message's deliveries.
    const text::Json query =
        text::Json::Object({{"QueueUrl", queue}, {"AttributeNames", text::Json::Array({"QueueArn"})}});
    status = api->Json(kSqs, "GetQueueAttributes", query, [](document::Value) {});
  }
  if (!status) return;
  if (status->ok()) return findings.Sound(kNoticesCheck, "the queue of " + region.name + " answers");
  findings.Warn(kNoticesCheck, "the queue of " + region.name + " cannot be read: " + std::string(status->message()),
                "check interruptionQueueUrl, and the statement ReceiveNotices of docs/providers/aws-policy.json");
}

class RegionInspector {
 public:
  RegionInspector(const Api& api, Region& region, const ClassSpec& spec, Findings& findings)
      : api_(api), region_(region), spec_(spec), findings_(findings) {}

  void Run() {
    types_ = findings_.Fresh(kRegionCheck, [&](Notes& stale) { return region_.types.Get(api_, stale); });
    if (types_) zones_ = findings_.Fresh(kRegionCheck, [&](Notes& stale) { return region_.zones.Get(api_, stale); });
    if (!zones_) return;
    cluster_ = findings_.Fresh(kBootCheck, [&](Notes& stale) { return region_.cluster.Get(api_, stale); });
    if (cluster_) CheckBootData();
    CheckSubnets();
    const bool has_groups = CheckSecurityGroups();
    CheckImages();
    CheckProfile();
    CheckReservations();
    CheckPrices();
    if (!findings_.thorough()) return;
    if (cluster_ && has_groups) ChooseOffering();
    CheckPermissions(api_, region_, spec_, specimen_, findings_);
    if (cluster_ && cluster_->boot.kind == BootstrapKind::kEks && !specimen_.role.empty()) {
      CheckAccessEntry(api_, *cluster_, spec_, specimen_.role, findings_);
    }
  }

 private:
  // Whether the selector found anything.
  bool Judge(const char* check, const std::string& field, size_t found, bool partial, const std::string& remedy) {
    const std::string subject = spec_.Subject() + field;
    if (found == 0) {
      findings_.FailClass(check, subject + " select nothing in " + api_.region, remedy);
    } else if (partial) {
      findings_.Warn(check, subject + " has a term that selects nothing in " + api_.region,
                     "correct or remove that term");
    } else {
      findings_.Sound(check, subject + " select " + std::to_string(found) + " in " + api_.region);
    }
    return found > 0;
  }

  void CheckBootData() {
    // A type with local disks meets every setting of the class.
    const auto type =
        std::ranges::max_element(*types_, {}, [](const auto& each) { return each.second.local_disk_gigabytes; });
    const LaunchRequest request{
        .offerings = {{.instance_type = type->first, .region = api_.region, .zone = api_.region + "a"}},
        .ticket = providers::MadeUpTicket(cluster_->boot)};
    const auto render = [&](const ClassSpec& spec) {
      return BootData(cluster_->boot, api_.options(), spec, *types_, request, request.offerings.front()).status();
    };
    const absl::Status status = render(spec_);
    if (status.ok()) return findings_.Sound(kBootCheck, "the boot data can be written");
    if (render(PlainClass(api_.options())) == status) {
      return findings_.Fail(kBootCheck, std::string(status.message()), "correct bootstrap in the providers file");
    }
    findings_.FailClass(kClassCheck, std::string(status.message()), "change that setting of the class");
  }

  void CheckSubnets() {
    if (spec_.subnets.empty()) return;
    const auto subnets =
        findings_.Fresh(kSubnetsCheck, [&](Notes& stale) { return region_.subnets.Get(api_, stale, spec_.subnets); });
    if (!subnets) return;
    for (const Subnet& each : subnets->found) {
      if (zones_->contains(each.zone) && (!cluster_ || CanJoinFrom(each, *cluster_))) subnets_.push_back(each);
    }
    // They come in the order of their free addresses, which changes with every launch.
    std::ranges::sort(subnets_, {}, &Subnet::id);
    for (const Subnet& each : subnets_) {
      findings_.Select("subnets", each.id, {{"zone", each.zone}, {"zoneID", zones_->at(each.zone).id}});
    }
    if (subnets_.empty() && !subnets->found.empty()) {
      return findings_.FailClass(kSubnetsCheck,
                                 spec_.Subject() + "subnetSelectorTerms select no subnet that nodes can join from",
                                 "select subnets of the cluster's VPC and IP family, in availability zones");
    }
    const auto full = [](const Subnet& each) { return each.free_addresses <= 0 && !each.ipv6_only; };
    if (!subnets_.empty() && std::ranges::all_of(subnets_, full)) {
      return findings_.Warn(kSubnetsCheck,
                            spec_.Subject() + "its subnets in " + api_.region + " have no free addresses",
                            "select more subnets");
    }
    Judge(kSubnetsCheck, "subnetSelectorTerms", subnets_.size(), subnets->partial,
          "tag the nodes' subnets, or correct the terms");
  }

  // Whether a launch would have what the class asks for.
  bool CheckSecurityGroups() {
    if (spec_.security_groups.empty()) {
      if (api_.options().bootstrap.kind != BootstrapKind::kEks)
        findings_.Sound(kGroupsCheck, "machines get their VPC's default group");
      return true;
    }
    const auto groups = findings_.Fresh(
        kGroupsCheck, [&](Notes& stale) { return region_.security_groups.Get(api_, stale, spec_.security_groups); });
    if (!groups) return false;
    for (const auto& [id, name] : groups->found) findings_.Select("securityGroups", id, {{"name", name}});
    return Judge(kGroupsCheck, "securityGroupSelectorTerms", groups->found.size(), groups->partial,
                 "tag the nodes' security groups, or correct the terms");
  }

  void CheckImages() {
    if (!spec_.alias_version.empty()) {
      if (!cluster_) return;
      if (const absl::Status status = AliasParameters(spec_, cluster_->boot.version).status(); !status.ok()) {
        return findings_.FailClass(kImagesCheck, std::string(status.message()),
                                   "select images by id, name, tags or ssmParameter");
      }
    } else if (spec_.images.empty()) {
      return;
    }
    images_ = findings_.Fresh(kImagesCheck, [&](Notes& stale) { return region_.GetImages(api_, spec_, stale); });
    if (!images_) return;
    // A wildcard may match years of images, of which launches take only the newest of each kind.
    std::set<std::pair<bool, std::string>> kinds;
    for (const Image& each : images_->found) {
      if (!kinds.emplace(each.arm64, each.device).second) continue;
      findings_.Select(
          "images", each.id,
          {{"name", each.name}, {"architecture", each.arm64 ? "arm64" : "amd64"}, {"device", each.device}});
    }
    Judge(kImagesCheck, "amiSelectorTerms", kinds.size(), images_->partial,
          "correct the terms; an image must be available, of the class's system, and by name also of a named owner");
  }

  void CheckProfile() {
    const bool named = !spec_.instance_profile.empty();
    if (!named && spec_.role.empty()) {
      if (api_.options().bootstrap.kind != BootstrapKind::kEks)
        findings_.Sound(kProfileCheck, "machines get no IAM role");
      return;
    }
    const auto get = [&](Notes& stale) {
      return named ? region_.named_profiles.Get(api_, stale, spec_.instance_profile)
                   : region_.role_profiles.Get(api_, stale, spec_.role);
    };
    // A launch takes a named profile on trust.
    const auto profile = findings_.Fresh(kProfileCheck, get, /*needed=*/!named);
    if (!profile) {
      specimen_.instance_profile = spec_.instance_profile;
      return;
    }
    const std::string name = text::Excerpt(profile->name);
    const std::string role = text::Excerpt(profile->role);
    if (profile->state == InstanceProfile::State::kMissing) {
      return findings_.FailClass(
          kProfileCheck, spec_.Subject() + "IAM has no " + (named ? "instance profile " + name : "role " + role),
          "create it, or correct its name in the class");
    }
    if (role.empty()) {
      return findings_.FailClass(kProfileCheck, spec_.Subject() + "the instance profile " + name + " holds no role",
                                 "add the nodes' role to it, or name that as the class's role");
    }
    specimen_.role = profile->role;
    if (profile->state == InstanceProfile::State::kToBeMade) {
      return findings_.Sound(kProfileCheck, "the first launch will make an instance profile for the role " + role);
    }
    specimen_.instance_profile = profile->name;
    findings_.Select("instanceProfiles", profile->name, {{"role", profile->role}});
    findings_.Sound(kProfileCheck, "the instance profile " + name + " holds the role " + role);
  }

  void CheckReservations() {
    if (spec_.reservations.empty()) return;
    const auto get = [&](Notes& stale) { return region_.reservations.Get(api_, stale, spec_.reservations); };
    const auto reservations = findings_.Fresh(kReservationsCheck, get, /*needed=*/false);
    if (!reservations) return;
    for (const Reservation& each : *reservations) {
      findings_.Select(
          "capacityReservations", each.id,
          {{"instanceType", each.type}, {"zone", each.zone}, {"type", each.block ? kCapacityBlock : "default"}});
    }
  }

  void CheckPrices() {
    Notes stale;
    const absl::Status on_demand = region_.GetOnDemandPrices(api_, spec_.windows(), stale).status();
    const absl::Status spot = region_.spot_prices.Get(api_, stale, spec_.windows()).status();
    if (!on_demand.ok()) {
      findings_.Warn(
          kPricesCheck,
          "on-demand prices are built-in estimates, for the common families only: " + std::string(on_demand.message()),
          absl::IsUnimplemented(on_demand) ? "give pools a choice of those families"
                                           : "allow pricing:GetProducts, and a route to the Pricing API");
    }
    if (!spot.ok()) {
      findings_.Warn(kPricesCheck, "spot offerings are left out: " + std::string(spot.message()),
                     "allow ec2:DescribeSpotPriceHistory");
    }
    for (const std::string& note : stale)
      findings_.Warn(kPricesCheck, note, "check that the controller can still make that call");
    if (on_demand.ok() && spot.ok() && stale.empty())
      findings_.Sound(kPricesCheck, "on-demand and spot prices are AWS's own");
  }

  // A small, current type, as one that the class's settings are least likely to rule out.
  void ChooseOffering() {
    if (!images_ || subnets_.empty()) return;
    const Subnet& subnet = *std::ranges::max_element(subnets_, {}, &Subnet::free_addresses);
    const auto rank = [](const TypeInfo& type) {
      return std::tuple(type.xen, !type.name.starts_with('m'), type.hardware.vcpus < 2, type.hardware.vcpus);
    };
    const TypeInfo* best = nullptr;
    for (const auto& [name, type] : *types_) {
      if (!type.on_demand || !zones_->at(subnet.zone).types.contains(name) || ImageFor(images_->found, type) == nullptr)
        continue;
      if (best == nullptr || rank(type) < rank(*best)) best = &type;
    }
    if (best == nullptr) return;
    specimen_.offering = {
        .instance_type = best->name, .region = api_.region, .zone = subnet.zone, .node_class = spec_.name};
    specimen_.subnet = subnet.id;
  }

  const Api& api_;
  Region& region_;
  const ClassSpec& spec_;
  Findings& findings_;
  // Each is null or empty until it is known.
  std::shared_ptr<const Types> types_;
  std::shared_ptr<const std::map<std::string, Zone>> zones_;
  std::shared_ptr<const Cluster> cluster_;
  std::shared_ptr<const Images> images_;
  std::vector<Subnet> subnets_;
  Specimen specimen_;
};

bool HasClassFault(const Inspection& part) {
  return std::ranges::any_of(part.findings, [](const Finding& each) { return !each.node_class.empty(); });
}

void AppendPart(Inspection part, Inspection& all) {
  std::ranges::move(part.selections, std::back_inserter(all.selections));
  std::ranges::move(part.findings, std::back_inserter(all.findings));
}

}  // namespace

Inspection InspectSetUp(const Api& api, RegionStates& regions, const InspectRequest& request) {
  const AwsOptions& options = api.options();
  const std::string class_name = providers::ClassFor(kProviderName, request.node_classes).name;
  Findings account("", class_name, request.thorough);
  const bool signed_in = CheckCredentials(api, account);
  const absl::StatusOr<ClassSpec> spec = ReadClass(request.node_classes, options);
  if (!spec.ok()) {
    account.FailClass(kClassCheck, std::string(spec.status().message()), "correct that field of the class");
  } else if (const std::optional<ClassFlaw> flaw = FlawOf(*spec, options)) {
    account.FailClass(kClassCheck, flaw->message, flaw->remedy);
  } else {
    account.Sound(kClassCheck, spec->Subject() + "its settings suit the bootstrap");
  }
  if (signed_in && request.thorough) CheckSpotRole(api.Within(absl::Seconds(15)), account);

  const auto inspect = [&](size_t i, const CallContext& context) {
    const AwsRegion& region = options.regions[i];
    const Api local{api.transport, api.credentials, region.name, context};
    RegionState& state = regions.at(region.name);
    Findings findings(region.name, class_name, request.thorough);
    if (!CanJoinFrom(region.name, options)) {
      findings.Warn(kRegionCheck,
                    "nothing is launched in " + region.name + ", as an EKS cluster's nodes must be in its own VPC",
                    "remove the region from the providers file");
      return findings.Take();
    }
    CheckNotices(signed_in ? &local : nullptr, region, state, api.TimerNow(), findings);
    if (signed_in && spec.ok()) RegionInspector(local, state.facts, *spec, findings).Run();
    return findings.Take();
  };
  // The grace lets a region whose time has run out still say what it found.
  std::vector<absl::StatusOr<Inspection>> parts =
      parallel::FanOut(absl::Seconds(2))
          .Run<Inspection>(options.regions.size(), request.context, options.region_timeout, /*first_success=*/false,
                           inspect);

  // A class is at fault only if it can launch nowhere.
  bool may_launch = false;
  for (size_t i = 0; i < parts.size(); ++i) {
    may_launch =
        may_launch || (CanJoinFrom(options.regions[i].name, options) && (!parts[i].ok() || !HasClassFault(*parts[i])));
  }
  Inspection all = account.Take();
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].ok()) {
      Findings silent(options.regions[i].name, class_name, request.thorough);
      silent.Unanswered(kRegionCheck, parts[i].status());
      parts[i] = silent.Take();
    }
    for (Finding& each : parts[i]->findings) {
      if (may_launch && !each.node_class.empty()) each.verdict = Finding::Verdict::kWarning;
    }
    AppendPart(*std::move(parts[i]), all);
  }
  return all;
}

}  // namespace stowage::aws
