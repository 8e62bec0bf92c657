#include "cli/controller/serve.h"

#include <thread>

#include "absl/time/clock.h"
#include "kube/controller/controller.h"
#include "kube/controller/server.h"

namespace stowage::cli {
absl::Status Serve(kube::Api& api, CloudProvider& cloud, const controller::Options& options, const Cancellation& stop,
                   const std::function<bool()>& should_stop) {
  controller::Metrics metrics;
  absl::StatusOr<std::unique_ptr<controller::Server>> server = nullptr;
  if (!options.listen.empty()) {
    server = controller::Server::Listen(options.listen, metrics);
    if (!server.ok()) return server.status();
    options.log(LogLevel::kInfo, "serving /metrics, /healthz and /readyz on port " + std::to_string((*server)->port()));
  }
  const std::jthread watcher([&](const std::stop_token& done) {
    while (!should_stop() && !done.stop_requested()) absl::SleepFor(absl::Milliseconds(50));
    stop.Cancel();
  });
  return controller::Run(api, cloud, options, metrics, stop);
}

}  // namespace stowage::cli
