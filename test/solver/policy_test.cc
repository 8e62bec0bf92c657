// The rules of the default policy, each on a problem whose best plan can be worked out by hand.
#include <map>
#include <set>

#include "stowage/solve.h"
#include "stowage/verify.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {
namespace {

Problem ResilientProblem(Inventory inventory = SmallInventory()) {
  return {.catalog = CatalogOf(std::move(inventory)), .home_region = "east"};
}

Plan PlanOf(const Problem& problem, const SolveOptions& options = {}) {
  absl::StatusOr<Plan> plan = Solve(problem, options);
  INFO(plan.status().ToString());
  REQUIRE(plan.ok());
  CHECK(plan->unschedulable.empty());
  CHECK(plan->lower_bound_per_hour <= plan->price_per_hour);
  return *std::move(plan);
}

using Tally = std::map<std::string, int>;

Tally PodsBy(const Plan& plan, std::string PlannedNode::*field) {
  Tally pods;
  for (const PlannedNode& node : plan.nodes) pods[node.*field] += static_cast<int>(node.pods.size());
  return pods;
}

size_t MostPodsOnANode(const Plan& plan) {
  size_t most = 0;
  for (const PlannedNode& node : plan.nodes) most = std::max(most, node.pods.size());
  return most;
}

void AddSpecialty(InstanceType type, const std::string& kind, const std::string& price, Inventory& inventory) {
  type.labels[kSpecialtyLabel] = kind;
  inventory.offerings.push_back(Offer(type.name, "east-a", Dollars(price)));
  inventory.instance_types.push_back(std::move(type));
}

Inventory WithSpecialties() {
  Inventory inventory = SmallInventory();
  AddSpecialty(Type("burst.2", 2, 8), "burstable", "0.05", inventory);
  AddSpecialty(Type("gen.metal", 64, 256), "metal", "1", inventory);
  for (InstanceType& type : inventory.instance_types) {
    if (type.name == "gpu.8") type.labels[kSpecialtyLabel] = "accelerator";
  }
  return inventory;
}

// Six spot types of 4 CPUs at about this price, and one at 0.07 with nothing near it.
Inventory SpotMarketAround(const std::string& price) {
  Inventory inventory;
  for (int i = 0; i <= 6; ++i) {
    inventory.instance_types.push_back(Type("s" + std::to_string(i) + ".4", 4, 16));
    inventory.offerings.push_back(Offer(inventory.instance_types.back().name, "east-a",
                                        i == 6 ? Dollars("0.07") : Dollars(price) + Dollars("0.0001") * i, kSpot));
  }
  return inventory;
}

TEST_CASE("no node takes more than half of a workload's replicas") {
  const auto [replicas, most] = GENERATE(table<int, size_t>({{1, 1}, {2, 1}, {3, 2}, {8, 4}, {41, 21}}));
  Problem problem = ResilientProblem();
  problem.pods = {Pods("web", replicas).Cpu("10m").Memory("1Mi")};
  const Plan plan = PlanOf(problem);
  CHECK(MostPodsOnANode(plan) == most);
  CHECK(plan.price_per_hour == Dollars("0.1") * std::min(replicas, 2));
  CHECK(plan.lower_bound_per_hour * 1000 >= plan.price_per_hour * 997);
}

TEST_CASE("running replicas and other revisions count towards a node's half") {
  Problem problem = ResilientProblem();
  problem.nodes = {RunningNode(*problem.catalog, "old", OfferingId("gen.8", "east-a"))};
  problem.pods = {Pods("web", 0).RunningOn("old"), Pods("web", 3).Cpu("500m")};
  const Plan plan = PlanOf(problem);
  CHECK(plan.existing_nodes.at(0).pods.size() == 1);
  CHECK(PodsBy(plan, &PlannedNode::instance_type) == Tally{{"gen.2", 2}});
}

TEST_CASE("replicas share a node if they are a Job's, ask to, or have no other") {
  Problem problem = ResilientProblem();
  Pods web("web", 4);
  SECTION("a Job") { web.Label("batch.kubernetes.io/job-name", "web"); }
  SECTION("affinity") { web.Near("web", kHostnameLabel, 1); }
  SECTION("a limit") { problem.pools = {Pool("one").OnDemand().Limit(kNodes, "1")}; }
  problem.pods = {web};
  CHECK(PlanOf(problem).nodes.size() == 1);
}

TEST_CASE("the cap on a node's pods keeps no pod out") {
  Inventory inventory = SmallInventory();
  for (InstanceType& type : inventory.instance_types) type.capacity[kPods] = Amount("250");
  Problem problem = ResilientProblem(std::move(inventory));
  problem.pods = {Pods("web", 200).Cpu("5m").Memory("1Mi")};
  CHECK(MostPodsOnANode(PlanOf(problem)) == 100);
  problem.pools = {Pool("one").OnDemand().Limit(kNodes, "1")};
  const Plan plan = PlanOf(problem);
  CHECK(MostPodsOnANode(plan) == 200);
  CHECK(plan.warnings.size() == 1);
  CHECK(Verify(problem, plan).empty());
}

TEST_CASE("a pool's own count of pods lifts the cap for no other pool") {
  Inventory inventory = SmallInventory();
  for (InstanceType& type : inventory.instance_types) type.capacity[kPods] = Amount("250");
  Problem problem = ResilientProblem(std::move(inventory));
  problem.policy.max_replica_percent = 0;
  problem.pools = {Pool("dense").OnDemand().Edit([](NodePool& pool) { pool.kubelet.max_pods = 250; }),
                   Pool("plain").OnDemand()};
  problem.pods = {Pods("a", 200).Cpu("5m").Memory("1Mi").Select(kNodePoolLabel, "dense"),
                  Pods("b", 200).Cpu("5m").Memory("1Mi").Select(kNodePoolLabel, "plain")};
  Plan plan = PlanOf(problem);
  REQUIRE(plan.nodes.size() == 3);
  std::vector<std::string>& emptied = plan.nodes[2].pods;
  plan.nodes[1].pods.insert(plan.nodes[1].pods.end(), emptied.begin() + 1, emptied.end());
  emptied.resize(1);
  CHECK_FALSE(Verify(problem, plan).empty());
}

TEST_CASE("a specialty type is bought only if it is named or nothing else fits") {
  Problem problem = ResilientProblem(WithSpecialties());
  Pool pool = Pool("main").OnDemand().Require(In(kArchLabel, {"amd64"}));
  Pods web("web");
  std::string type = "burst.2";
  SECTION("unasked") { type = "gen.2"; }
  SECTION("allowed, but not named") {
    pool.Require(NotIn(kFamilyLabel, {"mem"}));
    type = "gen.2";
  }
  SECTION("named by the pool") { pool.Require(In(kFamilyLabel, {"gen", "burst"})); }
  SECTION("named by the pod") { web.Prefer(1, In(kFamilyLabel, {"gen", "burst"})); }
  SECTION("too large for any other") {
    web.Cpu("40");
    type = "gen.metal";
  }
  SECTION("the others' quota is used up") {
    problem.quotas = {{.name = "none", .requirements = {NotIn(kFamilyLabel, {"burst"})}}};
  }
  problem.pools = {pool};
  problem.pods = {web};
  const Plan plan = PlanOf(problem);
  CHECK(PodsBy(plan, &PlannedNode::instance_type) == Tally{{type, 1}});
  for (const Fallback& each : plan.nodes.at(0).fallbacks) {
    if (type == "gen.2")
      CHECK_FALSE(std::set<std::string>{"burst.2", "gen.metal", "gpu.8"}.contains(each.instance_type));
  }
}

TEST_CASE("one pod's need of a specialty type gives the others none, unless they are in its way") {
  Problem problem = ResilientProblem(WithSpecialties());
  problem.pools = {Pool("main")
                       .OnDemand()
                       .Require(NotIn(kFamilyLabel, {"gpu", "arm", "mem", "cpu"}))
                       .Require(NotIn(kInstanceTypeLabel, {"gen.metal"}))};
  problem.quotas = {
      {.name = "few", .requirements = {In(kFamilyLabel, {"gen"})}, .amount = Amount("4"), .resource = kCpu}};
  problem.pods = {Pods("first").Cpu("2").Priority(1), Pods("second").Cpu("2").Priority(1),
                  Pods("last").Cpu("2").Memory("2Gi")};
  CHECK(PodsBy(PlanOf(problem), &PlannedNode::instance_type) == Tally{{"gen.4", 2}, {"burst.2", 1}});
  problem.pods = {Pods("small").Cpu("2").Priority(1), Pods("large").Cpu("4")};
  CHECK(PodsBy(PlanOf(problem), &PlannedNode::instance_type) == Tally{{"gen.4", 1}, {"burst.2", 1}});
}

TEST_CASE("a family does not name its metal size, and other pods fill an accelerator's node") {
  Problem problem = ResilientProblem(WithSpecialties());
  problem.pools = {Pool("main").OnDemand().Require(In(kFamilyLabel, {"gen"}))};
  problem.pods = {Pods("web", 128)};
  CHECK(PodsBy(PlanOf(problem), &PlannedNode::instance_type) == Tally{{"gen.16", 128}});
  problem.pools = {Pool("main").OnDemand()};
  problem.pods = {Pods("train").Request(kGpu, "1"), Pods("web")};
  CHECK(PodsBy(PlanOf(problem), &PlannedNode::instance_type) == Tally{{"gpu.8", 2}});
}

TEST_CASE("spot variety adds a quarter at most") {
  Problem problem = ResilientProblem(SpotMarketAround("0.1"));
  problem.pools = {Pool("spot")};
  problem.pods = {Pods("web", 80)};
  const Plan plan = PlanOf(problem, {.price_policy = true});
  CHECK(plan.price_per_hour <= Dollars("1.75"));
  CHECK(PodsBy(plan, &PlannedNode::instance_type).at("s6.4") == 9 * 4);
  Money costs;
  for (const PolicyCost& each : plan.policy_costs) costs += each.price_per_hour;
  CHECK(costs == plan.price_per_hour - Dollars("1.4"));
}

TEST_CASE("the wish for fallbacks makes no node on-demand") {
  Inventory inventory = SpotMarketAround("0.13");
  inventory.offerings.push_back(Offer("s6.4", "east-a", Dollars("0.08")));
  Problem problem = ResilientProblem(std::move(inventory));
  problem.pools = {Pool("both")};
  problem.pods = {Pods("web")};
  CHECK(PlanOf(problem).nodes.at(0).offering_id == OfferingId("s6.4", "east-a", kSpot));
}

TEST_CASE("the bound takes spot fallbacks in") {
  Problem problem = ResilientProblem(SpotMarketAround("0.088"));
  Inventory inventory = problem.catalog->inventory();
  // Too small to stand in for the others, and with nothing near its own price.
  inventory.instance_types.back() = Type("s6.4", 2, 8);
  inventory.offerings.back().price_per_hour = Dollars("0.04");
  problem.catalog = CatalogOf(std::move(inventory));
  problem.pools = {Pool("spot")};
  problem.pods = {Pods("web", 32)};
  const Plan plan = PlanOf(problem);
  CHECK(plan.price_per_hour == Dollars("0.704"));
  CHECK(plan.lower_bound_per_hour * 100 >= plan.price_per_hour * 99);
}

TEST_CASE("a spread of nodes spreads their load, unless it says that it counts nodes") {
  Problem problem = ResilientProblem();
  problem.pools = {Pool("main").OnDemand().Spread({.topology_key = kZoneLabel})};
  const int pods = GENERATE(9, 30, 200);
  problem.pods = {Pods("job", pods).Label("batch.kubernetes.io/job-name", "job")};
  const Tally zones = PodsBy(PlanOf(problem), &PlannedNode::zone);
  CHECK(zones.size() == 3);
  for (const auto& [zone, count] : zones) CHECK(std::abs(30 * count - 10 * pods) <= std::max(3 * pods, 30));
  problem.pools[0].spreads[0].nodes_only = true;
  problem.pools[0].requirements.push_back(In(kArchLabel, {"amd64"}));
  if (pods == 9) CHECK(PlanOf(problem).nodes.size() == 2);
}

TEST_CASE("a share of spot is a share of the load") {
  Problem problem = ResilientProblem();
  problem.pools = {
      Pool("main").Spread({.topology_key = kCapacityTypeLabel, .weights = {{kSpot, 70}, {kOnDemand, 30}}})};
  problem.pods = {Pods("web", 300)};
  const Plan plan = PlanOf(problem);
  const int on_demand = PodsBy(plan, &PlannedNode::capacity_type).at(kOnDemand);
  CHECK(on_demand >= 60);
  CHECK(on_demand <= 120);
  CHECK(plan.lower_bound_per_hour * 115 >= plan.price_per_hour * 100);
}

TEST_CASE("pods leave home in a stock-out only if staying costs over three times as much") {
  Problem problem = ResilientProblem();
  problem.pools = {Pool("main").OnDemand().AnyRegion().Require(In(kInstanceTypeLabel, {"gen.2", "gen.16"}))};
  for (const char* zone : {"east-a", "east-b", "east-c"}) problem.sold_out.push_back(OfferingId("gen.2", zone));
  Pods job("job", 4);
  job.Label("batch.kubernetes.io/job-name", "job");
  SECTION("0.70 against 0.20") {
    problem.pods = {job};
    CHECK(PodsBy(PlanOf(problem), &PlannedNode::region) == Tally{{"west", 4}});
  }
  SECTION("0.70 against 0.30") {
    problem.pods = {job, Pods("one")};
    const Plan plan = PlanOf(problem);
    CHECK(PodsBy(plan, &PlannedNode::region) == Tally{{"east", 5}});
    CHECK(plan.warnings.empty());
  }
  SECTION("nowhere to go") {
    problem.pods = {job.Select(kRegionLabel, "east")};
    const Plan plan = PlanOf(problem);
    CHECK(PodsBy(plan, &PlannedNode::instance_type) == Tally{{"gen.16", 4}});
    CHECK(plan.warnings.at(0).find("on gen.2, which is out of stock") != std::string::npos);
  }
}

TEST_CASE("a soft spread sends no pod out of the home region") {
  Problem problem = ResilientProblem();
  Pool pool = Pool("main").OnDemand().AnyRegion();
  Pods web("web", 12);
  SECTION("over zones") { web.SpreadOver(kZoneLabel, 1, false); }
  SECTION("over regions") { web.SpreadOver(kRegionLabel, 1, false); }
  SECTION("of nodes") {
    pool.Spread({.topology_key = kZoneLabel, .required = false});
    web.Avoid("web");
  }
  problem.pools = {pool};
  problem.pods = {web};
  CHECK(PodsBy(PlanOf(problem), &PlannedNode::region) == Tally{{"east", 12}});
  problem.policy.soft_spreads_stay_home = false;
  CHECK(PodsBy(PlanOf(problem), &PlannedNode::region).contains("west"));
}

TEST_CASE("a soft spread over hosts is met on three") {
  Problem problem = ResilientProblem();
  const auto [pods, counts] = GENERATE(table<int, std::multiset<size_t>>(
      {{2, {1, 1}}, {4, {2, 1, 1}}, {7, {3, 2, 2}}, {8, {3, 3, 2}}, {99, {33, 33, 33}}, {100, {34, 33, 33}}}));
  problem.pods = {Pods("web", pods).Cpu("10m").Memory("1Mi").SpreadOver(kHostnameLabel, 1, false)};
  problem.policy.part_replicas = false;
  std::multiset<size_t> found;
  for (const PlannedNode& node : PlanOf(problem).nodes) found.insert(node.pods.size());
  CHECK(found == counts);
}

TEST_CASE("a plan says what each rule costs, and is otherwise the same") {
  Problem problem = ResilientProblem(WithSpecialties());
  problem.pods = {Pods("web", 2)};
  Plan plan = PlanOf(problem, {.price_policy = true});
  CHECK(plan.price_per_hour == Dollars("0.2"));
  CHECK(plan.policy_costs ==
        std::vector<PolicyCost>{{"maxReplicaPercent", Dollars("0.1")}, {"avoidSpecialtyTypes", Dollars("0.1")}});
  plan.policy_costs.clear();
  CHECK(plan == PlanOf(problem));
}

TEST_CASE("a pool's minValues of zones leave a soft spread over them its pods") {
  Problem problem = SmallProblem();
  problem.pools = {Pool("main").OnDemand().Require({.key = kZoneLabel, .op = Operator::kExists, .min_values = 2})};
  problem.pods = {Pods("web", 3).SpreadOver(kZoneLabel, 1, false)};
  CHECK(PodsBy(PlanOf(problem), &PlannedNode::zone) == Tally{{"east-a", 1}, {"east-b", 1}, {"east-c", 1}});
}

TEST_CASE("a ready node with room comes before a booting one") {
  Problem problem = SmallProblem();
  for (const char* name : {"a", "b", "c"})
    problem.nodes.push_back(RunningNode(*problem.catalog, name, OfferingId("gen.2", "east-a")));
  problem.nodes[0].state = problem.nodes[2].state = NodeState::kBooting;
  problem.pods = {Pods("web", 2)};
  const Plan plan = PlanOf(problem);
  REQUIRE(plan.existing_nodes.size() == 1);
  CHECK(plan.existing_nodes[0].node == "b");
}

}  // namespace
}  // namespace stowage::testing
