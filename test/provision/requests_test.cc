// Room that is asked for before its pods exist.
#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

// A queue that makes one request and stores the answers. The pods of the workload "job" are its consumers.
class QueueRig : public Rig {
 public:
  // Each pod takes a node of its own.
  static Pods Worker(int replicas = 0) { return Pods("job", replicas).Cpu("6").Request(kGpu, "1"); }

  explicit QueueRig(int workers, const std::string& topology_key = "") {
    request = {.uid = "1", .pods = {{PodSet(Worker().InGroup({.topology_key = topology_key})).spec, workers}}};
    problem.pods = {Worker()};
    distort = [this](Snapshot& snapshot) { Ask(snapshot); };
    observe = [this](const Snapshot& snapshot, const Actions& actions, FakeProvider& cloud) {
      Store(snapshot, actions, cloud);
    };
  }

  RoomRequest request;
  absl::Duration made;
  absl::Duration withdrawn = absl::InfiniteDuration();
  std::map<RequestPhase, absl::Duration> entered;
  std::map<RequestPhase, int64_t> machines_then;
  std::map<RequestPhase, int64_t> ready_then;

 private:
  void Ask(Snapshot& snapshot) {
    if (elapsed < made || elapsed >= withdrawn) return;
    RoomRequest& asked = snapshot.requests["default/train"] = request;
    for (const PodSet& set : snapshot.problem.pods) {
      for (const Pod& pod : set.pods) {
        if (set.name == "job") asked.consumers.push_back("default/" + pod.name);
      }
    }
  }

  void Store(const Snapshot& snapshot, const Actions& actions, FakeProvider& cloud) {
    for (const Placement& each : actions.placements) CHECK(each.pod.find(':') == std::string::npos);
    const auto answer = actions.requests.find("default/train");
    if (answer == actions.requests.end()) return;
    CHECK(answer->second.phase >= request.status.phase);
    request.status = answer->second;
    entered.try_emplace(request.status.phase, elapsed);
    machines_then.try_emplace(request.status.phase, std::ssize(cloud.ListMachines({}).value().machines));
    ready_then.try_emplace(request.status.phase,
                           std::ranges::count(snapshot.claims, ClaimPhase::kReady, &Claim::phase));
  }
};

// The cloud has this many GPU machines in each zone, though its listing does not say so.
void HideShortStock(QueueRig& rig, const std::map<std::string, int>& by_zone) {
  rig.Stock([&](const Offering& each) {
    return each.instance_type == "gpu.8" ? std::optional<int64_t>(by_zone.at(each.zone)) : std::nullopt;
  });
  rig.mishear = [](CloudCall::Kind, CloudResult& result) {
    for (Offering& offering : result.inventory.offerings) offering.available.reset();
  };
}

TEST_CASE("a request is provisioned once all its nodes are ready, and its pods take them") {
  QueueRig rig(4, kZoneLabel);
  rig.scenario.steering = GENERATE(std::optional<Steering>(), Steering::kReserve);
  rig.scenario.events = {Scale(absl::Minutes(6), "job", 4)};
  rig.Run();
  CHECK(rig.ready_then.at(RequestPhase::kProvisioned) == 4);
  CHECK(rig.entered.at(RequestPhase::kProvisioned) < absl::Minutes(2));
  CHECK(rig.request.status.place == Labels{{kRegionLabel, "east"}, {kZoneLabel, "east-b"}});
  CHECK(rig.request.status.reason == "CAPACITY_BOOKING_CONSUMED");
  CHECK(rig.end.running_pods == 4);
  CHECK(rig.end.launches == 4);
  CHECK(rig.Count("DRAINING") == 0);
}

TEST_CASE("room is kept for the pods that have not come, until the booking expires") {
  QueueRig rig(3);
  rig.scenario.duration = absl::Minutes(20);
  rig.scenario.events = {Scale(absl::Minutes(3), "job", 1), Restart(absl::Minutes(5))};
  rig.Run();
  const absl::Duration expired = rig.entered.at(RequestPhase::kExpired);
  CHECK(expired == rig.entered.at(RequestPhase::kProvisioned) + absl::Minutes(10));
  CHECK(rig.request.status.reason == "CAPACITY_RESERVATION_TIME_EXPIRED");
  CHECK(rig.first.at("DRAINING") >= expired);
  CHECK(rig.end.launches == 3);
  CHECK(rig.end.machines == 1);
}

TEST_CASE("a request that runs out of stock goes whole to another region, if its pool allows") {
  QueueRig rig(4, kZoneLabel);
  rig.problem.pools = {Pool("default").OnDemand().AnyRegion()};
  HideShortStock(rig, {{"east-b", 2}, {"west-a", 9}});
  rig.Run();
  CHECK(rig.request.status.phase == RequestPhase::kProvisioned);
  CHECK(rig.request.status.place.at(kZoneLabel) == "west-a");
  CHECK(rig.NodesWith(kZoneLabel, "west-a") == 4);
  CHECK(rig.end.machines == 4);
}

TEST_CASE("whenever a crash comes, a request gets all its nodes or fails with none") {
  const int stock = GENERATE(2, 4);
  for (const int seconds : {1, 2, 3, 4, 5, 8, 30, 61, 62, 63, 64, 65, 200}) {
    CAPTURE(stock, seconds);
    QueueRig rig(4);
    rig.problem.pools[0].disruption.consolidate_after = absl::InfiniteDuration();
    rig.request.valid_until = absl::UnixEpoch();
    HideShortStock(rig, {{"east-b", stock}, {"west-a", 0}});
    rig.scenario.events = {Restart(absl::Seconds(seconds))};
    rig.Run();
    const RequestPhase end = stock == 4 ? RequestPhase::kProvisioned : RequestPhase::kFailed;
    REQUIRE(rig.request.status.phase == end);
    CHECK(rig.machines_then.at(end) == (stock == 4 ? 4 : 0));
    CHECK(rig.end.machines == (stock == 4 ? 4 : 0));
  }
}

TEST_CASE("a request waits out a stock-out while it is valid") {
  QueueRig rig(2);
  rig.scenario.duration = absl::Minutes(15);
  rig.scenario.events = {{.kind = Kind::kStockOut, .duration = absl::Minutes(5)}};
  const bool patient = GENERATE(true, false);
  if (!patient) rig.request.valid_until = absl::UnixEpoch() + absl::Minutes(2);
  rig.Run();
  CHECK(rig.request.status.phase == (patient ? RequestPhase::kProvisioned : RequestPhase::kFailed));
  CHECK(rig.end.machines == (patient ? 2 : 0));
  if (!patient) CHECK(rig.entered.at(RequestPhase::kFailed) == absl::Minutes(2));
}

TEST_CASE("a request waits for a limit that others have used up") {
  QueueRig rig(2);
  rig.problem.pools = {Pool("default").OnDemand().Limit(kGpu, "2")};
  rig.problem.pods.push_back(Pods("other", 1).Request(kGpu, "1"));
  rig.made = absl::Minutes(2);
  rig.scenario.events = {Scale(absl::Minutes(5), "other", 0)};
  rig.Run();
  CHECK(rig.request.status.phase == RequestPhase::kProvisioned);
  CHECK(rig.entered.at(RequestPhase::kProvisioned) > absl::Minutes(5));
}

TEST_CASE("a request that no wait would help fails at once, and nothing is bought for its pods") {
  QueueRig rig(3);
  rig.problem.pods = {QueueRig::Worker(3)};
  std::string words;
  SECTION("over the pool's limit") {
    rig.problem.pools = {Pool("default").OnDemand().Limit(kGpu, "2")};
    words = "GROUP_TOO_LARGE";
  }
  SECTION("one member is too large") {
    rig.request.pods.push_back({PodSet(Pods("head").Cpu("99")).spec});
    words = "TOO_LARGE";
  }
  SECTION("a constraint is not modelled") { rig.request.pods[0].spec.unsupported = {words = "it is odd"}; }
  SECTION("too many pods") {
    rig.request.pods[0].count = 2'000'000'000;
    words = "past their limit";
  }
  rig.Run();
  CHECK(rig.entered.at(RequestPhase::kFailed) < absl::Seconds(10));
  INFO(rig.request.status.message);
  CHECK(rig.request.status.message.find(words) != std::string::npos);
  CHECK(rig.end.launches == 0);
}

TEST_CASE("a request that is withdrawn gives back its starting nodes, also across a crash") {
  QueueRig rig(3);
  rig.problem.pools[0].disruption.consolidate_after = absl::InfiniteDuration();
  rig.withdrawn = absl::Seconds(20);
  if (GENERATE(false, true)) rig.scenario.events = {{.at = absl::Seconds(10), .kind = Kind::kCrash}};
  rig.Run();
  CHECK(rig.end.launches == 3);
  CHECK(rig.Count("REQUEST_WITHDRAWN") >= 3);
  CHECK(rig.end.machines == 0);
}

TEST_CASE("pods that exist before their request is met are bought for once") {
  QueueRig rig(3);
  rig.problem.pods = {QueueRig::Worker(3)};
  rig.Run();
  CHECK(rig.request.status.reason == "CAPACITY_BOOKING_CONSUMED");
  CHECK(rig.end.running_pods == 3);
  CHECK(rig.end.launches == 3);
}

TEST_CASE("a request that may not buy takes only spare room, and keeps it") {
  const int wanted = GENERATE(2, 3);
  QueueRig rig(wanted);
  rig.request.may_buy = false;
  rig.request.valid_until = absl::UnixEpoch() + absl::Minutes(5);
  rig.problem.pods.push_back(Pods("other", 2).Request(kGpu, "1"));
  rig.problem.pools[0].disruption.consolidate_after = absl::Minutes(2);
  rig.scenario.events = {Scale(absl::Minutes(3), "other", 0)};
  rig.Run();
  CHECK(rig.request.status.reason == (wanted == 2 ? "CAPACITY_IS_FOUND" : "CAPACITY_IS_NOT_FOUND"));
  CHECK(rig.entered.at(wanted == 2 ? RequestPhase::kProvisioned : RequestPhase::kFailed) >= absl::Minutes(3));
  CHECK(rig.end.launches == 2);
  CHECK(rig.end.machines == (wanted == 2 ? 2 : 0));
}

TEST_CASE("a group whose members name different topology keys is placed") {
  Rig rig;
  rig.problem.pods = {Pods("head").Cpu("12").InGroup({"g", kRegionLabel}),
                      Pods("rest", 2).Cpu("12").InGroup({"g", kZoneLabel})};
  rig.Run();
  CHECK(rig.end.running_pods == 3);
  CHECK(rig.end.launches == 3);
}

}  // namespace
}  // namespace stowage::testing
