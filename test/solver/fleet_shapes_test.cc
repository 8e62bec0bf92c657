// The shapes of large clusters: many selectors, tied pods, spreads that force a purchase, and priorities under a limit.
#include <atomic>
#include <map>

#include "core/solver/state/context.h"
#include "stowage/solve.h"
#include "stowage/verify.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {
namespace {

using core::solver::Random;

std::string AppName(int app) { return "app" + std::to_string(app); }

Pods SomeApp(const std::string& name, int replicas, Random& random) {
  const int millis = 250 << random.Below(4);
  return Pods(name, replicas)
      .Cpu(std::to_string(millis) + "m")
      .Memory(std::to_string(millis << random.Below(4)) + "Mi");
}

Plan ValidPlanOf(const Problem& problem, Effort effort = Effort::kBalanced) {
  absl::StatusOr<Plan> plan = Solve(problem, {.effort = effort});
  INFO(plan.status().ToString());
  REQUIRE(plan.ok());
  return *std::move(plan);
}

double GapOf(const Plan& plan) {
  CHECK(plan.unschedulable.empty());
  return plan.price_per_hour.dollars() / plan.lower_bound_per_hour.dollars() - 1;
}

TEST_CASE("no pod is refused while its like is placed at a lower priority") {
  const uint64_t seed = GENERATE(1, 2, 3);
  Random random(seed);
  Problem problem = SmallProblem();
  problem.policy = Policy::Resilient();
  problem.pools = {Pool("default").OnDemand().Limit(kCpu, "120")};
  std::map<std::string, const PodSpec*> specs;
  for (int app = 0; app < 60; ++app)
    problem.pods.push_back(SomeApp(AppName(app), 1 + random.Below(8), random).Priority(random.Below(10)));
  for (const PodSet& set : problem.pods) set.ForEachPending([&](const std::string& pod) { specs[pod] = &set.spec; });
  const Plan plan = ValidPlanOf(problem, Effort::kFast);
  REQUIRE(plan.unschedulable.size() > 20);
  int inversions = 0;
  for (const Refusal& refusal : plan.unschedulable) {
    const auto outranked = [&](const std::string& pod) {
      return specs[pod]->requests == specs[refusal.pod]->requests &&
             specs[pod]->priority < specs[refusal.pod]->priority;
    };
    for (const PlannedNode& node : plan.nodes)
      inversions += static_cast<int>(std::ranges::count_if(node.pods, outranked));
  }
  CHECK(inversions == 0);
}

TEST_CASE("pods that must share hosts are packed nearly as well as free ones") {
  Random random(1);
  Problem problem = SmallProblem();
  for (int app = 0; app < 80; ++app) {
    const std::string cache = "cache" + std::to_string(app);
    problem.pods.push_back(SomeApp(cache, 3, random).Avoid(cache));
    problem.pods.push_back(SomeApp(AppName(app), 3, random).Avoid(AppName(app)).Near(cache, kHostnameLabel));
  }
  CHECK(GapOf(ValidPlanOf(problem, Effort::kFast)) < 0.05);
}

TEST_CASE("hundreds of pairs that want one zone each get it") {
  Problem problem = SmallProblem();
  for (int app = 0; app < 300; ++app) {
    problem.pods.push_back(Pods(AppName(app)).Prefer(10, In(kZoneLabel, {app % 2 == 0 ? "east-b" : "east-c"})));
    problem.pods.push_back(Pods("side" + AppName(app)).Near(AppName(app), kZoneLabel, 50));
  }
  const Plan plan = ValidPlanOf(problem, Effort::kFast);
  std::map<std::string, std::string> zones;
  for (const PlannedNode& node : plan.nodes) {
    for (const std::string& pod : node.pods) zones[pod] = node.zone;
  }
  int content = 0;
  for (int app = 0; app < 300; ++app) {
    const std::string wanted = app % 2 == 0 ? "east-b" : "east-c";
    content +=
        zones["default/" + AppName(app) + "-0"] == wanted && zones["default/side" + AppName(app) + "-0"] == wanted ? 1
                                                                                                                   : 0;
  }
  CHECK(content == 300);
  CHECK(GapOf(plan) < 0.05);
}

TEST_CASE("the bound knows that a spread over capacity types buys on-demand nodes") {
  Problem problem = SmallProblem();
  problem.pools = {Pool("default")};
  for (int app = 0; app < 40; ++app) problem.pods.push_back(Pods(AppName(app), 5).SpreadOver(kCapacityTypeLabel));
  // Four pods fill an arm.4. Two of each five are on demand, at 0.15, and three on spot, at 0.06.
  const Plan plan = ValidPlanOf(problem, GENERATE(Effort::kFast, Effort::kBalanced));
  CHECK(plan.price_per_hour == Dollars("4.8"));
  CHECK(GapOf(plan) < 0.003);
}

TEST_CASE("a node spread by cores costs little, and the bound knows what it does cost") {
  Random random(1);
  Problem problem = SmallProblem();
  const std::string key = GENERATE(kZoneLabel, kCapacityTypeLabel);
  problem.pools = {Pool("default").Spread({.topology_key = key, .max_skew = 4, .by = SpreadMeasure::kCpu})};
  for (int app = 0; app < 80; ++app) problem.pods.push_back(SomeApp(AppName(app), 6, random));
  CHECK(GapOf(ValidPlanOf(problem)) < 0.05);
}

TEST_CASE("hundreds of selectors are packed near their bound") {
  Random random(1);
  Inventory inventory;
  std::vector<std::string> families;
  for (int family = 0; family < 9; ++family) {
    families.push_back("f" + std::to_string(family));
    const int gibibytes_per_core = 2 << family % 3;
    for (const int cores : {2, 4, 16}) {
      const InstanceType type = Type(families.back() + "." + std::to_string(cores), cores, cores * gibibytes_per_core);
      inventory.offerings.push_back(
          Offer(type.name, "east-a", Dollars("0.001") * (cores * (25 + 3 * gibibytes_per_core + 2 * family))));
      inventory.instance_types.push_back(type);
    }
  }
  Problem problem = SmallProblem();
  problem.catalog = CatalogOf(std::move(inventory));
  for (int app = 0; app < 400; ++app) {
    random.Shuffle(families);
    const Requirement some = In(kFamilyLabel, {families.begin(), families.begin() + 2 + random.Below(3)});
    problem.pods.push_back(
        SomeApp(AppName(app), 5, random).Edit([&](PodSpec& spec) { spec.node_affinity = {{some}}; }));
  }
  CHECK(GapOf(ValidPlanOf(problem, Effort::kFast)) < 0.05);
}

TEST_CASE("a solve of many pools is valid wherever the time limit finds it") {
  Problem problem = SmallProblem();
  problem.pools = {Pool("shared").OnDemand().Require(Exists("tenant")).Limit(kCpu, GENERATE("30", "58", "1000"))};
  for (int app = 0; app < 15; ++app) problem.pods.push_back(Pods(AppName(app), 3).Select("tenant", AppName(app)));
  size_t most_nodes = 0;
  for (int limit = 0; limit < 5000; limit += 1 + limit) {
    // A second passes each time that the solver looks.
    std::atomic<int64_t> ticks = 0;
    const absl::StatusOr<Plan> plan =
        Solve(problem, {.effort = Effort::kFast, .threads = 1, .time_limit = absl::Seconds(limit), .clock = [&] {
                          return absl::FromUnixSeconds(ticks++);
                        }});
    REQUIRE(plan.ok());
    CHECK(Verify(problem, *plan).empty());
    most_nodes = std::max(most_nodes, plan->nodes.size());
  }
  CHECK(most_nodes > 0);
}

}  // namespace
}  // namespace stowage::testing
