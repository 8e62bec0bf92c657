#include "providers/fake/ledger.h"

#include <utility>

#include "core/problem/billing.h"
#include "core/problem/node_shape.h"

namespace stowage::fake {
namespace {

Money CostOf(internal::Wide price_milliseconds) {
  return Money::Nanos(internal::Saturate(price_milliseconds / absl::ToInt64Milliseconds(absl::Hours(1))));
}

}  // namespace

Money Lease::spent() const { return CostOf(price_milliseconds); }

Requirements ScopeOf(const Offering& offering) {
  Requirements scope = {{kInstanceTypeLabel, Operator::kIn, {offering.instance_type}}};
  for (const auto& [key, value] : {std::pair{&kRegionLabel[0], &offering.region},
                                   {kZoneLabel, &offering.zone},
                                   {kCapacityTypeLabel, &offering.capacity_type}}) {
    if (!value->empty()) scope.push_back({key, Operator::kIn, {*value}});
  }
  return scope;
}

Ledger::Ledger(std::shared_ptr<const Catalog> catalog)
    : catalog_(std::move(catalog)), remaining_(catalog_->inventory()), drawn_(remaining_.quotas.size()) {}

std::optional<Lease> Ledger::Take(const Offering& offering, const Labels& labels, std::vector<Shortage>& shortages) {
  const Inventory& listed = catalog_->inventory();
  Lease lease{.offering = static_cast<size_t>(&offering - listed.offerings.data())};
  if (remaining_.offerings[lease.offering].available == 0) {
    shortages.push_back({.scope = ScopeOf(offering), .message = offering.id + " is out of stock"});
    return std::nullopt;
  }
  const Resources capacity = catalog_->CapacityOf(offering);
  for (size_t i = 0; i < listed.quotas.size(); ++i) {
    const Quota& quota = listed.quotas[i];
    if (!Matches(quota.requirements, labels)) continue;
    const Quantity draw = core::QuotaDraw(quota, capacity);
    const bool fits = drawn_[i] + draw <= quota.amount;
    if (!fits && !quota.discount) {
      // A smaller machine may still fit, so only this offering is ruled out.
      shortages.push_back({.cause = Shortage::Cause::kOverQuota,
                           .scope = ScopeOf(offering),
                           .message = offering.id + " is over the quota " + quota.name});
      return std::nullopt;
    }
    if (!fits || (quota.discount && lease.discount)) continue;
    if (quota.discount) lease.discount = quota.discount;
    lease.draws.emplace_back(i, draw);
  }
  Move(lease, 1);
  return lease;
}

void Ledger::GiveBack(const Lease& lease) { Move(lease, -1); }

void Ledger::Move(const Lease& lease, int machines) {
  if (std::optional<int64_t>& stock = remaining_.offerings[lease.offering].available) *stock -= machines;
  for (const auto& [quota, draw] : lease.draws) {
    drawn_[quota] += draw * machines;
    if (!remaining_.quotas[quota].counts_running) remaining_.quotas[quota].amount -= draw * machines;
  }
}

void Ledger::ChangePrices(const Requirements& scope, PriceChange change) {
  const std::vector<Offering>& listed = catalog_->inventory().offerings;
  for (size_t i = 0; i < listed.size(); ++i) {
    if (Matches(scope, catalog_->LabelsOf(listed[i]))) {
      remaining_.offerings[i].price_per_hour = change.Apply(listed[i].price_per_hour);
    }
  }
}

Money Ledger::PriceOf(const Lease& lease) const {
  return lease.discount.value_or(PriceChange()).Apply(remaining_.offerings[lease.offering].price_per_hour);
}

void Ledger::Bill(Lease& lease, absl::Duration age) {
  const absl::Duration owed = core::BilledTime(remaining_.offerings[lease.offering], age);
  const absl::Duration time = owed - std::exchange(lease.billed, owed);
  const internal::Wide charge = internal::Wide{PriceOf(lease).nanos()} * absl::ToInt64Milliseconds(time);
  lease.price_milliseconds += charge;
  price_milliseconds_ += charge;
}

Money Ledger::spent() const { return CostOf(price_milliseconds_); }

}  // namespace stowage::fake
