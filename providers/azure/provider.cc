// The CloudProvider: regions, caches, and the watch on spot machines.
#include <algorithm>
#include <future>
#include <set>

#include "absl/strings/ascii.h"
#include "providers/azure/launch.h"
#include "providers/azure/offerings.h"
#include "providers/cache/cached.h"
#include "providers/cache/shortages.h"

namespace stowage::azure {
namespace {

constexpr absl::Duration kSweepInterval = absl::Minutes(10);
// Longer than any launch that is still being retried.
constexpr absl::Duration kAbandonedAfter = absl::Minutes(30);

struct Region {
  Region(Arm& arm, const AzureOptions& options, const AzureRegion& region)
      : name(region.name),
        fleet(options.aks ? MakeAksFleet(arm, options, *options.aks) : MakeVmFleet(arm, options, region)),
        skus("Azure's sizes in " + name, options.catalog_lifetime),
        prices("Azure's prices in " + name, options.catalog_lifetime),
        allowances("Azure's quotas in " + name, absl::Minutes(1)) {}

  const std::string name;
  const std::unique_ptr<Fleet> fleet;
  cache::Cached<Skus> skus;
  cache::Cached<Prices> prices;
  cache::Cached<Allowances> allowances;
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
    const absl::StatusOr<NodeSettings> settings = ReadNodeSettings(request.node_classes, options_.aks.has_value());
    if (!settings.ok()) return settings.status();
    auto parts = InEachRegion<Inventory>(request.context, [&](Region& region, const CallContext& context) {
      return RegionOfferings(region, *settings, context);
    });
    if (NoneAnswered(parts)) return parts.front().status();
    Inventory all;
    std::set<std::string> types;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!parts[i].ok()) {
        all.notes.push_back("Azure's " + regions_[i]->name +
                            " is left out: " + std::string(parts[i].status().message()));
        continue;
      }
      for (InstanceType& type : parts[i]->instance_types) {
        if (types.insert(type.name).second) all.instance_types.push_back(std::move(type));
      }
      std::move(parts[i]->offerings.begin(), parts[i]->offerings.end(), std::back_inserter(all.offerings));
      std::move(parts[i]->quotas.begin(), parts[i]->quotas.end(), std::back_inserter(all.quotas));
      std::move(parts[i]->notes.begin(), parts[i]->notes.end(), std::back_inserter(all.notes));
    }
    shortages_.Apply(all, options_.clock());
    return all;
  }

  LaunchResult Launch(const LaunchRequest& request) override {
    if (request.idempotency_key.empty() || request.offerings.empty()) {
      return {.machine = absl::InvalidArgumentError("a launch needs an idempotency key and an offering")};
    }
    Region* region = RegionNamed(request.offerings.front().region);
    if (region == nullptr) {
      return {.machine = absl::InvalidArgumentError("azure: not one of the provider's regions: " +
                                                    document::Printable(request.offerings.front().region))};
    }
    std::vector<std::string> notes;
    const auto skus = SkusOf(*region, request.context, notes);
    if (!skus.ok()) return {.machine = skus.status()};
    const std::string name = MachineName(options_.cluster, request.idempotency_key);
    const NameLocks::Guard turn(names_, name, request.context);
    if (!turn.status().ok()) return {.machine = turn.status()};

    LaunchResult result = LaunchMachine({options_, arm_, *region->fleet, **skus}, name, request);
    shortages_.Add(result.shortages, options_.clock());
    region->allowances.Expire();
    if (result.machine.ok()) Watch(*result.machine);
    return result;
  }

  absl::Status Terminate(const MachineRequest& request) override {
    const absl::StatusOr<Instance> instance = Find(request);
    if (!instance.ok()) return instance.status();
    Region& region = *RegionNamed(instance->machine.region);
    {
      // Before the call, as it may take effect and fail.
      const std::lock_guard lock(mutex_);
      if (const auto watched = spot_.find(instance->machine.id); watched != spot_.end())
        watched->second.given_up = true;
    }
    if (instance->machine.state == MachineState::kTerminating) return absl::OkStatus();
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
        request.context, [](Region& region, const CallContext& context) { return region.fleet->List(context); });
    if (NoneAnswered(parts)) return parts.front().status();
    MachineList list;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!parts[i].ok()) {
        list.unreachable_regions.push_back(regions_[i]->name);
        continue;
      }
      for (const Instance& instance : *parts[i]) {
        if (instance.cluster != options_.cluster || instance.machine.id.empty()) continue;
        list.machines.push_back(instance.machine);
        Watch(instance.machine);
      }
    }
    return list;
  }

  // Azure warns only the VM itself of an eviction. From outside, it shows as a deletion that nobody here asked for.
  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override {
    const absl::StatusOr<MachineList> list = ListMachines({request.context});
    if (!list.ok()) return list.status();
    std::unique_lock lock(mutex_);
    std::map<std::string, Watched> missing = spot_;
    lock.unlock();
    for (const Machine& machine : list->machines) {
      if (machine.state != MachineState::kTerminating) missing.erase(machine.id);
    }
    std::vector<Interruption> notices;
    for (const auto& [id, watched] : missing) {
      if (std::count(list->unreachable_regions.begin(), list->unreachable_regions.end(), watched.region) > 0) continue;
      // A listing can lag behind a launch.
      const absl::StatusOr<Machine> machine = GetMachine({id, request.context});
      if (machine.ok() ? machine->state != MachineState::kTerminating : !absl::IsNotFound(machine.status())) continue;
      lock.lock();
      if (const auto entry = spot_.extract(id); entry && !entry.mapped().given_up) {
        notices.push_back({.machine_id = id, .when = options_.clock()});
      }
      lock.unlock();
    }
    SweepIfDue(request.context);
    return notices;
  }

 private:
  struct Watched {
    std::string region;
    bool given_up = false;
  };

  template <typename T, typename Call>
  std::vector<absl::StatusOr<T>> InEachRegion(CallContext context, Call call) {
    context.deadline = std::min(context.deadline, absl::Now() + options_.region_timeout);
    std::vector<std::future<absl::StatusOr<T>>> calls;
    calls.reserve(regions_.size());
    for (const std::unique_ptr<Region>& region : regions_) {
      calls.push_back(std::async(std::launch::async | std::launch::deferred, call, std::ref(*region), context));
    }
    std::vector<absl::StatusOr<T>> results;
    results.reserve(calls.size());
    for (auto& each : calls) results.push_back(each.get());
    return results;
  }

  template <typename T>
  static bool NoneAnswered(const std::vector<absl::StatusOr<T>>& results) {
    return std::none_of(results.begin(), results.end(), [](const auto& each) { return each.ok(); });
  }

  Region* RegionNamed(const std::string& name) const {
    const auto found =
        std::find_if(regions_.begin(), regions_.end(), [&](const auto& each) { return each->name == name; });
    return found == regions_.end() ? nullptr : found->get();
  }

  absl::StatusOr<std::shared_ptr<const Skus>> SkusOf(Region& region, const CallContext& context,
                                                     std::vector<std::string>& notes) {
    return region.skus.Get(options_.clock(), context, notes, [&] { return FetchSkus(arm_, region.name, context); });
  }

  absl::StatusOr<Inventory> RegionOfferings(Region& region, const NodeSettings& settings, const CallContext& context) {
    std::vector<std::string> notes;
    const auto skus = SkusOf(region, context, notes);
    if (!skus.ok()) return skus.status();
    const auto prices = region.prices.Get(options_.clock(), context, notes,
                                          [&] { return FetchPrices(price_client_, options_, region.name, context); });
    if (!prices.ok()) return prices.status();
    const auto allowances = region.allowances.Get(options_.clock(), context, notes,
                                                  [&] { return FetchAllowances(arm_, region.name, context); });
    if (!allowances.ok()) {
      notes.push_back("Azure's quotas in " + region.name +
                      " are not known: " + std::string(allowances.status().message()));
    }
    Inventory inventory = OfferingsOf(region.name, **skus, **prices, allowances.ok() ? **allowances : Allowances(),
                                      settings, options_.aks.has_value());
    inventory.notes = std::move(notes);
    return inventory;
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
    return absl::NotFoundError("azure: the cluster has no machine " + document::Printable(request.id));
  }

  void Watch(const Machine& machine) {
    if (machine.capacity_type != kSpot || machine.state != MachineState::kRunning) return;
    const std::lock_guard lock(mutex_);
    spot_.try_emplace(machine.id, Watched{machine.region});
  }

  // Deletes what launches that were never finished have left. What fails now is tried again next time.
  void SweepIfDue(const CallContext& context) {
    const absl::Time now = options_.clock();
    {
      const std::lock_guard lock(mutex_);
      if (now < next_sweep_) return;
      next_sweep_ = now + kSweepInterval;
    }
    InEachRegion<bool>(context, [&](Region& region, const CallContext& limited) -> absl::StatusOr<bool> {
      const auto names = region.fleet->ListAbandoned(now - kAbandonedAfter, limited);
      for (const std::string& name : names.value_or(std::vector<std::string>())) {
        const NameLocks::Guard idle(names_, name, {.deadline = absl::InfinitePast()});
        if (!idle.status().ok()) continue;
        const absl::StatusOr<Instance> instance = region.fleet->Read(name, limited);
        if (absl::IsNotFound(instance.status())) {
          region.fleet->DeleteLeftovers(name, limited).IgnoreError();
        } else if (instance.ok() && instance->cluster == options_.cluster && instance->failed_without_vm()) {
          region.fleet->Delete(name, limited).IgnoreError();
        }
      }
      return names.ok();
    });
  }

  const AzureOptions options_;
  Arm arm_;
  http::Client price_client_;
  std::vector<std::unique_ptr<Region>> regions_;
  cache::Shortages shortages_;
  NameLocks names_;                      // of machines being launched or swept
  std::mutex mutex_;                     // guards the rest
  std::map<std::string, Watched> spot_;  // by id
  absl::Time next_sweep_ = absl::InfinitePast();
};

// These settings go into URLs and filters as they are.
absl::Status CheckOptions(const AzureOptions& options) {
  absl::Status status;
  const auto check = [&](const std::string& field, const std::string& text, std::string_view punctuation) {
    const bool plain = std::all_of(text.begin(), text.end(), [&](char c) {
      return absl::ascii_isalnum(c) || punctuation.find(c) != std::string_view::npos;
    });
    if (text.empty()) status.Update(absl::InvalidArgumentError("azure: " + field + " is missing"));
    if (plain && !text.ends_with('.') && !text.starts_with('-')) return;
    status.Update(
        absl::InvalidArgumentError("azure: " + field + " \"" + document::Printable(text) + "\" is malformed"));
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
  if (!options.aks) return status;
  check("aks.resourceGroup", options.aks->resource_group, "-_.()");
  check("aks.name", options.aks->name, "-_");
  check("aks.agentPool", options.aks->agent_pool, "");
  if (options.regions.size() != 1 || options.regions.front().public_ip ||
      !options.regions.front().network_security_group_id.empty() || options.bootstrap.kind != BootstrapKind::kNone) {
    status.Update(absl::InvalidArgumentError(
        "azure: aks takes exactly one region, and no bootstrap, publicIp or networkSecurityGroupId"));
  }
  return status;
}

}  // namespace
}  // namespace stowage::azure

namespace stowage {

absl::StatusOr<std::unique_ptr<CloudProvider>> MakeAzureProvider(AzureOptions options) {
  azure::ReadEnvironment(options);
  if (!options.clock) options.clock = absl::Now;
  for (AzureRegion& region : options.regions) absl::AsciiStrToLower(&region.name);
  AzureEndpoints& endpoints = options.endpoints;
  for (std::string* url : {&endpoints.management, &endpoints.login, &endpoints.prices, &endpoints.metadata}) {
    while (url->ends_with('/')) url->pop_back();
  }
  if (absl::Status status = azure::CheckOptions(options); !status.ok()) return status;
  return std::make_unique<azure::AzureProvider>(std::move(options));
}

}  // namespace stowage
