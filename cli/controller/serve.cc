#include "cli/controller/serve.h"

#include <thread>

#include "absl/time/clock.h"
#include "kube/controller/controller.h"
#include "kube/controller/server.h"

namespace stowage::cli {
namespace {

// Cancels `stop` when it should; and `requests` too if the last ones, which hand the lease back, take long.
void StopInTurn(const std::stop_token& done, const std::function<bool()>& should_stop, const Cancellation& stop,
                const Cancellation& requests) {
  constexpr absl::Duration kPoll = absl::Milliseconds(50);
  while (!should_stop() && !done.stop_requested()) absl::SleepFor(kPoll);
  stop.Cancel();
  for (absl::Duration left = absl::Seconds(5); !done.stop_requested() && left > absl::ZeroDuration(); left -= kPoll)
    absl::SleepFor(kPoll);
  requests.Cancel();
}

}  // namespace

absl::Status Serve(kube::Api& api, CloudProvider& cloud, const controller::Options& options, const Cancellation& stop,
                   const std::function<bool()>& should_stop) {
  controller::Metrics metrics;
  absl::StatusOr<std::unique_ptr<controller::Server>> server = nullptr;
  if (!options.listen.empty()) {
    server = controller::Server::Listen(options.listen, metrics);
    if (!server.ok()) return server.status();
    options.log(LogLevel::kInfo, "serving /metrics, /healthz and /readyz on port " + std::to_string((*server)->port()));
  }
  const std::jthread watcher(StopInTurn, should_stop, stop, api.link().cancellation);
  return controller::Run(api, cloud, options, metrics, stop);
}

}  // namespace stowage::cli
