#include "stowage/controller.h"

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

}  // namespace
}  // namespace stowage::kube
