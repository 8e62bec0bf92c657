// Calls a provider as its users do, and holds its answers to what stowage/cloud_provider.h promises.
#pragma once

#include <set>

#include "stowage/cloud_provider.h"
#include "stowage/http_options.h"
#include "support/text/strings.h"
#include "test/fuzz/targets.h"

namespace stowage::fuzz {

inline HttpOptions HttpWithoutWaits() {
  return {.max_attempts = 1, .requests_per_second = 0, .sleep = [](absl::Duration /*wait*/) {}};
}

class CloudCalls {
 public:
  // `machine` is the id of the one that is looked up and terminated.
  CloudCalls(CloudProvider& provider, NodeClass node_class, std::string machine, const Cancellation& stop)
      : provider_(&provider),
        classes_{std::move(node_class)},
        machine_(std::move(machine)),
        context_{.cancellation = stop} {}

  // Makes each call that `words` names, in their order. Returns whether all of them succeeded.
  bool Make(std::string_view words) {
    constexpr size_t kMostCalls = 6;
    std::vector<std::string_view> calls = text::Split(words, ' ');
    calls.resize(std::min(calls.size(), kMostCalls));
    bool succeeded = !calls.empty();
    for (const std::string_view call : calls) {
      if (call == "offerings") succeeded &= ListOfferings();
      if (call == "launch") succeeded &= Launch();
      if (call == "machines") succeeded &= ListMachines();
      if (call == "get") succeeded &= GetMachine();
      if (call == "terminate") succeeded &= provider_->Terminate({machine_, context_}).ok();
      if (call == "notices") succeeded &= PollInterruptions();
      if (call == "inspect") succeeded &= Answered(provider_->Inspect({classes_, true, context_}).status());
      if (call == "sweep") succeeded &= Answered(provider_->Sweep({true, context_}));
    }
    return succeeded;
  }

 private:
  // For a call that names no machine.
  static bool Answered(const absl::Status& status) {
    Expect(!absl::IsNotFound(status), "NotFound means that a machine is gone", status.ToString());
    Expect(status.ok() || !status.message().empty(), "an error says something", status.ToString());
    return status.ok();
  }

  static void ExpectAmounts(const Resources& amounts) {
    for (const auto& [name, amount] : amounts) Expect(amount >= Quantity(), "no amount is negative", name);
  }

  // One offering that a catalog refuses would cost the provider all the others.
  bool ListOfferings() {
    absl::StatusOr<Inventory> inventory = provider_->ListOfferings({classes_, context_});
    if (!Answered(inventory.status())) return false;
    std::set<std::string> types;
    for (const InstanceType& type : inventory->instance_types) {
      Expect(!type.name.empty() && types.insert(type.name).second, "each type has a name of its own", type.name);
      ExpectAmounts(type.capacity);
      ExpectAmounts(type.allocatable);
    }
    std::set<std::string> ids;
    for (const Offering& offering : inventory->offerings) {
      Expect(types.contains(offering.instance_type), "an offering's type is listed", offering.id);
      Expect(offering.id.empty() || ids.insert(offering.id).second, "each offering has an id of its own", offering.id);
      Expect(offering.price_per_hour >= Money() && offering.available.value_or(0) >= 0, "no price or stock is negative",
             offering.id);
      ExpectAmounts(offering.capacity);
      ExpectAmounts(offering.allocatable);
    }
    offerings_ = std::move(inventory->offerings);
    return !offerings_.empty();
  }

  bool Launch() {
    if (offerings_.empty()) return false;
    const LaunchResult result = provider_->Launch({.idempotency_key = "key/1",
                                                   .name = "web-1",
                                                   .pool = "web",
                                                   .offerings = {offerings_.front()},
                                                   .node_classes = classes_,
                                                   .context = context_});
    if (!Answered(result.machine.status())) return false;
    Expect(!result.machine->id.empty(), "a launched machine has an id");
    return true;
  }

  bool ListMachines() {
    const absl::StatusOr<MachineList> list = provider_->ListMachines({context_, classes_});
    if (!Answered(list.status())) return false;
    for (const Machine& machine : list->machines) Expect(!machine.id.empty(), "a listed machine has an id");
    return !list->machines.empty();
  }

  bool GetMachine() { return provider_->GetMachine({machine_, context_}).ok(); }

  bool PollInterruptions() {
    const absl::StatusOr<std::vector<Interruption>> notices = provider_->PollInterruptions({context_});
    if (!Answered(notices.status())) return false;
    for (const Interruption& notice : *notices) Expect(!notice.machine_id.empty(), "a notice names a machine");
    return !notices->empty();
  }

  CloudProvider* provider_;
  std::vector<NodeClass> classes_;
  std::string machine_;
  CallContext context_;
  std::vector<Offering> offerings_;
};

}  // namespace stowage::fuzz
