// A whole autoscaler on a provider of your own: what `stowage run` is. Link stowage::controller.
//
//   int main(int argc, char** argv) {
//     MyCloud cloud;
//     return stowage::ControllerMain(argc, argv, cloud);
//   }
//
// docs/controller.md says what it does and which rights it needs, and docs/guides/autoscaler.md builds one.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "stowage/bootstrap_options.h"
#include "stowage/driver.h"

namespace stowage {

// An error needs a person. A warning may pass by itself.
enum class LogLevel { kDebug, kInfo, kWarning, kError };

// The defaults are those of `stowage run`, whose flags have the same names.
struct ControllerOptions {
  // If empty: $KUBECONFIG, else the pod's service account, else ~/.kube/config.
  std::string kubeconfig;
  std::string context;  // if empty, the current one
  // How the provider's machines join. Unless its kind is kNone, each launch brings a LaunchRequest::ticket, with a
  // token of its own if these settings need one and have none.
  BootstrapOptions join;
  Policy policy;
  std::string home_region;  // overrides the Settings object's
  Steering steering = Steering::kReserve;
  bool dry_run = false;
  std::string listen;  // "host:port" for /metrics, /healthz and /readyz; if empty, nothing is served
  std::string lease = "kube-system/stowage";
  absl::Duration lease_duration = absl::Seconds(15);
  // Takes one message, from any thread. If empty, all but those of kDebug go to standard error.
  std::function<void(LogLevel level, std::string_view message)> log;
  // Change its fields one by one, to keep these two. Steering many pods takes part of the second.
  DriverOptions driver = {
      .provisioner = {.consolidation_interval = absl::Seconds(30), .placement_timeout = absl::Minutes(2)}};
};

// Keeps the cluster's machines matched to its pods while it holds the lease, and blocks until `stop` is cancelled. It
// returns an error only if it cannot start; later ones are logged and tried again. Stopping is safe at any point.
absl::Status RunController(CloudProvider& provider, const ControllerOptions& options, const Cancellation& stop);

// RunController as a program: the flags of `stowage run` that choose no provider, which override `options`, and its
// exit codes. Unlike the rest of the library it catches SIGINT and SIGTERM until it returns, so call it once at a time.
// A log of your own gets what --log-level lets through, and leaves no --log-format.
int ControllerMain(int argc, const char* const* argv, CloudProvider& provider, const ControllerOptions& options = {});

}  // namespace stowage
