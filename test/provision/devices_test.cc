// Nodes for pods with claims. The mock cluster knows no devices, so the rig shows the provisioner its claims and
// slices.
#include "test/devices/rig.h"
#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

class DriverRig : public Rig {
 public:
  DriverRig() {
    problem.pods = {Pods("model", 6).Cpu("100m")};
    distort = [this](Snapshot& snapshot) {
      const Problem rules = DeviceProblem({On("gen.4", Cards(4))});
      snapshot.problem.pools[0].devices = rules.pools[0].devices;
      snapshot.problem.device_classes = rules.device_classes;
      for (PodSet& set : snapshot.problem.pods) set.spec.device_claims = {ClaimOf({Any()})};
      for (Node& node : snapshot.problem.nodes) {
        if (elapsed >= published) node.devices = {{.driver = kDriver, .pool = node.name, .devices = Cards(4)}};
      }
    };
    intercept = [this](const Actions& actions) {
      if (!actions.placements.empty()) first.try_emplace("place", elapsed);
    };
  }

  absl::Duration published = absl::Minutes(4);
};

TEST_CASE("a node is not ready for its pods until its slices appear") {
  DriverRig rig;
  if (GENERATE(false, true)) rig.scenario.events = {Restart(absl::Minutes(2))};
  rig.Run();
  CHECK(rig.first.at("place") >= rig.published);
  CHECK(rig.end.running_pods == 6);
  CHECK(rig.end.launches == 2);
  CHECK(rig.Count("UNSCHEDULABLE") == 0);
  for (const Claim& claim : rig.last.claims) {
    for (const auto& [name, amount] : claim.requests + claim.allocatable + claim.capacity)
      CHECK(name.find('#') == std::string::npos);
  }
}

TEST_CASE("a pod that comes while slices are awaited takes only the devices that are expected") {
  DriverRig rig;
  rig.scenario.events = {Scale(absl::Minutes(2), "model", 9)};
  rig.Run();
  CHECK(rig.end.running_pods == 9);
  CHECK(rig.end.launches == 3);
  CHECK(rig.Count("PODS_NOT_TAKEN") == 0);
}

TEST_CASE("a driver that never publishes causes no runaway launches") {
  DriverRig rig;
  rig.published = absl::InfiniteDuration();
  rig.scenario.duration = absl::Minutes(70);
  rig.Run();
  CHECK(rig.end.running_pods == 0);
  CHECK(rig.Count("LAUNCHES_STOPPED") > 0);
  CHECK(rig.end.launches <= 8);
}

TEST_CASE("the simulator plans claims too") {
  Rig rig;
  rig.problem = DeviceProblem({On("gen.4", Cards(4))}, {Claiming("model", 6, ClaimOf({Any()}))});
  rig.scenario.events = {Scale(absl::Minutes(3), "model", 3)};
  rig.scenario.duration = absl::Minutes(40);
  rig.Run();
  CHECK(rig.end.launches == 2);
  CHECK(rig.end.running_pods == 3);
}

}  // namespace
}  // namespace stowage::testing
