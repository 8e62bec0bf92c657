// A cloud in memory, for tests and simulations. Link stowage::fake.
//
//   absl::Time now = absl::UnixEpoch();
//   auto cloud = *FakeProvider::Create(inventory, {.clock = [&] { return now; }, .boot_delay = absl::Minutes(1)});
//   LaunchResult result = cloud->Launch({.idempotency_key = "a", .name = "a", .offerings = {offering}});
//   now += absl::Minutes(1);  // the machine is running
//   cloud->FailZone("east-a", absl::Hours(1));
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "stowage/cloud_provider.h"

namespace stowage {

// Stands for a duration that has not been set, where the default depends on its use.
inline constexpr absl::Duration kUnsetDuration = -absl::InfiniteDuration();

// Chances, from 0 to 1.
struct FakeFaults {
  double throttled = 0;        // a call is answered Unavailable and has no effect
  double lost_reply = 0;       // a launch or termination takes effect and is answered DeadlineExceeded
  double out_of_capacity = 0;  // a launch finds an offering out of stock, though it is not
  double never_boots = 0;      // a machine stays pending, and is billed, until it is terminated

  bool operator==(const FakeFaults&) const = default;
};

struct FakeProviderOptions {
  // Called with a lock held, so it must not call the provider. It never runs backwards. If empty, the system clock.
  std::function<absl::Time()> clock;
  uint64_t seed = 0;                           // the same seed and the same calls give the same faults
  std::string cluster = "fake";                // part of each machine's id
  absl::Duration boot_delay = kUnsetDuration;  // none, or a minute in a Scenario
  absl::Duration boot_jitter;                  // a boot takes up to this much longer
  absl::Duration listing_delay;                // how long GetMachine and ListMachines miss a new machine
  // How long a machine is terminating, and billed: not at all, or 30 seconds in a Scenario.
  absl::Duration termination_delay = kUnsetDuration;
  FakeFaults faults;
};

// A machine as it really is, with what it was launched with.
struct FakeMachine {
  Machine machine;
  Labels labels;
  std::vector<Taint> taints;
  Resources hugepages;
  Money price_per_hour;                       // what it is billed now
  absl::Time boots = absl::InfiniteFuture();  // when it is, or will be, running
  absl::Time ends = absl::InfiniteFuture();   // when it will be gone
  Money cost;                                 // what it has been billed so far
};

// Launches draw on the inventory's stock and quotas, and ListOfferings shows what is left. No call blocks. A key that
// is repeated after its machine has gone gets that machine back, as terminating. Safe to use from many threads.
// Do not derive from it, as it may gain methods: wrap it instead.
class FakeProvider : public CloudProvider {
 public:
  // InvalidArgument for an inventory that Catalog::Create refuses, a negative delay, or a chance outside 0 to 1.
  static absl::StatusOr<std::unique_ptr<FakeProvider>> Create(Inventory inventory, FakeProviderOptions options = {});

  // What can happen to a cloud. A scope selects offerings by their labels.
  virtual void SetFaults(const FakeFaults& faults) = 0;
  // Launches fail for a while. As on a real cloud, ListOfferings gives no warning.
  virtual void SellOut(const Requirements& scope, absl::Duration duration) = 0;
  // Prices become `change` of the inventory's, for running machines too.
  virtual void ChangePrices(const Requirements& scope, PriceChange change) = 0;
  // The zone's machines are lost with no notice, and it launches none for a while.
  virtual void FailZone(const std::string& zone, absl::Duration duration) = 0;
  // The region answers no call for a while. Its machines run on.
  virtual void CutOffRegion(const std::string& region, absl::Duration duration) = 0;
  // Posts a notice. With kReclaimed, the machine is gone once `notice` has passed. NotFound if it is gone already.
  virtual absl::Status Interrupt(const std::string& machine_id, absl::Duration notice,
                                 Interruption::Kind kind = Interruption::Kind::kReclaimed) = 0;

  // The truth, which no fault or delay hides: the machines that exist, oldest first, and the bill so far.
  virtual std::vector<FakeMachine> Machines() = 0;
  virtual Money Spent() = 0;
  // The machines that are gone, as they were at their end.
  virtual std::vector<FakeMachine> PastMachines() = 0;
};

}  // namespace stowage
