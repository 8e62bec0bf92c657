// What is known of one region, fetched when it is first needed and again when it is old.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "providers/aws/health.h"
#include "providers/aws/instance_profiles.h"
#include "providers/aws/prices.h"
#include "providers/aws/quotas.h"
#include "providers/aws/selectors.h"
#include "support/cache/cached.h"

namespace stowage::aws {

template <typename T>
using Known = absl::StatusOr<std::shared_ptr<const T>>;
using Notes = std::vector<std::string>;

// What `fetch` gives, cached for each list of its arguments. Get notes the age of a stale answer.
template <typename T, typename... Arguments>
class Shelf {
 public:
  using Fetch = std::function<absl::StatusOr<T>(const Api&, const Arguments&...)>;
  Shelf(const char* what, absl::Duration lifetime, Fetch fetch)
      : what_(what), lifetime_(lifetime), fetch_(std::move(fetch)) {}

  Known<T> Get(const Api& api, Notes& notes, const Arguments&... arguments) {
    std::unique_lock lock(mutex_);
    auto& cached = entries_.try_emplace({arguments...}, "AWS " + api.region + " " + what_, lifetime_).first->second;
    lock.unlock();
    return cached.Get(api.TimerNow(), api.context, notes, [&] { return fetch_(api, arguments...); });
  }

  void Expire() {
    const std::lock_guard lock(mutex_);
    for (auto& [key, cached] : entries_) cached.Expire();
  }

 private:
  const char* what_;
  absl::Duration lifetime_;
  Fetch fetch_;
  std::mutex mutex_;
  std::map<std::tuple<Arguments...>, cache::Cached<T>> entries_;
};

// Safe to use from many threads, each with an Api for this region.
struct Region {
  absl::StatusOr<std::vector<Quota>> GetVcpuQuotas(const Api& api, const Types& known, Notes& notes);
  Known<Images> GetImages(const Api& api, const ClassSpec& spec, Notes& notes);
  // A Pricing API that has never answered is not asked again at once, as it may take long to fail.
  Known<OnDemandPrices> GetOnDemandPrices(const Api& api, bool windows, Notes& notes);
  // The name of the class's profile, if it has one. Makes it if need be.
  absl::StatusOr<std::string> EnsureInstanceProfile(const Api& api, const ClassSpec& spec);
  // After a launch or a termination: what is left of quotas, subnets and reservations has changed.
  void ExpireUsage();

  Shelf<Types> types{"instance types", absl::Hours(12), FetchTypes};
  Shelf<std::map<std::string, Zone>> zones{"zones", absl::Hours(12), FetchZones};
  Shelf<SpotPrices, bool> spot_prices{"spot prices", absl::Minutes(15), FetchSpotPrices};
  Shelf<Vcpus> vcpu_limits{"vCPU quotas", absl::Hours(1), FetchVcpuLimits};
  Shelf<Running> running{"vCPUs in use", absl::Minutes(5), FetchRunning};
  Shelf<Subnets, Terms> subnets{"subnets", absl::Minutes(1), FetchSubnets};
  Shelf<SecurityGroups, Terms> security_groups{"security groups", absl::Minutes(5), FetchSecurityGroups};
  Shelf<std::vector<Reservation>, Terms> reservations{"reservations", absl::Minutes(1), FetchReservations};
  Shelf<Images, Labels, Terms, bool> images{"images", absl::Minutes(15), FetchImages};
  Shelf<InstanceProfile, std::string> role_profiles{"instance profiles", absl::Minutes(5), FindProfileOfRole};
  Shelf<InstanceProfile, std::string> named_profiles{"instance profiles", absl::Minutes(5), FindNamedProfile};
  Shelf<Cluster> cluster{"EKS cluster", absl::Minutes(15), FetchCluster};
  Shelf<std::set<std::string>, std::string> shifted_zones{"zonal shifts", absl::Seconds(30), FetchShiftedZones};
  Shelf<std::set<std::string>> ailing{"status checks", absl::Minutes(1), FetchAiling};

 private:
  Shelf<OnDemandPrices, bool> on_demand_prices_{"on-demand prices", absl::Hours(12), FetchOnDemandPrices};
  std::mutex mutex_;                                                      // guards the rest
  std::map<bool, std::pair<absl::Time, absl::Status>> pricing_failures_;  // by whether for Windows
};

// The region's offerings for a class, with the types that they need, their quotas and any notes.
absl::StatusOr<Inventory> ListRegion(const Api& api, Region& region, const ClassSpec& spec);

}  // namespace stowage::aws
