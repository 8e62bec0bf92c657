#include "stowage/driver.h"

#include <condition_variable>
#include <map>
#include <mutex>

#include "test/provision/rig.h"

namespace stowage::testing {
namespace {

// No launch returns until four are under way, so a driver that makes them one by one never gets a machine.
class GatedCloud final : public CloudProvider {
 public:
  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    return fake->ListOfferings(request);
  }
  LaunchResult Launch(const LaunchRequest& request) override {
    std::unique_lock lock(mutex_);
    ++launches_;
    opened_.notify_all();
    opened_.wait(lock, [&] { return launches_ >= 4; });
    return fake->Launch(request);
  }
  absl::Status Terminate(const MachineRequest& request) override { return fake->Terminate(request); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override { return fake->GetMachine(request); }
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    return fake->ListMachines(request);
  }

  std::unique_ptr<FakeProvider> fake = FakeProvider::Create(SmallInventory()).value();

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  int launches_ = 0;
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

TEST_CASE("the driver outlasts a failed read, launches in parallel, and stops") {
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

}  // namespace
}  // namespace stowage::testing
