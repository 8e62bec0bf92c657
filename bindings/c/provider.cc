// The provider's callbacks as a CloudProvider.
#include "bindings/c/call.h"
#include "bindings/c/callbacks.h"
#include "bindings/c/provisioner_fields.h"
#include "bindings/c/wire.h"
#include "stowage/http_client.h"

namespace stowage::c {
namespace {

// Internal tells the provisioner that the call may have taken effect all the same.
absl::Status BadReply(std::string_view why) {
  return absl::InternalError("the provider's reply is bad: " + std::string(why));
}

template <typename Model>
absl::StatusOr<Model> ParseReply(std::string_view type, std::string_view bytes) {
  absl::StatusOr<Model> reply = Parse<Model>(type, bytes);
  if (!reply.ok()) return BadReply(std::string(reply.status().message()));
  return reply;
}

template <typename Model>
absl::StatusOr<Model> ReplyOf(std::string_view type, const CallAnswer& answer) {
  if (!answer.status.ok()) return answer.status;
  return ParseReply<Model>(type, answer.reply);
}

absl::StatusOr<Machine> WithId(absl::StatusOr<Machine> machine) {
  if (machine.ok() && machine->id.empty()) return BadReply("a machine has no id");
  return machine;
}

class CallbackProvider final : public CloudProvider {
 public:
  explicit CallbackProvider(const stowage_callbacks& callbacks) : callbacks_(callbacks) {}

  absl::StatusOr<Inventory> ListOfferings(const ListOfferingsRequest& request) override {
    return ReplyOf<Inventory>("Inventory", Send(callbacks_.list_offerings, "ListOfferingsRequest", request));
  }

  LaunchResult Launch(const LaunchRequest& request) override {
    const CallAnswer answer = Send(callbacks_.launch, "LaunchRequest", request);
    absl::StatusOr<LaunchReply> reply = ParseReply<LaunchReply>("LaunchResult", answer.reply);
    if (!reply.ok()) return {.machine = reply.status()};
    if (!answer.status.ok()) return {answer.status, std::move(reply->shortages)};
    return {WithId(std::move(reply->machine)), std::move(reply->shortages)};
  }

  absl::Status Terminate(const MachineRequest& request) override {
    return Send(callbacks_.terminate, "MachineRequest", request).status;
  }

  absl::StatusOr<Machine> GetMachine(const MachineRequest& request) override {
    return WithId(ReplyOf<Machine>("Machine", Send(callbacks_.get_machine, "MachineRequest", request)));
  }

  absl::StatusOr<MachineList> ListMachines(const ListMachinesRequest& request) override {
    absl::StatusOr<MachineList> list =
        ReplyOf<MachineList>("MachineList", Send(callbacks_.list_machines, "ListMachinesRequest", request));
    if (!list.ok()) return list;
    for (Machine& machine : list->machines) {
      if (machine.id.empty()) return BadReply("a listed machine has no id");
      // Its claim still finds it by its id. Without a claim its node may be missed, so it must not be taken for
      // garbage.
      if (machine.name.empty()) machine.idempotency_key.clear();
    }
    return list;
  }

  absl::StatusOr<std::vector<Interruption>> PollInterruptions(const PollInterruptionsRequest& request) override {
    if (callbacks_.poll_interruptions == nullptr) return CloudProvider::PollInterruptions(request);
    absl::StatusOr<InterruptionList> list =
        ReplyOf<InterruptionList>("InterruptionList", AskInTime(callbacks_.poll_interruptions, "", request.context));
    if (!list.ok()) return list.status();
    return std::move(list->interruptions);
  }

  absl::StatusOr<Inspection> Inspect(const InspectRequest& request) override {
    if (callbacks_.inspect == nullptr) return CloudProvider::Inspect(request);
    return ReplyOf<Inspection>("Inspection", Send(callbacks_.inspect, "InspectRequest", request));
  }

  absl::Status Sweep(const SweepRequest& request) override {
    if (callbacks_.sweep == nullptr) return CloudProvider::Sweep(request);
    return Send(callbacks_.sweep, "SweepRequest", request).status;
  }

 private:
  template <typename Request>
  CallAnswer Send(stowage_callback callback, std::string_view type, const Request& request) const {
    const absl::StatusOr<std::string> bytes = Write(type, request);
    if (!bytes.ok()) return {bytes.status()};
    return AskInTime(callback, *bytes, request.context);
  }

  // A callback cannot tell a cancellation from a deadline that has passed.
  CallAnswer AskInTime(stowage_callback callback, std::string_view request, const CallContext& context) const {
    if (absl::Status status = http::CheckContext(context); !status.ok()) return {status};
    return Ask(callback, callbacks_.user, request, context);
  }

  stowage_callbacks callbacks_;
};

}  // namespace

std::unique_ptr<CloudProvider> MakeCallbackProvider(const stowage_callbacks& callbacks) {
  return std::make_unique<CallbackProvider>(callbacks);
}

}  // namespace stowage::c
