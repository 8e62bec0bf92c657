#include "providers/multi/for_pools.h"

#include <algorithm>
#include <set>

#include "core/problem/node_classes.h"
#include "stowage/catalog_provider.h"

namespace stowage::providers {

absl::StatusOr<Inventory> ListForPools(CloudProvider& provider, std::vector<NodePool>& pools,
                                       std::vector<NodeClass>& classes, const CallContext& context) {
  std::vector<Inventory> parts;
  std::set<std::string> listed;
  std::vector<Quota> quotas;
  for (const std::string& name : core::NameClasses(pools, classes)) {
    absl::StatusOr<Inventory> part = provider.ListOfferings({core::ClassesNamed(name, classes), context});
    if (!part.ok()) return part.status();
    // A catalog folder gives the same offerings for every class.
    std::erase_if(part->offerings,
                  [&](const Offering& each) { return !each.id.empty() && !listed.insert(each.id).second; });
    // Two classes may see one subnet a moment apart, with different amounts left. It is still one quota.
    std::erase_if(part->quotas, [&](const Quota& each) {
      return std::any_of(quotas.begin(), quotas.end(), [&](const Quota& earlier) {
        return earlier.name == each.name && earlier.requirements == each.requirements;
      });
    });
    quotas.insert(quotas.end(), part->quotas.begin(), part->quotas.end());
    parts.push_back(*std::move(part));
  }
  return JoinInventories(std::move(parts));
}

}  // namespace stowage::providers
