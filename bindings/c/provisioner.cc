// The provisioner's handle: a Driver on the caller's callbacks.
#include <atomic>

#include "bindings/c/boundary.h"
#include "bindings/c/callbacks.h"
#include "bindings/c/provisioner_fields.h"

struct stowage_provisioner {
  stowage::Cancellation stop;
  std::unique_ptr<stowage::CloudProvider> provider;
  std::unique_ptr<stowage::ClusterAccess> cluster;
  std::unique_ptr<stowage::Driver> driver;
  std::atomic<bool> has_run = false;
};

namespace stowage::c {
namespace {

absl::Status NewProvisioner(const void* request, size_t size, const stowage_callbacks* given,
                            stowage_provisioner** handle) {
  if (handle == nullptr) return NullArgument("provisioner");
  *handle = nullptr;
  const absl::StatusOr<stowage_callbacks> callbacks = CopyCallbacks(given);
  if (!callbacks.ok()) return callbacks.status();
  absl::Status complete = RequireCallbacks({{"read", callbacks->read}, {"apply", callbacks->apply}});
  complete.Update(RequireProviderCallbacks(*callbacks));
  if (!complete.ok()) return complete;
  absl::StatusOr<DriverOptions> options = ParseRequest<DriverOptions>("DriverOptions", request, size);
  if (!options.ok()) return options.status();
  auto made = std::make_unique<stowage_provisioner>();
  made->provider = MakeCallbackProvider(*callbacks);
  made->cluster = MakeCallbackCluster(*callbacks, made->stop);
  absl::StatusOr<std::unique_ptr<Driver>> driver = Driver::Create(*made->provider, *made->cluster, *std::move(options));
  if (!driver.ok()) return driver.status();
  made->driver = *std::move(driver);
  *handle = made.release();
  return absl::OkStatus();
}

}  // namespace
}  // namespace stowage::c

stowage_code stowage_provisioner_new(const void* request, size_t size, const stowage_callbacks* callbacks,
                                     stowage_provisioner** provisioner, stowage_bytes* out) {
  return stowage::c::Report(out, [&] { return stowage::c::NewProvisioner(request, size, callbacks, provisioner); });
}

stowage_code stowage_provisioner_run(stowage_provisioner* provisioner, stowage_bytes* out) {
  return stowage::c::Report(out, [&] {
    if (provisioner == nullptr) return stowage::c::NullArgument("provisioner");
    if (provisioner->has_run.exchange(true)) return absl::FailedPreconditionError("a provisioner runs only once");
    provisioner->driver->Run();
    return absl::OkStatus();
  });
}

void stowage_provisioner_wake(stowage_provisioner* provisioner) {
  if (provisioner != nullptr) provisioner->driver->Wake();
}

void stowage_provisioner_stop(stowage_provisioner* provisioner) {
  if (provisioner == nullptr) return;
  // In this order, a callback that is told to give up can rely on nothing more being applied.
  provisioner->driver->Stop();
  provisioner->stop.Cancel();
}

void stowage_provisioner_free(stowage_provisioner* provisioner) { delete provisioner; }
