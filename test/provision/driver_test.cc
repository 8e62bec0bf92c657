#include "stowage/driver.h"

#include <condition_variable>
#include <map>
#include <mutex>

#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

// No launch returns until four are under way and a sweep has been, so a driver that makes them one by one, or never
// sweeps, gets no machine.
class GatedCloud final : public CloudProvider {
 public:
  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    return fake->ListOfferings(request);
  }
  LaunchResult Launch(const LaunchRequest& request) override {
    std::unique_lock lock(mutex_);
    ++launches_;
    opened_.notify_all();
    opened_.wait(lock, [&] { return launches_ >= 4 && swept_; });
    return fake->Launch(request);
  }
  absl::Status Terminate(const MachineRequest& request) override { return fake->Terminate(request); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override { return fake->GetMachine(request); }
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    return fake->ListMachines(request);
  }
  absl::Status Sweep(const SweepRequest& request) override {
    const std::lock_guard lock(mutex_);
    swept_ = !request.everything;
    opened_.notify_all();
    return absl::OkStatus();
  }

  std::unique_ptr<FakeProvider> fake = FakeProvider::Create(SmallInventory()).value();

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  int launches_ = 0;
  bool swept_ = false;
};

class StoreInMemory final : public ClusterAccess {
 public:
  absl::StatusOr<Snapshot> Read() override {
    if (!std::exchange(has_failed_, true)) return absl::UnavailableError("not yet");
    Snapshot snapshot{SmallProblem()};
    snapshot.problem.pods = {Pods("web", 4).Avoid("web")};
    for (const auto& [name, claim] : claims) snapshot.claims.push_back(claim);
    return snapshot;
  }
  void Apply(const Actions& actions) override {
    for (const Claim& claim : actions.store) claims[claim.name] = claim;
    if (std::count_if(claims.begin(), claims.end(), [](auto& each) { return !each.second.machine_id.empty(); }) == 4)
      driver->Stop();
  }

  std::map<std::string, Claim> claims;
  Driver* driver = nullptr;

 private:
  bool has_failed_ = false;
};

TEST_CASE("the driver outlasts a failed read, launches in parallel, sweeps, and stops") {
  GatedCloud cloud;
  StoreInMemory store;
  CHECK(absl::IsInvalidArgument(Driver::Create(cloud, store, {.parallel_calls = 0}).status()));
  const std::unique_ptr<Driver> driver =
      Driver::Create(cloud, store, {.provisioner = {.batch_idle = absl::ZeroDuration()}}).value();
  store.driver = driver.get();
  driver->Run();
  CHECK(cloud.fake->Machines().size() == 4);
  CHECK(store.claims.size() == 4);
}

// Has one machine, which it takes back once a solve has begun. That solve's clock stands still until then.
class ReclaimingCloud final : public CloudProvider {
 public:
  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& /*request*/) override { return SmallInventory(); }
  LaunchResult Launch(const LaunchRequest& /*request*/) override { return {absl::UnavailableError("busy")}; }
  absl::Status Terminate(const MachineRequest& /*request*/) override { return absl::OkStatus(); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& /*request*/) override { return Machine{.id = "spot"}; }
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& /*request*/) override {
    return MachineList{{{.id = "spot"}}};
  }
  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& /*request*/) override {
    const std::lock_guard lock(mutex_);
    if (!solving_) return std::vector<Interruption>();
    ++notices_;
    noticed_.notify_all();
    return std::vector<Interruption>{{.machine_id = "spot", .when = absl::Now() + absl::Minutes(2)}};
  }

  absl::Time SolveClock() {
    std::unique_lock lock(mutex_);
    solving_ = true;
    // By the third poll, the answer to an earlier one has reached the driver.
    noticed_.wait(lock, [&] { return notices_ >= 3; });
    return absl::UnixEpoch();
  }

 private:
  std::mutex mutex_;
  std::condition_variable noticed_;
  bool solving_ = false;
  int notices_ = 0;
};

class OneSpotNode final : public ClusterAccess {
 public:
  absl::StatusOr<Snapshot> Read() override {
    Snapshot snapshot{SmallProblem(),
                      {{.name = "spot", .pool = "default", .phase = ClaimPhase::kReady, .machine_id = "spot"}}};
    snapshot.problem.nodes = {RunningNode(*snapshot.problem.catalog, "spot", OfferingId("gen.2", "east-a", kSpot))};
    snapshot.problem.pods = {Pods("web", 9).Avoid("web").RunningOn("spot")};
    return snapshot;
  }
  void Apply(const Actions& actions) override {
    for (const Event& event : actions.events) messages.push_back(event.message);
    if (std::ranges::any_of(actions.store, &Claim::evicting)) driver->Stop();
  }

  std::vector<std::string> messages;
  Driver* driver = nullptr;
};

TEST_CASE("an interruption is heard during a solve, and cuts it short") {
  ReclaimingCloud cloud;
  OneSpotNode cluster;
  const std::unique_ptr<Driver> driver =
      Driver::Create(cloud, cluster,
                     {.provisioner = {.solve = {.clock = [&] { return cloud.SolveClock(); }},
                                      .batch_idle = absl::ZeroDuration(),
                                      .interruptions_interval = absl::Milliseconds(20)}})
          .value();
  cluster.driver = driver.get();
  driver->Run();
  CHECK(cluster.messages.at(0).substr(0, 13) == "NOT_ATTEMPTED");
  CHECK(std::ranges::count(cluster.messages, "spot is going: Interrupted") == 1);
}

}  // namespace
}  // namespace stowage::testing
