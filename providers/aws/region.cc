#include "providers/aws/region.h"

#include "absl/time/clock.h"
#include "support/text/escape.h"

namespace stowage::aws {
namespace {

constexpr absl::Duration kBetweenPricingTries = absl::Minutes(5);

}  // namespace

absl::StatusOr<std::vector<Quota>> Region::GetVcpuQuotas(const Api& api, const Types& known, Notes& notes) {
  const Known<Vcpus> limits = vcpu_limits.Get(api, notes);
  if (!limits.ok()) return limits.status();
  const Known<Running> instances = running.Get(api, notes);
  if (!instances.ok()) return instances.status();
  return VcpuQuotas(api.region, known, **limits, **instances);
}

Known<Images> Region::GetImages(const Api& api, const ClassSpec& spec, Notes& notes) {
  absl::StatusOr<Labels> alias = Labels();
  if (!spec.alias_version.empty()) {
    const Known<Cluster> known = cluster.Get(api, notes);
    if (!known.ok()) return known.status();
    alias = AliasParameters(spec, (*known)->boot.version);
  }
  if (!alias.ok()) return alias.status();
  return images.Get(api, notes, *alias, spec.images, spec.windows());
}

Known<OnDemandPrices> Region::GetOnDemandPrices(const Api& api, bool windows, Notes& notes) {
  std::unique_lock lock(mutex_);
  const auto failed = pricing_failures_.find(windows);
  if (failed != pricing_failures_.end() && api.TimerNow() < failed->second.first + kBetweenPricingTries) {
    return failed->second.second;
  }
  lock.unlock();
  // A private network may have no route to it, and the listing must still end in time.
  Known<OnDemandPrices> prices =
      on_demand_prices_.Get(api.Within((api.context.deadline - absl::Now()) * 3 / 4), notes, windows);
  lock.lock();
  if (!prices.ok() && !absl::IsCancelled(prices.status()))
    pricing_failures_[windows] = {api.TimerNow(), prices.status()};
  return prices;
}

absl::StatusOr<std::string> Region::EnsureInstanceProfile(const Api& api, const ClassSpec& spec) {
  if (spec.role.empty()) return spec.instance_profile;
  Notes ages;
  const Known<InstanceProfile> profile = role_profiles.Get(api, ages, spec.role);
  if (!profile.ok()) return profile.status();
  if ((*profile)->state == InstanceProfile::State::kFound) return (*profile)->name;
  absl::Status status =
      (*profile)->state == InstanceProfile::State::kToBeMade
          ? MakeProfile(api, **profile)
          : absl::InvalidArgumentError(spec.Subject() + "IAM has no role " + text::Excerpt(spec.role));
  role_profiles.Expire();
  if (!status.ok()) return status;
  return (*profile)->name;
}

void Region::ExpireUsage() {
  running.Expire();
  subnets.Expire();
  reservations.Expire();
}

}  // namespace stowage::aws
