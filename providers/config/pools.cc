#include <algorithm>
#include <set>

#include "providers/config/config.h"
#include "stowage/catalog_provider.h"

namespace stowage::config {
namespace {

constexpr char kDefaultClass[] = "stowage-default";

// In the pools' order.
std::vector<std::string> NameClasses(std::vector<NodePool>& pools, std::vector<NodeClass>& classes) {
  const auto plain = [](const NodePool& pool) { return pool.node_class.empty(); };
  if (std::all_of(pools.begin(), pools.end(), plain)) return {""};
  std::vector<std::string> names;
  for (NodePool& pool : pools) {
    if (plain(pool)) pool.node_class = kDefaultClass;
    if (std::find(names.begin(), names.end(), pool.node_class) != names.end()) continue;
    names.push_back(pool.node_class);
    const auto for_any = [&](const NodeClass& each) { return each.name == pool.node_class && each.provider.empty(); };
    if (std::none_of(classes.begin(), classes.end(), for_any)) classes.push_back({.name = pool.node_class});
  }
  return names;
}

}  // namespace

std::vector<NodeClass> ClassesNamed(const std::string& name, const std::vector<NodeClass>& classes) {
  std::vector<NodeClass> named;
  std::copy_if(classes.begin(), classes.end(), std::back_inserter(named),
               [&](const NodeClass& each) { return each.name == name; });
  return named;
}

absl::StatusOr<Inventory> ListForPools(CloudProvider& provider, std::vector<NodePool>& pools,
                                       std::vector<NodeClass>& classes, const CallContext& context) {
  std::vector<Inventory> parts;
  std::set<std::string> listed;
  std::vector<Quota> quotas;
  for (const std::string& name : NameClasses(pools, classes)) {
    absl::StatusOr<Inventory> part = provider.ListOfferings({ClassesNamed(name, classes), context});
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

}  // namespace stowage::config
