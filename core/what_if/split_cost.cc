// Divides the price of each node among its pods.
#include <map>

#include "core/devices/lowered.h"
#include "core/outcome/outcome.h"
#include "core/problem/validate.h"
#include "stowage/what_if.h"

namespace stowage {
namespace what_if {
namespace {

using ShareKey = std::pair<CostShare::Kind, std::string>;

// In thousandths of a mebibyte of memory. Clouds sell machines whole, so these rates are a convention.
int64_t WorthOf(const Resources& resources) {
  constexpr internal::Wide kCoreWorth = 8 * 1024;
  constexpr internal::Wide kGpuWorth = 32 * kCoreWorth;
  internal::Wide worth = resources.Get(kCpu).millis() * kCoreWorth + (resources.Get(kMemory).millis() >> 20);
  for (const auto& [name, amount] : resources) worth += name.ends_with("/gpu") ? amount.millis() * kGpuWorth : 0;
  return internal::Saturate(worth);
}

ShareKey ShareKeyOf(const core::Workload& workload, const CostGrouping& grouping, const Problem& problem) {
  using enum CostShare::Kind;
  if (workload.role == PodRole::kDaemon) return {kDaemons, ""};
  if (workload.role == PodRole::kHeadroom) return {kHeadroom, ""};
  if (grouping.by == CostGrouping::By::kNamespace) return {kNamed, workload.namespace_name};
  if (grouping.by == CostGrouping::By::kWorkload) return {kNamed, workload.FullName()};
  const std::string* value = FindLabel(workload.spec.labels, grouping.label);
  const auto of_namespace = problem.namespace_labels.find(workload.namespace_name);
  if (value == nullptr && of_namespace != problem.namespace_labels.end()) {
    value = FindLabel(of_namespace->second, grouping.label);
  }
  return value == nullptr ? ShareKey{kUnlabelled, ""} : ShareKey{kNamed, *value};
}

// `share_of` is by workload. What rounding leaves over is idle too.
void SplitNode(const outcome::Outcome& outcome, const outcome::Host& host, const std::vector<CostShare*>& share_of,
               CostShare& idle) {
  const bool is_new = host.planned != nullptr;
  const std::optional<Money> price = is_new ? host.planned->price_per_hour : host.shape->price;
  const auto worth = [&](const outcome::Presence& each) {
    return WorthOf(outcome.sets[each.set].spec.requests * each.total());
  };
  internal::Wide requested = 0;
  for (const outcome::Presence& each : host.pods) requested += worth(each);
  // Bound pods can ask for more than their node has.
  const internal::Wide room = WorthOf(is_new ? host.planned->allocatable : host.shape->resources.allocatable);
  const auto whole = std::max<internal::Wide>({requested, room, 1});
  idle.price_per_hour += price.value_or(Money());
  for (const outcome::Presence& each : host.pods) {
    CostShare& share = *share_of[each.set];
    share.pods += each.total();
    if (!price) {
      share.unpriced_pods += each.total();
      continue;
    }
    const Money part = Money::Nanos(internal::Saturate(internal::Wide{price->nanos()} * worth(each) / whole));
    share.price_per_hour += part;
    idle.price_per_hour -= part;
  }
}

}  // namespace
}  // namespace what_if

absl::StatusOr<std::vector<CostShare>> SplitCost(const Problem& problem, const Plan& plan,
                                                 const CostGrouping& grouping) {
  if (absl::Status status = core::ValidateProblem(problem); !status.ok()) return status;
  const Problem counted = devices::Lowered(problem).Counted();
  const core::Cluster cluster(counted);
  const outcome::Outcome outcome(cluster, plan);
  if (!outcome.violations.empty()) return absl::InvalidArgumentError(outcome.violations.front().message);

  std::map<what_if::ShareKey, CostShare> by_key;
  const auto share_for = [&](const what_if::ShareKey& key) {
    return &by_key.try_emplace(key, CostShare{key.first, key.second}).first->second;
  };
  std::vector<CostShare*> share_of;
  share_of.reserve(outcome.sets.size());
  for (const core::Workload& set : outcome.sets)
    share_of.push_back(share_for(what_if::ShareKeyOf(set, grouping, problem)));
  CostShare& idle = *share_for({CostShare::Kind::kIdle, ""});
  for (const outcome::Host& host : outcome.hosts) what_if::SplitNode(outcome, host, share_of, idle);

  std::vector<CostShare> shares;
  for (auto& [key, share] : by_key) {
    if (share.pods > 0 || &share == &idle) shares.push_back(std::move(share));
  }
  std::ranges::stable_sort(shares, {},
                           [](const CostShare& each) { return std::pair(each.kind, Money() - each.price_per_hour); });
  return shares;
}

}  // namespace stowage
