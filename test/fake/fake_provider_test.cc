#include "stowage/fake_provider.h"

#include "test/support/catch.h"

namespace stowage {
namespace {

Money Dollars(const char* text) { return Money::Parse(text).value_or(Money()); }

// Offering "a" costs $1 an hour and "b" $2; both have 4 cores.
struct Rig {
  explicit Rig(FakeProviderOptions options = {}, std::vector<Quota> quotas = {}, std::optional<int64_t> stock = {}) {
    Inventory inventory{.instance_types = {{.name = "m", .capacity = {{kCpu, Quantity::Units(4)}}}},
                        .offerings = {{"a", "m", "east", "east-a", kSpot, Dollars("1"), stock},
                                      {"b", "m", "east", "east-b", kSpot, Dollars("2")}},
                        .quotas = std::move(quotas)};
    options.clock = [this] { return now; };
    cloud = *FakeProvider::Create(std::move(inventory), std::move(options));
  }
  LaunchResult Launch(const std::string& key) const {
    return cloud->Launch({.idempotency_key = key, .name = key, .offerings = {{.id = "a"}, {.id = "b"}}});
  }

  absl::Time now = absl::UnixEpoch();
  std::unique_ptr<FakeProvider> cloud;
};

TEST_CASE("a machine is listed, boots, ends and is billed on the clock that it is handed") {
  Rig rig({.boot_delay = absl::Minutes(2), .listing_delay = absl::Minutes(1), .termination_delay = absl::Minutes(30)});
  const std::string id = rig.Launch("one").machine->id;
  CHECK(absl::IsNotFound(rig.cloud->GetMachine({id}).status()));
  rig.now += absl::Minutes(1);
  CHECK(rig.cloud->GetMachine({id})->state == MachineState::kPending);
  rig.now += absl::Minutes(59);
  CHECK(rig.cloud->GetMachine({id})->state == MachineState::kRunning);
  rig.cloud->ChangePrices({{kZoneLabel, Operator::kIn, {"east-a"}}}, {.scale = 3'000'000});
  CHECK(rig.cloud->Terminate({id}).ok());
  CHECK(rig.cloud->GetMachine({id})->state == MachineState::kTerminating);
  rig.now += absl::Hours(5);
  CHECK(absl::IsNotFound(rig.cloud->Terminate({id})));
  CHECK(rig.cloud->Spent() == Dollars("2.5"));
  CHECK(rig.Launch("one").machine->state == MachineState::kTerminating);
  CHECK(rig.cloud->Machines().empty());
}

TEST_CASE("stock and quotas are drawn on and given back") {
  Rig rig({}, {{.name = "cores", .amount = Quantity::Units(9), .resource = kCpu}}, 1);
  const std::string first = rig.Launch("one").machine->id;
  const LaunchResult second = rig.Launch("two");
  CHECK(second.machine->offering_id == "b");
  CHECK(second.shortages.size() == 1);
  const LaunchResult third = rig.Launch("three");
  CHECK(absl::IsResourceExhausted(third.machine.status()));
  CHECK(third.shortages.back().cause == Shortage::Cause::kOverQuota);
  CHECK(rig.cloud->ListOfferings({})->quotas[0].amount == Quantity::Units(1));
  CHECK(rig.cloud->Terminate({first}).ok());
  CHECK(rig.Launch("three").machine->offering_id == "a");
}

TEST_CASE("a commitment lowers the bill while it lasts and forbids nothing") {
  Rig rig({}, {{.name = "deal", .amount = Quantity::Units(1), .discount = PriceChange{.scale = 500'000}}});
  CHECK(rig.Launch("one").machine.ok());
  CHECK(rig.Launch("two").machine.ok());
  rig.now += absl::Hours(1);
  CHECK(rig.cloud->Spent() == Dollars("1.5"));
}

TEST_CASE("a launch whose reply is lost makes one machine however often it is repeated") {
  Rig rig({.faults = {.lost_reply = 1}});
  for (int i = 0; i < 3; ++i) CHECK(absl::IsDeadlineExceeded(rig.Launch("one").machine.status()));
  rig.cloud->SetFaults({});
  CHECK(rig.Launch("one").machine.ok());
  CHECK(rig.cloud->Machines().size() == 1);
}

TEST_CASE("faults follow the seed") {
  const auto outcomes = [](uint64_t seed) {
    const Rig rig({.seed = seed, .faults = {.throttled = 0.3, .lost_reply = 0.3, .out_of_capacity = 0.3}});
    std::string codes;
    for (int i = 0; i < 40; ++i) codes += std::to_string(rig.Launch(std::to_string(i)).machine.status().raw_code());
    return codes;
  };
  CHECK(outcomes(1) == outcomes(1));
  CHECK(outcomes(1) != outcomes(2));
  CHECK(absl::IsInvalidArgument(FakeProvider::Create({}, {.faults = {.throttled = 2}}).status()));
}

TEST_CASE("outages and interruptions take machines away") {
  Rig rig;
  const std::string lost = rig.Launch("one").machine->id;
  rig.cloud->FailZone("east-a", absl::Minutes(10));
  CHECK(absl::IsNotFound(rig.cloud->GetMachine({lost}).status()));
  const Machine moved = *rig.Launch("two").machine;
  CHECK(moved.zone == "east-b");

  CHECK(rig.cloud->Interrupt(moved.id, absl::Minutes(2)).ok());
  CHECK(rig.cloud->PollInterruptions({})->size() == 1);
  CHECK(rig.cloud->PollInterruptions({})->empty());
  rig.cloud->CutOffRegion("east", absl::Minutes(1));
  CHECK(rig.cloud->ListMachines({})->unreachable_regions == std::vector<std::string>{"east"});
  CHECK(absl::IsUnavailable(rig.cloud->Terminate({moved.id})));
  CHECK(rig.cloud->Machines().size() == 1);

  rig.now += absl::Minutes(10);
  CHECK(rig.cloud->Machines().empty());
  CHECK(rig.Launch("three").machine->zone == "east-a");
}

}  // namespace
}  // namespace stowage
