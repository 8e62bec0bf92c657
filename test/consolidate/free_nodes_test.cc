// Nodes that cost nothing are folded into fewer, but never at a price.
#include "test/consolidate/cluster.h"

namespace stowage::testing {
namespace {

void MakeFree(Problem& problem, const Requirements& which = {}, Money price = Money()) {
  problem.overlays = {{.name = "own", .requirements = which, .price = PriceChange{.scale = 0, .offset = price}}};
}

size_t NodesLeft(const Problem& problem, const Consolidation& result) {
  return problem.nodes.size() - result.plan.remove_nodes.size() + result.plan.nodes.size();
}

TEST_CASE("free nodes are consolidated as far as priced ones") {
  Problem problem = RunningCluster({2, 3, 1, 4, 2, 3, 1, 2, 4, 2});
  const bool may_grow = GENERATE(false, true);
  if (!may_grow) problem.pools[0].requirements.push_back(In(kInstanceTypeLabel, {"gen.8"}));
  MakeFree(problem, {}, Money::Nanos(GENERATE(0, 1)));
  const Consolidation result = Consolidated(problem);
  CHECK(NodesLeft(problem, result) == (may_grow ? 2 : 3));
  CHECK(Consolidated(ApplyPlan(problem, result.plan).value()).steps.empty());
  CHECK(Consolidated(problem, {.eviction_charge = Dollars("1")}).steps.empty());
}

TEST_CASE("pods leave free nodes neither for a purchase nor for a node that is paid for") {
  Problem problem = RunningCluster({8, 8, 2});
  MakeFree(problem, {In(kInstanceTypeLabel, {"gen.8"})});
  AddNode(problem, "gen.16").do_not_disrupt = true;
  CHECK(Consolidated(problem).steps.empty());
}

TEST_CASE("the room on free nodes goes first to the pods of a node that is paid for") {
  Problem problem = RunningCluster({4, 4});
  MakeFree(problem, {In(kInstanceTypeLabel, {"gen.8"})});
  problem.pods.push_back(Pods("db", 0).RunningOn(AddNode(problem, "gen.16").name, 8));
  const Consolidation result = Consolidated(problem);
  CHECK(result.plan.remove_nodes == Names{"n2"});
  CHECK(result.plan.nodes.empty());
}

}  // namespace
}  // namespace stowage::testing
