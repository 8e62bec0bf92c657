// Plans for pods with claims.
#include <random>

#include "test/devices/rig.h"
#include "test/support/seeds.h"

namespace stowage::testing {
namespace {

TEST_CASE("claims get the cheapest nodes that meet them") {
  const DeviceChoice all = {.device_class = "card", .all = true};
  Device tainted = Card("bad");
  tainted.taints = {{"worn"}};
  DeviceChoice tolerant = Any();
  tolerant.tolerations = {{"worn"}};
  Device stepped = SharedCard("s", "8");
  stepped.capacity["memory"].min = stepped.capacity["memory"].step = Amount("4");
  DeviceRule halves = On("gen.2", {});
  halves.slice = Halves(2);
  const DeviceConstraint same_root = {"example.com/root"};
  const DeviceConstraint own_root = {.attribute = "example.com/root", .distinct = true};
  struct Case {
    std::string name;
    std::vector<DeviceRule> rules;
    std::vector<PodSet> pods;
    TypeCounts types;
    bool exact = true;
  };
  const Case cases[] = {
      {"counts add up",
       {On("gen.2", Cards(1)), On("gen.8", Cards(8))},
       {Claiming("a", 2, ClaimOf({Any(3)})), Claiming("b", 2, ClaimOf({Any()}))},
       {{"gen.8", 1}}},
      {"a selector passes over a type",
       {On("gen.2", {Card("c", {{"model", "old"}})}), On("gen.4", {Card("c", {{"model", "new"}})})},
       {Claiming("a", 1, ClaimOf({Where("model", "new")})), Claiming("b", 1, ClaimOf({Any()}))},
       {{"gen.2", 1}, {"gen.4", 1}}},
      {"All leaves none",
       {On("gen.2", Cards(4))},
       {Claiming("a", 1, ClaimOf({all})), Claiming("b", 2, ClaimOf({Any()}))},
       {{"gen.2", 2}}},
      {"a later choice serves",
       {On("gen.2", Cards(4))},
       {Claiming("a", 4, ClaimOf({Where("root", "none"), Any(2)}))},
       {{"gen.2", 2}}},
      {"the first choice is taken while it can be",
       {On("gen.2", Cards(4))},
       {Claiming("a", 4, ClaimOf({Any(3), Any(1)}))},
       {{"gen.2", 2}}},
      {"an attribute must match",
       {On("gen.2", Cards(3))},
       {Claiming("a", 2, ClaimOf({Any(2)}, {same_root}))},
       {{"gen.2", 2}}},
      {"an attribute must differ",
       {On("gen.2", Cards(2)), On("gen.4", Cards(3))},
       {Claiming("a", 1, ClaimOf({Any(2)}, {own_root}))},
       {{"gen.4", 1}}},
      {"a taint keeps a claim off",
       {On("gen.2", {tainted}), On("gen.4", Cards(1))},
       {Claiming("a", 1, ClaimOf({Any()})), Claiming("b", 1, ClaimOf({tolerant}))},
       {{"gen.2", 1}, {"gen.4", 1}}},
      {"capacity is shared out",
       {On("gen.2", {SharedCard("s", "24Gi")})},
       {Claiming("a", 2, ClaimOf({Memory("7Gi")})), Claiming("b", 1, ClaimOf({Memory("10Gi")}))},
       {{"gen.2", 1}}},
      {"a request is raised to a step",
       {On("gen.2", {stepped})},
       {Claiming("a", 4, ClaimOf({Memory("1")}))},
       {{"gen.2", 2}}},
      {"partitions draw on their card",
       {halves},
       {Claiming("a", 1, ClaimOf({Where("size", "whole")})), Claiming("b", 6, ClaimOf({Where("size", "half")}))},
       {{"gen.2", 2}},
       false},
      {"admin access takes nothing",
       {On("gen.2", Cards(1))},
       {Claiming("a", 1, ClaimOf({Any()})),
        Claiming("b", 3, ClaimOf({{.device_class = "card", .admin_access = true}}))},
       {{"gen.2", 1}}},
      {"a pod that would take any card may take the only good one",
       {On("gen.2", {Card("x", {{"model", "new"}}), Card("y", {{"model", "old"}})})},
       {Claiming("a", 1, ClaimOf({Where("model", "new")})), Claiming("b", 1, ClaimOf({Any()}))},
       {{"gen.2", 2}},
       false},
  };
  for (const Case& each : cases) {
    INFO(each.name);
    const Plan plan = Planned(DeviceProblem(each.rules, each.pods));
    CHECK(plan.unschedulable.empty());
    CHECK(TypesOf(plan) == each.types);
    CHECK((plan.lower_bound_per_hour > Money()) == each.exact);
  }
}

TEST_CASE("eight cards with every MIG profile are used nearly as well as if each node served one profile") {
  struct Profile {
    int units;
    int slots;
    std::vector<int> starts;
  };
  const Profile profiles[] = {
      {1, 1, {0, 1, 2, 3, 4, 5, 6}}, {2, 2, {0, 2, 4}}, {3, 4, {0, 4}}, {4, 4, {0}}, {7, 8, {0}}};
  const auto counters = [](int units, int start, int slots) {
    Resources all = {{"units", Quantity::Units(units)}};
    for (int slot = start; slot < start + slots; ++slot) all["slot" + std::to_string(slot)] = Amount("1");
    return all;
  };
  DeviceRule rule = On("gen.8", {});
  for (int card = 0; card < 8; ++card) {
    rule.slice.counter_sets.push_back({std::to_string(card), counters(7, 0, 8)});
    for (const auto& [units, slots, starts] : profiles) {
      for (const int start : starts) {
        Device part = Card("part" + std::to_string(rule.slice.devices.size()), {{"units", std::to_string(units)}});
        part.consumes = {{std::to_string(card), counters(units, start, slots)}};
        rule.slice.devices.push_back(std::move(part));
      }
    }
  }
  Problem problem = DeviceProblem({rule});
  for (const Profile& profile : profiles) {
    const std::string units = std::to_string(profile.units);
    problem.pods.push_back(Claiming("w" + units, 112, ClaimOf({Where("units", units)})));
  }
  const Plan plan = Planned(problem);
  CHECK(plan.unschedulable.empty());
  constexpr size_t kApart = 2 + 5 + 7 + 14 + 14;
  CHECK(plan.nodes.size() <= kApart * 6 / 5);
}

TEST_CASE("a planned node shows its devices by driver, and nothing of how they were planned") {
  const Plan plan = Planned(DeviceProblem({On("gen.2", Cards(4))}, {Claiming("a", 3, ClaimOf({Any()}))}));
  REQUIRE(plan.nodes.size() == 1);
  CHECK(plan.nodes[0].allocatable == Resources{{kCpu, Amount("2")},
                                               {kMemory, Amount("8Gi")},
                                               {kPods, Amount("110")},
                                               {"devices/example.com", Amount("4")}});
  CHECK(plan.nodes[0].requested.Get("devices/example.com") == Amount("3"));
}

TEST_CASE("a claim that cannot be met or judged refuses its pod by name") {
  const auto refusal_of = [](const DeviceChoice& choice, bool on_network = false) {
    Problem problem = DeviceProblem({On("gen.2", Cards(2))}, {Claiming("a", 1, ClaimOf({choice})), Pods("plain")});
    if (on_network) problem.network_devices = {{.driver = kDriver, .devices = Cards(1)}};
    const Plan plan = Planned(problem);
    REQUIRE(plan.unschedulable.size() == 1);
    return plan.unschedulable[0].reason + ": " + plan.unschedulable[0].message;
  };
  for (const auto& [refusal, words] :
       {std::pair{
            refusal_of(Any(3)),
            "DEVICES: no node that would take it, running or new, has the devices that it asks for (3 of class card)"},
        {refusal_of(Where("model", "new")), "a selector fails with no such key: model"},
        {refusal_of({.device_class = "other"}), "DeviceClass other is not in the input"},
        {refusal_of({.device_class = "card", .selectors = {"device.driver.reverse() == ''"}}), "`reverse`"},
        {refusal_of(Any(0)), "asks for no device"},
        {refusal_of(Any(), true), "devices that several nodes can reach"}}) {
    INFO(refusal);
    CHECK(refusal.find(words) != std::string::npos);
  }
}

TEST_CASE("a running node offers what is not allocated") {
  Problem problem = DeviceProblem({}, {Claiming("a", 3, ClaimOf({Any()})).RunningOn("n", 2)});
  Node& node = AddNode(problem, "n", "gen.4", Cards(5));
  Hold(node, "of-r0", "a-r0", "card-0");
  Hold(node, "unlisted", "gone", "card-1");
  // The second running pod has no allocation yet, so two cards are left. The node teaches its type.
  const Plan plan = Planned(problem);
  REQUIRE(plan.existing_nodes.size() == 1);
  CHECK(plan.existing_nodes[0].pods.size() == 2);
  CHECK(TypesOf(plan) == TypeCounts{{"gen.4", 1}});
}

TEST_CASE("a running node does not teach its cards' identities") {
  Problem problem = DeviceProblem({}, {Claiming("a", 2, ClaimOf({Where("uuid", "1")}))});
  AddNode(problem, "n", "gen.4", Cards(2));
  const Plan plan = Planned(problem);
  CHECK(plan.nodes.empty());
  CHECK(plan.unschedulable.size() == 1);
}

TEST_CASE("a pending pod whose claim has just been allocated goes to that node, and counts once") {
  PodSet set = Claiming("a", 0, ClaimOf({Any()}));
  set.pods = {{.name = "first"}, {.name = "second"}};
  Problem problem = DeviceProblem({}, {set});
  Hold(AddNode(problem, "n", "gen.4", Cards(2)), "of-first", "first", "card-0");
  const Plan plan = Planned(problem);
  CHECK(plan.nodes.empty());
  CHECK(plan.unschedulable.empty());
}

TEST_CASE("pods that share a claim share its devices and a node") {
  DeviceClaim claim = ClaimOf({Any()});
  claim.name = "one";
  Problem problem = DeviceProblem({On("gen.2", Cards(1)), On("gen.8", Cards(1))},
                                  {Claiming("a", 3, claim).Cpu("1"), Claiming("b", 1, claim)});
  problem.policy = GENERATE(Policy::Cheapest(), Policy::Resilient());
  SECTION("on a new node") {
    const Plan plan = Planned(problem);
    CHECK(TypesOf(plan) == TypeCounts{{"gen.8", 1}});
    CHECK(plan.unschedulable.empty());
  }
  SECTION("where it is allocated, as far as they fit") {
    problem.pods[1] = Claiming("b", 0, claim).RunningOn("n");
    Hold(AddNode(problem, "n", "gen.2", Cards(1)), "one", "b-r0", "card-0");
    const Plan plan = Planned(problem);
    CHECK(plan.nodes.empty());
    CHECK(plan.unschedulable.size() == 2);
  }
  SECTION("or none of them, if there is no device") {
    problem.pools[0].devices.clear();
    std::map<std::string, int> reasons;
    for (const Refusal& refusal : Planned(problem).unschedulable) ++reasons[refusal.reason];
    CHECK(reasons["DEVICES"] + reasons["SHARED_CLAIM"] == 4);
  }
}

TEST_CASE("a card is not counted both as a device and as a plugin's resource") {
  DeviceRule rule = On("gpu.8", Cards(1));
  rule.slice.counted_as = kGpu;
  Problem problem = DeviceProblem({rule}, {Claiming("a", 1, ClaimOf({Any()})), Pods("b").Request(kGpu, "1")});
  CHECK(TypesOf(Planned(problem)) == TypeCounts{{"gpu.8", 2}});
  SECTION("nor if the plugin shares it out") {
    problem.pools[0].resources = {{kGpu, ResourceRule::Kind::kShare, Amount("400"), kGpu}};
    problem.pods[1].replicas = 4;
    const Plan plan = Planned(problem);
    CHECK(TypesOf(plan) == TypeCounts{{"gpu.8", 1}});
    CHECK(plan.unschedulable.size() == 1);
  }
  SECTION("and a pool's limit counts it though no plugin reports it") {
    problem.pools[0].limits = {{kGpu, Amount("2")}};
    Node& node = AddNode(problem, "n", "gpu.8", Cards(1));
    node.capacity.Erase(kGpu);
    node.allocatable.Erase(kGpu);
    node.devices[0].counted_as = kGpu;
    problem.pods[0].replicas = 2;
    CHECK(Planned(problem).nodes.size() == 1);
  }
}

TEST_CASE("a class's extended resource draws on the same devices as claims") {
  const std::string resource = GENERATE("example.com/card", "deviceclass.resource.kubernetes.io/card");
  Problem problem =
      DeviceProblem({On("gen.4", Cards(4))}, {Claiming("a", 2, ClaimOf({Any()})), Pods("b", 2).Request(resource, "2")});
  problem.device_classes[0].extended_resource = "example.com/card";
  const Plan plan = Planned(problem);
  CHECK(plan.unschedulable.empty());
  CHECK(TypesOf(plan) == TypeCounts{{"gen.4", 2}});
}

TEST_CASE("a pod is not refused because each of its demands could get in another pod's way") {
  const std::vector<Device> cards = {Card("x", {{"model", "new"}}), Card("y", {{"model", "old"}}),
                                     Card("z", {{"model", "old"}})};
  Problem problem = DeviceProblem({On("gen.2", cards)}, {Claiming("both", 1, ClaimOf({Any()})),
                                                         Claiming("choosy", 4, ClaimOf({Where("model", "new")}))});
  PodSet& both = problem.pods[0];
  SECTION("a claim and an extended resource") {
    problem.device_classes[0].extended_resource = "example.com/card";
    both.spec.requests["example.com/card"] = Amount("1");
  }
  SECTION("a claim of its own and one that it shares") {
    both.replicas = 2;
    both.spec.device_claims.emplace_back(ClaimOf({Any(2)})).name = "one";
  }
  for (const Refusal& each : Planned(problem).unschedulable) CHECK(each.pod != "default/both-0");
}

TEST_CASE("a daemon's claim takes its devices where there are some, and closes no other type") {
  Problem problem = DeviceProblem({On("gen.4", Cards(2))}, {Claiming("a", 2, ClaimOf({Any()})), Pods("big").Cpu("7")});
  problem.daemon_sets = {Claiming("agent", 0, ClaimOf({Any()})).AsDaemonSet()};
  const Plan plan = Planned(problem);
  CHECK(plan.unschedulable.empty());
  CHECK(TypesOf(plan) == TypeCounts{{"cpu.8", 1}, {"gen.4", 2}});
}

TEST_CASE("the verifier allocates for itself") {
  Problem problem =
      DeviceProblem({On("gen.2", {Card("x", {{"model", "new"}}), Card("y", {{"model", "old"}})})},
                    {Claiming("a", 1, ClaimOf({Where("model", "new")})), Claiming("b", 1, ClaimOf({Any()}))});
  const auto rules_broken = [&](std::vector<std::string> pods) {
    const Plan plan = {.nodes = {{.name = "n",
                                  .pool = "default",
                                  .offering_id = OfferingId("gen.2", "east-a"),
                                  .price_per_hour = Dollars("0.1"),
                                  .pods = std::move(pods)}},
                       .price_per_hour = Dollars("0.1")};
    std::string rules;
    for (const Violation& each : Verify(problem, plan)) rules += each.rule;
    return rules;
  };
  CHECK(rules_broken({"default/a-0", "default/b-0"}).empty());
  CHECK(rules_broken({"default/b-0", "default/a-0"}) == "DEVICES");
  problem.pods = {Claiming("a", 3, ClaimOf({Any()}))};
  CHECK(rules_broken({"default/a-0", "default/a-1", "default/a-2"}) == "DEVICES");
}

TEST_CASE("consolidation moves a pod to free devices, but not away from a claim that others share") {
  DeviceClaim claim = ClaimOf({Any()});
  const bool shared = GENERATE(false, true);
  const int free_cards = GENERATE(0, 2);
  if (shared) claim.name = "one";
  Problem problem = DeviceProblem(
      {}, {Claiming("a", 0, claim).RunningOn("dear", 2), Claiming("b", 0, ClaimOf({Any()})).RunningOn("other")});
  problem.pods[1].role = PodRole::kBare;
  Node& dear = AddNode(problem, "dear", "gen.16", Cards(2));
  Hold(dear, "one", "a-r0", "card-0");
  if (!shared) Hold(dear, "two", "a-r1", "card-1");
  Hold(AddNode(problem, "other", "gen.16", Cards(1 + free_cards)), "three", "b-r0", "card-0");
  const Consolidation result = Consolidate(problem, {.ignore_budgets = true}).value();
  CHECK(VerifyConsolidation(problem, result, {.ignore_budgets = true}).empty());
  CHECK(result.plan.remove_nodes.size() == (!shared && free_cards > 0 ? 1 : 0));
}

TEST_CASE("an applied plan's nodes have their devices") {
  Problem problem = DeviceProblem({On("gen.2", Cards(4))}, {Claiming("a", 3, ClaimOf({Any()}))});
  problem = ApplyPlan(problem, Planned(problem)).value();
  problem.pods.push_back(Claiming("b", 2, ClaimOf({Any()})));
  const Plan plan = Planned(problem);
  CHECK(plan.existing_nodes.size() == 1);
  CHECK(plan.nodes.size() == 1);
}

TEST_CASE("whatever the order in which a node's pods come, each gets its devices") {
  for (unsigned seed = 0; seed < SeedCount(60); ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto roll = [&](int sides) { return static_cast<int>(random() % sides); };
    DeviceRule rule = On("gen.4", Cards(2 + roll(7)));
    std::vector<DeviceClaim> claims = {ClaimOf({Any(1 + roll(2))}), ClaimOf({Any(2)}, {{"example.com/root"}}),
                                       ClaimOf({Where("root", "0")}), ClaimOf({Any(2), Any(1)})};
    if (seed % 3 == 1) {
      rule.slice = Halves(1 + roll(4));
      claims = {ClaimOf({Where("size", "whole")}), ClaimOf({Where("size", "half", 1 + roll(2))}), ClaimOf({Any()})};
    } else if (seed % 3 == 2) {
      rule.slice.devices = {SharedCard("x", "24"), SharedCard("y", "24"), SharedCard("z", "16")};
      claims = {ClaimOf({Memory(std::to_string(3 + roll(6)))}), ClaimOf({Memory(std::to_string(9 + roll(15)))}),
                ClaimOf({Any()})};
    }
    Problem problem = DeviceProblem({rule});
    for (const DeviceClaim& claim : claims)
      problem.pods.push_back(Claiming("w" + std::to_string(problem.pods.size()), roll(8), claim));
    problem.nodes.push_back(RunningNode(*problem.catalog, "n", OfferingId("gen.4", "east-a")));
    problem.nodes[0].devices = {rule.slice};
    problem.nodes[0].allocations = {
        {"default/x", "", {{kDriver, "", rule.slice.devices[roll(2)].name, {{"memory", Amount("5")}}}}}};
    Plan plan = Planned(problem);
    CHECK(plan.unschedulable.empty());
    plan.status = PlanStatus::kFeasible;
    plan.lower_bound_per_hour = Money();
    for (int round = 0; round < 6; ++round) {
      for (PlannedNode& node : plan.nodes) std::ranges::shuffle(node.pods, random);
      for (Assignment& each : plan.existing_nodes) std::ranges::shuffle(each.pods, random);
      CHECK(Verify(problem, plan).empty());
    }
  }
}

}  // namespace
}  // namespace stowage::testing
