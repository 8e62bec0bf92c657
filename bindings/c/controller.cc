// The controller's handle: controller::Run over the caller's HTTP.
#include "kube/controller/controller.h"

#include <algorithm>
#include <atomic>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "bindings/c/boundary.h"
#include "bindings/c/call.h"
#include "bindings/c/callbacks.h"
#include "bindings/c/controller_fields.h"
#include "bindings/c/handles.h"
#include "kube/controller/tickets.h"
#include "stowage/internal/clock.h"
#include "support/text/encoding.h"

struct stowage_controller {
  stowage_controller(std::unique_ptr<stowage::kube::Api> api, stowage::CloudProvider& cloud,
                     stowage::controller::Options options)
      : api_(std::move(api)),
        cloud_(&cloud),
        options_(std::move(options)),
        tickets_(*api_),
        services_(std::make_shared<stowage::c::ControllerServices>(
            std::bind_front(&stowage::controller::Tickets::Issue, &tickets_), options_.log)) {
    options_.providers_file_status = [this] {
      absl::Status status;
      for (const auto& link : Links()) status.Update(link->status());
      return status;
    };
    options_.providers_generation = [this] {
      int64_t sum = 0;
      for (const auto& link : Links()) sum += link->generation();
      return sum;
    };
  }
  stowage_controller(const stowage_controller&) = delete;
  stowage_controller& operator=(const stowage_controller&) = delete;
  ~stowage_controller() { Close(); }

  void Adopt(const std::shared_ptr<stowage::c::FileLink>& link) {
    const std::lock_guard lock(mutex_);
    if (std::find(links_.begin(), links_.end(), link) != links_.end()) return;
    std::erase_if(links_, [](const auto& each) { return each.use_count() == 1; });  // its provider is gone
    link->Lend(services_);
    links_.push_back(link);
  }

  absl::Status Run() {
    if (has_run_.exchange(true)) return absl::FailedPreconditionError("a controller runs only once");
    const absl::Cleanup close = [this] { Close(); };
    return stowage::controller::Run(*api_, *cloud_, options_, metrics_, stop_);
  }

  stowage::c::Reply Page(std::string_view path) const {
    if (path == "/metrics") return metrics_.Text();
    if (path != "/healthz" && path != "/readyz")
      return absl::NotFoundError("the pages are /metrics, /healthz and /readyz");
    if (closed_) return absl::UnavailableError("stopped");
    const absl::Status status =
        path == "/readyz" ? metrics_.readiness() : metrics_.pulse().Check(stowage::internal::SteadyNow());
    if (!status.ok()) return absl::UnavailableError(status.message());
    return "ok\n";
  }

  void Stop() const { stop_.Cancel(); }

 private:
  std::vector<std::shared_ptr<stowage::c::FileLink>> Links() const {
    const std::lock_guard lock(mutex_);
    return links_;
  }

  void Close() {
    closed_ = true;
    api_->link().cancellation.Cancel();
    services_->Close();
  }

  const std::unique_ptr<stowage::kube::Api> api_;
  stowage::CloudProvider* cloud_;
  stowage::controller::Options options_;
  stowage::controller::Tickets tickets_;
  const std::shared_ptr<stowage::c::ControllerServices> services_;
  stowage::controller::Metrics metrics_;
  const stowage::Cancellation stop_;
  std::atomic<bool> has_run_ = false;
  std::atomic<bool> closed_ = false;
  mutable std::mutex mutex_;  // guards the next
  std::vector<std::shared_ptr<stowage::c::FileLink>> links_;
};

namespace stowage::c {

absl::StatusOr<ControllerRequest> ParseControllerRequest(std::string_view bytes) {
  const std::shared_ptr<google::protobuf::Message> message = NewMessage("ControllerOptions");
  absl::Status status = proto::FromBytes(bytes, *message);
  if (!status.ok()) return status;
  absl::StatusOr<ControllerRequest> request = proto::Decode<ControllerRequest>(*message, /*refuse_unknown=*/true);
  if (!request.ok()) return request;
  // What the provisioner's message leaves out is the controller's default, and not its own.
  const proto::Source root(*message, /*refuse_unknown=*/true, status);
  const proto::Source driver_field = root["driver"];
  const proto::Source driver = driver_field.Open();
  const proto::Source provisioner = driver["provisioner"];
  request->driver.provisioner = ControllerOptions().driver.provisioner;
  proto::Codec::TakeFields(provisioner.Open(), request->driver.provisioner);
  return request;
}

namespace {

controller::Log LogOf(const stowage_callbacks& callbacks) {
  return [log = callbacks.log, user = callbacks.user](LogLevel level, std::string_view message) {
    if (log == nullptr) return;
    const absl::StatusOr<std::string> line = Write("LogLine", LogLine{level, text::Mended(message)});
    if (line.ok()) Ask(log, user, *line, {});
  };
}

absl::Status NewController(const void* request, size_t size, stowage_provider* provider, const stowage_callbacks* given,
                           stowage_controller** handle) {
  if (handle == nullptr) return NullArgument("controller");
  *handle = nullptr;
  if (request == nullptr && size > 0) return NullArgument("request");
  if (provider == nullptr) return NullArgument("provider");
  const absl::StatusOr<stowage_callbacks> callbacks = CopyCallbacks(given);
  if (!callbacks.ok()) return callbacks.status();
  const absl::StatusOr<std::shared_ptr<const http::Transport>> transport = MakeCallbackTransport(*callbacks);
  if (!transport.ok()) return transport.status();
  const absl::StatusOr<ControllerRequest> asked = ParseControllerRequest({static_cast<const char*>(request), size});
  if (!asked.ok()) return asked.status();
  absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Api::Connect(asked->server, *transport);
  if (!api.ok()) return api.status();

  const ControllerOptions options{.join = asked->join,
                                  .policy = asked->cheapest ? Policy::Cheapest() : Policy::Resilient(),
                                  .home_region = asked->home_region,
                                  .steering = asked->steering,
                                  .dry_run = asked->dry_run,
                                  .lease = asked->lease,
                                  .lease_duration = asked->lease_duration,
                                  .log = LogOf(*callbacks),
                                  .driver = asked->driver};
  auto made = std::make_unique<stowage_controller>(*std::move(api), *provider->cloud, controller::Options{options});
  made->Adopt(provider->link);
  *handle = made.release();
  return absl::OkStatus();
}

}  // namespace
}  // namespace stowage::c

stowage_code stowage_controller_new(const void* request, size_t size, stowage_provider* provider,
                                    const stowage_callbacks* callbacks, stowage_controller** controller,
                                    stowage_bytes* out) {
  return stowage::c::Report(out,
                            [&] { return stowage::c::NewController(request, size, provider, callbacks, controller); });
}

stowage_code stowage_controller_adopt(stowage_controller* controller, stowage_provider* provider, stowage_bytes* out) {
  return stowage::c::Report(out, [&] {
    if (controller == nullptr) return stowage::c::NullArgument("controller");
    if (provider == nullptr) return stowage::c::NullArgument("provider");
    controller->Adopt(provider->link);
    return absl::OkStatus();
  });
}

stowage_code stowage_controller_run(stowage_controller* controller, stowage_bytes* out) {
  return stowage::c::Report(
      out, [&] { return controller != nullptr ? controller->Run() : stowage::c::NullArgument("controller"); });
}

stowage_code stowage_controller_page(const stowage_controller* controller, const char* path, stowage_bytes* out) {
  return stowage::c::Answer(out, [&]() -> stowage::c::Reply {
    if (controller == nullptr) return stowage::c::NullArgument("controller");
    if (path == nullptr) return stowage::c::NullArgument("path");
    return controller->Page(path);
  });
}

void stowage_controller_stop(stowage_controller* controller) {
  if (controller != nullptr) controller->Stop();
}

void stowage_controller_free(stowage_controller* controller) { delete controller; }
