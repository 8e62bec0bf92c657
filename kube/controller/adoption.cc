#include "kube/controller/adoption.h"

#include "absl/time/clock.h"
#include "kube/controller/names.h"

namespace stowage::controller {
namespace {

absl::StatusOr<Claim> ClaimToAdopt(const Mirror& mirror, const std::string& name, const std::string& pool,
                                   CloudProvider& cloud, absl::Time now) {
  const NodeFacts& node = mirror.nodes.at(name);
  if (!mirror.pools.contains(pool)) return absl::NotFoundError("there is no stowage.dev NodePool called " + pool);
  if (const std::string* own = FindLabel(node.labels, kNodePoolLabel)) {
    if (mirror.karpenter_pools.contains(*own)) return absl::FailedPreconditionError("it is Karpenter's, in " + *own);
    if (*own != pool)
      return absl::FailedPreconditionError("its label " + std::string(kNodePoolLabel) + " names " + *own);
  }
  if (node.labels.contains(kClaimLabel)) return absl::FailedPreconditionError("its label names another claim");
  if (node.provider_id.empty()) return absl::FailedPreconditionError("it has no spec.providerID");
  const absl::StatusOr<Machine> machine =
      cloud.GetMachine({node.provider_id, {.deadline = absl::Now() + absl::Seconds(10)}});
  if (absl::IsNotFound(machine.status())) return absl::NotFoundError("its machine is not tagged as this cluster's");
  if (!machine.ok()) return machine.status();
  // The same machine always gets the same name, so it cannot be adopted twice.
  const std::string uid = http::Fingerprint(FoldedId(node.provider_id));
  return Claim{.name = "adopted-" + uid.substr(0, 12),
               .uid = uid,
               .revision = 1,
               .pool = pool,
               .phase = ClaimPhase::kReady,
               .created = now,
               .phase_since = now,
               .offerings = {{machine->offering_id, machine->instance_type, machine->region, machine->zone,
                              machine->capacity_type}},
               .machine_id = machine->id,
               .node = name};
}

}  // namespace

Adopter::Outcome Adopter::Review(const Mirror& mirror, const std::map<std::string, std::string>& claims_of_nodes,
                                 CloudProvider& cloud, absl::Time now) {
  std::erase_if(tried_, [&](const auto& entry) { return entry.second + absl::Minutes(1) <= now; });
  Outcome outcome;
  for (const auto& [name, node] : mirror.nodes) {
    const std::string* pool = FindLabel(node.annotations, kAdoptAnnotation);
    if (pool == nullptr || claims_of_nodes.contains(name) || !tried_.try_emplace(name + '/' + *pool, now).second)
      continue;
    absl::StatusOr<Claim> claim = ClaimToAdopt(mirror, name, *pool, cloud, now);
    if (claim.ok()) {
      outcome.notices.push_back({kube::kNodes, name, node.uid, "Adopted", "adopted into the pool " + *pool, false});
      outcome.claims.push_back(*std::move(claim));
    } else {
      outcome.notices.push_back({kube::kNodes, name, node.uid, "NotAdopted", std::string(claim.status().message())});
    }
  }
  return outcome;
}

}  // namespace stowage::controller
