// A provider's handle: how it is made, called and checked for conformance.
#include <limits>

#include "absl/time/clock.h"
#include "bindings/c/boundary.h"
#include "bindings/c/call.h"
#include "bindings/c/callbacks.h"
#include "bindings/c/controller_fields.h"
#include "bindings/c/handles.h"
#include "support/text/encoding.h"

namespace stowage::c {
namespace {

using Cloud = absl::StatusOr<std::unique_ptr<CloudProvider>>;

Cloud OpenFake(FakeSource source) {
  absl::StatusOr<Inventory> inventory = InventoryOf(std::move(source.catalog));
  if (!inventory.ok()) return inventory.status();
  return FakeProvider::Create(*std::move(inventory), std::move(source.options));
}

Cloud OpenFile(const ProviderSource& source, const stowage_callbacks& callbacks,
               const std::shared_ptr<FileLink>& link) {
  const absl::StatusOr<std::shared_ptr<const http::Transport>> transport = MakeCallbackTransport(callbacks);
  if (!transport.ok()) return transport.status();
  const config::TicketOffice tickets = std::bind_front(&FileLink::Issue, link);
  if (source.text) {
    const std::string name = source.text->name.empty() ? "providers" : source.text->name;
    if (absl::Status status = CheckPath("text.name", name); !status.ok()) return status;
    absl::StatusOr<config::ProvidersFile> file =
        config::LoadProvidersFrom({name, source.text->text, *transport}, tickets);
    if (!file.ok()) return file.status();
    return std::move(file->cloud);
  }
  const std::string path = source.path.value_or("");
  if (absl::Status status = CheckPath("path", path); !status.ok()) return status;
  // A controller tells of a refusal.
  const auto report = [link, path](const absl::Status& outcome) {
    if (outcome.ok()) link->Say("reloaded " + path);
  };
  const auto load = [over = *transport](const std::string& from, const config::TicketOffice& office) {
    return config::LoadProvidersFrom({.path = from, .transport = over}, office);
  };
  auto file = config::ReloadingProvider::Open(path, {.tickets = tickets, .report = report, .load = load});
  if (file.ok()) link->Follow(file->get());
  return file;
}

Cloud OpenSource(ProviderSource source, const stowage_callbacks* given, const std::shared_ptr<FileLink>& link) {
  if (source.fake) return OpenFake(*std::move(source.fake));
  const absl::StatusOr<stowage_callbacks> callbacks = CopyCallbacks(given);
  if (!callbacks.ok()) return callbacks.status();
  if (source.path || source.text) return OpenFile(source, *callbacks, link);
  if (absl::Status status = RequireProviderCallbacks(*callbacks); !status.ok()) return status;
  return MakeCallbackProvider(*callbacks);
}

absl::Status NewProvider(const void* request, size_t size, const stowage_callbacks* callbacks,
                         stowage_provider** handle) {
  if (handle == nullptr) return NullArgument("provider");
  *handle = nullptr;
  absl::StatusOr<ProviderSource> source = ParseRequest<ProviderSource>("ProviderSource", request, size);
  if (!source.ok()) return source.status();
  auto made = std::make_unique<stowage_provider>();
  Cloud cloud = OpenSource(*std::move(source), callbacks, made->link);
  if (!cloud.ok()) return cloud.status();
  made->cloud = *std::move(cloud);
  *handle = made.release();
  return absl::OkStatus();
}

Reply Encoded(const absl::Status& status) { return status.ok() ? Reply("") : status; }

template <typename Model>
Reply Encoded(std::string_view type, const absl::StatusOr<Model>& model) {
  return model.ok() ? Write(type, *model) : model.status();
}

Reply Encoded(LaunchResult result) {
  for (Shortage& shortage : result.shortages) shortage.message = text::Mended(shortage.message);
  const absl::Status& status = result.machine.status();
  return Write("LaunchOutcome", LaunchOutcome{status.raw_code(),
                                              text::Mended(std::string(status.message())),
                                              {result.machine.value_or(Machine()), std::move(result.shortages)}});
}

struct ProviderCall {
  const void* request;
  size_t size;
  CallContext context;

  template <typename Request, typename Work>
  Reply Serve(std::string_view type, Work work) const {
    absl::StatusOr<Request> parsed = ParseRequest<Request>(type, request, size);
    if (!parsed.ok()) return parsed.status();
    parsed->context = context;
    return work(*parsed);
  }
};

Reply CallProvider(CloudProvider& cloud, stowage_method method, const ProviderCall& call) {
  switch (method) {
    case STOWAGE_LIST_OFFERINGS:
      return call.Serve<ListOfferingsRequest>("ListOfferingsRequest", [&](const auto& request) {
        return Encoded("Inventory", cloud.ListOfferings(request));
      });
    case STOWAGE_LAUNCH:
      return call.Serve<LaunchRequest>("LaunchRequest",
                                       [&](const auto& request) { return Encoded(cloud.Launch(request)); });
    case STOWAGE_TERMINATE:
      return call.Serve<MachineRequest>("MachineRequest",
                                        [&](const auto& request) { return Encoded(cloud.Terminate(request)); });
    case STOWAGE_GET_MACHINE:
      return call.Serve<MachineRequest>(
          "MachineRequest", [&](const auto& request) { return Encoded("Machine", cloud.GetMachine(request)); });
    case STOWAGE_LIST_MACHINES:
      return call.Serve<ListMachinesRequest>("ListMachinesRequest", [&](const auto& request) {
        return Encoded("MachineList", cloud.ListMachines(request));
      });
    case STOWAGE_POLL_INTERRUPTIONS: {
      if (call.size > 0) return absl::InvalidArgumentError("polling takes no request");
      absl::StatusOr<std::vector<Interruption>> notices = cloud.PollInterruptions({call.context});
      return notices.ok() ? Write("InterruptionList", InterruptionList{*std::move(notices)}) : notices.status();
    }
    case STOWAGE_INSPECT:
      return call.Serve<InspectRequest>(
          "InspectRequest", [&](const auto& request) { return Encoded("Inspection", cloud.Inspect(request)); });
    case STOWAGE_SWEEP:
      return call.Serve<SweepRequest>("SweepRequest",
                                      [&](const auto& request) { return Encoded(cloud.Sweep(request)); });
    default:
      return absl::InvalidArgumentError("this version does not know the method " + std::to_string(method));
  }
}

Reply ServeConformance(const void* request, size_t size, const stowage_rig* given) {
  if (given == nullptr) return NullArgument("rig");
  if (given->size < sizeof(stowage_rig)) return absl::InvalidArgumentError("rig.size must be sizeof(stowage_rig)");
  const stowage_rig hooks = *given;
  if (hooks.make_provider == nullptr) return NullArgument("rig.make_provider");
  absl::StatusOr<ConformanceRig> rig = ParseRequest<ConformanceRig>("ConformanceRequest", request, size);
  if (!rig.ok()) return rig.status();

  absl::Status failure;
  const auto tell = [&](stowage_callback hook, const Reply& message) {
    failure.Update(message.status());
    if (message.ok()) Ask(hook, hooks.user, *message, {});
  };
  rig->make_provider = [&](const std::string& cluster) {
    const stowage_provider* provider = hooks.make_provider(hooks.user, cluster.c_str());
    return std::shared_ptr<CloudProvider>(std::shared_ptr<void>(),
                                          provider != nullptr ? provider->cloud.get() : nullptr);
  };
  if (hooks.wait != nullptr) rig->wait = [&] { tell(hooks.wait, ""); };
  if (hooks.set_sold_out != nullptr) {
    rig->set_sold_out = [&](const Offering& offering, bool sold_out) {
      tell(hooks.set_sold_out, Write("SoldOut", SoldOut{offering, sold_out}));
    };
  }
  if (hooks.reclaim != nullptr)
    rig->reclaim = [&](const Machine& machine) { tell(hooks.reclaim, Write("Machine", machine)); };
  ConformanceReport report{CheckConformance(*rig)};
  if (!failure.ok()) return failure;
  for (ConformanceFailure& each : report.failures) each.message = text::Mended(each.message);
  return Write("ConformanceReport", report);
}

}  // namespace
}  // namespace stowage::c

stowage_code stowage_provider_new(const void* request, size_t size, const stowage_callbacks* callbacks,
                                  stowage_provider** provider, stowage_bytes* out) {
  return stowage::c::Report(out, [&] { return stowage::c::NewProvider(request, size, callbacks, provider); });
}

stowage_code stowage_provider_call(stowage_provider* provider, stowage_method method, const void* request, size_t size,
                                   int64_t time_left, const stowage_cancellation* cancellation, stowage_bytes* out) {
  return stowage::c::Answer(out, [&]() -> stowage::c::Reply {
    if (provider == nullptr) return stowage::c::NullArgument("provider");
    const absl::Time deadline = time_left == std::numeric_limits<int64_t>::max()
                                    ? absl::InfiniteFuture()
                                    : absl::Now() + absl::Milliseconds(time_left);
    return stowage::c::CallProvider(*provider->cloud, method,
                                    {request, size, {deadline, stowage::c::FlagOf(cancellation)}});
  });
}

void stowage_provider_free(stowage_provider* provider) { delete provider; }

stowage_code stowage_check_conformance(const void* request, size_t size, const stowage_rig* rig, stowage_bytes* out) {
  return stowage::c::Answer(out, [&] { return stowage::c::ServeConformance(request, size, rig); });
}
