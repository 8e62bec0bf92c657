// Where the controller itself runs, and whether it is at work.
#include <algorithm>

#include "absl/time/clock.h"
#include "cli/autoscaled.h"
#include "cli/doctor/checks.h"
#include "cli/doctor/shipped.h"
#include "core/problem/matching.h"
#include "core/problem/node_shape.h"
#include "fmt/format.h"
#include "kube/client/lease.h"

namespace stowage::cli::doctor {
namespace {

// An autoscaler may take such a node away.
bool IsOfSomePool(const Cluster& cluster, const Node& node) {
  return cluster.reading.claims_of_nodes.contains(node.name) || IsAutoscaled(node);
}

// That of one of its pods, or else the shipped one.
PodSpec ControllerSpec(const Cluster& cluster) {
  for (const PodSet& set : cluster.problem().pods) {
    if (set.namespace_name != cluster.account.name_space) continue;
    for (const Pod& pod : set.pods) {
      if (std::ranges::count(cluster.controller_pods, set.namespace_name + '/' + pod.name) > 0) return set.spec;
    }
  }
  ManifestReader reader;
  reader.AddText(kShippedController.path, kShippedController.text).IgnoreError();
  const absl::StatusOr<Manifests> shipped = reader.Build();
  return shipped.ok() && !shipped->problem.pods.empty() ? shipped->problem.pods.front().spec : PodSpec();
}

}  // namespace

void CheckPlacement(const Cluster& cluster, Report& report) {
  if (!cluster.Saw({kube::Role::kPod, kube::Role::kNode})) return;
  Check check(report, "PLACEMENT");
  const PodSpec spec = ControllerSpec(cluster);
  int64_t homes = 0;
  for (const Node& node : cluster.problem().nodes) {
    if (!IsOfSomePool(cluster, node)) {
      Labels labels = node.labels;
      core::NameHost(node.name, labels);
      homes += node.state == NodeState::kReady && core::Admits(spec, labels, node.taints) &&
               spec.requests.FitsIn(node.allocatable);
      continue;
    }
    for (const std::string& pod : cluster.controller_pods) {
      if (cluster.mirror.pods.at(pod).node != node.name) continue;
      check.Fault(fmt::format("the controller's pod {} runs on {}, a pool's node, which may be taken away under it",
                              pod, node.name),
                  fmt::format("Give it a node affinity with DoesNotExist on {} and {}, and delete the pod.",
                              kClaimLabel, kNodePoolLabel));
    }
  }
  const bool installed = !cluster.controller_pods.empty();
  if (!installed) {
    check.Warn("no pod runs `stowage run` under the ServiceAccount " + cluster.account.Key(),
               "Install the controller, or name its account with --service-account; or it runs outside the cluster.");
  }
  if (homes == 0) {
    check.Add(installed ? Finding::Verdict::kFault : Finding::Verdict::kWarning,
              "no ready node outside the pools can take the controller, so it is stranded once their nodes are gone",
              "Keep a small node group of no pool for it, or let it tolerate the taints of one that exists.");
  }
  check.Otherwise("the controller is on no pool's node, and can run on " + text::Counted(homes, "other node"));
}

bool CheckLease(const Cluster& cluster, Report& report) {
  Check check(report, "LEASE");
  const std::string subject = "the Lease " + cluster.lease.Key();
  const absl::StatusOr<kube::LeaseSighting> lease = kube::SightLease(*cluster.api, cluster.lease.Key());
  if (!lease.ok()) {
    check.Unchecked(subject, lease.status());
    return true;
  }
  const char* remedy = "Start the controller, or read its log. If it has another Lease, name that with --lease.";
  if (lease->holder.empty()) {
    check.Warn(subject + " is not held, so no controller is at work", remedy);
    return false;
  }
  // The holder's clock may differ from this one, so an old time is not proof. It renews eight times in a duration.
  if (absl::AbsDuration(absl::Now() - lease->renewed) > lease->duration) {
    absl::SleepFor(std::min(lease->duration / 3, absl::Seconds(20)));
    if (kube::SightLease(*cluster.api, cluster.lease.Key()).value_or(*lease).renewed == lease->renewed) {
      check.Warn(fmt::format("{} is not being renewed by {}, so no controller is at work", subject, lease->holder),
                 remedy);
      return false;
    }
  }
  check.Sound(fmt::format("{} is held and renewed by {}", subject, lease->holder));
  return true;
}

}  // namespace stowage::cli::doctor
