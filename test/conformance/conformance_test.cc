// The conformance suite on fake and multi, the faults that it must catch, and what multi adds.
#include "stowage/conformance.h"

#include <atomic>
#include <future>
#include <map>

#include "stowage/catalog.h"
#include "stowage/fake_provider.h"
#include "stowage/multi_provider.h"
#include "test/support/catch.h"

namespace stowage {
namespace {

Inventory Stock(const std::string& region) {
  Inventory inventory;
  for (const int cpus : {2, 4}) {
    const std::string name = "m" + std::to_string(cpus);
    inventory.instance_types.push_back(
        {.name = name,
         .provider = "fake",
         .capacity = {{kCpu, Quantity::Units(cpus)}, {kMemory, Quantity::Mebibytes(4096)}}});
    for (const char* capacity_type : {kOnDemand, kSpot}) {
      inventory.offerings.push_back({.instance_type = name,
                                     .region = region,
                                     .zone = region + "-a",
                                     .capacity_type = capacity_type,
                                     .price_per_hour = Money::Nanos(50'000'000) * cpus});
    }
  }
  inventory.quotas = {{.name = "machines", .amount = Quantity::Units(100)}};
  return inventory;
}

// Passes calls on, unless a test has set a hook.
struct Tampered : CloudProvider {
  explicit Tampered(std::shared_ptr<CloudProvider> real) : inner(std::move(real)) {}

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    if (before_listing) before_listing();
    return inner->ListOfferings(request);
  }
  LaunchResult Launch(const LaunchRequest& request) override {
    return launch ? launch(request) : inner->Launch(request);
  }
  absl::Status Terminate(const MachineRequest& request) override { return inner->Terminate(request); }
  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override { return inner->GetMachine(request); }
  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    return list ? list(request) : inner->ListMachines(request);
  }
  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override {
    return poll ? poll() : inner->PollInterruptions(request);
  }

  std::shared_ptr<CloudProvider> inner;
  std::function<void()> before_listing;
  std::function<LaunchResult(LaunchRequest)> launch;
  std::function<absl::StatusOr<MachineList>(const ListMachinesRequest&)> list;
  std::function<absl::StatusOr<std::vector<Interruption>>()> poll;
};

class Clouds {
 public:
  std::shared_ptr<FakeProvider> Fake(const std::string& region, const std::string& cluster = "conformance") {
    std::shared_ptr<FakeProvider>& fake = fakes_[cluster + region];
    if (fake) return fake;
    fake = FakeProvider::Create(Stock(region), {.clock = [this] { return absl::FromUnixSeconds(seconds_); },
                                                .cluster = cluster + "-" + region,
                                                .boot_delay = absl::Seconds(40),
                                                .listing_delay = absl::Seconds(15),
                                                .termination_delay = absl::Seconds(20)})
               .value();
    return fake;
  }

  std::shared_ptr<CloudProvider> Multi(const std::string& cluster = "conformance") {
    return MakeMultiProvider({.parts = {{"one", Fake("east", cluster)}, {"two", Fake("west", cluster)}}}).value();
  }

  ConformanceRig Rig(std::function<std::shared_ptr<CloudProvider>(const std::string&)> make) {
    return {
        .make_provider = std::move(make),
        .wait = [this] { seconds_ += 10; },
        .max_waits = 10,
        .set_sold_out =
            [this](const Offering& offering, bool sold_out) {
              if (!sold_out) seconds_ += 3600;
              if (!sold_out) return;
              Fake(offering.region)
                  ->SellOut({{kInstanceTypeLabel, Operator::kIn, {offering.instance_type}}}, absl::Hours(1));
            },
        .reclaim = [this](const Machine& each) { CHECK(Fake(each.region)->Interrupt(each.id, absl::Minutes(2)).ok()); },
        .labels_of =
            [this](const Machine& each) {
              const std::vector<FakeMachine> all = Fake(each.region)->Machines();
              return std::ranges::find(all, each.id, [](const FakeMachine& one) { return one.machine.id; })->labels;
            }};
  }

 private:
  std::atomic<int64_t> seconds_ = 1'000'000;
  std::map<std::string, std::shared_ptr<FakeProvider>> fakes_;
};

TEST_CASE_METHOD(Clouds, "fake and multi conform") {
  const bool multi = GENERATE(false, true);
  CAPTURE(multi);
  const ConformanceRig rig =
      Rig([&](const std::string& cluster) { return multi ? Multi(cluster) : Fake("east", cluster); });
  for (const ConformanceFailure& failure : CheckConformance(rig)) FAIL_CHECK(failure.check << ": " << failure.message);
  for (int i = 0; i < 3; ++i) rig.wait();
  CHECK(Fake("east")->Machines().empty());
}

TEST_CASE_METHOD(Clouds, "the suite catches a planted fault") {
  const std::string check =
      GENERATE("repeated launch", "life cycle", "cancellation", "shortage", "other cluster", "listed key");
  const auto faulty = std::make_shared<Tampered>(Fake("east"));
  std::atomic<int> launches = 0;
  faulty->launch = [&](LaunchRequest request) {
    if (check == "repeated launch") request.idempotency_key += std::to_string(++launches);
    if (check == "life cycle") request.pool.clear();
    if (check == "cancellation") request.context = {};
    LaunchResult result = faulty->inner->Launch(request);
    if (check == "shortage") result.shortages.push_back({.scope = {}});
    return result;
  };
  faulty->list = [&](const ListMachinesRequest& request) {
    absl::StatusOr<MachineList> list = faulty->inner->ListMachines(request);
    if (check != "listed key" || !list.ok()) return list;
    for (Machine& machine : list->machines) machine.idempotency_key.resize(48);
    return list;
  };
  ConformanceRig rig = Rig([&](const std::string& cluster) -> std::shared_ptr<CloudProvider> {
    if (cluster == "conformance" || check == "other cluster") return faulty;
    return Fake("east", cluster);
  });
  rig.reclaim = nullptr;
  const std::vector<ConformanceFailure> failures = CheckConformance(rig);
  CAPTURE(check);
  CHECK(std::any_of(failures.begin(), failures.end(),
                    [&](const ConformanceFailure& each) { return each.check == check; }));
}

TEST_CASE_METHOD(Clouds, "the suite catches a node that lacks a label, and a fallback with the first choice's") {
  const bool drops = GENERATE(false, true);
  const auto faulty = std::make_shared<Tampered>(Fake("east"));
  faulty->launch = [&](LaunchRequest request) {
    if (!request.offerings.empty()) request.labels[kInstanceTypeLabel] = request.offerings.front().instance_type;
    if (drops) request.labels.erase(kZoneLabel);
    return faulty->inner->Launch(request);
  };
  const std::vector<ConformanceFailure> failures =
      CheckConformance(Rig([&](const std::string& cluster) -> std::shared_ptr<CloudProvider> {
        if (cluster == "conformance") return faulty;
        return Fake("east", cluster);
      }));
  REQUIRE_FALSE(failures.empty());
  CHECK(failures.front().message == (drops ? "the node lacks the label topology.kubernetes.io/zone=east-a"
                                           : "the node has 'm2' for the label node.kubernetes.io/instance-type=m4"));
}

TEST_CASE("a provider's machines may all be free, but not some of them") {
  const bool all = GENERATE(false, true);
  Inventory inventory = Stock("east");
  for (Offering& offering : inventory.offerings) {
    if (all || offering.instance_type == "m2") offering.price_per_hour = Money();
  }
  std::map<std::string, std::shared_ptr<CloudProvider>> clouds;
  const auto make = [&](const std::string& cluster) {
    return clouds.try_emplace(cluster, FakeProvider::Create(inventory, {.cluster = cluster}).value()).first->second;
  };
  CHECK(CheckConformance({.make_provider = make, .wait = [] {}, .max_waits = 3}).empty() == all);
}

TEST_CASE_METHOD(Clouds, "multi keeps each part's quotas and launches to itself") {
  const std::shared_ptr<CloudProvider> multi = Multi();
  const auto catalog = Catalog::Create(multi->ListOfferings({}).value()).value();
  const Offering& east = *catalog->FindOffering("one:m2/east/east-a/on-demand");
  const Offering& west = *catalog->FindOffering("two:m2/west/west-a/on-demand");
  REQUIRE(catalog->inventory().quotas.size() == 2);
  CHECK(Matches(catalog->inventory().quotas[0].requirements, catalog->LabelsOf(east)));
  CHECK(!Matches(catalog->inventory().quotas[0].requirements, catalog->LabelsOf(west)));

  Fake("east")->SellOut({}, absl::Hours(1));
  CHECK(absl::IsResourceExhausted(
      multi->Launch({.idempotency_key = "a", .name = "a", .offerings = {east, west}}).machine.status()));
  CHECK(Fake("west")->Machines().empty());
  CHECK(multi->Launch({.idempotency_key = "b", .name = "b", .offerings = {west, east}}).machine.value().offering_id ==
        west.id);
  CHECK(absl::IsInvalidArgument(MakeMultiProvider({.parts = {{"a", multi}, {"a", multi}}}).status()));
}

TEST_CASE_METHOD(Clouds, "a part that is down costs only what is its own") {
  const std::shared_ptr<CloudProvider> multi = Multi();
  const Inventory whole = multi->ListOfferings({}).value();
  const Machine machine =
      multi->Launch({.idempotency_key = "a", .name = "a", .offerings = {whole.offerings.back()}}).machine.value();
  Fake("east")->SetFaults({.throttled = 1});
  const Inventory rest = multi->ListOfferings({}).value();
  CHECK(rest.offerings.size() == 4);
  CHECK(rest.notes.at(0).starts_with("one is left out"));
  CHECK(multi->ListMachines({}).value().unreachable_regions == std::vector<std::string>{"east"});
  CHECK(multi->Terminate({.id = machine.id}).ok());
  // Neither of these may pass for "there is no such machine".
  CHECK(absl::IsUnavailable(multi->GetMachine({.id = "unknown"}).status()));
  CHECK(absl::IsUnavailable(Multi()->ListMachines({}).status()));
}

TEST_CASE_METHOD(Clouds, "what a part fails at while others answer is noted until it works") {
  const std::shared_ptr<CloudProvider> multi = Multi();
  const auto notes_after_calls = [&](double throttled) {
    REQUIRE(multi->ListOfferings({}).ok());
    Fake("east")->SetFaults({.throttled = throttled});
    REQUIRE(multi->ListMachines({}).ok());
    REQUIRE(multi->PollInterruptions({}).ok());
    Fake("east")->SetFaults({});
    return multi->ListOfferings({}).value().notes;
  };
  const std::vector<std::string> notes = notes_after_calls(1);
  REQUIRE(notes.size() == 2);
  CHECK(notes[0].starts_with("one cannot list its machines: "));
  CHECK(notes[1].starts_with("one cannot poll for interruptions: "));
  CHECK(notes_after_calls(0).empty());
}

TEST_CASE_METHOD(Clouds, "multi passes the node classes on to a listing of machines") {
  const auto part = std::make_shared<Tampered>(Fake("east"));
  part->list = [](const ListMachinesRequest& request) {
    MachineList list;
    for (const NodeClass& each : request.node_classes) list.machines.push_back({.drift = each.name});
    return list;
  };
  const auto multi = MakeMultiProvider({.parts = {{"one", part}}}).value();
  CHECK(multi->ListMachines({.node_classes = {{.name = "main"}}}).value().machines.at(0).drift == "main");
}

TEST_CASE_METHOD(Clouds, "a part that hangs holds back no other's notices, and loses none of its own") {
  std::promise<void> release;
  std::atomic<int> polls = 0;
  const auto slow = std::make_shared<Tampered>(Fake("east"));
  slow->poll = [&polls, released = release.get_future().share()] {
    released.wait();
    return std::vector<Interruption>(polls++ == 0 ? 1 : 0, {.machine_id = "late"});
  };
  const auto quick = std::make_shared<Tampered>(Fake("west"));
  quick->poll = [] { return std::vector<Interruption>{{.machine_id = "prompt"}}; };
  const auto multi =
      MakeMultiProvider({.parts = {{"slow", slow}, {"quick", quick}}, .part_timeout = absl::Hours(24)}).value();
  const absl::StatusOr<std::vector<Interruption>> first = multi->PollInterruptions({});
  release.set_value();
  CHECK(first.value() == std::vector<Interruption>{{.machine_id = "prompt"}});
  CHECK(multi->PollInterruptions({}).value().at(0).machine_id == "late");
}

TEST_CASE_METHOD(Clouds, "a part that ignores its deadline is not waited for") {
  std::promise<void> release;
  const auto stuck = std::make_shared<Tampered>(Fake("east"));
  stuck->before_listing = [released = release.get_future().share()] { released.wait(); };
  const auto multi =
      MakeMultiProvider({.parts = {{"stuck", stuck}, {"two", Fake("west")}}, .part_timeout = absl::Seconds(1)}).value();
  const absl::StatusOr<Inventory> inventory = multi->ListOfferings({});
  release.set_value();
  CHECK(inventory.value().offerings.front().region == "west");
  CHECK(inventory.value().notes == std::vector<std::string>{"stuck is left out: no answer in time"});
}

}  // namespace
}  // namespace stowage
