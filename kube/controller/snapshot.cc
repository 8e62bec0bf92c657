#include "kube/controller/snapshot.h"

#include <algorithm>

#include "kube/controller/names.h"

namespace stowage::controller {
namespace {

const std::map<std::string, std::string>& FaultsIn(const Mirror& mirror, Role role) {
  static const std::map<std::string, std::string> kNone;
  const auto found = mirror.faults.find(role);
  return found == mirror.faults.end() ? kNone : found->second;
}

void Close(NodePool& pool) {
  pool.limits[kNodes] = Quantity();
  pool.replicas.reset();
}

// Every claim gets a pool, and so does an empty cluster, where the library would otherwise assume one.
void SettlePools(const Mirror& mirror, Problem& problem) {
  std::set<std::string> missing;
  for (const auto& [name, facts] : mirror.pools) missing.insert(name);
  for (const auto& [name, object] : mirror.claims) missing.insert(object.claim.pool);
  if (missing.empty()) missing.insert("default");
  missing.erase("");
  for (NodePool& pool : problem.pools) {
    missing.erase(pool.name);
    if (!FaultOf(mirror, pool.name).empty()) Close(pool);
  }
  for (const std::string& name : missing) Close(problem.pools.emplace_back(NodePool{.name = name}));
}

void ApplyClaim(const Mirror& mirror, const ClaimObject& object, const NodeFacts& facts, Node& node) {
  const Claim& claim = object.claim;
  node.labels.merge(LabelsOf(claim));
  // The taint outlasts the cordon by a moment.
  if (!facts.unschedulable) std::erase_if(node.taints, [](const Taint& each) { return each.key == kCordonTaint; });
  const auto pool = mirror.pools.find(claim.pool);
  if (!FaultOf(mirror, claim.pool).empty()) {
    node.do_not_disrupt = true;
  } else if (pool == mirror.pools.end() || pool->second.deleting) {
    node.drifted = true;
  } else if (!object.template_hash.empty()) {
    node.drifted = object.template_hash != mirror.TemplateHash(claim.pool);
  }
}

// A pod that cannot be read has unknown needs, so its node takes no more and is never drained.
std::set<std::string> NodesWithUnreadablePods(const Mirror& mirror) {
  std::set<std::string> nodes;
  for (const auto& [subject, why] : FaultsIn(mirror, Role::kPod)) {
    const auto pod = mirror.pods.find(subject.substr(subject.find(' ') + 1));
    if (pod != mirror.pods.end() && !pod->second.finished) nodes.insert(pod->second.node);
  }
  return nodes;
}

void SettleNodes(const Mirror& mirror, Problem& problem) {
  const std::map<std::string, std::string> claims = ClaimsOfNodes(mirror);
  const std::set<std::string> murky = NodesWithUnreadablePods(mirror);
  for (Node& node : problem.nodes) {
    if (const auto claim = claims.find(node.name); claim != claims.end()) {
      ApplyClaim(mirror, mirror.claims.at(claim->second), mirror.nodes.at(node.name), node);
    }
    if (const auto change = mirror.last_pod_change.find(node.name); change != mirror.last_pod_change.end()) {
      node.last_pod_change = std::max(node.last_pod_change, change->second);
    }
    if (!murky.contains(node.name)) continue;
    node.taints.push_back({"stowage.dev/unreadable-pod"});
    problem.pods.push_back({.name = node.name,
                            .namespace_name = "stowage.unreadable",
                            .pods = {{.name = node.name, .node = node.name, .do_not_disrupt = true}},
                            .role = PodRole::kBare});
  }
}

void HidePodsOfOthers(const Mirror& mirror, bool dry_run, Problem& problem) {
  std::set<std::string_view> making_room;
  for (const auto& [name, pod] : mirror.pods) {
    if (pod.preempted && !pod.finished) making_room.insert(pod.node);
  }
  HidePending(problem, [&](const std::string& name) {
    const PodFacts& pod = mirror.pods.at(name);
    // Another scheduler may be holding its pod in a queue, and a pod that has preempted others has a place.
    return (mirror.pools.empty() && !dry_run) || (!pod.default_scheduler && !pod.unschedulable) ||
           (!pod.nominated_node.empty() && making_room.contains(pod.nominated_node));
  });
}

}  // namespace

std::string FaultOf(const Mirror& mirror, const std::string& pool) {
  if (const auto& rules = FaultsIn(mirror, Role::kRule); !rules.empty()) return rules.begin()->second;
  const auto& pools = FaultsIn(mirror, Role::kPool);
  if (const auto own = pools.find("NodePool " + pool); own != pools.end()) return own->second;
  const auto facts = mirror.pools.find(pool);
  if (facts == mirror.pools.end() || facts->second.node_class.empty()) return "";
  const std::string& node_class = facts->second.node_class;
  for (const auto& [subject, why] : FaultsIn(mirror, Role::kNodeClass)) {
    if (subject.ends_with(' ' + node_class)) return why;
  }
  if (mirror.class_specs.contains(node_class)) return "";
  return "there is no node class called " + node_class + "; without nodeClassRef, the providers' defaults are used";
}

std::map<std::string, std::string> ClaimsOfNodes(const Mirror& mirror) {
  std::map<std::string, std::string> by_id;
  std::map<std::string, std::string> claims;
  for (const auto& [name, object] : mirror.claims) {
    if (!object.claim.machine_id.empty()) by_id[FoldedId(object.claim.machine_id)] = name;
    const std::string& node = object.claim.node.empty() ? name : object.claim.node;
    if (mirror.nodes.contains(node)) claims[node] = name;
  }
  for (const auto& [name, node] : mirror.nodes) {
    const std::string* label = FindLabel(node.labels, kClaimLabel);
    if (const auto found = by_id.find(FoldedId(node.provider_id)); found != by_id.end()) {
      claims[name] = found->second;
    } else if (label != nullptr && mirror.claims.contains(*label) && mirror.claims.at(*label).claim.node.empty()) {
      claims[name] = *label;
    }
  }
  return claims;
}

Labels LabelsOf(const Claim& claim) {
  Labels labels = {{kClaimLabel, claim.name}, {kNodePoolLabel, claim.pool}};
  if (claim.offerings.size() == 1) {
    const Offering& launched = claim.offerings.front();
    labels.insert({{kInstanceTypeLabel, launched.instance_type},
                   {kRegionLabel, launched.region},
                   {kZoneLabel, launched.zone},
                   {kCapacityTypeLabel, launched.capacity_type}});
  }
  std::erase_if(labels, [](const auto& each) { return each.second.empty(); });
  labels.insert(claim.labels.begin(), claim.labels.end());
  return labels;
}

void HidePending(Problem& problem, const std::function<bool(const std::string&)>& hide) {
  for (PodSet& set : problem.pods) {
    if (set.role == PodRole::kHeadroom) continue;
    std::erase_if(set.pods,
                  [&](const Pod& pod) { return pod.node.empty() && hide(set.namespace_name + '/' + pod.name); });
  }
  std::erase_if(problem.pods, [](const PodSet& set) { return set.pods.empty() && set.replicas == 0; });
}

absl::StatusOr<Snapshot> TakeSnapshot(const Mirror& mirror, const Options& options, absl::Time now) {
  // A claim or a node that seemed to be gone would cost a machine that is at work.
  if (const auto& claims = FaultsIn(mirror, Role::kClaim); !claims.empty()) {
    return absl::FailedPreconditionError(claims.begin()->second);
  }
  if (const auto& nodes = FaultsIn(mirror, Role::kNode); !nodes.empty()) {
    for (const auto& [node, claim] : ClaimsOfNodes(mirror)) {
      if (const auto fault = nodes.find("Node " + node); fault != nodes.end()) {
        return absl::FailedPreconditionError(fault->second);
      }
    }
  }
  absl::StatusOr<Manifests> manifests = mirror.reader.Build({.policy = options.policy, .now = now});
  if (!manifests.ok()) return manifests.status();
  Snapshot snapshot{.problem = std::move(manifests->problem)};
  if (!options.home_region.empty()) snapshot.problem.home_region = options.home_region;
  if (!options.dry_run) SettlePools(mirror, snapshot.problem);
  SettleNodes(mirror, snapshot.problem);
  for (const auto& [name, object] : mirror.claims) snapshot.claims.push_back(object.claim);
  HidePodsOfOthers(mirror, options.dry_run, snapshot.problem);
  return snapshot;
}

}  // namespace stowage::controller
