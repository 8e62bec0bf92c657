// Solves the problem without each constraint in turn.
#include <span>

#include "core/problem/validate.h"
#include "core/what_if/afresh.h"
#include "core/what_if/constraints.h"
#include "support/parallel/for_each.h"

namespace stowage {
namespace what_if {
namespace {

// How many solves to make: a count rather than a time, so that the result is repeatable.
struct SolveBudget {
  int64_t pods_in_all;
  int64_t least;
  int64_t most;

  size_t For(int64_t pods) const { return std::clamp(pods_in_all / std::max<int64_t>(pods, 1), least, most); }
};
constexpr SolveBudget kFirstTries = {600'000, 20, 300};
constexpr SolveBudget kSecondTries = {60'000, 2, 12};

struct Tried {
  const Liftable* liftable = nullptr;
  std::optional<LiftedConstraint> result;
};

auto RankOf(const Tried& tried) {
  const Difference& difference = tried.result->difference;
  int tier = 2;
  if (difference.fewer_refused > 0) tier = 1;
  if (difference.saving > difference.noise) tier = 0;
  if (difference.fewer_refused < 0) tier = 3;
  return std::pair(tier, Money() - difference.saving);
}

void SortByRank(std::vector<Tried>& tried) {
  std::ranges::stable_sort(tried, [](const Tried& a, const Tried& b) { return RankOf(a) < RankOf(b); });
}

// `unlifted` was solved at the same effort. A solve that is cut short proves nothing, and leaves its result as it was.
absl::Status TryEach(std::span<Tried> tried, const Problem& problem, const Plan& unlifted, Effort effort, int threads,
                     Trials& trials) {
  std::vector<absl::Status> statuses(tried.size());
  parallel::ForEach(tried.size(), threads, [&](size_t at) {
    if (trials.Stopped()) return;
    Problem lifted = problem;
    tried[at].liftable->lift(lifted);
    const absl::StatusOr<Plan> plan = trials.RunQuietly(lifted, effort);
    statuses[at] = plan.status();
    if (!plan.ok() || plan->status == PlanStatus::kStopped) return;
    tried[at].result = LiftedConstraint{tried[at].liftable->constraint, effort, DifferenceOf(unlifted, *plan)};
  });
  absl::Status first;
  for (const absl::Status& status : statuses) first.Update(status);
  return first;
}

absl::Status RankAfresh(const Problem& problem, const RankOptions& options, Trials& trials, Ranking& ranking) {
  // Each thread holds a copy of the problem and its model.
  const int threads = options.solve.threads > 0 ? options.solve.threads : std::min(parallel::ThreadsOrAll(0), 8);
  const Effort effort = options.solve.effort;
  absl::StatusOr<Plan> plan = trials.Run(problem);
  if (!plan.ok()) return plan.status();
  ranking.plan = *plan;
  if (effort != Effort::kFast) plan = trials.RunQuietly(problem, Effort::kFast);
  if (!plan.ok()) return plan.status();
  if (plan->unschedulable.size() == ranking.plan.unschedulable.size()) {
    plan->lower_bound_per_hour = std::max(plan->lower_bound_per_hour, ranking.plan.lower_bound_per_hour);
  }

  int64_t pods = 0;
  for (const PodSet& set : problem.pods) pods += set.replicas + std::ssize(set.pods);
  const std::vector<Liftable> constraints = ConstraintsOf(problem);
  std::vector<Tried> tried;
  tried.reserve(constraints.size());
  for (const Liftable& each : constraints) tried.push_back({&each});
  const auto first = [&](size_t count) { return std::span(tried).first(std::min(count, tried.size())); };

  const size_t most = options.max_tried ? std::max(*options.max_tried, 0) : kFirstTries.For(pods);
  absl::Status status = TryEach(first(most), problem, *plan, Effort::kFast, threads, trials);
  for (const Tried& each : tried) {
    if (!each.result) ranking.untried.push_back(each.liftable->constraint);
  }
  std::erase_if(tried, [](const Tried& each) { return !each.result; });
  SortByRank(tried);
  if (status.ok() && effort != Effort::kFast) {
    status = TryEach(first(kSecondTries.For(pods)), problem, ranking.plan, effort, threads, trials);
    SortByRank(tried);
  }
  for (Tried& each : tried) ranking.tried.push_back(*std::move(each.result));
  return status;
}

}  // namespace
}  // namespace what_if

absl::StatusOr<Ranking> RankConstraints(Problem problem, const RankOptions& options) {
  what_if::Trials trials(options.solve);
  if (absl::Status status = core::ValidateProblem(problem); !status.ok()) return status;
  const absl::StatusOr<what_if::NodeNames> replaced = what_if::ReplaceableNodes(problem, trials);
  if (!replaced.ok()) return replaced.status();
  Ranking ranking{what_if::BaselineOf(problem, *replaced)};
  const absl::StatusOr<Problem> afresh = what_if::WithoutNodes(std::move(problem), *replaced);
  if (!afresh.ok()) return afresh.status();
  if (absl::Status status = what_if::RankAfresh(*afresh, options, trials, ranking); !status.ok()) return status;
  if (options.solve.cancellation.cancelled()) return absl::CancelledError("the ranking was cancelled");
  return ranking;
}

}  // namespace stowage
