#include "core/provision/demand.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/problem/pending.h"
#include "fmt/format.h"

namespace stowage::provision {

RealDemand::RealDemand(const Snapshot& seen, const State& state) : seen_(&seen) {
  DropPlanningOnly();
  DropExcessReplicas();
  // Requests outlast their jobs, and those that are over must not cost a copy.
  const auto counts = [&](const auto& entry) {
    const auto& [key, booking] = entry;
    return booking.open() ||
           (booking.status.phase == RequestPhase::kFailed && !seen.requests.at(key).consumers.empty());
  };
  if (std::ranges::any_of(state.bookings, counts)) StandInForRequests(state, Copy());
}

void RealDemand::DropPlanningOnly() {
  const std::vector<std::string>& listed = seen_->problem.planning_only;
  if (listed.empty()) return;
  const absl::flat_hash_set<std::string_view> names(listed.begin(), listed.end());
  for (PodSet& set : Edit().pods) {
    if (names.contains(set.namespace_name + '/' + set.name + "-*")) set.replicas = 0;
  }
  core::HidePending(Edit(), [&](const std::string& pod) { return names.contains(pod); });
}

// The largest sets give way, so that one slip does not keep the others from their nodes.
void RealDemand::DropExcessReplicas() {
  int64_t replicas = 0;
  for (const PodSet& set : snapshot().problem.pods) replicas += std::max(set.replicas, 0);
  if (replicas <= kMostReplicas) return;
  std::vector<PodSet*> sets;
  sets.reserve(Edit().pods.size());
  for (PodSet& set : Edit().pods) sets.push_back(&set);
  std::ranges::stable_sort(sets, std::greater<>(), &PodSet::replicas);
  for (auto set = sets.begin(); replicas > kMostReplicas; ++set) {
    excesses_.push_back(
        fmt::format("pod set {}/{}: replicas: {} take the snapshot past its limit of {}, so nothing is bought for them",
                    (*set)->namespace_name, (*set)->name, (*set)->replicas, kMostReplicas));
    replicas -= std::exchange((*set)->replicas, 0);
  }
}

void RealDemand::Report(ProvisionPass& pass) const {
  constexpr size_t kMostNamed = 20;
  for (size_t at = 0; at < std::min(excesses_.size(), kMostNamed); ++at)
    pass.Alarm("INVALID_OBJECT", "", excesses_[at], excesses_[at]);
  if (seen_->problem.planning_only.empty()) return;
  pass.Alarm("NOT_PENDING", "",
             fmt::format("nothing is bought for pods that have not been made, or that wait in another scheduler's "
                         "queue, such as {}",
                         seen_->problem.planning_only.front()));
}

}  // namespace stowage::provision
