// What must hold of every solve, on seeded random problems. A failure prints its problem, shrunk.
//
//   STOWAGE_SEEDS=1000-5000 properties_test     other seeds, or just one: STOWAGE_SEEDS=1234
//   STOWAGE_SHOW=10 properties_test             print that many failures of each property, and near misses too
#include <atomic>
#include <cstdlib>
#include <iostream>
#include <random>
#include <thread>

#include "core/components/planner.h"
#include "core/solver/bound/lower_bound.h"
#include "core/solver/bound/market.h"
#include "core/solver/search/search.h"
#include "core/verify/check.h"
#include "stowage/solve.h"
#include "stowage/verify.h"
#include "test/properties/describe.h"
#include "test/properties/exhaustive.h"
#include "test/properties/generator.h"
#include "test/properties/plain_matching.h"
#include "test/properties/shrink.h"
#include "test/support/catch.h"
#include "test/support/seeds.h"

namespace stowage::testing {
namespace {

// A property throws this. Shrinking keeps `what` the same.
struct Failure {
  std::string what;
  std::string detail;
};

// Failures that a property may have now and then.
constexpr char kNotTheBest[] = "worse than the best plan";
constexpr char kSearchGaveUp[] = "too large to search";

std::string Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets it
  return value == nullptr ? "" : value;
}

std::optional<Failure> FailureOf(void (*property)(const Problem&), const Problem& problem) {
  try {
    property(problem);
  } catch (const Failure& failure) {
    return failure;
  }
  return std::nullopt;
}

struct Tally {
  int problems = 0;
  std::map<std::string, int> failures;
};

Tally ForRandomProblems(Size size, unsigned seeds, void (*property)(const Problem&)) {
  const std::string range = Environment("STOWAGE_SEEDS");
  const std::string show = Environment("STOWAGE_SHOW");
  seeds = SeedCount(seeds);
  const unsigned first = range.empty() ? 0 : std::stoul(range);
  const unsigned last = range.empty() ? seeds - 1 : std::stoul(range.substr(range.find('-') + 1));
  int to_show = show.empty() ? 2 : std::stoi(show);
  Tally tally;
  for (unsigned seed = first; seed <= last; ++seed, ++tally.problems) {
    CAPTURE(seed);
    const Problem problem = RandomProblem(seed, size);
    std::optional<Failure> failure = FailureOf(property, problem);
    if (!failure) continue;
    const std::string what = failure->what;
    ++tally.failures[what];
    const bool tolerated = what == kNotTheBest || what == kSearchGaveUp;
    if (what == kSearchGaveUp || (tolerated && show.empty())) continue;
    const std::string title =
        (size == Size::kTiny ? "tiny seed " : "medium seed ") + std::to_string(seed) + ": " + what;
    if (tolerated) {
      WARN(title);
    } else {
      FAIL_CHECK(title);
    }
    if (to_show-- <= 0) continue;
    const Problem smallest = Shrink(problem, [&](const Problem& smaller) {
      const std::optional<Failure> found = FailureOf(property, smaller);
      if (!found || found->what != what) return false;
      failure = found;
      return true;
    });
    // Catch would wrap these lines.
    std::cout << "shrunk to:" << Describe(smallest) << '\n' << failure.value_or(Failure()).detail << "\n\n";
  }
  return tally;
}

void ExpectValid(const Problem& problem, const Plan& plan, const std::string& what,
                 const std::set<std::string>& but = {}) {
  for (const Violation& each : verify::CheckRules(problem, plan)) {
    if (!but.contains(each.rule)) throw Failure{what + " breaks " + each.rule, each.message + Describe(plan)};
  }
}

Plan ValidPlan(const Problem& problem, const SolveOptions& options = {.threads = 1}) {
  absl::StatusOr<Plan> plan = Solve(problem, options);
  if (!plan.ok())
    throw Failure{"Solve fails with " + absl::StatusCodeToString(plan.status().code()), plan.status().ToString()};
  if (const std::vector<Violation> found = Verify(problem, *plan); !found.empty())
    throw Failure{"the plan breaks " + found.front().rule, found.front().message + Describe(*plan)};
  return *std::move(plan);
}

void ExpectSame(const Plan& one, const Plan& other) {
  if (one != other) throw Failure{"the plans differ", "one:" + Describe(one) + "\nother:" + Describe(other)};
}

void ExpectFallbacksStandIn(const Problem& problem, const Plan& plan) {
  const core::Cluster cluster(problem);
  for (size_t index = 0; index < plan.nodes.size(); ++index) {
    const PlannedNode& node = plan.nodes[index];
    Plan changed = {.nodes = plan.nodes, .existing_nodes = plan.existing_nodes, .unschedulable = plan.unschedulable};
    for (PlannedNode& each : changed.nodes) each.fallbacks.clear();
    Labels own = node.labels;
    own[kNodePoolLabel] = node.pool;
    // The fallbacks are used up, and those that a pool's minimum calls for are listed whatever the quotas say.
    std::set<std::string> excused = {"MIN_VALUES"};
    for (const Requirement& each : cluster.FindPool(node.pool)->requirements) {
      if (each.min_values > 1) excused.insert({"POOL_LIMITS", "QUOTA", "STOCK"});
    }
    for (const Fallback& fallback : node.fallbacks) {
      const core::NodeShape shape =
          ShapeOf(cluster, *cluster.FindPool(node.pool), own, *problem.catalog->FindOffering(fallback.offering_id));
      changed.nodes[index] = {.name = node.name,
                              .pool = node.pool,
                              .offering_id = fallback.offering_id,
                              .price_per_hour = shape.price.value_or(Money()),
                              .labels = node.labels,
                              .hugepages = shape.resources.Hugepages(node.requested),
                              .pods = node.pods,
                              .headroom = node.headroom};
      changed.price_per_hour = plan.price_per_hour - node.price_per_hour + changed.nodes[index].price_per_hour;
      ExpectValid(problem, changed, "a substitution", excused);
    }
  }
}

void IsValidWithAnyFallback(const Problem& problem) {
  ExpectFallbacksStandIn(problem, ValidPlan(problem, {.effort = Effort::kFast, .threads = 1}));
}

void IgnoresThreads(const Problem& problem) {
  ExpectSame(ValidPlan(problem, {.seed = 7, .threads = 1}), ValidPlan(problem, {.seed = 7, .threads = 2}));
}

template <Effort kMost>
void GainsFromEffort(const Problem& problem) {
  const Reference reference(problem);
  Plan before = ValidPlan(problem, {.effort = Effort::kFast, .threads = 1});
  for (const Effort effort : {Effort::kBalanced, Effort::kThorough}) {
    if (effort > kMost) break;
    Plan after = ValidPlan(problem, {.effort = effort, .threads = 1});
    const Score was = reference.ScoreOf(reference.LayoutOf(before));
    const Score is = reference.ScoreOf(reference.LayoutOf(after));
    // The resilient policy pays for aims of its own, which the score does not know.
    if (problem.policy == Policy::Cheapest() ? is.FirstFourAims() > was.FirstFourAims() : is.left_out > was.left_out) {
      throw Failure{"more effort is worse",
                    "less:" + Describe(was) + Describe(before) + "\nmore:" + Describe(is) + Describe(after)};
    }
    before = std::move(after);
  }
}

void PolicyKeepsNoPodOut(const Problem& cheapest) {
  Inventory inventory = cheapest.catalog->inventory();
  inventory.instance_types.front().labels[kSpecialtyLabel] = "burstable";
  Problem problem = cheapest;
  problem.catalog = CatalogOf(std::move(inventory));
  problem.policy = {.max_pods_per_node = 3, .spot_fallback_types = 1, .large_spot_purchase = 2};
  const Plan plan = ValidPlan(problem, {.threads = 1, .price_policy = true});
  const Plan other = ValidPlan(cheapest, {.threads = 1});
  const Reference reference(cheapest);
  if (reference.ScoreOf(reference.LayoutOf(plan)).left_out > reference.ScoreOf(reference.LayoutOf(other)).left_out)
    throw Failure{"the policy keeps a pod out", "with:" + Describe(plan) + "\nwithout:" + Describe(other)};
}

// A second passes each time that the solver looks.
SolveOptions WithTickingClock(std::atomic<int64_t>& ticks, int64_t limit) {
  return {
      .threads = 1, .time_limit = absl::Seconds(limit), .clock = [&ticks] { return absl::FromUnixSeconds(ticks++); }};
}

void SurvivesAnyTimeLimit(const Problem& problem) {
  std::atomic<int64_t> looks = 0;
  const Plan unhurried = ValidPlan(problem, WithTickingClock(looks, 1'000'000'000));
  if (unhurried.status == PlanStatus::kStopped) throw Failure{"stopped with time to spare", Describe(unhurried)};
  for (int64_t limit = 0; limit < looks; limit += 1 + limit / 2) {
    std::atomic<int64_t> ticks = 0;
    const Plan plan = ValidPlan(problem, WithTickingClock(ticks, limit));
    if (plan.status != PlanStatus::kStopped) ExpectSame(plan, unhurried);
  }
}

// Every other type is free, or all are.
void IsValidWithFreeNodes(const Problem& priced) {
  for (const size_t every : {1, 2}) {
    Inventory inventory = priced.catalog->inventory();
    for (Offering& offering : inventory.offerings) {
      const auto type = std::ranges::find(inventory.instance_types, offering.instance_type, &InstanceType::name);
      if ((type - inventory.instance_types.begin()) % every == 0) offering.price_per_hour = Money();
    }
    Problem problem = priced;
    problem.catalog = Catalog::Create(std::move(inventory)).value();
    ValidPlan(problem, {.effort = Effort::kFast, .threads = 1});
  }
}

void CanBeCancelled(const Problem& problem) {
  for (const int64_t cancel_at : {0, 1, 3, 10, 100}) {
    const Cancellation cancellation;
    std::atomic<int64_t> looks = 0;
    const auto clock = [&] {
      if (++looks == cancel_at) cancellation.Cancel();
      return absl::UnixEpoch();
    };
    if (cancel_at == 0) cancellation.Cancel();
    const absl::StatusOr<Plan> plan =
        Solve(problem, {.threads = 2, .time_limit = absl::Hours(1), .clock = clock, .cancellation = cancellation});
    if (absl::IsCancelled(plan.status()) && cancellation.cancelled()) continue;
    // A solve that was all but done may still finish.
    if (!plan.ok() || cancel_at == 0) throw Failure{"not cancelled", plan.status().ToString()};
    ExpectValid(problem, *plan, "the plan");
  }
}

void SolvesConcurrently(const Problem& problem) {
  std::vector<absl::StatusOr<Plan>> plans(3);
  std::vector<std::thread> threads;
  threads.reserve(plans.size());
  for (absl::StatusOr<Plan>& plan : plans) threads.emplace_back([&] { plan = Solve(problem); });
  for (std::thread& thread : threads) thread.join();
  const Plan alone = ValidPlan(problem);
  for (const absl::StatusOr<Plan>& plan : plans) ExpectSame(alone, plan.value_or(Plan()));
}

void TiesWithExhaustiveSearch(const Problem& problem) {
  const Plan plan = ValidPlan(problem);
  const Reference reference(problem);
  const Layout layout = reference.LayoutOf(plan);
  const Score score = reference.ScoreOf(layout);
  const auto fail = [&](const char* what, const Finding& finding) {
    throw Failure{what, "solver:" + Describe(score) + Describe(plan) + "\nsearch:" + Describe(finding.score) +
                            Describe(finding.plan.value_or(Plan()))};
  };
  const Finding cheaper = FindCheaper(reference, layout, plan.lower_bound_per_hour);
  if (cheaper.plan) fail("a plan is cheaper than the lower bound", cheaper);
  const Finding best = FindBest(reference, layout);
  if (best.score.left_out < score.left_out) fail("more pods can be placed", best);
  if (best.score.FirstFourAims() < score.FirstFourAims()) {
    fail(plan.status == PlanStatus::kOptimal ? "called optimal, but is not" : kNotTheBest, best);
  }
  if (!best.complete || !cheaper.complete) fail(kSearchGaveUp, best);
  if (!best.plan) fail("the search misses the solver's own plan", best);
}

// A plan states no bound above its price, and a tiny one is proven by exhaustion, so this asks the bounds themselves.
void BoundsLieBelowThePrice(const Problem& problem) {
  namespace solver = core::solver;
  const SolveOptions options = {.threads = 1};
  core::Stopper stopper(options);
  const solver::Model model = solver::Compile(core::Cluster(problem));
  const solver::State state = solver::Search(model, options, {}, stopper).state;
  const solver::Premises premises = solver::Premises::Of(state);
  const auto expect_below = [&](const std::string& name, double bound) {
    if (bound > static_cast<double>(state.price()) * (1 + 1e-9))
      throw Failure{name + " is above the price", std::to_string(bound) + " for " + std::to_string(state.price())};
  };
  solver::Context context{&stopper, solver::Random(0)};
  expect_below("the fluid bound", static_cast<double>(FluidBound(model, premises, stopper)));
  expect_below("the pattern bound", static_cast<double>(PatternBound(model, premises, 40, context)));
  const solver::Rivals rivals(model, premises);
  const std::vector<solver::Need> needs = NeedsOf(rivals, 0, solver::Division::kAll);
  solver::Market market(model, needs, rivals.new_options(), rivals.running_options(), &solver::NodeOption::price);
  for (int round = 0; round < solver::Market::kRounds; ++round) expect_below("the market's bound", market.Trade());
}

// Solve would not part so small a problem. Each set gets a pool of its own or shares one, so that there is much to
// part.
void SolvesAsWellInComponents(const Problem& given) {
  Problem problem = given;
  if (problem.pools.empty()) problem.pools.push_back({.name = "default"});
  const size_t pools = problem.pools.size();
  for (size_t at = 0; at < pools; ++at) {
    NodePool twin = problem.pools[at];
    twin.name += "-twin";
    twin.labels["side"] = "odd";
    problem.pools.push_back(std::move(twin));
  }
  for (size_t at = 1; at < problem.pods.size(); at += 2) problem.pods[at].spec.node_selector["side"] = "odd";
  for (size_t at = pools; at < problem.pools.size(); ++at) problem.pools[at].taints.push_back({"side"});
  for (size_t at = 1; at < problem.pods.size(); at += 2) problem.pods[at].spec.tolerations.push_back({.key = "side"});
  const SolveOptions options = {.threads = 1};
  core::Stopper stopper(options);
  const core::Cluster cluster(problem);
  const core::components::Ties ties(cluster);
  if (ties.components().empty()) return;
  core::solver::Planned joined = PlanComponents(ties, ties.components(), options, stopper).planned;
  for (Refusal& refusal : joined.plan.unschedulable) refusal.message = "left out";
  // Solve plans the whole if a node opens a domain of another component's spread.
  ExpectValid(problem, joined.plan, "the joined plan", {"POD_SPREAD"});
  if (!verify::CheckRules(problem, joined.plan).empty()) return;
  const core::solver::Planned whole = core::components::PlanWhole(cluster, options, stopper).planned;
  const std::string both = "joined:" + Describe(joined.plan) + "\nwhole:" + Describe(whole.plan);
  if (whole.plan.status != PlanStatus::kOptimal || joined.plan.status != PlanStatus::kOptimal) return;
  if (joined.pods_left_out != whole.pods_left_out) throw Failure{"they place different pods", both};
  const bool has_soft_spread = std::ranges::any_of(cluster.workloads(), [](const core::Workload& each) {
    return std::ranges::any_of(
        each.rules, [](auto& rule) { return rule.type == core::PodRule::Type::kSpread && !rule.required(); });
  });
  if (joined.plan.price_per_hour != whole.plan.price_per_hour && !has_soft_spread)
    throw Failure{"the prices differ", both};
}

// Pods go on any node that admits them, whatever room it has.
Layout RandomLayout(const Reference& reference, std::minstd_rand& random) {
  Layout layout = reference.EmptyLayout();
  for (size_t kind = 0; kind < reference.kinds.size(); ++kind) {
    for (size_t pod = 0; pod < reference.kinds[kind].pending.size(); ++pod) {
      const size_t slot = random() % (layout.size() + 1);
      const int site = slot < layout.size() ? layout[slot].site : static_cast<int>(random() % reference.sites.size());
      const core::NodeShape& shape = reference.sites[site].shape;
      if (!plain::Accepts(*reference.kinds[kind].spec, shape.labels, *shape.taints)) continue;
      if (slot == layout.size()) {
        if (!reference.sites[site].launchable) continue;
        layout.push_back({site, std::vector<int>(reference.kinds.size())});
      }
      ++layout[slot].added[kind];
    }
  }
  return layout;
}

void VerifyAgreesWithTheReference(const Problem& problem) {
  const std::set<std::string> rules = {"POD_AFFINITY", "POD_ANTI_AFFINITY", "POD_SPREAD",     "NODE_SPREAD",
                                       "GROUP",        "VOLUMES",           "PRIORITY_CUTOFF"};
  const Reference reference(problem);
  std::minstd_rand random;
  for (int attempt = 0; attempt < 20 && !reference.sites.empty(); ++attempt) {
    const Layout layout = RandomLayout(reference, random);
    const Plan plan = reference.PlanOf(layout);
    std::string faults;
    for (const Violation& each : verify::CheckRules(problem, plan)) {
      if (rules.contains(each.rule)) faults += each.message + "; ";
    }
    if (faults.empty() != (reference.BrokenForGood(layout) || reference.BrokenForNow(layout))) continue;
    throw Failure{faults.empty() ? "only Verify accepts a plan" : "only Verify rejects a plan",
                  faults + Describe(plan)};
  }
}

void CheckBothSizes(unsigned tiny, unsigned medium, void (*property)(const Problem&)) {
  CHECK(ForRandomProblems(Size::kTiny, tiny, property).failures.empty());
  CHECK(ForRandomProblems(Size::kMedium, medium, property).failures.empty());
}

TEST_CASE("Verify and the naive model agree on the rules that span nodes", "[verify]") {
  CHECK(ForRandomProblems(Size::kTiny, 600, VerifyAgreesWithTheReference).failures.empty());
}
TEST_CASE("a plan is valid, and stays so with any one fallback", "[valid]") {
  CheckBothSizes(600, 216, IsValidWithAnyFallback);
}
TEST_CASE("no bound is above the price of a plan that it is on", "[bounds]") {
  CheckBothSizes(600, 30, BoundsLieBelowThePrice);
}
TEST_CASE("components are solved as well apart as together", "[components]") {
  CheckBothSizes(600, 24, SolvesAsWellInComponents);
}
TEST_CASE("one thread and two give the same plan", "[threads]") { CheckBothSizes(30, 12, IgnoresThreads); }
TEST_CASE("a higher effort is never worse", "[effort]") {
  CheckBothSizes(30, 1, GainsFromEffort<Effort::kThorough>);
  CHECK(ForRandomProblems(Size::kMedium, 12, GainsFromEffort<Effort::kBalanced>).failures.empty());
}
TEST_CASE("the policy keeps out no pod that could be placed", "[policy]") {
  CHECK(ForRandomProblems(Size::kTiny, 200, PolicyKeepsNoPodOut).failures.empty());
}
TEST_CASE("any time limit gives a valid plan", "[time]") { CheckBothSizes(30, 6, SurvivesAnyTimeLimit); }
TEST_CASE("a plan of free nodes is valid", "[free]") { CheckBothSizes(100, 12, IsValidWithFreeNodes); }
TEST_CASE("a solve can be cancelled at any point", "[cancel]") { CheckBothSizes(6, 6, CanBeCancelled); }
TEST_CASE("solves of one problem may run at once", "[concurrent]") { CheckBothSizes(6, 4, SolvesConcurrently); }

TEST_CASE("tiny problems are solved as well as by exhaustive search", "[exhaustive]") {
  Tally tally = ForRandomProblems(Size::kTiny, 600, TiesWithExhaustiveSearch);
  const int searched = tally.problems - tally.failures[kSearchGaveUp];
  const int misses = tally.failures[kNotTheBest];
  WARN(searched << " of " << tally.problems << " problems searched in full; the solver is behind on " << misses);
  CHECK(searched * 10 >= tally.problems * 9);
  CHECK(misses * 100 <= searched);
}

}  // namespace
}  // namespace stowage::testing
