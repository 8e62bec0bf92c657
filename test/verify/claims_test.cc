// What a plan that keeps every rule may claim: that pods have no place, that no plan is cheaper, that it is the best.
#include "stowage/solve.h"
#include "stowage/verify.h"
#include "test/support/catch.h"
#include "test/verify/scenario.h"

namespace stowage::testing {
namespace {

struct Claims : Scenario {
  // The one claim that is false, or "true".
  std::string Judgement() const {
    REQUIRE(Verdict() == "valid");
    const std::vector<Violation> violations = Verify(problem, Summed());
    return violations.empty() ? "true" : violations.front().rule;
  }
  void RefuseAll(const std::string& reason) {
    for (const PodSet& set : problem.pods)
      set.ForEachPending([&](const std::string& pod) { plan.unschedulable.push_back({pod, reason, "it says so"}); });
  }
};

TEST_CASE_METHOD(Claims, "no reason and no status excuses a plan that leaves out every pod") {
  problem.pods = {GENERATE(Pods("web", 3), Pods("web", 3).Avoid("web").SpreadOver(kZoneLabel).Port(80))};
  pool().requirements = {{.key = kInstanceTypeLabel, .op = Operator::kExists, .min_values = GENERATE(0, 3)}};
  plan.status = GENERATE(PlanStatus::kFeasible, PlanStatus::kOptimal, PlanStatus::kStopped);
  RefuseAll(GENERATE("NOT_FOUND", "NOT_ATTEMPTED", "NO_ROOM", "TOO_LARGE", "MY_OWN"));
  CHECK(Judgement() == "LEFT_OUT");
  spec().requests[kCpu] = Amount("100");
  CHECK(Judgement() == "true");
}

TEST_CASE_METHOD(Claims, "nor one that leaves out a whole group") {
  problem.pods = {Pods("job", 3).InGroup({.name = "job"})};
  RefuseAll("NOT_FOUND");
  CHECK(Judgement() == "LEFT_OUT");
  pool().limits[kCpu] = Amount("2");
  CHECK(Judgement() == "true");
}

TEST_CASE_METHOD(Claims, "a pod is not left out beside room that would take it") {
  problem.pods = {Pods("web", 3)};
  pool().limits[kCpu] = Amount("2");
  Buy("gen.2", "east-a", {"web-0", "web-1"});
  Refuse("web-2");
  REQUIRE(Judgement() == "true");
  SECTION("on a new node") { pool().limits.clear(); }
  SECTION("on one of the plan's") { spec().requests[kCpu] = Amount("500m"); }
  SECTION("on one that runs") { Run("old", "gen.2", "east-b").labels.erase(kNodePoolLabel); }
  CHECK(Judgement() == "LEFT_OUT");
  plan.unschedulable[0].reason = "NOT_ATTEMPTED";
  CHECK(Judgement() == "LEFT_OUT");
  plan.status = PlanStatus::kStopped;
  CHECK(Judgement() == "true");
  plan.unschedulable[0].reason = "POOL_LIMIT";
  CHECK(Judgement() == "LEFT_OUT");
}

TEST_CASE_METHOD(Claims, "a bound or an optimum falls to a cheaper plan") {
  problem.policy = GENERATE(Policy::Cheapest(), Policy::Resilient());
  problem.pools = {Pool("default").OnDemand()};
  problem.pods = {Pods("web"), Pods("db")};
  Buy("gen.16", "east-a", {"web-0", "db-0"});
  CHECK(Judgement() == "true");
  plan.lower_bound_per_hour = Dollars("0.1");
  CHECK(Judgement() == "true");
  plan.status = PlanStatus::kOptimal;
  CHECK(Judgement() == "STATUS");
  plan.status = GENERATE(PlanStatus::kFeasible, PlanStatus::kStopped);
  plan.lower_bound_per_hour = Dollars("0.11");
  CHECK(Judgement() == "LOWER_BOUND");
}

TEST_CASE_METHOD(Claims, "a plan that is cheaper for doing worse on an earlier aim disproves nothing") {
  problem.pools = {Pool("default").OnDemand()};
  problem.pods = {Pods("web")};
  Buy("gen.16", "east-a", {"web-0"});
  plan.status = PlanStatus::kOptimal;
  plan.lower_bound_per_hour = Dollars("0.7");
  REQUIRE(Judgement() == "LOWER_BOUND");
  SECTION("a preference") { spec().node_preferences = {{1, {In(kInstanceTypeLabel, {"gen.16"})}}}; }
  SECTION("a tier") {
    problem.pools = {Pool("default").OnDemand().Weight(9).Require(In(kInstanceTypeLabel, {"gen.16"})), Pool("light")};
  }
  CHECK(Judgement() == "true");
}

TEST_CASE_METHOD(Claims, "an optimum falls to a plan that places more") {
  problem.pods = {Pods("web", 4)};
  problem.pools = {Pool("default").OnDemand().Limit(kNodes, "1")};
  Buy("gen.2", "east-a", {"web-0", "web-1"});
  Refuse("web-2");
  Refuse("web-3");
  CHECK(Judgement() == "true");
  plan.status = PlanStatus::kOptimal;
  CHECK(Judgement() == "STATUS");
}

TEST_CASE_METHOD(Claims, "a solve with no time at all still places a pod, and passes") {
  problem.pods = {Pods("giant").Cpu("100").Priority(9), Pods("web", 50), Pods("db", 3).Priority(5)};
  const Plan stopped = Solve(problem, {.time_limit = absl::ZeroDuration(), .clock = absl::UnixEpoch}).value();
  CHECK(stopped.status == PlanStatus::kStopped);
  REQUIRE(stopped.nodes.size() == 1);
  CHECK(stopped.nodes[0].pods == Qualified({"db-0"}));
  CHECK(stopped.cluster_price_after == stopped.nodes[0].price_per_hour);
  CHECK(Verify(problem, stopped).empty());
}

}  // namespace
}  // namespace stowage::testing
