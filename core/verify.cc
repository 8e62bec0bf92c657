// Verify: the rules, and then what the plan claims of other plans. A claim falls only to a plan that keeps the rules.
#include "stowage/verify.h"

#include <fmt/format.h>

#include "core/components/planner.h"
#include "core/devices/lowered.h"
#include "core/left_out.h"
#include "core/outcome/outcome.h"
#include "core/problem/reasons.h"
#include "core/problem/validate.h"
#include "core/verify/check.h"

namespace stowage {
namespace {

constexpr char kLeftOut[] = "LEFT_OUT";

// How a valid plan does on the aims, preferences aside.
struct Merits {
  Merits(const core::Cluster& cluster, const Plan& plan) {
    const outcome::Outcome outcome(cluster, plan);
    for (const outcome::PlacedWorkload& set : outcome.sets) placed.push_back(set.placed);
    for (const outcome::Host& host : outcome.hosts) {
      if (host.planned == nullptr) continue;
      const Offering& offering = cluster.offering(host.offering);
      const Money each = host.planned->price_per_hour;
      spend[cluster.TierOf(*host.pool, offering.region)] += each;
      price += each;
      if (offering.capacity_type == kSpot) spot_price += each;
      if (const std::string* specialty = FindLabel(host.labels(), kSpecialtyLabel)) specialties.insert(*specialty);
    }
  }

  std::vector<int> placed;                            // by workload
  std::map<core::Tier, Money, std::greater<>> spend;  // the least wanted first
  Money price;
  Money spot_price;
  std::set<std::string> specialties;
};

// A quick plan of the solver's, set against a plan that removes no node.
class RivalPlan {
 public:
  RivalPlan(const core::Cluster& cluster, const Plan& plan) : cluster_(cluster), plan_(plan) {}

  std::optional<Violation> Disproof() {
    const SolveOptions options = {.effort = Effort::kFast, .threads = 1};
    core::Stopper stopper(options);
    core::components::Solution solution = core::components::PlanCluster(cluster_, options, stopper);
    Plan& rival = solution.planned.plan;
    for (Refusal& refusal : rival.unschedulable) refusal.message = "left out";
    if (!verify::Check(cluster_, rival, &rival.bind_order).empty()) return std::nullopt;
    if (plan_.status != PlanStatus::kStopped && !core::PlacesAnyPod(plan_) && core::PlacesAnyPod(rival)) {
      return Violation{kLeftOut, fmt::format("the plan places no pod, but a valid plan places {}",
                                             plan_.unschedulable.size() - rival.unschedulable.size())};
    }
    const Merits own(cluster_, plan_);
    const Merits other(cluster_, rival);
    if (own.placed != other.placed) return OnPods(own, other);
    const auto meets_every_wish = [](const core::components::Piece& piece) {
      return piece.planned.score[piece.planned.pods_left_out.size()] == 0;
    };
    return std::ranges::all_of(solution.pieces, meets_every_wish) ? OnSpend(own, other) : std::nullopt;
  }

 private:
  std::optional<Violation> OnPods(const Merits& own, const Merits& other) const {
    if (plan_.status != PlanStatus::kOptimal) return std::nullopt;
    const std::optional<int32_t>& cutoff = cluster_.problem().settings.priority_cutoff;
    std::optional<Violation> found;
    for (size_t at = 0; at < own.placed.size(); ++at) {
      const core::Workload& set = cluster_.workloads()[at];
      if (other.placed[at] < own.placed[at]) return std::nullopt;
      if (other.placed[at] == own.placed[at] || set.spec.priority < cutoff) continue;
      found = {"STATUS", "the plan is not optimal: a valid plan places its pods, and more of " + set.FullName()};
    }
    return found;
  }

  std::optional<Violation> OnSpend(Merits own, const Merits& other) const {
    const Policy& policy = cluster_.problem().policy;
    // Where the policy gives way, two plans may differ in how far.
    if (policy.avoid_specialty_types && !std::ranges::includes(own.specialties, other.specialties)) return std::nullopt;
    const int premium = policy.spot_fallback_types > 0 ? policy.spot_fallback_premium_percent : 0;
    // Other tools round their prices.
    const Money margin = Money::Nanos(1000) * (1 + std::ssize(plan_.nodes)) + other.spot_price * (premium / 50.0);
    for (const auto& [tier, spend] : other.spend) own.spend[tier] -= spend;
    const auto decisive = std::ranges::find_if(own.spend, [](const auto& each) { return each.second != Money(); });
    if (decisive == own.spend.end() || decisive->second < Money()) return std::nullopt;
    if (other.price + margin < plan_.lower_bound_per_hour) {
      return Violation{reason::kLowerBound,
                       fmt::format("the lower bound, {}, is false: a valid plan places the same pods for {}",
                                   plan_.lower_bound_per_hour.ToString(), other.price.ToString())};
    }
    if (plan_.status != PlanStatus::kOptimal || decisive->second <= margin) return std::nullopt;
    return Violation{"STATUS", fmt::format("the plan is not optimal: a valid plan places the same pods for {}{}",
                                           other.price.ToString(),
                                           other.price < own.price ? "" : ", in more wanted pools or regions")};
  }

  const core::Cluster& cluster_;
  const Plan& plan_;
};

std::optional<Violation> OnRefusals(const core::Cluster& cluster, const Plan& plan) {
  const std::optional<core::Opening> opening = core::FindOpening(cluster, plan);
  if (!opening) return std::nullopt;
  return Violation{kLeftOut, fmt::format("pod {} is left out as {}, but {} can take it", opening->refusal.pod,
                                         opening->refusal.reason, opening->place)};
}

// `plan` keeps every rule.
std::optional<Violation> FalseClaim(const core::Cluster& cluster, const Plan& plan) {
  // A consolidation places pending pods before it knows what its removals will free.
  if (!plan.remove_nodes.empty()) {
    if (core::PlacesAnyPod(plan) || plan.unschedulable.empty()) return std::nullopt;
    Plan beforehand = plan;
    beforehand.remove_nodes.clear();
    beforehand.cluster_price_before = beforehand.cluster_price_after = Money();
    return OnRefusals(cluster, beforehand);
  }
  if (std::optional<Violation> found = OnRefusals(cluster, plan)) return found;
  const bool gives_up = plan.status != PlanStatus::kStopped && !plan.unschedulable.empty() && !core::PlacesAnyPod(plan);
  const bool claims_best = plan.status == PlanStatus::kOptimal || plan.lower_bound_per_hour > Money();
  return gives_up || claims_best ? RivalPlan(cluster, plan).Disproof() : std::nullopt;
}

std::vector<Violation> VerifyLowered(const Problem& problem, const Plan& plan) {
  std::vector<Violation> violations = verify::CheckRules(problem, plan);
  if (!violations.empty()) return violations;
  const core::Cluster cluster(problem);
  std::optional<Violation> found;
  if (verify::LiftsPodCap(cluster, plan)) {
    Problem uncapped = problem;
    uncapped.policy.max_pods_per_node = 0;
    found = FalseClaim(core::Cluster(uncapped), plan);
  } else {
    found = FalseClaim(cluster, plan);
  }
  if (found) violations.push_back(*std::move(found));
  return violations;
}

}  // namespace

std::vector<Violation> Verify(const Problem& problem, const Plan& plan) {
  if (!devices::HasDevices(problem)) return VerifyLowered(problem, plan);
  if (const absl::Status status = core::ValidateProblem(problem); !status.ok())
    return {{reason::kInvalidProblem, std::string(status.message())}};
  const devices::Lowered lowered(problem);
  // Another tool may share out devices more tightly than the solver dares. Its claims are then not tested.
  const std::optional<Problem> relaxed = lowered.Relaxed();
  const bool is_tighter = relaxed && !verify::CheckRules(lowered.problem(), plan).empty();
  std::vector<Violation> violations =
      is_tighter ? verify::CheckRules(*relaxed, plan) : VerifyLowered(lowered.problem(), plan);
  lowered.Raise(violations);
  return violations.empty() ? lowered.CheckDevices(plan) : violations;
}

}  // namespace stowage
