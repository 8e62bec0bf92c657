// What keeps the search short: screens that know what a purchase would really cost, and the least gain of a move.
#include "core/consolidate/mover.h"
#include "core/consolidate/screens.h"
#include "test/consolidate/layout_rig.h"

namespace stowage::testing {
namespace {

using consolidate::NodeId;

TEST_CASE("a spot node is priced with its fallbacks") {
  struct Case {
    const char* name;
    std::vector<consolidate::MenuItem> items;
    double first_price;
  };
  const Policy policy = {.spot_fallback_types = 2, .spot_fallback_premium_percent = 25};
  for (const Case& each : std::vector<Case>{
           {"it has them", {{100, 0, {4}}, {110, 0, {4}}, {125, 0, {8}}}, 100},
           {"a dearer one has them", {{100, 0, {4}}, {120, 0, {4}}, {140, 0, {4}}}, 120},
           {"a smaller one is no fallback", {{100, 0, {4}}, {105, 0, {2}}, {120, 0, {4}}, {140, 0, {4}}}, 120},
           {"they add no more than the premium", {{100, 0, {4}}, {200, 0, {4}}, {210, 0, {4}}}, 125},
           {"there are too few", {{100, 0, {4}}, {200, 0, {4}}}, 100}}) {
    CAPTURE(each.name);
    CHECK(consolidate::PricesWithFallbacks(each.items, policy).front() == each.first_price);
  }
}

// A spot gen.2 in each of these zones, full with one pod of a set that is spread over zones. east-a is the cheapest.
Problem SpreadOnSpot(const Names& zones) {
  Inventory inventory = SmallInventory();
  for (Offering& offering : inventory.offerings) {
    if (offering.zone == "east-a") offering.price_per_hour = Money::Nanos(offering.price_per_hour.nanos() / 2);
  }
  Problem problem = SmallProblem();
  problem.catalog = CatalogOf(std::move(inventory));
  problem.pools = {Pool("main").Require(In(kCapacityTypeLabel, {kSpot})).Require(In(kArchLabel, {"amd64"}))};
  Pods web("web", 0);
  web.Cpu("1500m").SpreadOver(kZoneLabel);
  for (const std::string& zone : zones) {
    const std::string name = "in-" + zone;
    problem.nodes.push_back(RunningNode(*problem.catalog, name, OfferingId("gen.2", zone, kSpot), "main"));
    web.RunningOn(name, 1);
  }
  problem.pods = {web};
  return problem;
}

TEST_CASE("a cheaper zone is no saving for a pod that its spread holds") {
  const auto promises = [](const Names& zones) {
    const LayoutRig rig(SpreadOnSpot(zones));
    const consolidate::Screens screens(rig.layout, {kZoneLabel}, consolidate::SavingIn::kMoney);
    return screens.Of({rig.layout.NodeNamed("in-east-b")}).front().worth_a_try_alone();
  };
  CHECK_FALSE(promises({"east-a", "east-b", "east-c"}));
  CHECK(promises({"east-b", "east-c"}));
}

struct MoverRig : LayoutRig {
  using LayoutRig::LayoutRig;

  const consolidate::RuleIndex rules{layout};
  core::Stopper stopper{options.solve};
  consolidate::Mover mover{layout, rules, stopper};
};

TEST_CASE("a saving below the least gain is passed up") {
  MoverRig rig(RunningCluster({1, 1}));
  CHECK_FALSE(rig.mover.Remove({NodeId(0)}, Effort::kFast, Dollars("0.36")));
  CHECK(rig.layout.Price() == Dollars("0.72"));
  CHECK(rig.mover.Remove({NodeId(0)}, Effort::kFast, Dollars("0.3")));
  CHECK(rig.layout.Price() == Dollars("0.36"));
}

TEST_CASE("a move that is put off is remembered until the layout changes") {
  MoverRig rig(RunningCluster({1, 1}));
  consolidate::Verdict verdict = {"NEXT_PASS", "it clashes"};
  rig.mover.InspectEachMove([&] { return verdict; });
  CHECK_FALSE(rig.mover.PutOff());
  CHECK_FALSE(rig.mover.Remove({NodeId(0)}, Effort::kFast));
  CHECK(rig.mover.PutOff().value().fault == "it clashes");
  verdict = {};
  CHECK(rig.mover.Remove({NodeId(0)}, Effort::kFast));
  CHECK_FALSE(rig.mover.PutOff());
}

}  // namespace
}  // namespace stowage::testing
