#include "stowage/controller.h"

#include <array>
#include <csignal>
#include <future>

#include "kube/client/lease.h"
#include "stowage/catalog_provider.h"
#include "test/client/cluster.h"

namespace stowage::kube {
namespace {

TEST_CASE("RunController leads until it is stopped, and then hands its lease back") {
  const StandIn cluster;
  const std::unique_ptr<CloudProvider> cloud = MakeCatalogProvider({});
  std::atomic<bool> leads = false;
  ControllerOptions options{.kubeconfig = cluster.WriteConfig(), .lease = "n/lease"};
  options.log = [&](LogLevel /*level*/, std::string_view message) { leads = leads || message == "leading"; };
  const Cancellation stop;

  ControllerOptions faulty = options;
  faulty.lease = "lease";
  CHECK(absl::IsInvalidArgument(RunController(*cloud, faulty, stop)));
  CHECK(!stop.cancelled());

  std::future<absl::Status> outcome = std::async([&] { return RunController(*cloud, options, stop); });
  CHECK(Eventually([&] { return leads.load(); }));
  stop.Cancel();
  CHECK(outcome.get() == absl::OkStatus());
  const absl::StatusOr<LeaseSighting> lease = SightLease(*cluster.Connect(), options.lease);
  REQUIRE(lease.ok());
  CHECK(lease->holder.empty());
  CHECK(lease->renewed != absl::InfinitePast());
}

TEST_CASE("ControllerMain gives a log of one's own what --log-level lets through") {
  const StandIn cluster;
  const std::unique_ptr<CloudProvider> cloud = MakeCatalogProvider({});
  const std::unique_ptr<Api> api = cluster.Connect();  // once, as it rewrites the file that the controller reads
  std::atomic<int> infos = 0;
  std::atomic<int> debugs = 0;
  // The port is logged before the lease is taken.
  ControllerOptions options{.kubeconfig = cluster.WriteConfig(), .listen = "127.0.0.1:0", .lease = "n/lease"};
  options.log = [&](LogLevel level, std::string_view /*message*/) {
    infos += level == LogLevel::kInfo ? 1 : 0;
    debugs += level == LogLevel::kDebug ? 1 : 0;
  };
  const auto run = [&](const char* flag, const char* value) {
    const std::array arguments = {"autoscaler", flag, value};
    return ControllerMain(arguments.size(), arguments.data(), *cloud, options);
  };
  const auto lead_at = [&](const char* level) {
    std::future<int> exit_code = std::async(std::launch::async, run, "--log-level", level);
    CHECK(Eventually([&] {
      const absl::StatusOr<LeaseSighting> lease = SightLease(*api, options.lease);
      return lease.ok() && !lease->holder.empty();
    }));
    CHECK(std::raise(SIGTERM) == 0);
    CHECK(exit_code.get() == 0);
  };

  lead_at("warning");
  CHECK(infos + debugs == 0);
  lead_at("info");
  CHECK(infos > 0);
  CHECK(debugs == 0);
  CHECK(run("--log-format", "json") == 2);
}

}  // namespace
}  // namespace stowage::kube
