#include "core/provision/search_pace.h"

#include <algorithm>
#include <tuple>

#include "core/problem/reasons.h"
#include "core/provision/payback.h"

namespace stowage::provision {
namespace {

constexpr absl::Duration kSearchUnchangedAfter = absl::Hours(1);
constexpr int kIntervalsForSmallChanges = 15;

auto Terms(const Problem& p) {
  return std::tie(p.catalog, p.pools, p.daemon_sets, p.node_classes, p.overlays, p.quotas, p.sold_out,
                  p.namespace_labels, p.home_region, p.policy, p.settings);
}
auto Contents(const Problem& p) { return std::tie(p.nodes, p.pods, p.pod_disruption_budgets); }

bool IsOneOf(const KeptNode& kept, std::initializer_list<std::string_view> reasons) {
  return std::ranges::count(reasons, kept.reason) > 0;
}

}  // namespace

bool SearchPace::IsDue(const ProvisionPass& pass, const Problem& view, const Payback& payback) const {
  const absl::Duration since = absl::AbsDuration(view.now - view_.now);
  if (!exhaustive_ || since >= kSearchUnchangedAfter || payback.IsMuchBelow(charge_) || Terms(view) != Terms(view_))
    return true;
  if (since < kIntervalsForSmallChanges * pass.options.consolidation_interval && !HasRoomComeFree(pass)) return false;
  return waits_ || Contents(view) != Contents(view_);
}

// Whether a node has lost half of its pods, or all have lost pods worth a fiftieth of their price. A node that was not
// judged counts in full.
bool SearchPace::HasRoomComeFree(const ProvisionPass& pass) const {
  double price = 0;
  double freed = 0;
  for (const Worker& worker : pass.workers) {
    if (!worker.In(ClaimPhase::kReady)) continue;
    const int64_t pods = worker.PodsToPlace();
    const auto before = pods_on_.find(worker.name());
    double share = 1;
    if (before != pods_on_.end()) {
      if (pods < before->second && 2 * pods <= before->second) return true;
      share = pods < before->second ? 1 - static_cast<double>(pods) / static_cast<double>(before->second) : 0;
    } else if (pods == 0) {
      return true;
    }
    price += worker.Weight();
    freed += worker.Weight() * share;
  }
  return 50 * freed >= price;
}

void SearchPace::Note(ProvisionPass& pass, Problem view, const Payback& payback, const Consolidation& result) {
  view_ = std::move(view);
  charge_ = payback.options().eviction_charge;
  exhaustive_ = result.plan.status != PlanStatus::kStopped && result.steps.empty();
  waits_ = false;
  std::map<std::string, int64_t> before = std::exchange(pods_on_, {});
  for (const KeptNode& kept : result.kept) {
    exhaustive_ &= kept.reason != reason::kBudget;
    waits_ |= IsOneOf(kept, {reason::kConsolidateAfter, reason::kPaidFor});
    if (IsOneOf(kept, {reason::kNoSaving, reason::kNoPlace, reason::kPodSpread, reason::kPodAffinity,
                       reason::kPreferences})) {
      pods_on_[kept.node] = pass.FindWorker(kept.node)->PodsToPlace();
    } else if (kept.reason == reason::kConsolidateAfter) {
      pods_on_.insert(before.extract(kept.node));
    }
  }
}

}  // namespace stowage::provision
