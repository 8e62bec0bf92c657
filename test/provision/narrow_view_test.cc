// A solve on the part of a cluster that bears on a few pods gives a plan for the whole, and as good a one.
#include "core/provision/narrow_view.h"

#include <random>

#include "core/problem/quick_pairing.h"
#include "core/provision/view.h"
#include "stowage/verify.h"
#include "test/properties/generator.h"
#include "test/provision/rig.h"
#include "test/support/seeds.h"

namespace stowage::testing {
namespace {

// A random problem's plan is carried out, and each node is then copied a few times with most of its pods.
class GrownCluster {
 public:
  explicit GrownCluster(unsigned seed) : dice_(seed) {
    const Problem small = RandomProblem(seed, Size::kMedium);
    const Problem planned = ApplyPlan(small, Solve(small, {.effort = Effort::kFast}).value()).value();
    problem = planned;
    problem.nodes.clear();
    for (PodSet& set : problem.pods) {
      set.pods.clear();
      set.replicas = set.role == PodRole::kHeadroom ? 1 : 0;
    }
    const int copies = std::max(60 / std::max(static_cast<int>(planned.nodes.size()), 1), 2);
    for (const Node& node : planned.nodes) {
      for (int left = copies - Below(3); left > 0; --left) AddCopy(planned, node);
    }
    if (Below(4) > 0) RaiseLimits(copies);
    for (int left = 1 + Below(2) * Below(4); left > 0 && !problem.pods.empty(); --left) AddPending();
  }

  Snapshot snapshot;
  Problem& problem = snapshot.problem;

 private:
  int Below(size_t bound) { return static_cast<int>(dice_() % bound); }

  void AddCopy(const Problem& planned, const Node& original) {
    Node& node = problem.nodes.emplace_back(original);
    node.name = node.labels[kHostnameLabel] = "copy" + std::to_string(problem.nodes.size());
    const bool thinned = Below(6) < thinning_;
    for (size_t set = 0; set < planned.pods.size(); ++set) {
      for (Pod pod : planned.pods[set].pods) {
        if (pod.node != original.name || (thinned && Below(3) == 0)) continue;
        pod.name += '-' + node.name;
        pod.node = node.name;
        problem.pods[set].pods.push_back(std::move(pod));
      }
    }
  }

  void RaiseLimits(int times) {
    for (NodePool& pool : problem.pools) {
      pool.limits = pool.limits * times;
      if (pool.replicas) *pool.replicas *= times;
    }
    for (Quota& quota : problem.quotas) quota.amount = quota.amount * times;
  }

  // A replica, or a larger pod of a new workload with the same labels and rules.
  void AddPending() {
    PodSet& set = problem.pods[Below(problem.pods.size())];
    if (set.role == PodRole::kDaemon || set.role == PodRole::kHeadroom) return;
    const std::string name = "new" + std::to_string(++pending_);
    if (Below(3) > 0) return set.pods.push_back({name});
    PodSet larger = {name, set.namespace_name, 0, {{name}}, set.spec};
    larger.spec.requests[kCpu] += Quantity::Units(1 + Below(4));
    problem.pods.push_back(std::move(larger));
  }

  std::mt19937 dice_;
  int thinning_ = Below(4);
  int pending_ = 0;
};

void ListOfferings(const Problem& problem, provision::State& state) {
  provision::Listing& listing = state.offerings.listings()[""];
  listing.answered = true;
  state.offerings.Accept(listing, problem.catalog->inventory(), 1);
  REQUIRE(state.offerings.Refresh().ok());
}

// A launch, and room that is kept for a pending pod and for a successor.
void PutThingsUnderWay(provision::ProvisionPass& pass) {
  const Problem& problem = pass.problem;
  pass.AddWorker({.pool = problem.pools.front().name, .offerings = {problem.catalog->inventory().offerings.front()}});
  if (pass.pending.size() > 1) pass.state.nominations[pass.pending.begin()->first] = {problem.nodes.front().name};
  const PodSet& moving = problem.pods.front();
  if (moving.role == PodRole::kManaged)
    pass.state.vacancies.push_back({.set = provision::WithoutPods(moving), .to = problem.nodes.back().name});
}

std::multiset<std::string> ZonesBought(const Plan& plan) {
  std::multiset<std::string> zones;
  for (const PlannedNode& node : plan.nodes) zones.insert(node.zone);
  return zones;
}

TEST_CASE("a plan for the narrow view is valid on the whole cluster, and costs the same") {
  int bought = 0;
  int fitted = 0;
  const unsigned seeds = testing::SeedCount(200);
  for (unsigned seed = 0; seed < seeds; ++seed) {
    INFO("seed " << seed);
    const GrownCluster cluster(seed);
    if (cluster.problem.nodes.empty() || cluster.problem.pods.empty()) continue;
    provision::State state;
    state.clock.Read(absl::UnixEpoch(), std::nullopt);
    ListOfferings(cluster.problem, state);
    provision::ProvisionPass pass(state, cluster.snapshot);
    if (seed % 2 == 0) PutThingsUnderWay(pass);
    std::set<std::string> wanted;
    for (const auto& [pod, set] : pass.pending) {
      if (!state.nominations.contains(pod)) wanted.insert(pod);
    }

    const Problem whole = provision::ViewForBuying(pass, wanted);
    const Problem part = provision::NarrowViewForBuying(pass, wanted).value();
    const Plan expected = Solve(whole).value();
    const Plan plan = Solve(part).value();
    for (const Violation& violation : Verify(whole, plan)) FAIL_CHECK(violation.message);
    CHECK(plan.unschedulable.size() == expected.unschedulable.size());
    CHECK(plan.price_per_hour.nanos() == expected.price_per_hour.nanos());
    if (wanted.size() == 1) CHECK(ZonesBought(plan) == ZonesBought(expected));
    if (2 * part.nodes.size() > whole.nodes.size()) continue;
    bought += plan.nodes.empty() ? 0 : 1;
    fitted += plan.existing_nodes.empty() ? 0 : 1;
  }
  // Of the cases in which most nodes were left out.
  CHECK(bought >= static_cast<int>(15 * seeds / 200));
  CHECK(fitted >= static_cast<int>(15 * seeds / 200));
}

TEST_CASE("on a large cluster a refusal is told once, and other pods still get their places") {
  Rig rig;
  rig.problem.pods = {Pods("web", 150).Cpu("1"), Pods("huge", 0).Cpu("1000")};
  rig.problem.pods[0].spec.anti_affinity = {
      {.topology_key = kHostnameLabel, .selector = Requirements{In("app", {"web"})}}};
  rig.scenario.events = {Scale(absl::Minutes(3), "huge", 1), Scale(absl::Seconds(190), "web", 151)};
  rig.scenario.duration = absl::Minutes(6);
  rig.Run();
  CHECK(rig.Count("UNSCHEDULABLE") == 1);
  CHECK(rig.last.problem.nodes.size() == 151);
}

TEST_CASE("the quick pairing of claims and nodes is that of the node finder") {
  std::mt19937 dice(1);
  const auto one_of = [&](std::initializer_list<const char*> words) { return std::data(words)[dice() % words.size()]; };
  const auto id = [&] { return one_of({"", "x://a", "X://A", "x://b", "x://c", "x://@", "x://`", "y://a"}); };
  const auto name = [&] { return one_of({"a", "b", "c", "d", "e", "f", "g"}); };
  for (int round = 0; round < 2000; ++round) {
    std::vector<Node> nodes(dice() % 4);
    for (Node& node : nodes) node = {.name = name(), .labels = {{kClaimLabel, name()}}, .provider_id = id()};
    std::vector<Claim> claims(dice() % 4);
    std::vector<const Claim*> listed;
    for (Claim& claim : claims) {
      claim = {.name = name(), .machine_id = id(), .node = dice() % 2 == 0 ? "" : name()};
      listed.push_back(&claim);
    }
    REQUIRE(core::PairQuickly(nodes, listed) == core::NodeFinder(nodes).Pair(listed));
  }
}

TEST_CASE("the index of names grows, and tells names apart by any one letter") {
  provision::NameIndex index(0);
  std::vector<std::string> names;
  for (size_t length = 1; length <= 70; ++length) {
    for (size_t at = 0; at < length; ++at) names.emplace_back(length, 'a')[at] = 'b';
  }
  for (int at = 0; at < std::ssize(names); ++at) index[names[at]] = at;
  for (int at = 0; at < std::ssize(names); ++at) REQUIRE(index.Find(names[at]) == at);
  for (size_t length = 0; length <= 70; ++length)
    REQUIRE(index.Find(std::string(length, 'a')) == provision::NameIndex::kMissing);
}

}  // namespace
}  // namespace stowage::testing
