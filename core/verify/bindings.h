// The check that is made before pods are bound without a scheduler.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/problem/pending.h"
#include "core/problem/reasons.h"
#include "core/verify/check.h"
#include "stowage/catalog.h"
#include "stowage/provisioner.h"

namespace stowage::verify {

// Whether these pending pods may be bound all at once. Other pods may have come since the plan was made. Without pools
// or a catalog, only real nodes count, as for the scheduler.
inline bool KeepsEveryRule(const Problem& cluster, const std::vector<Placement>& placements) {
  if (placements.empty()) return true;
  Problem problem{.catalog = *Catalog::Create({}),
                  .pods = cluster.pods,
                  .nodes = cluster.nodes,
                  .namespace_labels = cluster.namespace_labels,
                  .settings = {.default_spreads = cluster.settings.default_spreads}};
  std::map<std::string, std::vector<std::string>> by_node;
  std::set<std::string_view> placed;
  Plan plan;
  for (const Placement& each : placements) {
    by_node[each.node].push_back(each.pod);
    placed.insert(each.pod);
    plan.bind_order.push_back(each.pod);
  }
  for (auto& [node, pods] : by_node) plan.existing_nodes.push_back({node, std::move(pods)});
  std::erase_if(problem.pods, [](const PodSet& set) { return set.role == PodRole::kHeadroom; });
  core::HidePending(problem, [&](const std::string& pod) { return !placed.contains(pod); });
  return std::ranges::all_of(CheckRules(problem, plan),
                             [](const Violation& each) { return each.rule == reason::kPrice; });
}

}  // namespace stowage::verify
