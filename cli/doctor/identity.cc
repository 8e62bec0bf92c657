// Whether the machines that the cloud shows under this cluster's name are the ones that the cluster has claimed.
#include <algorithm>

#include "absl/time/clock.h"
#include "cli/doctor/checks.h"
#include "core/problem/pairing.h"
#include "core/provision/digest.h"
#include "fmt/format.h"
#include "stowage/internal/cluster_mark.h"

namespace stowage::cli::doctor {
namespace {

void FindForeignMachines(const Cluster& cluster, const MachineList& list, Check& check) {
  const std::string ours = MarkOfCluster(cluster);
  const core::NodeFinder nodes(cluster.problem().nodes);
  std::vector<std::string> foreign;
  for (const Machine& machine : list.machines) {
    const std::string_view mark = internal::MarkOf(machine.idempotency_key);
    // One with a node here is from before the cluster was restored.
    if (!mark.empty() && mark != ours && machine.state != MachineState::kTerminating &&
        nodes.Find(machine.id, machine.name, "") == nullptr) {
      foreign.push_back(machine.id);
    }
  }
  if (foreign.empty()) return;
  check.Warn(
      "machines under this cluster's name carry another cluster's mark, and are left running: " + text::Listed(foreign),
      "Give each cluster a `cluster` of its own before its first launch. If theirs is gone, terminate them.");
}

void FindUnshownClaims(const Cluster& cluster, const MachineList& list, Check& check) {
  std::set<std::string> shown;
  for (const Machine& machine : list.machines) shown.insert(core::FoldedId(machine.id));
  const auto unreachable = [&](const Offering& each) {
    return std::ranges::count(list.unreachable_regions, each.region) > 0;
  };
  const absl::Time surely_listed = absl::Now() - ProvisionerOptions().listing_lag;
  std::vector<std::string> running;
  std::vector<std::string> lost;
  for (const Claim& claim : cluster.reading.snapshot.claims) {
    if (claim.machine_id.empty() || shown.contains(core::FoldedId(claim.machine_id)) || claim.created > surely_listed ||
        claim.phase >= ClaimPhase::kDraining || std::ranges::any_of(claim.offerings, unreachable)) {
      continue;
    }
    const auto node = cluster.mirror.nodes.find(claim.node);
    const bool alive = claim.out_of_sight || (node != cluster.mirror.nodes.end() && node->second.ready);
    (alive ? running : lost).push_back(claim.name);
  }
  if (!running.empty()) {
    check.Fault(
        "these claims' nodes run, but the cloud does not show their machines under this cluster's name, so "
        "they cannot be terminated: " +
            text::Listed(running),
        "Restore the `cluster`, account and regions that they were launched with, or retag the machines.");
  }
  if (!lost.empty()) {
    check.Warn("these claims have neither a ready node nor a machine under this cluster's name: " + text::Listed(lost),
               "The controller gives them up. If `cluster` or the account has changed, look for their machines.");
  }
}

}  // namespace

std::string MarkOfCluster(const Cluster& cluster) { return provision::Digest::Of(cluster.reading.snapshot.cluster_id); }

void CheckIdentity(const Cluster& cluster, CloudProvider& cloud, const Supply& supply, Report& report) {
  if (!cluster.Saw({kube::Role::kNode, kube::Role::kClaim}) || cluster.reading.snapshot.cluster_id.empty()) return;
  Check check(report, "IDENTITY");
  const absl::StatusOr<MachineList> list = cloud.ListMachines({CloudCallContext(), supply.classes});
  if (!list.ok()) {
    return check.Fault("the cloud's machines cannot be listed: " + Why(list.status()),
                       "Mend the cloud's credentials or permissions.");
  }
  if (!list->unreachable_regions.empty()) {
    check.Warn("the machines of " + text::Listed(list->unreachable_regions) + " could not be listed",
               "See that those regions are enabled, and that the credentials hold there.");
  }
  FindForeignMachines(cluster, *list, check);
  FindUnshownClaims(cluster, *list, check);
  check.Otherwise(fmt::format("the cloud shows {} under this cluster's name, and the cluster has {}",
                              text::Counted(std::ssize(list->machines), "machine"),
                              text::Counted(std::ssize(cluster.reading.snapshot.claims), "claim")));
}

}  // namespace stowage::cli::doctor
