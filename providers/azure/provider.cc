// The CloudProvider: regions and their caches.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "providers/azure/drift.h"
#include "providers/azure/inspection.h"
#include "providers/azure/launch.h"
#include "providers/azure/offerings.h"
#include "providers/azure/spot_watch.h"
#include "providers/azure/sweeper.h"
#include "providers/common/answers.h"
#include "providers/common/shortages.h"
#include "support/cache/cached.h"
#include "support/cache/troubles.h"
#include "support/parallel/fan_out.h"
#include "support/text/escape.h"
#include "support/text/strings.h"

namespace stowage::azure {
namespace {

// It holds up a listing of machines that is complete without it.
constexpr absl::Duration kLongestDriftLookUp = absl::Seconds(15);
constexpr char kCannotList[] = "cannot list its machines";

struct Region {
  Region(Arm& arm, const AzureOptions& options, const AzureRegion& region)
      : name(region.name),
        settings(region),
        fleet(options.aks ? MakeAksFleet(arm, options, *options.aks) : MakeVmFleet(arm, options, region)),
        skus("Azure's sizes in " + name, options.catalog_lifetime),
        prices("Azure's prices in " + name, options.catalog_lifetime),
        allowances("Azure's quotas in " + name, absl::Minutes(1)),
        networks("the networks of Azure's machines in " + name, absl::Minutes(10)) {}

  cache::Cached<Image>& ImageNamed(const std::string& id) {
    const std::lock_guard lock(mutex);
    return images.try_emplace(id, "the image " + id, absl::Minutes(5)).first->second;
  }

  const std::string name;
  const AzureRegion& settings;
  const std::unique_ptr<Fleet> fleet;
  cache::Cached<Skus> skus;
  cache::Cached<Prices> prices;
  cache::Cached<Allowances> allowances;
  cache::Cached<Networks> networks;
  std::mutex mutex;  // guards the rest
  std::map<std::string, cache::Cached<Image>> images;
};

class AzureProvider final : public CloudProvider {
 public:
  explicit AzureProvider(AzureOptions options)
      : options_(std::move(options)), arm_(options_), price_client_(options_.http) {
    for (const AzureRegion& region : options_.regions)
      regions_.push_back(std::make_unique<Region>(arm_, options_, region));
  }

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    if (absl::Status status = http::CheckContext(request.context); !status.ok()) return status;
    const absl::StatusOr<NodeSettings> settings = ReadNodeSettings(request.node_classes, options_);
    if (!settings.ok()) return settings.status();
    auto parts = InEachRegion<Inventory>(request.context, [&](Region& region, const CallContext& context) {
      return RegionOfferings(region, *settings, context);
    });
    if (providers::NoneAnswered(parts)) return parts.front().status();
    Inventory all = providers::JoinRegions("Azure's", options_.regions, std::move(parts));
    troubles_.AddTo(all.notes);
    shortages_.Apply(all, TimerNow());
    return all;
  }

  LaunchResult Launch(const LaunchRequest& request) override {
    if (request.idempotency_key.empty() || request.offerings.empty()) {
      return {.machine = absl::InvalidArgumentError("a launch needs an idempotency key and an offering")};
    }
    Region* region = RegionNamed(request.offerings.front().region);
    if (region == nullptr) {
      return {.machine = absl::InvalidArgumentError("azure: not one of the provider's regions: " +
                                                    text::Excerpt(request.offerings.front().region))};
    }
    std::vector<std::string> notes;
    const auto skus = SkusOf(*region, request.context, notes);
    if (!skus.ok()) return {.machine = NotOfAMachine(skus.status())};
    absl::StatusOr<NodeSettings> settings = ReadNodeSettings(request.node_classes, options_);
    if (!settings.ok()) return {.machine = settings.status()};
    if (absl::Status status = Resolve(*region, request.context, *settings, notes); !status.ok()) return {status};
    const std::string name = MachineName(options_.cluster, request.idempotency_key);
    const providers::NameLocks::Guard turn(names_, name, request.context);
    if (!turn.status().ok()) return {.machine = turn.status()};

    LaunchResult result = LaunchMachine({options_, arm_, *region->fleet, **skus, *settings}, name, request);
    sweeper_.NoteLaunch(request.idempotency_key, result.machine.status());
    shortages_.Add(result.shortages, TimerNow());
    region->allowances.Expire();
    if (result.machine.ok()) spot_.NoteLaunch(*result.machine);
    return result;
  }

  absl::Status Terminate(const MachineRequest& request) override {
    const absl::StatusOr<Instance> instance = Find(request);
    if (!instance.ok()) return instance.status();
    Region& region = *RegionNamed(instance->machine.region);
    spot_.NoteTermination(instance->machine.id);
    sweeper_.NoteTermination(instance->machine.idempotency_key);
    if (instance->deleting) return absl::OkStatus();
    region.allowances.Expire();
    return region.fleet->Delete(instance->name, request.context);
  }

  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override {
    const absl::StatusOr<Instance> instance = Find(request);
    if (!instance.ok()) return instance.status();
    return instance->machine;
  }

  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    const auto parts = InEachRegion<std::vector<Instance>>(
        request.context, [&](Region& region, const CallContext& context) -> absl::StatusOr<std::vector<Instance>> {
          absl::StatusOr<Listing> listing = List(region, context);
          if (!listing.ok()) return listing.status();
          absl::Status doubt = MarkDriftFromClass(region, request.node_classes, context, listing->instances);
          doubt.Update(MarkDriftFromCluster(context, listing->instances));
          Note(region, "cannot tell drift", doubt);
          return std::move(listing->instances);
        });
    for (size_t i = 0; i < parts.size(); ++i) Note(*regions_[i], kCannotList, parts[i].status());
    if (providers::NoneAnswered(parts)) return parts.front().status();
    return providers::JoinMachines(options_.regions, parts);
  }

  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override {
    if (absl::Status status = http::CheckContext(request.context); !status.ok()) return status;
    const auto parts = InEachRegion<bool>(request.context, [&](Region& region, const CallContext& context) {
      if (!spot_.IsListingDue(region.name, TimerNow())) return absl::StatusOr<bool>(false);
      const absl::Status status = List(region, context).status();
      Note(region, kCannotList, status);
      return status.ok() ? absl::StatusOr<bool>(true) : status;
    });
    if (providers::NoneAnswered(parts)) return parts.front().status();
    std::vector<Interruption> notices;
    for (const auto& [id, region] : spot_.TakeSuspects()) {
      // A listing can lag behind a launch, and lacks a machine whose tags were edited.
      const absl::StatusOr<Instance> found = RegionNamed(region)->fleet->Find(id, request.context);
      const bool going =
          found.ok() ? found->machine.state == MachineState::kTerminating : absl::IsNotFound(found.status());
      if (!going && (!found.ok() || found->cluster == options_.cluster)) continue;
      if (spot_.Forget(id) && going) notices.push_back({.machine_id = id, .when = cache::TimeOfDay(options_.clock)});
    }
    return notices;
  }

  absl::StatusOr<Inspection> Inspect(const InspectRequest& request) override {
    return InspectSetUp(arm_, options_, request);
  }

  absl::Status Sweep(const SweepRequest& request) override {
    const auto parts = InEachRegion<bool>(request.context, [&](Region& region, const CallContext& context) {
      Sweeper::Result result = sweeper_.Sweep(*region.fleet, request.everything, context);
      // On a timer, what is spared would be the same error again and again.
      Note(region, "keeps the leftovers of failed launches", result.spared);
      if (request.everything) result.failure.Update(result.spared);
      return result.failure.ok() ? absl::StatusOr<bool>(true) : result.failure;
    });
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].ok()) continue;
      return {parts[i].status().code(),
              "Azure's " + regions_[i]->name +
                  " cannot delete the leftovers of failed launches: " + std::string(parts[i].status().message())};
    }
    return absl::OkStatus();
  }

 private:
  template <typename T, typename Call>
  providers::Answers<T> InEachRegion(const CallContext& context, const Call& call) {
    return parallel::FanOut().Run<T>(regions_.size(), context, options_.region_timeout, /*first_success=*/false,
                                     [&](size_t i, const CallContext& own) { return call(*regions_[i], own); });
  }

  absl::Time TimerNow() const { return cache::TimerNow(options_.clock); }

  Region* RegionNamed(const std::string& name) const {
    const auto found =
        std::find_if(regions_.begin(), regions_.end(), [&](const auto& each) { return each->name == name; });
    return found == regions_.end() ? nullptr : found->get();
  }

  absl::StatusOr<std::shared_ptr<const Skus>> SkusOf(Region& region, const CallContext& context,
                                                     std::vector<std::string>& notes) {
    return region.skus.Get(TimerNow(), context, notes, [&] { return FetchSkus(arm_, region.name, context); });
  }

  absl::StatusOr<std::shared_ptr<const AksFacts>> ClusterFacts(const CallContext& context,
                                                               std::vector<std::string>& notes) {
    return aks_.Get(TimerNow(), context, notes, [&] { return FetchAksFacts(arm_, *options_.aks, context); });
  }

  // Adds what Azure says of the cluster and of the class's images.
  absl::Status Resolve(Region& region, const CallContext& context, NodeSettings& settings,
                       std::vector<std::string>& notes) {
    if (options_.aks) {
      const auto facts = ClusterFacts(context, notes);
      if (facts.ok()) settings.aks = **facts;
      return NotOfAMachine(facts.status());
    }
    for (const std::string& id : settings.image_ids) {
      const auto image = region.ImageNamed(id).Get(TimerNow(), context, notes,
                                                   [&] { return FetchImage(arm_, id, region.name, context); });
      if (!image.ok()) return image.status();
      if (const std::string misfit = settings.MisfitOf(**image); misfit.empty()) {
        settings.images.push_back(**image);
      } else {
        notes.push_back(fmt::format("Azure's {} offers no size for the image {}, which {}", region.name, id, misfit));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Inventory> RegionOfferings(Region& region, NodeSettings settings, const CallContext& context) {
    std::vector<std::string> notes;
    if (absl::Status status = Resolve(region, context, settings, notes); !status.ok()) return status;
    const auto skus = SkusOf(region, context, notes);
    if (!skus.ok()) return skus.status();
    const auto prices = region.prices.Get(TimerNow(), context, notes,
                                          [&] { return FetchPrices(price_client_, options_, region.name, context); });
    if (!prices.ok()) return prices.status();
    const auto allowances =
        region.allowances.Get(TimerNow(), context, notes, [&] { return FetchAllowances(arm_, region.name, context); });
    if (!allowances.ok()) {
      notes.push_back("Azure's quotas in " + region.name +
                      " are not known: " + std::string(allowances.status().message()));
    }
    Inventory inventory = OfferingsOf(region.name, **skus, **prices, allowances.ok() ? **allowances : Allowances(),
                                      settings, cache::TimeOfDay(options_.clock));
    inventory.notes = std::move(notes);
    return inventory;
  }

  // Only this cluster's machines, and only those with an id.
  absl::StatusOr<Listing> List(Region& region, const CallContext& context) {
    absl::StatusOr<Listing> listing = region.fleet->List(context);
    if (listing.ok()) {
      std::erase_if(listing->instances,
                    [&](const Instance& each) { return each.cluster != options_.cluster || each.machine.id.empty(); });
    }
    spot_.NoteListing(region.name, listing, TimerNow());
    return listing;
  }

  // These two return what could not be compared, if anything.
  absl::Status MarkDriftFromCluster(CallContext context, std::vector<Instance>& instances) {
    if (!options_.aks || instances.empty()) return absl::OkStatus();
    context.deadline = std::min(context.deadline, absl::Now() + kLongestDriftLookUp);
    std::vector<std::string> stale;
    const auto facts = ClusterFacts(context, stale);
    for (Instance& each : instances) {
      if (each.machine.drift.empty()) each.machine.drift = DriftFromCluster(each, facts.ok() ? facts->get() : nullptr);
    }
    return stale.empty() ? facts.status() : absl::UnavailableError(stale.front());
  }

  absl::Status MarkDriftFromClass(Region& region, const std::vector<NodeClass>& classes, CallContext context,
                                  std::vector<Instance>& instances) {
    std::map<const NodeClass*, std::vector<Instance*>> members;
    for (Instance& each : instances) {
      if (const NodeClass* node_class = ClassOf(each.machine, classes)) members[node_class].push_back(&each);
    }
    if (members.empty()) return absl::OkStatus();
    context.deadline = std::min(context.deadline, absl::Now() + kLongestDriftLookUp);
    std::vector<std::string> stale;
    const auto known =
        region.networks.Get(TimerNow(), context, stale, [&] { return region.fleet->ListNetworks(context); });
    absl::Status doubt = stale.empty() ? known.status() : absl::UnavailableError(stale.front());
    const std::shared_ptr<const Networks> networks = doubt.ok() ? *known : std::make_shared<const Networks>();
    for (const auto& [node_class, machines] : members) {
      const absl::StatusOr<NodeSettings> settings = ReadNodeSettings({*node_class}, options_);
      doubt.Update(settings.status());
      if (!settings.ok()) continue;
      for (Instance* each : machines) each->machine.drift = DriftOf(*each, *networks, *settings, region.settings);
    }
    return doubt;
  }

  void Note(const Region& region, const char* failure, const absl::Status& outcome) {
    troubles_.Set("Azure's " + region.name + " " + failure, outcome);
  }

  // Only this cluster's machines are found.
  absl::StatusOr<Instance> Find(const MachineRequest& request) {
    for (const std::unique_ptr<Region>& region : regions_) {
      absl::StatusOr<Instance> instance = region->fleet->Find(request.id, request.context);
      if (instance.ok() ? instance->cluster == options_.cluster && instance->machine.region == region->name
                        : !absl::IsNotFound(instance.status())) {
        return instance;
      }
    }
    return absl::NotFoundError("azure: the cluster has no machine " + text::Excerpt(request.id));
  }

  const AzureOptions options_;
  Arm arm_;
  http::Client price_client_;
  std::vector<std::unique_ptr<Region>> regions_;
  providers::Shortages shortages_;
  cache::Troubles troubles_;
  providers::NameLocks names_;  // of machines being launched or swept
  Sweeper sweeper_{options_, names_};
  SpotWatch spot_;
  cache::Cached<AksFacts> aks_{"the AKS cluster's settings", absl::Minutes(1)};
};

// These settings go into URLs and filters as they are.
absl::Status CheckOptions(const AzureOptions& options) {
  absl::Status status;
  const auto check = [&](const std::string& field, const std::string& text, std::string_view punctuation) {
    if (text.empty()) status.Update(absl::InvalidArgumentError("azure: " + field + " is missing"));
    if (text::MadeOf(text, punctuation) && !text.ends_with('.') && !text.starts_with('-')) return;
    status.Update(absl::InvalidArgumentError("azure: " + field + " \"" + text::Excerpt(text) + "\" is malformed"));
  };
  check("cluster", options.cluster, "-_.");
  check("subscriptionId (or AZURE_SUBSCRIPTION_ID)", options.subscription_id, "-");
  check("adminUsername", options.admin_username, "-_");
  if (options.regions.empty()) check("regions", "", "");
  std::set<std::string> names;
  for (const AzureRegion& region : options.regions) {
    check("a region's name", region.name, "");
    if (!region.resource_group.empty()) check("resourceGroup", region.resource_group, "-_.()");
    if (!names.insert(region.name).second) status.Update(absl::InvalidArgumentError("azure: a region is listed twice"));
  }
  if (!options.default_spec_json.empty()) {
    const absl::StatusOr<NodeSettings> settings = ReadNodeSettings({}, options);
    status.Update(settings.ok() ? CheckSettings(options, *settings) : settings.status());
  }
  if (!options.aks) return status;
  check("aks.resourceGroup", options.aks->resource_group, "-_.()");
  check("aks.name", options.aks->name, "-_");
  check("aks.agentPool", options.aks->agent_pool, "");
  const auto has_own_network = [](const AzureRegion& region) {
    return region.public_ip || !region.network_security_group_id.empty() || !region.load_balancer_pool_ids.empty() ||
           !region.nat_gateway_id.empty() || region.forced_tunneling;
  };
  if (options.regions.size() != 1 || has_own_network(options.regions.front()) ||
      options.bootstrap.kind != BootstrapKind::kNone) {
    status.Update(
        absl::InvalidArgumentError("azure: aks takes exactly one region, and no bootstrap, publicIp, "
                                   "networkSecurityGroupId, loadBalancerPoolIds, natGatewayId or forcedTunneling"));
  }
  return status;
}

}  // namespace
}  // namespace stowage::azure

namespace stowage {

absl::StatusOr<std::unique_ptr<CloudProvider>> MakeAzureProvider(AzureOptions options) {
  azure::ReadEnvironment(options);
  for (AzureRegion& region : options.regions) absl::AsciiStrToLower(&region.name);
  AzureEndpoints& endpoints = options.endpoints;
  for (std::string* url : {&endpoints.management, &endpoints.login, &endpoints.prices, &endpoints.metadata}) {
    while (url->ends_with('/')) url->pop_back();
  }
  if (absl::Status status = azure::CheckOptions(options); !status.ok()) return status;
  return std::make_unique<azure::AzureProvider>(std::move(options));
}

}  // namespace stowage
