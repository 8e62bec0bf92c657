#include "kube/fake_cloud/cloud.h"

#include <utility>

#include "absl/time/clock.h"
#include "kube/fake_cloud/kubelets.h"
#include "kube/fake_cloud/slices.h"
#include "stowage/internal/clock.h"

namespace stowage::fake_cloud {

void Cloud::RunKubelets(kube::Api& api, const Cancellation& stop, const std::function<void(std::string_view)>& warn) {
  const std::unique_ptr<kube::Watch> nodes = kube::Watch::Start(api, kube::kNodes);
  const std::unique_ptr<kube::Watch> pods = kube::Watch::Start(api, kube::kPods);
  const std::unique_ptr<kube::Watch> classes = kube::Watch::Start(api, kDeviceClasses, {.optional = true});
  Kubelets kubelets(*cloud_, api, stop, warn);
  while (!stop.cancelled()) {
    // Writes go on while a watch is broken: each is safe on an old view, and the leases must not lapse.
    kubelets.SeeNodes(nodes->TakeChanges());
    kubelets.SeePods(pods->TakeChanges());
    kubelets.SeeDeviceClasses(classes->TakeChanges());
    for (const kube::Watch* watch : {nodes.get(), pods.get(), classes.get()}) {
      // A watch gets over any other fault by itself.
      const absl::Status status = watch->status();
      if (absl::IsPermissionDenied(status) || absl::IsUnauthenticated(status)) kubelets.Warn("watching", status);
    }
    if (!kubelets.Step()) absl::SleepFor(absl::Milliseconds(100));
  }
}

absl::StatusOr<std::unique_ptr<Cloud>> Cloud::Open(const std::string& journal, Inventory inventory) {
  // A cloud and its machines have clocks of their own, which do not step when this host's does.
  const absl::Duration offset = absl::Now() - internal::SteadyNow();
  auto cloud = JournaledCloud::Open(journal, std::move(inventory), [offset] { return internal::SteadyNow() + offset; });
  if (!cloud.ok()) return cloud.status();
  return std::make_unique<Cloud>(*std::move(cloud));
}

}  // namespace stowage::fake_cloud
