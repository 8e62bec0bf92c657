// Pools that share nothing are solved apart, and those that share something still keep every rule.
#include <map>

#include "core/components/ties.h"
#include "stowage/solve.h"
#include "stowage/verify.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {
namespace {

std::string Team(int team) { return "team" + std::to_string(team); }

Pods TeamPods(int team, const std::string& app, int replicas) {
  return Pods(Team(team) + "-" + app, replicas).Select("team", Team(team)).Tolerate(Team(team));
}

void AddTeam(int team, Problem& problem) {
  problem.pools.push_back(Pool(Team(team)).OnDemand().Label("team", Team(team)).Tainted(Team(team)));
  problem.pods.push_back(TeamPods(team, "web", 7 + team).Cpu("700m").SpreadOver(kZoneLabel));
  problem.pods.push_back(TeamPods(team, "db", 20).Memory("3Gi"));
}

Problem Teams(int teams) {
  Problem problem = SmallProblem();
  for (int team = 0; team < teams; ++team) AddTeam(team, problem);
  return problem;
}

// One pool, whose nodes each take the pods of one tenant. Each pod needs a node of two cores.
Problem Tenants(int tenants, const char* capacity_type = kOnDemand) {
  Problem problem = SmallProblem();
  problem.pools = {Pool("shared").Require(In(kCapacityTypeLabel, {capacity_type})).Require(Exists("tenant"))};
  for (int tenant = 0; tenant < tenants; ++tenant)
    problem.pods.push_back(Pods(Team(tenant)).Cpu("1500m").Select("tenant", Team(tenant)));
  return problem;
}

Node TeamNode(const Problem& problem, int team, const std::string& name, const std::string& zone) {
  Node node = RunningNode(*problem.catalog, name, OfferingId("gen.2", zone), Team(team));
  node.labels["team"] = Team(team);
  node.taints = {{Team(team)}};
  return node;
}

size_t ComponentsIn(const Problem& problem) {
  const core::Cluster cluster(problem);
  return core::components::Ties(cluster).components().size();
}

Plan CheckedPlan(const Problem& problem, const SolveOptions& options = {}) {
  absl::StatusOr<Plan> plan = Solve(problem, options);
  INFO(plan.status().ToString());
  REQUIRE(plan.ok());
  CHECK(Verify(problem, *plan).empty());
  return *std::move(plan);
}

std::map<std::string, int> NodeCounts(const Plan& plan, std::string PlannedNode::*field) {
  std::map<std::string, int> nodes;
  for (const PlannedNode& node : plan.nodes) ++nodes[node.*field];
  return nodes;
}

TEST_CASE("pods are in one component if a node or a rule ties them") {
  Problem problem = Teams(3);
  size_t expected = 2;
  SECTION("nothing") { expected = 3; }
  SECTION("anti-affinity on hosts that they cannot share") {
    problem.pods.push_back(TeamPods(0, "shy", 1).Avoid("team1-db"));
    expected = 3;
  }
  SECTION("a pod that either pool takes") { problem.pods.push_back(Pods("any").Tolerate("team0").Tolerate("team1")); }
  SECTION("anti-affinity over zones") { problem.pods.push_back(TeamPods(0, "shy", 1).Avoid("team1-db", kZoneLabel)); }
  SECTION("a group") {
    for (const int team : {0, 2}) problem.pods.push_back(TeamPods(team, "job", 1).InGroup({"job"}));
  }
  SECTION("a running node") {
    problem.nodes = {RunningNode(*problem.catalog, "old", OfferingId("gen.8", "east-a"), "")};
    for (const int team : {0, 1}) problem.pods.push_back(Pods("any" + Team(team)).Tolerate(Team(team)));
  }
  SECTION("a daemon set that a rule counts by zone") {
    problem.daemon_sets = {Pods("agent").AsDaemonSet()};
    problem.pods.push_back(TeamPods(0, "shy", 1).Avoid("agent", kZoneLabel));
    expected = 1;
  }
  CHECK(ComponentsIn(problem) == expected);
}

TEST_CASE("one pool's own labels part its pods, unless its nodes are spread") {
  Problem problem = Tenants(5);
  CHECK(ComponentsIn(problem) == 5);
  problem.pools.front().spreads = {{.topology_key = kZoneLabel}};
  CHECK(ComponentsIn(problem) == 1);
}

TEST_CASE("independent pools cost what they do alone, and their bounds add up") {
  Money price;
  Money bound;
  for (int team = 0; team < 3; ++team) {
    Problem alone = SmallProblem();
    AddTeam(team, alone);
    const Plan plan = CheckedPlan(alone);
    price += plan.price_per_hour;
    bound += plan.lower_bound_per_hour;
  }
  const Plan together = CheckedPlan(Teams(3), {.threads = 1});
  CHECK(together.unschedulable.empty());
  CHECK(together.price_per_hour == price);
  CHECK(together.lower_bound_per_hour == bound);
  CHECK(CheckedPlan(Teams(3), {.threads = 3}) == together);
}

TEST_CASE("components that compete for something give it to the highest priority") {
  Problem problem = Tenants(30);
  for (int tenant = 0; tenant < 30; ++tenant) problem.pods[tenant].spec.priority = tenant;
  // The pods ask for 45 cores, but their nodes have 60.
  SECTION("a limit") { problem.pools.front().limits[kCpu] = Amount("50"); }
  SECTION("a quota") { problem.quotas = {{.name = "cores", .amount = Amount("50"), .resource = kCpu}}; }
  SECTION("stock") {
    Inventory inventory = {.instance_types = {Type("gen.2", 2, 8)},
                           .offerings = {Offer("gen.2", "east-a", Dollars("1"))}};
    inventory.offerings.front().available = 25;
    problem.catalog = CatalogOf(std::move(inventory));
  }
  const Plan plan = CheckedPlan(problem);
  REQUIRE(plan.unschedulable.size() == 5);
  for (int tenant = 0; tenant < 5; ++tenant) CHECK(plan.unschedulable[tenant].pod == "default/" + Team(tenant) + "-0");
}

TEST_CASE("a component knows what runs in other pools") {
  Problem problem = Teams(3);
  problem.nodes = {TeamNode(problem, 1, "a", "east-a"), TeamNode(problem, 1, "b", "east-b")};
  Pods guest = TeamPods(0, "guest", 1);
  Pods resident = TeamPods(1, "resident", 0).RunningOn("a").RunningOn("b");
  SECTION("pods that it avoids") { guest.Avoid("team1-resident", kZoneLabel); }
  SECTION("pods that avoid it") { resident.Avoid("team0-guest", kZoneLabel); }
  problem.pods.insert(problem.pods.end(), {guest, resident});
  CHECK(ComponentsIn(problem) == 3);
  const Plan plan = CheckedPlan(problem);
  const auto has_guest = [](const PlannedNode& node) {
    return std::ranges::count(node.pods, "default/team0-guest-0") > 0;
  };
  const auto node = std::ranges::find_if(plan.nodes, has_guest);
  REQUIRE(node != plan.nodes.end());
  CHECK(node->zone == "east-c");
  CHECK(plan.cluster_price_before == Dollars("0.2"));
}

TEST_CASE("a limit counts the running nodes of other components") {
  Problem problem = Tenants(30);
  problem.pools.front().limits[kCpu] = Amount("72");
  problem.nodes = {RunningNode(*problem.catalog, "old", OfferingId("gen.16", "east-a"), "shared")};
  CHECK(CheckedPlan(problem).unschedulable.size() == 2);
}

TEST_CASE("a spread holds when another component's node opens a domain") {
  Problem problem = SmallProblem();
  problem.pools = {Pool("main").OnDemand().Require(In(kZoneLabel, {"east-a", "east-b"})),
                   Pool("far").OnDemand().Require(In(kZoneLabel, {"east-c"})).Label("team", "team0").Tainted("team0")};
  problem.pods = {Pods("web", 6).SpreadOver(kZoneLabel), TeamPods(0, "db", 20)};
  CHECK(ComponentsIn(problem) == 2);
  CHECK_FALSE(CheckedPlan(problem).unschedulable.empty());
}

TEST_CASE("components take turns at zones and at spot types") {
  Problem problem = Tenants(30, kSpot);
  CHECK(NodeCounts(CheckedPlan(problem), &PlannedNode::zone) ==
        std::map<std::string, int>{{"east-a", 10}, {"east-b", 10}, {"east-c", 10}});
  problem.policy.max_spot_type_percent = 50;
  CHECK(NodeCounts(CheckedPlan(problem), &PlannedNode::instance_type) ==
        std::map<std::string, int>{{"arm.4", 15}, {"gen.2", 15}});
}

TEST_CASE("the policy is priced over many components") {
  Problem problem = Tenants(20);
  for (PodSet& set : problem.pods) {
    set.replicas = 2;
    set.spec.requests[kCpu] = Amount("1");
  }
  problem.policy = Policy::Resilient();
  const Plan plan = CheckedPlan(problem, {.price_policy = true});
  CHECK(plan.status == PlanStatus::kOptimal);
  CHECK(plan.policy_costs == std::vector<PolicyCost>{{"maxReplicaPercent", Dollars("2")}});
}

}  // namespace
}  // namespace stowage::testing
