// Nodes that cost nothing are packed as well as priced ones.
#include "stowage/solve.h"
#include "stowage/verify.h"
#include "test/support/builders.h"
#include "test/support/catch.h"

namespace stowage::testing {
namespace {

// Boxes of one shape for pods that are heavy on CPU or on memory, which pack well only if they are mixed.
Problem Boxes(Money price, int sets, int replicas) {
  Problem problem = SmallProblem();
  problem.catalog = CatalogOf({.instance_types = {Type("box", 32, 128)}, .offerings = {Offer("box", "east-a", price)}});
  for (int i = 0; i < sets; ++i) {
    problem.pods.push_back(Pods("app" + std::to_string(i), replicas)
                               .Cpu(std::to_string(3 + i * 7 % 15))
                               .Memory(std::to_string(8 + i * 23 % 61) + "Gi"));
  }
  return problem;
}

// Beside the boxes, with the stock given, machines like them are for sale.
void SellBoxesToo(Problem& problem, std::optional<int64_t> stock) {
  Inventory inventory = problem.catalog->inventory();
  inventory.offerings[0].available = stock;
  inventory.offerings.push_back(Offer("box", "east-b", Dollars("1.5")));
  problem.catalog = CatalogOf(std::move(inventory));
}

TEST_CASE("free nodes are as few as priced ones") {
  const auto [sets, replicas] = GENERATE(table<int, int>({{14, 1}, {12, 8}}));
  const SolveOptions options = {.effort = GENERATE(Effort::kFast, Effort::kBalanced), .threads = 1};
  const size_t priced = Solve(Boxes(Dollars("0.1"), sets, replicas), options).value().nodes.size();
  for (const std::string how : {"list", "tiny", "overlay", "commitment", "beside paid", "reserved"}) {
    CAPTURE(sets, options.effort, how);
    const bool discounted = how == "overlay" || how == "commitment";
    const Money each = Money::Nanos(how == "tiny" ? 1 : 0);
    Problem problem = Boxes(discounted ? Dollars("1") : each, sets, replicas);
    if (how == "overlay") problem.overlays = {{.name = "own", .price = PriceChange{.scale = 0}}};
    if (how == "commitment")
      problem.quotas = {{.name = "prepaid", .amount = Amount("1000"), .discount = PriceChange{.scale = 0}}};
    if (how == "beside paid") SellBoxesToo(problem, std::nullopt);
    if (how == "reserved") SellBoxesToo(problem, priced + 10);
    const Plan plan = Solve(problem, options).value();
    CHECK(plan.unschedulable.empty());
    CHECK(plan.nodes.size() <= priced);
    CHECK(plan.price_per_hour == each * std::ssize(plan.nodes));
    CHECK(plan.lower_bound_per_hour <= plan.price_per_hour);
    CHECK(Verify(problem, plan).empty());
  }
}

TEST_CASE("no number of free nodes is worth a price") {
  Problem problem = SmallProblem();
  problem.catalog =
      CatalogOf({.instance_types = {Type("own", 1, 1), Type("huge", 128, 128)},
                 .offerings = {Offer("own", "east-a", Money()), Offer("huge", "east-a", Dollars("0.0001"))}});
  problem.pods = {Pods("web", GENERATE(10, 100))};
  const Plan plan = Solve(problem).value();
  CHECK(plan.price_per_hour == Money());
  CHECK(std::ssize(plan.nodes) == problem.pods[0].replicas);
  CHECK(plan.status == PlanStatus::kOptimal);
}

}  // namespace
}  // namespace stowage::testing
