#include "kube/controller/binding.h"

#include <algorithm>

#include "core/verify/bindings.h"

namespace stowage::controller {
namespace {

bool IsOursToBind(const Mirror& mirror, const std::string& name) {
  const auto pod = mirror.pods.find(name);
  if (pod == mirror.pods.end() || !pod->second.pending() || pod->second.gated || !pod->second.default_scheduler) {
    return false;
  }
  // Only the scheduler can allocate a pod's devices, or have a volume made for its node.
  if (pod->second.claims_devices) return false;
  const std::vector<std::string>& claims = pod->second.volume_claims;
  return std::all_of(claims.begin(), claims.end(),
                     [&](const std::string& claim) { return mirror.bound_volume_claims.contains(claim); });
}

}  // namespace

std::set<std::string> PendingPodsWith(const Problem& cluster, bool (*is_such)(const core::PodRule&)) {
  std::set<std::string> pods;
  for (const PodSet& set : cluster.pods) {
    if (set.PendingCount() > 0 &&
        std::ranges::any_of(core::RulesOf(cluster.settings, set.namespace_name, set.spec), is_such)) {
      set.ForEachPending([&](std::string pod) { pods.insert(std::move(pod)); });
    }
  }
  return pods;
}

std::vector<Placement> SafeToBind(const Mirror& mirror, const Problem& cluster, std::vector<Placement> placements) {
  std::erase_if(placements, [&](const Placement& each) { return !IsOursToBind(mirror, each.pod); });
  if (verify::KeepsEveryRule(cluster, placements)) return placements;
  // Most often a spread or an affinity waits for a node that is still booting. The other pods need not.
  const std::set<std::string> entangled = PendingPodsWith(cluster, [](const core::PodRule& rule) {
    return rule.required() && rule.type != core::PodRule::Type::kClaim;  // these pods' claims are bound already
  });
  std::erase_if(placements, [&](const Placement& each) { return entangled.contains(each.pod); });
  if (!verify::KeepsEveryRule(cluster, placements)) placements.clear();
  return placements;
}

}  // namespace stowage::controller
