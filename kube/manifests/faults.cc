// What an object that is set aside closes beyond itself.
#include "core/problem/closed_pool.h"
#include "kube/manifests/join.h"

namespace stowage::manifests {
namespace {

// Whether some value of the key, or its absence, might meet them all.
bool MayAgreeOn(const std::string& key, const Requirements& requirements) {
  const auto allowed = [&](const std::string* value) {
    return std::all_of(requirements.begin(), requirements.end(),
                       [&](const Requirement& each) { return each.key != key || each.Allows(value); });
  };
  for (const Requirement& each : requirements) {
    if (each.key != key) continue;
    if (each.op == Operator::kDoesNotExist) return allowed(nullptr);
    if (each.op != Operator::kIn) continue;
    return std::any_of(each.values.begin(), each.values.end(),
                       [&](const std::string& value) { return allowed(&value); });
  }
  return true;
}

bool CouldMatch(const NodePool& pool, const Requirements& wanted) {
  Requirements all = pool.requirements;
  for (const auto& [key, value] : pool.labels) all.push_back({key, Operator::kIn, {value}});
  // A pool's own word on this label does not change its name.
  std::erase_if(all, [](const Requirement& each) { return each.key == kNodePoolLabel; });
  all.push_back({kNodePoolLabel, Operator::kIn, {pool.name}});
  all.insert(all.end(), wanted.begin(), wanted.end());
  return std::all_of(wanted.begin(), wanted.end(), [&](const Requirement& each) { return MayAgreeOn(each.key, all); });
}

}  // namespace

// Pools are closed in the problem too, for a caller that solves or consolidates it with no provisioner.
void ApplyFault(const Fault& fault, const ClassUses& uses, Manifests& manifests) {
  manifests.faults.push_back(fault.report);
  if (fault.pauses) manifests.problem.settings.pause_disruption = true;
  // Else the default pool, which has no limit, would take the place of a hidden one, or escape a quota.
  if ((fault.may_hide_pool || fault.closes_nodes) && manifests.problem.pools.empty()) {
    core::ClosePool(manifests.problem.pools.emplace_back(NodePool{.name = "default"}));
    manifests.faulty_pools.emplace("default", fault.report.message);
  }
  for (NodePool& pool : manifests.problem.pools) {
    const auto named = [&](const NodeClass& each) { return each.name == pool.node_class; };
    const bool by_class = !pool.node_class.empty() &&
                          (uses.contains({pool.name, fault.closes_class}) ||
                           (fault.may_hide_class && std::ranges::none_of(manifests.problem.node_classes, named)));
    if (!by_class && !(fault.closes_nodes && CouldMatch(pool, *fault.closes_nodes))) continue;
    manifests.faulty_pools.try_emplace(pool.name, fault.report.message);
    core::ClosePool(pool);
  }
}

}  // namespace stowage::manifests
