// Pods that are tied to each other by name: the members of a group, and the users of a volume claim.
#include "core/verify/rules.h"

namespace stowage::verify {
namespace {

using ScopedName = std::pair<std::string_view, std::string_view>;  // namespace and name

struct Party {
  std::vector<const Workload*> members;
  std::set<std::string> keys;  // all members stay within one value of each
  bool placed = false;

  void Add(const Workload& member, const std::string& key) {
    if (members.empty() || members.back() != &member) members.push_back(&member);
    if (!key.empty()) keys.insert(key);
    placed = placed || member.placed > 0;
  }
};

bool WithinOneDomain(const Party& party, const Domains& domains) {
  int common = -1;
  for (const Workload* member : party.members) {
    for (const Presence& home : member->homes) {
      const int domain = domains.of_host[home.host];
      if (domain < 0 || (common >= 0 && domain != common)) return false;
      common = domain;
    }
  }
  return true;
}

void CheckGroupCounts(Outcome& outcome, const ScopedName& name, const Party& group) {
  int size = 0;
  int min_count = 0;
  int there = 0;
  int left_out = 0;
  for (const Workload* member : group.members) {
    size = std::max(size, member->spec.group.size);
    min_count = std::max(min_count, member->spec.group.min_count);
    left_out += member->pending - member->placed;
    for (const Presence& home : member->homes) there += home.total() - home.terminating;
  }
  if (there + left_out < size) {
    outcome.Report("GROUP", "group {}/{} is placed when only {} of its {} members exist", name.first, name.second,
                   there + left_out, size);
  }
  if (min_count == 0 ? left_out > 0 : there < min_count) {
    outcome.Report("GROUP", "group {}/{} is placed in part: {} members have a node, and {} must", name.first,
                   name.second, there, min_count == 0 ? there + left_out : min_count);
  }
}

}  // namespace

void CheckGroups(Outcome& outcome, TopologyIndex& topology) {
  std::map<ScopedName, Party> groups;
  for (const Workload& set : outcome.sets) {
    const Group& group = set.spec.group;
    if (group.name.empty() || (set.pending == 0 && set.homes.empty())) continue;
    groups[{set.namespace_name, group.name}].Add(set, group.topology_key);
  }
  for (const auto& [name, group] : groups) {
    if (!group.placed) continue;
    CheckGroupCounts(outcome, name, group);
    for (const std::string& key : group.keys) {
      if (WithinOneDomain(group, topology.DomainsOf(key))) continue;
      outcome.Report("GROUP", "group {}/{} is not within one {}", name.first, name.second, key);
    }
  }
}

void CheckClaims(Outcome& outcome, TopologyIndex& topology) {
  std::map<ScopedName, Party> claims;
  std::set<ScopedName> exclusive;
  for (const Workload& set : outcome.sets) {
    if (set.homes.empty()) continue;
    for (const Volume& volume : set.spec.volumes) {
      if (volume.claim.empty()) continue;
      claims[{set.namespace_name, volume.claim}].Add(set, volume.topology_key);
      if (volume.single_pod) exclusive.emplace(set.namespace_name, volume.claim);
    }
  }
  for (const auto& [name, claim] : claims) {
    if (!claim.placed) continue;
    const std::vector<Presence>& homes = claim.members.front()->homes;
    if (exclusive.contains(name) && (claim.members.size() > 1 || homes.size() > 1 || homes.front().total() > 1)) {
      outcome.Report("VOLUMES", "claim {}/{} is for one pod, and several use it", name.first, name.second);
    }
    for (const std::string& key : claim.keys) {
      if (WithinOneDomain(claim, topology.DomainsOf(key))) continue;
      outcome.Report("VOLUMES", "the pods that use claim {}/{} are not within one {}", name.first, name.second, key);
    }
  }
}

}  // namespace stowage::verify
