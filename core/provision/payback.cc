#include "core/provision/payback.h"

#include "core/problem/free_nodes.h"

namespace stowage::provision {
namespace {

// `money` times `part` over `whole`.
Money Share(Money money, absl::Duration part, absl::Duration whole) {
  if (whole == absl::InfiniteDuration()) return {};
  const internal::Wide product = internal::Wide{money.nanos()} * absl::ToInt64Milliseconds(part);
  return Money::Nanos(internal::Saturate(product / std::max<int64_t>(absl::ToInt64Milliseconds(whole), 1)));
}

}  // namespace

Payback::Payback(ProvisionPass& pass) : pass_(&pass), options_(pass.options.consolidate) {
  const absl::Duration horizon = pass.options.payback_horizon;
  const absl::Duration lifetime = pass.state.history.Lifetime(pass.now, horizon);
  if (lifetime >= horizon) return;
  lifetime_ = lifetime;
  options_.eviction_charge = Share(options_.eviction_charge, horizon, lifetime);
}

bool Payback::IsMuchBelow(Money charge) const {
  const Money now = options_.eviction_charge;
  return now * 3 < charge * 2 || (now < charge && lifetime_ == absl::InfiniteDuration());
}

bool Payback::Pays(const Step& step) const {
  int64_t evictions = 0;
  for (const std::vector<std::string>& wave : step.waves) evictions += std::ssize(wave);
  if (evictions == 0) return true;
  for (const Removal& removal : step.removals) {
    if (removal.cause != RemovalCause::kUnderutilized && removal.cause != RemovalCause::kEmpty) return true;
    const NodePool* pool = pass_->FindPool((*pass_->FindWorker(removal.node)->claim)->pool);
    if (pool != nullptr && pool->replicas) return true;
  }
  Money launched = step.plan.price_per_hour;
  Money saving = step.plan.cluster_price_before - step.plan.cluster_price_after;
  // Among free nodes, it is their number that pays.
  if (saving >= Money() && saving + launched <= core::kNegligiblePrice * std::ssize(step.removals)) {
    launched = core::kFreeNodeWorth * std::ssize(step.plan.nodes);
    saving = core::kFreeNodeWorth * std::ssize(step.removals) - launched;
  }
  return saving > options_.eviction_charge * evictions + Share(launched, pass_->state.history.boot_time(), lifetime_);
}

}  // namespace stowage::provision
