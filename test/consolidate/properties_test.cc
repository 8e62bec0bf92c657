// Random problems are planned, thinned out and consolidated. STOWAGE_CONSOLIDATION_SEEDS=N runs more of them, and
// STOWAGE_SEEDS=FIRST-LAST some others.
#include <cstdlib>
#include <random>

#include "core/consolidate/fair_prices.h"
#include "core/problem/schedule.h"
#include "test/consolidate/cluster.h"
#include "test/properties/generator.h"
#include "test/support/catch.h"
#include "test/support/seeds.h"

namespace stowage::testing {
namespace {

constexpr unsigned kUsualSeeds = 48;

std::vector<unsigned> Seeds() {
  const char* count = std::getenv("STOWAGE_CONSOLIDATION_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  const char* wanted = std::getenv("STOWAGE_SEEDS");               // NOLINT(concurrency-mt-unsafe)
  const std::string range = wanted == nullptr ? "" : wanted;
  const unsigned first = range.empty() ? 0 : std::stoul(range);
  unsigned end = count == nullptr ? SeedCount(kUsualSeeds) : std::stoul(count);
  if (!range.empty()) end = std::stoul(range.substr(range.find('-') + 1)) + 1;
  std::vector<unsigned> seeds;
  for (unsigned seed = first; seed < end; ++seed) seeds.push_back(seed);
  return seeds;
}

Problem ThinnedCluster(unsigned seed) {
  Problem problem = RandomProblem(seed, seed % 2 == 0 ? Size::kMedium : Size::kTiny);

  problem = ApplyPlan(problem, Solve(problem, {.effort = Effort::kFast}).value()).value();
  std::mt19937 dice(seed);
  for (PodSet& set : problem.pods) {
    if (set.role != PodRole::kDaemon) std::erase_if(set.pods, [&](const Pod&) { return dice() % 5 < 2; });
  }
  return problem;
}

void AddTrouble(unsigned seed, Problem& problem) {
  std::mt19937 dice(seed + 1);
  for (Node& node : problem.nodes) {
    node.drifted = dice() % 8 == 0;
    node.do_not_disrupt = dice() % 10 == 0;
    if (dice() % 8 == 0) node.state = static_cast<NodeState>(dice() % 5);
    if (dice() % 8 == 0) node.created = problem.now - absl::Hours(2);
  }
  for (NodePool& pool : problem.pools) {
    pool.disruption.expire_after = absl::Hours(1);
    if (dice() % 2 == 0) pool.disruption.termination_grace_period = absl::Minutes(10);
    pool.disruption.budgets = {{{static_cast<int>(dice() % 101), true}}, {{static_cast<int>(dice() % 3)}, {"Drifted"}}};
  }
  for (const PodSet& set : problem.pods) {
    if (dice() % 4 != 0 || set.spec.labels.empty()) continue;
    const auto& [key, value] = *set.spec.labels.begin();
    problem.pod_disruption_budgets.push_back({set.name, set.namespace_name, Requirements{In(key, {value})},
                                              std::nullopt, CountOrPercent{static_cast<int>(dice() % 3)}});
  }
  for (PodSet& set : problem.pods) {
    for (Pod& pod : set.pods) {
      if (pod.node.empty() || set.role == PodRole::kHeadroom) continue;
      pod.ready = dice() % 10 != 0;
      pod.runs_to_completion = dice() % 40 == 0;
      if (dice() % 30 == 0) pod.terminating = pod.returns = true;
    }
  }
}

TEST_CASE("consolidation is valid, saves what it says, and settles") {
  const ConsolidateOptions options = {.solve = {.effort = Effort::kFast}, .ignore_budgets = true};
  unsigned changed = 0;
  for (const unsigned seed : Seeds()) {
    CAPTURE(seed);
    const Problem problem = ThinnedCluster(seed);
    const absl::StatusOr<Consolidation> result = Consolidate(problem, options);
    REQUIRE(result.status().ToString() == "OK");
    CHECK(Faults(VerifyConsolidation(problem, *result, options)).empty());
    changed += result->plan.remove_nodes.empty() ? 0 : 1;

    const Problem after = ApplyPlan(problem, result->plan).value();
    const absl::StatusOr<Consolidation> second = Consolidate(after, options);
    REQUIRE(second.status().ToString() == "OK");
    CHECK(second->plan.cluster_price_before == result->plan.cluster_price_after);
    // Limits and the order of steps can put a move off, as can pods and headroom that are placed afresh on each pass.
    const bool put_off =
        std::ranges::any_of(result->kept, [](const KeptNode& each) { return each.reason == "NEXT_PASS"; }) ||
        std::ranges::any_of(result->plan.warnings, [](const std::string& each) {
          return each.starts_with("a change is left for another pass");
        });
    const bool has_headroom = std::any_of(problem.pods.begin(), problem.pods.end(),
                                          [](const PodSet& set) { return set.role == PodRole::kHeadroom; });
    const bool tops_up_later = std::any_of(problem.pools.begin(), problem.pools.end(),
                                           [](const NodePool& pool) { return pool.replicas && !pool.limits.empty(); });
    if (!put_off && !has_headroom && !tops_up_later && result->plan.unschedulable.empty()) CHECK(second->steps.empty());
  }
  if (Seeds().size() >= kUsualSeeds) CHECK(changed > Seeds().size() / 3);
}

TEST_CASE("consolidation stays valid among budgets and failing nodes, on any number of threads") {
  for (const unsigned seed : Seeds()) {
    CAPTURE(seed);
    Problem problem = ThinnedCluster(seed);
    AddTrouble(seed, problem);
    const absl::StatusOr<Consolidation> result =
        Consolidate(problem, {.solve = {.effort = Effort::kFast, .threads = 1}});
    REQUIRE(result.status().ToString() == "OK");
    CHECK(Faults(VerifyConsolidation(problem, *result)).empty());
    for (const KeptNode& each : result->kept) CHECK_FALSE((each.reason.empty() || each.message.empty()));
    if (seed % 8 == 0)
      CHECK(*result == Consolidate(problem, {.solve = {.effort = Effort::kFast, .threads = 2}}).value());
  }
}

TEST_CASE("schedules read as cron does") {
  const absl::Time monday = RunningCluster({}).now;
  struct Case {
    const char* schedule;
    int minutes;
    bool holds;
  };
  for (const Case& each : std::vector<Case>{{"30 10 * * *", 1, true},
                                            {"31 10 * * *", 60, false},
                                            {"0 9 * * MON-FRI", 91, true},
                                            {"0 9 * * mon-fri", 90, false},
                                            {"*/20 * * * *", 11, true},
                                            {"5/20 * * * *", 5, false},
                                            {"0 23 * * 0", 12 * 60, true},
                                            {"0 23 * * 7", 12 * 60, true},
                                            {"0 0 15 * 1", 12 * 60, true},
                                            {"0 0 15 * *", 12 * 60, false},
                                            {"0 0 1,2 jan,feb *", 12 * 60, false},
                                            {"@monthly", 48 * 60, true},
                                            {"0 0 31 2 *", 1'000'000'000, false}}) {
    CAPTURE(each.schedule);
    const std::optional<core::Schedule> schedule = core::Schedule::Parse(each.schedule);
    CHECK((schedule && schedule->Holds(monday, absl::Minutes(each.minutes)) == each.holds));
  }
  for (const char* bad :
       {"", "* * * *", "60 * * * *", "*/0 * * * *", "5-1 * * * *", "* * 0 * *", "* * * * funday", "@often"}) {
    CHECK_FALSE(core::Schedule::Parse(bad));
  }
}

TEST_CASE("fair prices are those at which the cheapest mix of nodes breaks even") {
  // Cores, memory and a resource that no node has. The third node is too dear to matter.
  const std::vector<double> prices =
      consolidate::FairPrices({{8, 16, 0}, {4, 32, 0}, {8, 32, 0}}, {32, 28, 99}, {10, 40, 1});
  CHECK(std::abs(prices.at(0) - 3) < 1e-9);
  CHECK(std::abs(prices.at(1) - 0.5) < 1e-9);
  CHECK(prices.at(2) == 0);
}

}  // namespace
}  // namespace stowage::testing
