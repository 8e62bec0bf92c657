#include "core/problem/quick_pairing.h"

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/problem/pairing.h"
#include "core/problem/prefetch.h"

namespace stowage::core {
namespace {

// The same for ids that differ only in case, and for a few others.
uint64_t HashOfId(const std::string& id, std::string& buffer) {
  buffer = id;
  for (char& letter : buffer) letter |= 'a' ^ 'A';
  return absl::Hash<std::string>()(buffer);
}

// Pairs by provider id alone. Returns false if two nodes may have the same one.
bool PairByIds(const std::vector<Node>& nodes, const std::vector<const Claim*>& claims,
               std::vector<const Node*>& paired, std::vector<bool>& taken) {
  absl::flat_hash_map<uint64_t, size_t> by_id(2 * nodes.size());
  std::string buffer;
  for (const Node& node : nodes) Prefetch(node.provider_id);
  for (const Claim* claim : claims) Prefetch(claim->machine_id);
  for (size_t at = 0; at < nodes.size(); ++at) {
    const std::string& id = nodes[at].provider_id;
    if (!id.empty() && !by_id.try_emplace(HashOfId(id, buffer), at).second) return false;
  }
  for (size_t at = 0; at < claims.size(); ++at) {
    const std::string& id = claims[at]->machine_id;
    const auto found = by_id.find(HashOfId(id, buffer));
    if (found == by_id.end() || taken[found->second]) continue;
    const Node& node = nodes[found->second];
    if (node.provider_id != id && FoldedId(node.provider_id) != FoldedId(id)) continue;
    paired[at] = &node;
    taken[found->second] = true;
  }
  return true;
}

// Whether a node and a claim that are both left over have a name in common.
bool MayPairByName(const std::vector<Node>& nodes, const std::vector<const Claim*>& claims,
                   const std::vector<const Node*>& paired, const std::vector<bool>& taken) {
  absl::flat_hash_set<std::string_view> names;
  for (size_t at = 0; at < claims.size(); ++at) {
    if (paired[at] != nullptr) continue;
    names.emplace(claims[at]->name);
    names.emplace(claims[at]->node);
  }
  for (size_t at = 0; at < nodes.size() && !names.empty(); ++at) {
    if (taken[at]) continue;
    const std::string* label = FindLabel(nodes[at].labels, kClaimLabel);
    if (names.contains(nodes[at].name) || (label != nullptr && names.contains(*label))) return true;
  }
  return false;
}

}  // namespace

std::vector<const Node*> PairQuickly(const std::vector<Node>& nodes, const std::vector<const Claim*>& claims) {
  std::vector<const Node*> paired(claims.size());
  std::vector<bool> taken(nodes.size());
  if (PairByIds(nodes, claims, paired, taken) && !MayPairByName(nodes, claims, paired, taken)) return paired;
  return NodeFinder(nodes).Pair(claims);
}

}  // namespace stowage::core
