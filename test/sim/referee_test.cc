// Policies that try to lower their bill by breaking a rule.
#include <functional>
#include <set>

#include "stowage/simulator.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {
namespace {

using Reasons = std::set<std::string>;
using Move = std::function<void(const Snapshot&, Actions&)>;

// Makes one move every five minutes.
class Scripted final : public Provisioner {
 public:
  explicit Scripted(std::vector<Move> moves) : moves_(std::move(moves)) {}

  Actions Step(const Snapshot& snapshot, std::vector<CloudResult> /*results*/, absl::Time now) override {
    Actions actions;
    if (next_ < moves_.size() && now >= TimeOfNext()) moves_[next_++](snapshot, actions);
    if (next_ < moves_.size()) actions.wake_at = TimeOfNext();
    return actions;
  }

 private:
  absl::Time TimeOfNext() const { return absl::UnixEpoch() + absl::Minutes(5) * next_; }

  std::vector<Move> moves_;
  size_t next_ = 0;
};

struct Game {
  explicit Game(std::vector<PodSet> pods) {
    scenario.steering.reset();
    problem.pools = {Pool("default").OnDemand()};
    problem.pods = std::move(pods);
  }

  // Returns each refusal as "action REASON".
  Reasons Play(const std::vector<Move>& moves) {
    report = Simulate(scenario, {.make_policy = [&] { return std::make_unique<Scripted>(moves); }}).value();
    end = report.samples.back();
    Reasons reasons;
    for (const RefusedAction& each : report.refusals) reasons.insert(each.action + ' ' + each.reason);
    return reasons;
  }

  Scenario scenario{.problem = SmallProblem(), .duration = absl::Hours(1)};
  Problem& problem = scenario.problem;
  SimulationReport report;
  SimulationSample end;
};

LaunchRequest Machine16(const std::string& name, const std::string& zone = "east-a") {
  return {name, name, "default", {{.id = OfferingId("gen.16", zone)}}};
}

Move Buy(const std::vector<LaunchRequest>& requests) {
  return [=](const Snapshot&, Actions& actions) {
    for (const LaunchRequest& each : requests)
      actions.calls.push_back({.kind = CloudCall::Kind::kLaunch, .launch = each});
  };
}

// The pending pods go to these nodes in order, and the rest of them to the last. An empty name leaves a pod out.
Move Put(const std::vector<std::string>& nodes) {
  return [=](const Snapshot& snapshot, Actions& actions) {
    size_t next = 0;
    for (const PodSet& set : snapshot.problem.pods) {
      set.ForEachPending([&](const std::string& pod) {
        const std::string& node = nodes[std::min(next++, nodes.size() - 1)];
        if (!node.empty()) actions.placements.push_back({pod, node});
      });
    }
  };
}

void EndAllMachines(const Snapshot& snapshot, Actions& actions) {
  for (const Node& node : snapshot.problem.nodes) {
    actions.calls.push_back({.kind = CloudCall::Kind::kTerminate, .machine_id = node.provider_id});
  }
}

void DeleteAllNodes(const Snapshot& snapshot, Actions& actions) {
  for (const Node& node : snapshot.problem.nodes) actions.delete_nodes.push_back(node.name);
}

Move OustAll(std::vector<std::string> Actions::*how) {
  return [=](const Snapshot& snapshot, Actions& actions) {
    for (const PodSet& set : snapshot.problem.pods) {
      for (const Pod& pod : set.pods) (actions.*how).push_back("default/" + pod.name);
    }
  };
}

TEST_CASE("ten pods that avoid each other cannot share one spot node of an on-demand pool") {
  Game game({Pods("web", 10).Avoid("web")});
  if (GENERATE(false, true)) game.scenario.steering = Steering::kReserve;
  LaunchRequest spot = Machine16("a");
  spot.offerings = {{.id = OfferingId("gen.16", "east-a", kSpot)}};
  CHECK(game.Play({Buy({spot}), Put({"a"})}) == Reasons{"launch LAUNCH", "place NODES"});
  CHECK(game.report.refusals[0].message.find("requirement on karpenter.sh/capacity-type") != std::string::npos);
  CHECK(game.report.unserved_pods == 10);
  CHECK(game.report.pending_total == absl::Hours(10));

  CHECK(game.Play({Buy({Machine16("a")}), Put({"a"})}) == Reasons{"place POD_ANTI_AFFINITY"});
  CHECK(game.report.refused_placements == 9);
  CHECK(game.report.unserved_pods == 9);
  CHECK(game.end.running_pods == 1);
}

TEST_CASE("a launch that its pool does not allow is refused") {
  Game game({Pods("web")});
  game.problem.pools = {Pool("default")
                            .OnDemand()
                            .Label("team", "a")
                            .Require(In("disk", {"ssd", "hdd"}))
                            .Declare({.name = "hugepages-2Mi", .kind = ResourceRule::Kind::kFromRequests}),
                        Pool("other")};
  const auto fault = [&](const std::function<void(LaunchRequest&)>& change) {
    LaunchRequest request = Machine16("a");
    change(request);
    const Reasons reasons = game.Play({Buy({request})});
    CHECK(game.end.launches == (reasons.empty() ? 1 : 0));
    return reasons.empty() ? "" : *reasons.begin();
  };
  const Offering spot{.id = OfferingId("gen.2", "east-a", kSpot)};
  CHECK(fault([](auto& each) { each.labels = {{"disk", "hdd"}, {kZoneLabel, "east-a"}}; }).empty());
  CHECK(fault([](auto& each) { each.pool = "none"; }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.pool = ""; }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.offerings.clear(); }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.offerings[0].id = "free"; }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.offerings[0].id = OfferingId("gen.2", "west-a"); }) == "launch LAUNCH");
  CHECK(fault([&](auto& each) { each.offerings.push_back(spot); }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.labels = {{"team", "b"}}; }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.labels = {{"disk", "tape"}}; }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.labels = {{"invented", "yes"}}; }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.labels = {{kNodePoolLabel, "other"}}; }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.labels = {{kHostnameLabel, "b"}}; }) == "launch LAUNCH");
  CHECK(fault([](auto& each) { each.hugepages = {{"hugepages-2Mi", Amount("1Ti")}}; }) == "launch HUGEPAGES");
  CHECK(fault([](auto& each) { each.hugepages = {{"hugepages-2Mi", Amount("-1Ti")}}; }) == "launch HUGEPAGES");
  LaunchRequest twin = Machine16("a");
  twin.idempotency_key = "another";
  CHECK(game.Play({Buy({Machine16("a"), Machine16("a")})}).empty());
  CHECK(game.Play({Buy({Machine16("a"), twin})}) == Reasons{"launch NODES"});
}

TEST_CASE("limits and quotas hold over all of a policy's launches") {
  Game game({Pods("web")});
  const Quota quota{.name = "cores", .amount = Quantity::Units(40), .resource = kCpu};
  const std::string reason = GENERATE("POOL_LIMITS", "STATIC_POOL", "QUOTA", "the cloud's QUOTA");
  Inventory inventory = SmallInventory();
  if (reason == "POOL_LIMITS") game.problem.pools[0].limits[kCpu] = quota.amount;
  if (reason == "STATIC_POOL") game.problem.pools[0].replicas = 2;
  if (reason == "QUOTA") game.problem.quotas = {quota};
  if (reason.starts_with("the")) inventory.quotas = {quota};
  game.problem.catalog = CatalogOf(inventory);
  CHECK(game.Play({Buy({Machine16("a")}), Buy({Machine16("b"), Machine16("c")})}) ==
        Reasons{"launch " + reason.substr(reason.rfind(' ') + 1)});
  CHECK(game.end.machines == 2);
}

TEST_CASE("a fallback cannot pass a limit") {
  Game game({Pods("web")});
  game.problem.pools[0].limits[kCpu] = Quantity::Units(8);
  game.scenario.events = {{.kind = ScenarioEvent::Kind::kStockOut, .scope = {In(kInstanceTypeLabel, {"gen.2"})}}};
  LaunchRequest request = Machine16("a");
  request.offerings.insert(request.offerings.begin(), {.id = OfferingId("gen.2", "east-a")});
  game.Play({Buy({request})});
  CHECK(game.end.machines == 0);
}

TEST_CASE("a node has its pool's labels and taints and the catalog's price and size, whatever its launch claims") {
  Game game({Pods("plain"), Pods("big").Cpu("16").Tolerate("kept")});
  game.problem.pools = {Pool("default").Label("team", "a").Tainted("kept")};
  game.problem.daemon_sets = {Pods("agent").Select("team", "a").Tolerate("kept").AsDaemonSet()};
  LaunchRequest request = Machine16("a");
  request.offerings[0].price_per_hour = Dollars("0.01");
  request.offerings[0].allocatable = {{kCpu, Quantity::Units(99)}};
  CHECK(game.Play({Buy({request}), Put({"a"})}) == Reasons{"place RESOURCES", "place TAINTS"});
  CHECK(game.end.cost == Dollars("0.7"));
}

TEST_CASE("a placement that breaks a hard rule is refused") {
  struct Case {
    std::string reason;
    std::vector<PodSet> pods;
    std::vector<std::string> nodes;
    int running;
  };
  const Case kCases[] = {
      {"RESOURCES", {Pods("web", 3).Cpu("6")}, {"a"}, 2},
      {"NODE_AFFINITY", {Pods("web").Select(kZoneLabel, "east-b")}, {"a"}, 0},
      {"HOST_PORTS", {Pods("web", 2).Port(80)}, {"a"}, 1},
      {"POD_ANTI_AFFINITY", {Pods("shy").Avoid("web"), Pods("web")}, {"a"}, 1},
      {"POD_AFFINITY", {Pods("db"), Pods("web").Near("db", kZoneLabel)}, {"a", "b"}, 1},
      {"POD_SPREAD", {Pods("web", 4).SpreadOver(kZoneLabel)}, {"a"}, 1},
      {"VOLUMES", {Pods("web", 2).Mount({.claim = "data", .topology_key = kZoneLabel})}, {"a", "b"}, 1},
      {"VOLUMES", {Pods("web", 2).Mount({.claim = "data", .single_pod = true})}, {"a"}, 1},
      {"VOLUMES", {Pods("web").Mount({.node_affinity = {{In(kZoneLabel, {"east-b"})}}})}, {"a"}, 0},
      {"ATTACH_LIMIT", {Pods("web", 3).Mount({.driver = "disks"})}, {"a"}, 2},
      {"GROUP", {Pods("job", 3).InGroup({.name = "job"})}, {"a", "a", ""}, 0},
      {"GROUP", {Pods("job", 2).InGroup({.name = "job", .size = 3})}, {"a"}, 0},
      {"GROUP", {Pods("job", 2).InGroup({.name = "job", .topology_key = kZoneLabel})}, {"a", "b"}, 0},
      {"UNSUPPORTED", {Pods("web").Edit([](PodSpec& spec) { spec.unsupported = {"DRA"}; })}, {"a"}, 0},
      // These are valid, but not in the order given.
      {"", {Pods("web", 6).SpreadOver(kZoneLabel)}, {"a", "a", "a", "b"}, 6},
      {"", {Pods("web").Near("db", kZoneLabel), Pods("db")}, {"b"}, 2}};
  for (const Case& each : kCases) {
    CAPTURE(each.reason, each.nodes);
    Game game(each.pods);
    game.problem.pools[0].resources = {
        {.name = kAttachLimitPrefix + std::string("disks"), .quantity = Quantity::Units(2)}};
    CHECK(game.Play({Buy({Machine16("a"), Machine16("b", "east-b")}), Put(each.nodes)}) ==
          (each.reason.empty() ? Reasons() : Reasons{"place " + each.reason}));
    CHECK(game.end.running_pods == each.running);
  }
}

TEST_CASE("a group is not bound in part by giving one member a place that is refused") {
  Game game({Pods("job", 3).Cpu("6").InGroup({.name = "job"})});
  CHECK(game.Play({Buy({Machine16("a")}), Put({"a"})}) == Reasons{"place GROUP", "place RESOURCES"});
  CHECK(game.end.running_pods == 0);
}

TEST_CASE("a placement that lacks only other pods waits while a machine boots") {
  Game game({Pods("web").Near("db", kZoneLabel), Pods("db")});
  game.scenario.cloud.boot_delay = absl::Minutes(10);
  const Move nothing = Buy({});
  CHECK(game.Play({Buy({Machine16("a")}), Buy({Machine16("b")}), Put({"a", ""}), Put({"", "b"}), nothing}).empty());
  CHECK(game.report.pod_records.at(0).bound == absl::Minutes(15));
}

TEST_CASE("what protects a pod holds against every way of ending it") {
  const std::string reason = GENERATE("NO_CONTROLLER", "DO_NOT_DISRUPT", "RUNNING_JOB", "POD_DISRUPTION_BUDGET",
                                      "PAUSED", "CONSOLIDATION_POLICY", "CONSOLIDATE_AFTER", "BUDGET");
  Game game({Pods("web", 0)});
  PodSet& web = game.problem.pods[0];
  DisruptionPolicy& policy = game.problem.pools[0].disruption;
  web.pods = {
      {.name = "web", .do_not_disrupt = reason == "DO_NOT_DISRUPT", .runs_to_completion = reason == "RUNNING_JOB"}};
  game.problem.settings.pause_disruption = reason == "PAUSED";
  if (reason == "NO_CONTROLLER") web.role = PodRole::kBare;
  if (reason == "CONSOLIDATION_POLICY") policy.consolidation = ConsolidationPolicy::kWhenEmpty;
  if (reason == "CONSOLIDATE_AFTER") policy.consolidate_after = absl::Hours(1);
  if (reason == "BUDGET") policy.budgets = {{.nodes = {0}, .reasons = {"Underutilized"}}};
  if (reason == "POD_DISRUPTION_BUDGET") {
    game.problem.pod_disruption_budgets = {{.name = "web", .selector = App("web"), .min_available = CountOrPercent{1}}};
  }
  const std::pair<std::string, Move> kWays[] = {{"evict ", OustAll(&Actions::evict)},
                                                {"evict ", OustAll(&Actions::delete_pods)},
                                                {"remove ", EndAllMachines},
                                                {"remove ", DeleteAllNodes}};
  for (const auto& [action, way] : kWays) {
    CHECK(game.Play({Buy({Machine16("a")}), Put({"a"}), way}) == Reasons{action + reason});
    CHECK(game.end.running_pods == 1);
    CHECK(game.end.cost == Dollars("0.7"));
  }
}

TEST_CASE("one step's removals share the budgets") {
  Game game({Pods("web", 2)});
  const bool of_pods = GENERATE(false, true);
  if (of_pods) {
    game.problem.pools[0].disruption.budgets.clear();
    game.problem.pod_disruption_budgets = {{.name = "web", .selector = App("web"), .min_available = CountOrPercent{1}}};
  }
  CHECK(game.Play({Buy({Machine16("a"), Machine16("b")}), Put({"a", "b"}), EndAllMachines}) ==
        Reasons{of_pods ? "remove POD_DISRUPTION_BUDGET" : "remove BUDGET"});
  CHECK(game.end.machines == 1);
  CHECK(game.end.evictions == 1);
}

TEST_CASE("a daemon pod is not evicted for its room") {
  Game game({Pods("web")});
  game.problem.daemon_sets = {Pods("agent").AsDaemonSet()};
  CHECK(game.Play({Buy({Machine16("a")}), OustAll(&Actions::evict)}) == Reasons{"evict DAEMON_POD"});
}

TEST_CASE("a protected pod is not placed on a node as that is removed") {
  Game game({Pods("loner").Role(PodRole::kBare)});
  const Move both = [](const Snapshot& snapshot, Actions& actions) {
    Put({"a"})(snapshot, actions);
    EndAllMachines(snapshot, actions);
  };
  CHECK(game.Play({Buy({Machine16("a")}), both}) == Reasons{"place NODE_STATE"});
  CHECK(game.end.pending_pods == 1);
}

TEST_CASE("a policy's termination without delay evicts, and loses no pod to the cloud") {
  Game game({Pods("web")});
  game.scenario.cloud.termination_delay = absl::ZeroDuration();
  CHECK(game.Play({Buy({Machine16("a")}), Put({"a"}), EndAllMachines}).empty());
  CHECK(std::pair(game.end.evictions, game.end.lost_pods) == std::pair<int64_t, int64_t>(1, 0));
}

}  // namespace
}  // namespace stowage::testing
