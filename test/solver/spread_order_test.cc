// kube-scheduler checks a spread at each binding, so a plan for pods with two spreads needs an order that it accepts.
#include <algorithm>
#include <map>

#include "stowage/solve.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {
namespace {

using CountsByDomain = std::map<std::string, int>;

bool IsLowest(const CountsByDomain& counts, const std::string& domain) {
  return std::all_of(counts.begin(), counts.end(), [&](const auto& each) { return counts.at(domain) <= each.second; });
}

// Tries every order, with a skew of 1 over zones and over capacity types.
bool CanBind(std::vector<PlannedNode>& nodes, CountsByDomain& zones, CountsByDomain& capacity_types) {
  bool all_bound = true;
  for (PlannedNode& node : nodes) {
    if (node.pods.empty()) continue;
    all_bound = false;
    if (!IsLowest(zones, node.zone) || !IsLowest(capacity_types, node.capacity_type)) continue;
    node.pods.pop_back();
    ++zones[node.zone];
    ++capacity_types[node.capacity_type];
    if (CanBind(nodes, zones, capacity_types)) return true;
    node.pods.emplace_back();
    --zones[node.zone];
    --capacity_types[node.capacity_type];
  }
  return all_bound;
}

bool CanBind(Plan plan) {
  CountsByDomain zones;
  CountsByDomain capacity_types;
  for (const PlannedNode& node : plan.nodes) zones[node.zone] = capacity_types[node.capacity_type] = 0;
  return CanBind(plan.nodes, zones, capacity_types);
}

Problem SpreadTwice(int replicas, const std::string& cpu) {
  Problem problem = SmallProblem();
  problem.pools = {Pool("default")};
  problem.pods = {Pods("web", replicas).Cpu(cpu).SpreadOver(kZoneLabel).SpreadOver(kCapacityTypeLabel)};
  return problem;
}

TEST_CASE("pods that spread over zones and capacity types can be bound in some order") {
  const int replicas = GENERATE(range(2, 14));
  const std::string cpu = GENERATE("250m", "1");
  CAPTURE(replicas, cpu);
  const Plan plan = Solve(SpreadTwice(replicas, cpu), {.effort = Effort::kFast}).value();
  CHECK(plan.unschedulable.empty());
  CHECK(plan.warnings.empty());
  CHECK(CanBind(plan));
}

TEST_CASE("a plan pays for a node that lets its spreads be bound, and is then not called optimal") {
  // Three small nodes would do, with three pods on demand in one zone and two on spot in each other. But after five
  // pods one spread wants a spot node's zone, and the other an on-demand node.
  const Plan plan = Solve(SpreadTwice(7, "250m")).value();
  CHECK(CanBind(plan));
  CHECK(plan.lower_bound_per_hour <= Dollars("0.18"));
  CHECK(plan.price_per_hour > Dollars("0.18"));
  CHECK(plan.price_per_hour <= Dollars("0.28"));
  CHECK(plan.status == PlanStatus::kFeasible);
}

TEST_CASE("a plan warns of spreads that no order can bind") {
  Problem problem = SpreadTwice(7, "250m");
  const Money price = Dollars("0.1");
  problem.catalog = CatalogOf({.instance_types = {Type("gen.2", 2, 8)},
                               .offerings = {Offer("gen.2", "east-a", price), Offer("gen.2", "east-b", price, kSpot),
                                             Offer("gen.2", "east-c", price, kSpot)}});
  const Plan plan = Solve(problem).value();
  CHECK_FALSE(CanBind(plan));
  REQUIRE(plan.warnings.size() == 1);
  CHECK(plan.warnings.front().starts_with("default/web: its topology spreads"));
}

}  // namespace
}  // namespace stowage::testing
