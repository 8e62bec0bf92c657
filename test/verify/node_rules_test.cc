// Each test plants a fault beside its near miss: the rules that concern one node, or the plan's own bookkeeping.
#include "test/support/catch.h"
#include "test/verify/scenario.h"

namespace stowage::testing {
namespace {

TEST_CASE_METHOD(Scenario, "each pending pod is listed exactly once") {
  problem.pods = {Pods("web", 2)};
  problem.pods[0].pods = {{.name = "gone", .terminating = true}, {.name = "lost", .node = "no-such-node"}};
  Buy("gen.4", "east-a", {"web-0"});
  CHECK(Violations() == std::vector<Violation>{{"PODS", "pod default/web-1 is missing from the plan"}});
  Refuse("web-1");
  REQUIRE(Verdict() == "valid");
  const std::string extra = GENERATE("web-0", "web-1", "web-2", "web-01", "web--1", "gone", "lost", "other/web-0");
  node().pods.push_back(Qualified({extra})[0]);
  CHECK(Verdict() == "PODS");
}

TEST_CASE_METHOD(Scenario, "a refusal has a message") {
  problem.pods = {Pods("web")};
  Refuse("web-0");
  CHECK(Verdict() == "valid");
  plan.unschedulable[0].message.clear();
  CHECK(Verdict() == "PODS");
}

TEST_CASE_METHOD(Scenario, "headroom is optional, takes room and is listed apart") {
  problem.pods = {Pods("web"), Pods("spare", 2).Role(PodRole::kHeadroom)};
  Buy("gen.2", "east-a", {"web-0"});
  CHECK(Verdict() == "valid");
  node().headroom = {"default/spare-0"};
  REQUIRE(Verdict() == "valid");
  std::string expected = "PODS";
  SECTION("too much") {
    node().headroom.emplace_back("default/spare-1");
    expected = "RESOURCES";
  }
  SECTION("twice") { node().headroom.emplace_back("default/spare-0"); }
  SECTION("refused") { Refuse("spare-1"); }
  SECTION("swapped with a pod") { std::swap(node().pods, node().headroom); }
  CHECK(Verdict() == expected);
}

TEST_CASE_METHOD(Scenario, "a pod with an unsupported constraint is never placed") {
  problem.pods = {Pods("web")};
  Buy("gen.2", "east-a", {"web-0"});
  spec().unsupported = {"spec.resourceClaims (DRA) is not modelled"};
  CHECK(Verdict() == "UNSUPPORTED");
}

TEST_CASE_METHOD(Scenario, "nodes have names of their own") {
  problem.pods = {Pods("web", 2)};
  Run("old", "gen.2", "east-a");
  Buy("gen.2", "east-a", {"web-0"});
  Assign("old", {"web-1"});
  REQUIRE(Verdict() == "valid");
  SECTION("taken") { node().name = "old"; }
  SECTION("empty") { node().name = ""; }
  SECTION("unknown") { plan.existing_nodes[0].node = "other"; }
  SECTION("new, but listed as existing") { plan.existing_nodes[0].node = "new-0"; }
  CHECK(Verdict() == "NODES");
}

TEST_CASE_METHOD(Scenario, "only ready and booting nodes take pods") {
  problem.pods = {Pods("web")};
  Run("old", "gen.2", "east-a").state = NodeState::kBooting;
  Assign("old", {"web-0"});
  CHECK(Verdict() == "valid");
  problem.nodes[0].state = GENERATE(NodeState::kUnhealthy, NodeState::kInterrupted, NodeState::kDeleting);
  CHECK(Verdict() == "NODE_STATE");
}

TEST_CASE_METHOD(Scenario, "a pool launches only what it allows") {
  problem.pods = {Pods("web")};
  Buy("gen.2", "east-a", {"web-0"});
  REQUIRE(Verdict() == "valid");
  SECTION("unknown pool") { node().pool = "other"; }
  SECTION("unknown offering") { node().offering_id = "other"; }
  SECTION("id and type disagree") { node().instance_type = "gen.4"; }
  SECTION("wrong region") { node().region = "west"; }
  SECTION("requirement") { pool().requirements = {In(kCapacityTypeLabel, {kSpot})}; }
  SECTION("fixed label") { pool().labels[kArchLabel] = "arm64"; }
  SECTION("away from home") { problem.home_region = "west"; }
  SECTION("sold out") { problem.sold_out = {node().offering_id}; }
  SECTION("impaired zone") { problem.settings.impaired_zones = {"east-a"}; }
  SECTION("invented label") { node().labels["team"] = "red"; }
  SECTION("node class for another system") {
    pool().node_class = "windows";
    problem.node_classes = {{.name = "windows", .os = "windows"}};
  }
  CHECK(Verdict() == "LAUNCH");
}

TEST_CASE_METHOD(Scenario, "a pool that opts in may leave home") {
  problem.pods = {Pods("web")};
  problem.pools = {Pool("default").AnyRegion()};
  Buy("gen.2", "west-a", {"web-0"});
  CHECK(Verdict() == "valid");
}

TEST_CASE_METHOD(Scenario, "a node without an offering id is matched by type, zone and capacity type") {
  problem.pods = {Pods("web")};
  Buy("gen.2", "east-a", {"web-0"}).offering_id.clear();
  Inventory inventory = SmallInventory();
  inventory.offerings.insert(inventory.offerings.begin(), Offer("gen.2", "east-a", Dollars("0.2")))->id = "dearer";
  problem.catalog = CatalogOf(inventory);
  CHECK(Verdict() == "valid");
  node().zone = "east-z";
  CHECK(Verdict() == "LAUNCH");
}

TEST_CASE_METHOD(Scenario, "own labels are a legal choice") {
  problem.pods = {Pods("web").Select("team", "blue")};
  pool().requirements = {In("team", {"red", "blue"})};
  Buy("gen.2", "east-a", {"web-0"});
  CHECK(Verdict() == "LAUNCH");
  node().labels["team"] = "blue";
  CHECK(Verdict() == "valid");
  node().labels["team"] = "red";
  CHECK(Verdict() == "NODE_AFFINITY");
  node().labels["team"] = "green";
  CHECK(Verdict() == "LAUNCH");
}

TEST_CASE_METHOD(Scenario, "pods select and tolerate their nodes") {
  problem.pods = {Pods("web").Select(kZoneLabel, "east-a").Tolerate("batch")};
  problem.pools = {Pool("default").Tainted("batch").Tainted("shy", TaintEffect::kPreferNoSchedule)};
  pool().startup_taints = {{"starting"}};
  spec().node_affinity = {{In(kArchLabel, {"arm64"})}, {In(kFamilyLabel, {"gen"})}};
  spec().volumes = {{.node_affinity = {{In(kRegionLabel, {"east"})}}}};
  Buy("gen.2", "east-a", {"web-0"});
  REQUIRE(Verdict() == "valid");
  std::string expected = "NODE_AFFINITY";
  SECTION("selector") { spec().node_selector[kZoneLabel] = "east-b"; }
  SECTION("affinity") { spec().node_affinity.pop_back(); }
  SECTION("a name that only the plan gives") { spec().node_selector[kHostnameLabel] = "new-0"; }
  SECTION("taint") {
    spec().tolerations.clear();
    expected = "TAINTS";
  }
  SECTION("volume") {
    spec().volumes[0].node_affinity = {{In(kZoneLabel, {"east-b"})}};
    expected = "VOLUMES";
  }
  CHECK(Verdict() == expected);
}

TEST_CASE_METHOD(Scenario, "a new node holds its pods beside its daemons") {
  problem.pods = {Pods("web", 3).Cpu("500m").Request("example.com/fuse", "1")};
  problem.daemon_sets = {Pods("logs").Cpu("500m").AsDaemonSet(), Pods("arm").Select(kArchLabel, "arm64").AsDaemonSet()};
  pool().resources = {{.name = "example.com/fuse", .quantity = Amount("3")}};
  problem.policy.max_pods_per_node = 4;
  Buy("gen.2", "east-a", {"web-0", "web-1", "web-2"});
  REQUIRE(Verdict() == "valid");
  SECTION("cpu") { spec().requests[kCpu] = Amount("501m"); }
  SECTION("a daemon that selects it") { problem.daemon_sets[1].spec.node_selector.clear(); }
  SECTION("the policy's pods") { problem.policy.max_pods_per_node = 3; }
  SECTION("the kubelet's pods") { pool().kubelet.max_pods = 3; }
  SECTION("headroom") { pool().headroom_percent = 1; }
  SECTION("declared") { pool().resources[0].quantity = Amount("2"); }
  SECTION("an amount that would overflow") { spec().requests[kMemory] = Amount("8Ei"); }
  SECTION("undeclared, and not ignored") {
    pool().resources.clear();
    pool().ignored_resources = {"example.com/*"};
    CHECK(Verdict() == "valid");
    pool().ignored_resources = {"example.org/*"};
  }
  CHECK(Verdict() == "RESOURCES");
}

TEST_CASE_METHOD(Scenario, "a running node is faulted only for what a newcomer asks") {
  problem.pods = {Pods("web"), Pods("old", 0).Request(kGpu, "1").RunningOn("old")};
  Run("old", "gen.2", "east-a");
  Assign("old", {"web-0"});
  CHECK(Verdict() == "valid");
  problem.pods[1].pods[0].terminating = true;
  spec().requests[kCpu] = Amount("1001m");
  CHECK(Violations() ==
        std::vector<Violation>{{"RESOURCES", "node old has room for 2 of cpu, and its pods need 2001m"}});
}

TEST_CASE_METHOD(Scenario, "a booting node keeps room for the daemons still to come") {
  problem.pods = {Pods("web"), Pods("logs", 0).Role(PodRole::kDaemon).RunningOn("old")};
  problem.daemon_sets = {Pods("logs").AsDaemonSet()};
  Run("old", "gen.2", "east-a").state = NodeState::kBooting;
  Assign("old", {"web-0"});
  CHECK(Verdict() == "valid");
  problem.daemon_sets.push_back(Pods("metrics").AsDaemonSet());
  CHECK(Verdict() == "RESOURCES");
  problem.nodes[0].state = NodeState::kReady;
  CHECK(Verdict() == "valid");
}

TEST_CASE_METHOD(Scenario, "hugepages come out of memory and are stated") {
  problem.pods = {Pods("db").Memory("6Gi").Request("hugepages-1Gi", "2Gi")};
  pool().resources = {GENERATE(ResourceRule{"hugepages-1Gi", ResourceRule::Kind::kFromRequests},
                               ResourceRule{"hugepages-1Gi", ResourceRule::Kind::kShare, Amount("30"), kMemory})};
  Buy("gen.2", "east-a", {"db-0"});
  CHECK(Verdict() == "HUGEPAGES");
  node().hugepages = {{"hugepages-1Gi", Amount("3Gi")}};
  CHECK(Verdict() == "HUGEPAGES");
  node().hugepages = {{"hugepages-1Gi", Amount("2Gi")}};
  CHECK(Verdict() == "valid");
  pool().limits = {{"hugepages-1Gi", Amount("1Gi")}};
  CHECK(Verdict() == "POOL_LIMITS");
  pool().limits = {};
  spec().requests[kMemory] = Amount("6145Mi");
  CHECK(Verdict() == "RESOURCES");
}

TEST_CASE_METHOD(Scenario, "a host port has one user") {
  problem.pods = {Pods("web", 2).Port(80), Pods("dns")};
  spec(0).host_ports[0].ip = "10.0.0.1";
  spec(1).host_ports = {{.port = 80, .protocol = "UDP"}, {.port = 80, .ip = "10.0.0.2"}};
  Buy("gen.4", "east-a", {"web-0", "dns-0"});
  Buy("gen.4", "east-a", {"web-1"});
  REQUIRE(Verdict() == "valid");
  SECTION("every address") { spec(1).host_ports[1].ip.clear(); }
  SECTION("a daemon") { problem.daemon_sets = {Pods("proxy").Port(80).AsDaemonSet()}; }
  SECTION("a replica") {
    plan.nodes.pop_back();
    node().pods.emplace_back("default/web-1");
  }
  CHECK(Verdict() == "HOST_PORTS");
}

TEST_CASE_METHOD(Scenario, "attach limits count a named claim once a node") {
  problem.pods = {Pods("db", 2).Mount({.claim = "shared", .driver = "disk"}).Mount({.driver = "disk"})};
  Run("old", "gen.4", "east-a");
  Assign("old", {"db-0", "db-1"});
  CHECK(Verdict() == "valid");
  Quantity& limit = problem.nodes[0].allocatable["attachable-volumes/disk"] = Amount("3");
  CHECK(Verdict() == "valid");
  limit = Amount("2");
  CHECK(Verdict() == "ATTACH_LIMIT");
  // Newcomers that only share what is attached already take nothing.
  limit = Amount("0");
  problem.pods = {Pods("db", 2).Mount({.claim = "shared", .driver = "disk"}).RunningOn("old")};
  CHECK(Verdict() == "valid");
}

TEST_CASE_METHOD(Scenario, "stock is not overdrawn") {
  problem.pods = {Pods("web", 2)};
  problem.pools.push_back(Pool("other"));
  Buy("gen.2", "east-a", {"web-0"});
  Buy("gen.2", "east-a", {"web-1"}).pool = "other";
  EditOfferings([](Offering& offering) { offering.available = 2; });
  CHECK(Verdict() == "valid");
  EditOfferings([](Offering& offering) { offering.available = 1; });
  CHECK(Verdict() == "STOCK");
}

TEST_CASE_METHOD(Scenario, "pool limits count running and new nodes") {
  problem.pods = {Pods("web")};
  Run("old", "gen.4", "east-a");
  pool().resources = {{.name = "example.com/fuse", .quantity = Amount("5")}};
  pool().limits = {{kCpu, Amount("6")}, {kNodes, Amount("2")}, {"example.com/fuse", Amount("5")}};
  Buy("gen.2", "east-a", {"web-0"});
  CHECK(Verdict() == "valid");
  pool().limits[GENERATE(as<std::string>(), kCpu, kNodes, "example.com/fuse")] = Amount("1");
  CHECK(Verdict() == "POOL_LIMITS");
  plan.nodes.clear();
  Assign("old", {"web-0"});
  CHECK(Verdict() == "valid");
}

TEST_CASE_METHOD(Scenario, "quotas are drawn by capacity, nodes and pods") {
  problem.pods = {Pods("web", 3).Cpu("100m")};
  problem.daemon_sets = {Pods("logs").AsDaemonSet()};
  Run("old", "gen.4", "east-a");
  Buy("gen.2", "east-a", {"web-0"});
  Buy("gen.2", "east-a", {"web-1"});
  Buy("gen.2", "east-b", {"web-2"});
  const Requirements zone = {In(kZoneLabel, {"east-a"})};
  problem.quotas = {GENERATE_COPY(Quota{"nodes", zone, Amount("2")}, Quota{"cpus", zone, Amount("4"), kCpu},
                                  Quota{"addresses", zone, Amount("10"), "", Amount("3"), Amount("1")},
                                  Quota{"total", zone, Amount("8"), kCpu, {}, {}, true})};
  CHECK(Verdict() == "valid");
  problem.quotas[0].amount -= Amount("1");
  CHECK(Verdict() == "QUOTA");
}

TEST_CASE_METHOD(Scenario, "a commitment discounts the overlaid price while it lasts") {
  problem.pods = {Pods("web", 2)};
  problem.overlays = {{.name = "surcharge", .price = PriceChange{.offset = Dollars("0.1")}}};
  problem.quotas = {{.name = "deal", .amount = Amount("1"), .discount = PriceChange{.scale = 250'000}}};
  Buy("gen.2", "east-a", {"web-0"}).price_per_hour = Dollars("0.05");
  Buy("gen.2", "east-a", {"web-1"}).price_per_hour = Dollars("0.2");
  CHECK(Verdict() == "PRICE");
  node(0).commitment = "deal";
  CHECK(Verdict() == "valid");
  node(1).commitment = "deal";
  node(1).price_per_hour = Dollars("0.05");
  CHECK(Verdict() == "COMMITMENT");
  problem.quotas[0].amount = Amount("2");
  CHECK(Verdict() == "valid");
  problem.quotas[0].requirements = {In(kFamilyLabel, {"mem"})};
  CHECK(Verdict() == "COMMITMENT PRICE");
}

TEST_CASE_METHOD(Scenario, "only a static pool buys empty nodes, up to its replicas") {
  Run("old", "gen.2", "east-a");
  Buy("gen.2", "east-a", {});
  CHECK(Verdict() == "EMPTY_NODE");
  pool().replicas = 2;
  CHECK(Verdict() == "valid");
  pool().replicas = 1;
  CHECK(Verdict() == "STATIC_POOL");
  problem.nodes[0].state = NodeState::kDeleting;
  CHECK(Verdict() == "valid");
}

TEST_CASE_METHOD(Scenario, "pods below the cutoff buy no node") {
  problem.pods = {Pods("low").Priority(-1), Pods("web"), Pods("spare").Priority(-5).Role(PodRole::kHeadroom)};
  problem.settings.priority_cutoff = 0;
  Buy("gen.2", "east-a", {"low-0", "web-0"});
  CHECK(Verdict() == "valid");
  problem.settings.priority_cutoff = 1;
  CHECK(Verdict() == "PRIORITY_CUTOFF");
  node().headroom = {"default/spare-0"};
  spec(2).requests = {};
  CHECK(Verdict() == "valid");
}

TEST_CASE_METHOD(Scenario, "totals add up") {
  problem.pods = {Pods("web")};
  Buy("gen.2", "east-a", {"web-0"});
  plan.lower_bound_per_hour = Dollars("0.1");
  plan.cluster_price_before = Dollars("1");
  plan.cluster_price_after = Dollars("1.1");
  REQUIRE(Verdict() == "valid");
  std::string expected = "PRICE";
  SECTION("the sum") { plan.price_per_hour = Dollars("0.00001"); }
  SECTION("the cluster") { plan.cluster_price_after = Dollars("1.2"); }
  SECTION("the bound") {
    plan.lower_bound_per_hour = Dollars("0.10001");
    expected = "LOWER_BOUND";
  }
  CHECK(Verdict() == expected);
}

TEST_CASE_METHOD(Scenario, "a removed node is a pool's, and its pods all find a place") {
  problem.pods = {Pods("web", 0).RunningOn("old"), Pods("logs", 0).Role(PodRole::kDaemon).RunningOn("old")};
  problem.pods[0].pods.push_back({.name = "leaving", .node = "old", .terminating = true});
  Run("old", "gen.8", "east-a");
  pool().limits = {{kNodes, Amount("1")}};
  plan.remove_nodes = {"old"};
  Buy("gen.2", "east-a", {"web-r0"});
  REQUIRE(Verdict() == "valid");
  std::string expected = "REMOVAL";
  SECTION("no pool") { problem.nodes[0].labels.erase(kNodePoolLabel); }
  SECTION("unknown") { plan.remove_nodes.emplace_back("other"); }
  SECTION("twice") { plan.remove_nodes.emplace_back("old"); }
  SECTION("pod forgotten") { plan.nodes.clear(); }
  SECTION("pod refused") {
    plan.nodes.clear();
    Refuse("web-r0");
  }
  SECTION("daemon pod moved") {
    node().pods.emplace_back("default/logs-r0");
    expected = "PODS";
  }
  SECTION("still given pods") {
    Assign("old", {});
    expected = "NODES";
  }
  CHECK(Verdict() == expected);
}

TEST_CASE_METHOD(Scenario, "each fallback can stand in for its node") {
  problem.pods = {Pods("web", 3).Memory("5Gi")};
  Buy("gen.4", "east-a", {"web-0", "web-1", "web-2"});
  node().fallbacks = {Alternative("arm.4", "east-b", kSpot)};
  REQUIRE(Verdict() == "valid");
  SECTION("unknown") { node().fallbacks[0].offering_id = "other"; }
  SECTION("too small") { node().fallbacks[0] = Alternative("gen.2", "east-a"); }
  SECTION("not the pool's") { problem.pools = {Pool("default").OnDemand()}; }
  SECTION("not admitted") { spec().node_selector[kArchLabel] = "amd64"; }
  SECTION("wrong price") { node().fallbacks[0].price_per_hour = Money(); }
  SECTION("its own daemon") { problem.daemon_sets = {Pods("arm").Cpu("2").Select(kArchLabel, "arm64").AsDaemonSet()}; }
  SECTION("a pod's topology") { spec().spreads = {{kZoneLabel, App("web"), 3}}; }
  SECTION("a group's topology") { spec().group = {"job", kZoneLabel}; }
  SECTION("the pool's topology") { pool().spreads = {{kCapacityTypeLabel}}; }
  SECTION("the pool's cores") {
    pool().spreads = {{.topology_key = kRegionLabel, .by = SpreadMeasure::kCpu}};
    CHECK(Verdict() == "valid");
    node().fallbacks.push_back(Alternative("gen.8", "east-a"));
  }
  SECTION("a daemon that a pod needs") {
    spec().affinity = {{kHostnameLabel, App("logs")}};
    problem.daemon_sets = {Pods("logs").Select(kArchLabel, "amd64").AsDaemonSet(),
                           Pods("logs-arm").Label("app", "logs").Select(kArchLabel, "arm64").AsDaemonSet()};
    CHECK(Verdict() == "valid");
    problem.daemon_sets.pop_back();
  }
  SECTION("a daemon that a pod avoids") {
    spec().anti_affinity = {{kHostnameLabel, App("arm")}};
    problem.daemon_sets = {Pods("arm").Select(kArchLabel, "arm64").AsDaemonSet()};
  }
  CHECK(Verdict() == "FALLBACKS");
}

TEST_CASE_METHOD(Scenario, "a node and its fallbacks cover minValues") {
  problem.pods = {Pods("web")};
  pool().requirements = {{kFamilyLabel, Operator::kExists, {}, 2}};
  Buy("gen.2", "east-a", {"web-0"}).fallbacks = {Alternative("gen.4", "east-a")};
  CHECK(Verdict() == "MIN_VALUES");
  node().fallbacks.push_back(Alternative("mem.4", "east-a"));
  CHECK(Verdict() == "valid");
}

TEST_CASE_METHOD(Scenario, "the last of many nodes is judged like the first") {
  problem.pods = {Pods("web", 50)};
  problem.sold_out = {OfferingId("gen.4", "east-a")};
  for (int i = 0; i < 49; ++i) Buy("gen.2", "east-a", {"web-" + std::to_string(i)});
  Buy("gen.4", "east-a", {"web-49"});
  CHECK(Verdict() == "LAUNCH");
  problem.sold_out.clear();
  CHECK(Verdict() == "valid");
}

}  // namespace
}  // namespace stowage::testing
