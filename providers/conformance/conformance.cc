#include "stowage/conformance.h"

#include <algorithm>
#include <future>
#include <set>
#include <utility>

#include "absl/time/clock.h"
#include "core/problem/launch_labels.h"
#include "stowage/catalog.h"

namespace stowage {
namespace {

bool MayPass(const absl::Status& status) { return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status); }

class Suite {
 public:
  explicit Suite(const ConformanceRig& rig) : rig_(rig) {}

  std::vector<ConformanceFailure> Run() {
    check_ = "offerings";
    if (!Start()) return failures_;
    // The shortages come last, as a provider may remember them.
    const std::pair<const char*, void (Suite::*)()> checks[] = {
        {"life cycle", &Suite::LifeCycle},       {"repeated launch", &Suite::RepeatedLaunch},
        {"listed key", &Suite::ListedKey},       {"concurrent launches", &Suite::ConcurrentLaunches},
        {"other cluster", &Suite::OtherCluster}, {"unknown machine", &Suite::UnknownMachine},
        {"bad request", &Suite::BadRequest},     {"cancellation", &Suite::CancelledCalls},
        {"interruption", &Suite::Reclaimed},     {"shortage", &Suite::SoldOut}};
    for (const auto& [name, check] : checks) {
      check_ = name;
      (this->*check)();
      TerminateAll();
    }
    return failures_;
  }

 private:
  bool Start() {
    provider_ = NewProvider("conformance");
    if (!provider_) return false;
    absl::StatusOr<Inventory> inventory = provider_->ListOfferings({.node_classes = rig_.node_classes});
    if (!ExpectOk(inventory.status(), "ListOfferings")) return false;
    auto catalog = Catalog::Create(*std::move(inventory));
    if (!ExpectOk(catalog.status(), "Catalog::Create")) return false;
    catalog_ = *std::move(catalog);

    // One's own machines are all free. Among priced ones, a free one is likelier to have lost its price.
    std::set<std::string> charging;
    for (const Offering& offering : catalog_->inventory().offerings) {
      if (offering.price_per_hour > Money()) charging.insert(catalog_->TypeOf(offering).provider);
    }
    std::vector<const Offering*> in_stock;
    for (const Offering& offering : catalog_->inventory().offerings) {
      const Resources capacity = catalog_->CapacityOf(offering);
      const Labels labels = catalog_->LabelsOf(offering);
      const bool may_be_free =
          offering.capacity_type == kReserved || !charging.contains(catalog_->TypeOf(offering).provider);
      if (!Expect(offering.price_per_hour > Money() || may_be_free, offering.id + " is free, and others are not") ||
          !Expect(capacity.Get(kCpu) > Quantity() && capacity.Get(kMemory) > Quantity(),
                  offering.id + " has no CPU or no memory") ||
          !Expect(catalog_->AllocatableOf(offering).FitsIn(capacity), offering.id + " allocates more than it has") ||
          !Expect(labels.contains(kRegionLabel), offering.id + " has no region")) {
        return false;
      }
      if (offering.available.value_or(kMostAtOnce) >= kMostAtOnce && WithinQuotas(capacity, labels)) {
        in_stock.push_back(&offering);
      }
    }
    std::stable_sort(in_stock.begin(), in_stock.end(),
                     [](const Offering* a, const Offering* b) { return a->price_per_hour < b->price_per_hour; });
    for (const Offering* each : in_stock) {
      if (each->capacity_type == kSpot && spot_ == nullptr) spot_ = each;
      if (each->capacity_type != kOnDemand) continue;
      if (first_ == nullptr) first_ = each;
      if (second_ == nullptr && each->region == first_->region && each->instance_type != first_->instance_type) {
        second_ = each;
      }
    }
    return Expect(second_ != nullptr, "the cheapest on-demand type's region has no second type within stock and quota");
  }

  void LifeCycle() {
    const LaunchRequest request = NewRequest({*first_});
    const absl::StatusOr<Machine> machine = Launch(*provider_, request).machine;
    if (!ExpectOk(machine.status(), "Launch")) return;
    ExpectDescribes(*machine, request, *first_, "Launch");
    ExpectLabels(*machine, request, *first_);
    absl::StatusOr<Machine> got;
    if (Eventually("GetMachine to show it running", [&] {
          got = provider_->GetMachine({.id = machine->id});
          return got.ok() && got->state == MachineState::kRunning;
        })) {
      ExpectDescribes(*got, request, *first_, "GetMachine");
      Expect(got->id == machine->id, "GetMachine changed the id");
    }
    for (const Machine& listed : ExpectListed(request, 1)) ExpectDescribes(listed, request, *first_, "ListMachines");

    ExpectOk(provider_->Terminate({.id = machine->id}), "Terminate");
    const absl::Status again = provider_->Terminate({.id = machine->id});
    Expect(again.ok() || absl::IsNotFound(again), "a second Terminate gave " + again.ToString());
    Eventually("GetMachine to say NotFound",
               [&] { return absl::IsNotFound(provider_->GetMachine({.id = machine->id}).status()); });
    ExpectListed(request, 0);
    ExpectCode(provider_->Terminate({.id = machine->id}), absl::StatusCode::kNotFound, "Terminate, once it is gone,");
  }

  void RepeatedLaunch() {
    const LaunchRequest request = NewRequest({*first_, *second_});
    const absl::StatusOr<Machine> machine = Launch(*provider_, request).machine;
    if (!ExpectOk(machine.status(), "Launch")) return;
    // A new provider stands for a restart, which forgets whatever was only in memory.
    for (const std::shared_ptr<CloudProvider>& provider : {provider_, NewProvider("conformance")}) {
      if (!provider) continue;
      const absl::StatusOr<Machine> again = Launch(*provider, request).machine;
      if (ExpectOk(again.status(), "a repeated Launch")) Expect(again->id == machine->id, "one key made two machines");
    }
    ExpectListed(request, 1);
  }

  // A provisioner tells its own machines from those of a cluster with the same name by their keys alone.
  void ListedKey() {
    const LaunchRequest request = NewRequest({*first_});
    const absl::StatusOr<Machine> machine = Launch(*provider_, request).machine;
    const std::shared_ptr<CloudProvider> restarted = NewProvider("conformance");
    if (!restarted || !ExpectOk(machine.status(), "Launch")) return;
    Eventually("a new provider to list it", [&] {
      const absl::StatusOr<MachineList> list = restarted->ListMachines({.node_classes = rig_.node_classes});
      if (!list.ok()) return false;
      const auto listed = std::ranges::find(list->machines, machine->id, &Machine::id);
      if (listed == list->machines.end()) return false;
      Expect(listed->idempotency_key == request.idempotency_key,
             "ListMachines gave the key '" + listed->idempotency_key + "', not '" + request.idempotency_key + "'");
      Expect(listed->drift.empty(), "a new machine has drifted: " + listed->drift);
      return true;
    });
  }

  void ConcurrentLaunches() {
    const LaunchRequest shared = NewRequest({*first_});
    const LaunchRequest other = NewRequest({*first_});
    std::vector<std::future<LaunchResult>> calls;
    for (const LaunchRequest* request : {&shared, &shared, &shared, &other}) {
      calls.push_back(std::async([this, request] { return provider_->Launch(*request); }));
    }
    std::set<std::string> ids;
    for (std::future<LaunchResult>& call : calls) {
      const absl::StatusOr<Machine> machine = call.get().machine;
      if (machine.ok()) ids.insert(machine->id);
      if (!MayPass(machine.status())) ExpectOk(machine.status(), "Launch");
    }
    launched_.insert(ids.begin(), ids.end());
    for (const LaunchRequest* request : {&shared, &other}) {
      if (const auto machine = Launch(*provider_, *request).machine; machine.ok()) ids.insert(machine->id);
      ExpectListed(*request, 1);
    }
    Expect(ids.size() == 2, "two keys made " + std::to_string(ids.size()) + " machines");
  }

  void OtherCluster() {
    const std::shared_ptr<CloudProvider> other = NewProvider("conformance-other");
    const LaunchRequest request = NewRequest({*first_});
    const absl::StatusOr<Machine> machine = Launch(*provider_, request).machine;
    if (!other || !ExpectOk(machine.status(), "Launch")) return;
    ExpectListed(request, 1);
    const absl::StatusOr<MachineList> list = other->ListMachines({});
    if (ExpectOk(list.status(), "ListMachines")) Expect(list->machines.empty(), "it lists another cluster's machine");
    ExpectCode(other->GetMachine({.id = machine->id}).status(), absl::StatusCode::kNotFound, "GetMachine");
    ExpectCode(other->Terminate({.id = machine->id}), absl::StatusCode::kNotFound, "Terminate");
    const absl::StatusOr<Machine> after = provider_->GetMachine({.id = machine->id});
    Expect(after.ok() && after->state != MachineState::kTerminating, "it terminated another cluster's machine");
  }

  void UnknownMachine() {
    for (const std::string id : {"", "elsewhere://zone/machine-1", "../../?a=b #c"}) {
      ExpectCode(provider_->GetMachine({.id = id}).status(), absl::StatusCode::kNotFound, "GetMachine of '" + id + "'");
      ExpectCode(provider_->Terminate({.id = id}), absl::StatusCode::kNotFound, "Terminate of '" + id + "'");
    }
  }

  void BadRequest() {
    LaunchRequest keyless = NewRequest({*first_});
    keyless.idempotency_key.clear();
    ExpectCode(Launch(*provider_, keyless).machine.status(), absl::StatusCode::kInvalidArgument, "Launch with no key");
    ExpectCode(Launch(*provider_, NewRequest({})).machine.status(), absl::StatusCode::kInvalidArgument,
               "Launch with no offering");
  }

  void CancelledCalls() {
    LaunchRequest cancelled = NewRequest({*first_});
    cancelled.context.cancellation.Cancel();
    const absl::StatusOr<Machine> machine = Launch(*provider_, cancelled).machine;
    ExpectCode(machine.status(), absl::StatusCode::kCancelled, "Launch");
    ExpectCode(provider_->ListMachines({cancelled.context}).status(), absl::StatusCode::kCancelled, "ListMachines");
    ExpectCode(provider_->ListMachines({{.deadline = absl::InfinitePast()}}).status(),
               absl::StatusCode::kDeadlineExceeded, "ListMachines past its deadline");
    ExpectListed(cancelled, 0);
  }

  void Reclaimed() {
    ExpectOk(provider_->PollInterruptions({}).status(), "PollInterruptions");
    if (!rig_.reclaim || !Expect(spot_ != nullptr, "the rig can reclaim, but there is no spot offering")) return;
    const LaunchRequest request = NewRequest({*spot_});
    const absl::StatusOr<Machine> machine = Launch(*provider_, request).machine;
    if (!ExpectOk(machine.status(), "Launch")) return;
    ExpectDescribes(*machine, request, *spot_, "Launch");
    ExpectListed(request, 1);
    rig_.reclaim(*machine);
    Eventually("a notice", [&] {
      const auto notices = provider_->PollInterruptions({});
      return notices.ok() && std::any_of(notices->begin(), notices->end(), [&](const Interruption& each) {
               return each.machine_id == machine->id && each.kind == Interruption::Kind::kReclaimed;
             });
    });
  }

  void SoldOut() {
    if (!rig_.set_sold_out) return;
    rig_.set_sold_out(*first_, true);
    const LaunchRequest alone = NewRequest({*first_});
    const LaunchResult refused = Launch(*provider_, alone);
    ExpectCode(refused.machine.status(), absl::StatusCode::kResourceExhausted, "Launch");
    const auto covers = [&](const Offering& offering) {
      return std::any_of(refused.shortages.begin(), refused.shortages.end(), [&](const Shortage& each) {
        return each.avoid_for > absl::ZeroDuration() && Matches(each.scope, catalog_->LabelsOf(offering));
      });
    };
    Expect(covers(*first_), "no shortage covers the offering");
    Expect(!covers(*second_), "a shortage of one type covers another");
    ExpectListed(alone, 0);

    const LaunchRequest with_fallback = NewRequest({*first_, *second_});
    const absl::StatusOr<Machine> machine = Launch(*provider_, with_fallback).machine;
    rig_.set_sold_out(*first_, false);
    if (!ExpectOk(machine.status(), "Launch with a fallback")) return;
    ExpectDescribes(*machine, with_fallback, *second_, "Launch with a fallback");
    ExpectLabels(*machine, with_fallback, *second_);
    const absl::StatusOr<Machine> again = Launch(*provider_, with_fallback).machine;
    Expect(again.ok() && again->id == machine->id, "once the stock was back, a repeat did not return the fallback");
    ExpectListed(with_fallback, 1);
  }

  bool WithinQuotas(const Resources& capacity, const Labels& labels) const {
    const std::vector<Quota>& quotas = catalog_->inventory().quotas;
    return std::none_of(quotas.begin(), quotas.end(), [&](const Quota& quota) {
      return !quota.discount && Matches(quota.requirements, labels) &&
             capacity.Get(quota.resource) * kMostAtOnce > quota.amount;
    });
  }

  std::shared_ptr<CloudProvider> NewProvider(const std::string& cluster) {
    std::shared_ptr<CloudProvider> provider = rig_.make_provider ? rig_.make_provider(cluster) : nullptr;
    Expect(provider != nullptr, "the rig made no provider");
    return provider;
  }

  // Clouds remember keys, so each run has its own.
  LaunchRequest NewRequest(std::vector<Offering> offerings) {
    const std::string name = "conformance-" + run_ + "-" + std::to_string(++requests_);
    // As long as a provisioner's, and alike until near the end, so that a key that is cut short shows.
    std::string key = run_ + "-" + std::to_string(requests_) + "/1";
    key.insert(0, kLongestKey - key.size(), 'c');
    Labels labels = core::SharedLabels(*catalog_, offerings);
    labels["example.com/team"] = "red";
    return {.idempotency_key = std::move(key),
            .name = name,
            .pool = "conformance",
            .offerings = std::move(offerings),
            .node_classes = rig_.node_classes,
            .labels = std::move(labels),
            .taints = {{.key = "example.com/conformance", .value = "true"}}};
  }

  // Repeats the request as callers must.
  LaunchResult Launch(CloudProvider& provider, const LaunchRequest& request) {
    LaunchResult result;
    Eventually("Launch to give a final answer", [&] {
      result = provider.Launch(request);
      return !MayPass(result.machine.status());
    });
    if (result.machine.ok()) launched_.insert(result.machine->id);
    return result;
  }

  void TerminateAll() {
    for (const std::string& id : std::exchange(launched_, {})) {
      Eventually("machine " + id + " to be terminated", [&] {
        const absl::Status status = provider_->Terminate({.id = id});
        return status.ok() || absl::IsNotFound(status);
      });
    }
  }

  std::vector<Machine> ExpectListed(const LaunchRequest& request, size_t count) {
    std::vector<Machine> machines;
    Eventually("ListMachines to show " + std::to_string(count) + " for the key", [&] {
      absl::StatusOr<MachineList> list = provider_->ListMachines({});
      if (!list.ok()) return false;
      machines = std::move(list->machines);
      std::erase_if(machines, [&](const Machine& each) { return each.idempotency_key != request.idempotency_key; });
      for (const Machine& each : machines) launched_.insert(each.id);
      return machines.size() == count;
    });
    return machines;
  }

  void ExpectDescribes(const Machine& machine, const LaunchRequest& request, const Offering& offering,
                       const std::string& call) {
    const auto same = [&](const std::string& field, const std::string& got, const std::string& wanted) {
      Expect(got == wanted, call + " gave " + field + " '" + got + "', not '" + wanted + "'");
    };
    Expect(!machine.id.empty(), call + " gave no id");
    Expect(machine.launched != absl::InfinitePast(), call + " gave no launch time");
    same("name", machine.name, request.name);
    same("pool", machine.pool, request.pool);
    same("idempotency_key", machine.idempotency_key, request.idempotency_key);
    same("offering_id", machine.offering_id, offering.id);
    same("instance_type", machine.instance_type, offering.instance_type);
    same("region", machine.region, offering.region);
    same("zone", machine.zone, offering.zone);
    same("capacity_type", machine.capacity_type, offering.capacity_type);
  }

  // The labels that a node lacks are added later, but a wrong one stays.
  void ExpectLabels(const Machine& machine, const LaunchRequest& request, const Offering& offering) {
    if (!rig_.labels_of) return;
    const Labels labels = rig_.labels_of(machine);
    Labels truth = catalog_->LabelsOf(offering);
    truth.insert(request.labels.begin(), request.labels.end());
    for (const auto& label : truth) {
      const std::string* got = FindLabel(labels, label.first);
      if (got == nullptr ? !request.labels.contains(label.first) : *got == label.second) continue;
      Expect(false, "the node " + (got == nullptr ? "lacks" : "has '" + *got + "' for") + " the label " + label.first +
                        "=" + label.second);
    }
  }

  bool Eventually(const std::string& what, const std::function<bool()>& holds) {
    for (int waits = 0; !holds(); ++waits) {
      if (waits >= rig_.max_waits) return Expect(false, "gave up waiting for " + what);
      rig_.wait ? rig_.wait() : absl::SleepFor(absl::Seconds(1));
    }
    return true;
  }

  bool Expect(bool holds, const std::string& message) {
    if (!holds) failures_.push_back({check_, message});
    return holds;
  }
  bool ExpectOk(const absl::Status& status, const std::string& call) {
    return Expect(status.ok(), call + " failed: " + status.ToString());
  }
  void ExpectCode(const absl::Status& status, absl::StatusCode code, const std::string& call) {
    Expect(status.code() == code, call + " gave " + status.ToString() + ", not " + absl::StatusCodeToString(code));
  }

  static constexpr int64_t kMostAtOnce = 2;
  static constexpr size_t kLongestKey = 56;

  const ConformanceRig& rig_;
  const std::string run_ = std::to_string(absl::ToUnixMillis(absl::Now()));
  int requests_ = 0;
  std::string check_;
  std::vector<ConformanceFailure> failures_;
  std::shared_ptr<CloudProvider> provider_;
  std::shared_ptr<const Catalog> catalog_;
  const Offering* first_ = nullptr;   // the cheapest on demand
  const Offering* second_ = nullptr;  // the cheapest of another type in its region
  const Offering* spot_ = nullptr;
  std::set<std::string> launched_;
};

}  // namespace

std::vector<ConformanceFailure> CheckConformance(const ConformanceRig& rig) { return Suite(rig).Run(); }

}  // namespace stowage
