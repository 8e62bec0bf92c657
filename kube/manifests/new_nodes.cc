#include "kube/manifests/new_nodes.h"

#include "core/problem/default_pool.h"
#include "stowage/manifests.h"

namespace stowage {
namespace {

// The default pool is spelt out only if `describe` tells more of its nodes than the catalog does.
template <typename Describe>
void DescribePools(Problem& problem, Describe describe) {
  if (!problem.pools.empty()) return describe();
  problem.pools = {core::DefaultPool()};
  describe();
  NodePool& pool = problem.pools.front();
  if (pool == core::DefaultPool()) return problem.pools.clear();
  // A catalog that says nothing of these is taken to meet them.
  for (const Requirement& each : pool.requirements) {
    if (each.key != kCapacityTypeLabel) pool.implied_labels.push_back({each.key, each.values.front()});
  }
}

}  // namespace

void manifests::DescribeNewNodes(const Objects& objects, bool live, Problem& problem, Warnings& warnings) {
  if (live) return ImplyLabels(objects, live, problem, warnings);
  DescribePools(problem, [&] { ImplyLabels(objects, live, problem, warnings); });
}

void BelieveRunningNodes(Problem& problem) {
  DescribePools(problem, [&] { manifests::TakeReadings(problem); });
}

}  // namespace stowage
