#include "kube/controller/snapshot.h"

#include <algorithm>

#include "core/problem/closed_pool.h"
#include "core/problem/node_classes.h"
#include "core/problem/pairing.h"
#include "core/problem/pending.h"
#include "core/problem/quick_pairing.h"
#include "kube/controller/names.h"
#include "kube/controller/template_hash.h"
#include "providers/built_in/providers.h"

namespace stowage::controller {
namespace {

// Every claim gets a pool, and so does an empty cluster, where the library would otherwise assume one.
void AddMissingPools(const Mirror& mirror, Problem& problem) {
  std::set<std::string> missing;
  for (const auto& [name, object] : mirror.claims) missing.insert(object.claim.pool);
  missing.erase("");
  if (missing.empty() && problem.pools.empty()) missing.insert("default");
  for (const NodePool& pool : problem.pools) missing.erase(pool.name);
  for (const std::string& name : missing) core::StopLaunches(problem.pools.emplace_back(NodePool{.name = name}));
}

bool TakesClassOfKind(const Mirror& mirror, const NodePool& pool, const std::vector<NodeClass>& taken,
                      const kube::Kind* kind) {
  const std::string& named_kind = mirror.pools.at(pool.name).node_class_kind;
  if (named_kind == kind->resource.kind || taken.empty())
    return named_kind.empty() || named_kind == kind->resource.kind;
  const auto found = mirror.classes.find({kind, ObjectNameOf(pool.node_class)});
  if (found == mirror.classes.end() || !found->second.node_class) return false;
  const NodeClass& object = *found->second.node_class;
  for (const auto& [provider, kinds] : providers::kEach<&providers::Descriptor::node_class_kinds>) {
    // It is only the twin of the one that the pool names.
    if (provider == object.provider && std::ranges::count(kinds, named_kind, &providers::NodeClassKind::kind) > 0)
      return false;
  }
  return std::ranges::count(taken, object.spec_json, &NodeClass::spec_json) > 0;
}

// Why a pool that the reader finds nothing wrong with is closed all the same, if it is.
std::string WhatPoolLacks(const Mirror& mirror, const Problem& problem, const NodePool& pool) {
  const std::vector<NodeClass> taken = core::ClassesNamed(pool.node_class, problem.node_classes);
  for (const Outage& outage : mirror.outages) {
    if (outage.ClosesEveryPool()) return outage.why;
    if (outage.kind->role != Role::kNodeClass || pool.node_class.empty()) continue;
    if (TakesClassOfKind(mirror, pool, taken, outage.kind)) return outage.why;
  }
  if (pool.node_class.empty() || !taken.empty()) return "";
  const std::string& kind = mirror.pools.at(pool.name).node_class_kind;
  return "there is no node class called " + ObjectNameOf(pool.node_class) +
         (kind.empty() ? "" : " of the kind " + kind) + "; without nodeClassRef, the providers' defaults are used";
}

// A machine carries the name that its class had in the problem at its launch, and its provider finds drift by that.
void KeepClassNamesOfClaims(const Mirror& mirror, Problem& problem) {
  for (const auto& [name, object] : mirror.claims) {
    if (object.claim.offerings.empty()) continue;
    const std::string& carried = object.claim.offerings.front().node_class;
    if (carried.find(kClassKindMark) == std::string::npos) continue;
    const auto pool = std::ranges::find(problem.pools, object.claim.pool, &NodePool::name);
    if (pool == problem.pools.end() || ObjectNameOf(pool->node_class) != ObjectNameOf(carried) ||
        std::ranges::count(problem.node_classes, carried, &NodeClass::name) > 0) {
      continue;
    }
    for (NodeClass& each : core::ClassesNamed(pool->node_class, problem.node_classes))
      problem.node_classes.emplace_back(std::move(each)).name = carried;
  }
}

void ApplyClaim(const Mirror& mirror, const ClaimObject& object, const std::map<std::string, std::string>& hashes,
                Node& node) {
  const Claim& claim = object.claim;
  node.labels.merge(LabelsOf(claim));
  // These outlast a drain that was called off by a moment.
  const bool cordoned = mirror.nodes.at(node.name).unschedulable;
  std::erase_if(node.taints, [&](const Taint& each) {
    return (each.key == kCordonTaint && !cordoned) || (each.key == kDrainingTaint && !claim.evicting);
  });
  // A faulty pool has no hash.
  const auto hash = hashes.find(claim.pool);
  if (hash == hashes.end()) return;
  const auto pool = mirror.pools.find(claim.pool);
  node.drifted = pool == mirror.pools.end() || pool->second.deleting || TemplateDiffers(object, hash->second);
}

std::map<std::string, std::string> ClaimsOfNodes(const Mirror& mirror, const std::vector<Node>& nodes) {
  std::vector<const Claim*> claims;
  for (const auto* objects : {&mirror.claims, &mirror.unreadable_claims}) {
    for (const auto& [name, object] : *objects) claims.push_back(&object.claim);
  }
  const std::vector<const Node*> paired = core::PairQuickly(nodes, claims);
  std::map<std::string, std::string> names;
  for (size_t i = 0; i < claims.size(); ++i) {
    if (paired[i] != nullptr) names[paired[i]->name] = claims[i]->name;
  }
  return names;
}

void SettleNodes(const Mirror& mirror, Reading& reading) {
  const std::map<std::string, std::string>& claims = reading.claims_of_nodes;
  for (Node& node : reading.snapshot.problem.nodes) {
    if (const auto claim = claims.find(node.name); claim != claims.end() && mirror.claims.contains(claim->second)) {
      ApplyClaim(mirror, mirror.claims.at(claim->second), reading.template_hashes, node);
      // It is about to be given this.
      if (!node.labels.contains(kInitializedLabel))
        node.labels.merge(ClassLabelOf(reading.snapshot.problem, mirror.claims.at(claim->second).claim.pool));
    }
    if (const auto change = mirror.last_pod_change.find(node.name); change != mirror.last_pod_change.end()) {
      node.last_pod_change = std::max(node.last_pod_change, change->second);
    }
  }
}

// A template that cannot be listed is not known to be missing, so its request waits.
void SoftenRequestFaults(const Mirror& mirror, Snapshot& snapshot) {
  for (auto& [key, request] : snapshot.requests) {
    request.fault = WithoutPlace(std::move(request.fault));
    for (const Outage& outage : mirror.outages) {
      if (request.fault.empty() || outage.kind->role != Role::kRequestTemplate) continue;
      request.fault = outage.why;
      request.valid_until = absl::InfiniteFuture();
    }
  }
}

}  // namespace

std::string KnownHome(const Reading& reading) {
  const Problem& problem = reading.snapshot.problem;
  if (!problem.home_region.empty()) return problem.home_region;
  for (const Node& node : problem.nodes) {
    if (reading.claims_of_nodes.contains(node.name)) continue;
    if (const std::string* region = FindLabel(node.labels, kRegionLabel)) return *region;
  }
  return "";
}

Labels LabelsOf(const Claim& claim) {
  Labels labels = {{kClaimLabel, claim.name}, {kNodePoolLabel, claim.pool}};
  if (claim.offerings.size() == 1) labels.merge(core::PlaceLabels(claim.offerings.front()));
  std::erase_if(labels, [](const auto& each) { return each.second.empty(); });
  labels.insert(claim.labels.begin(), claim.labels.end());
  return labels;
}

Labels ClassLabelOf(const Problem& problem, const std::string& pool) {
  const auto found = std::ranges::find(problem.pools, pool, &NodePool::name);
  if (found == problem.pools.end()) return {};
  for (const auto& [provider, kinds] : providers::kEach<&providers::Descriptor::node_class_kinds>) {
    for (const ImpliedLabel& each : found->implied_labels) {
      if (std::ranges::count(kinds, std::string_view(each.key), &providers::NodeClassKind::label) > 0)
        return {{each.key, ObjectNameOf(found->node_class)}};
    }
  }
  return {};
}

void CloseFaultyPools(Snapshot& snapshot) {
  for (NodePool& pool : snapshot.problem.pools) {
    if (!snapshot.faulty_pools.contains(pool.name)) continue;
    pool = {.name = pool.name};
    core::ClosePool(pool);
  }
}

absl::StatusOr<Reading> TakeReading(const Mirror& mirror, const Options& options, absl::Time now) {
  absl::StatusOr<Manifests> manifests = mirror.reader.Build({.policy = options.policy, .now = now});
  if (!manifests.ok()) return manifests.status();
  Reading reading{{.problem = std::move(manifests->problem), .cluster_id = std::move(manifests->cluster_id)}};
  Snapshot& snapshot = reading.snapshot;
  Problem& problem = snapshot.problem;
  if (!options.home_region.empty()) problem.home_region = options.home_region;
  for (const Outage& outage : mirror.outages) problem.settings.pause_disruption |= outage.PausesDisruption();
  if (!options.dry_run) AddMissingPools(mirror, problem);
  for (auto& [pool, why] : manifests->faulty_pools) snapshot.faulty_pools[pool] = WithoutPlace(std::move(why));
  for (const NodePool& pool : problem.pools) {
    if (std::string why = WhatPoolLacks(mirror, problem, pool); !why.empty())
      snapshot.faulty_pools.try_emplace(pool.name, std::move(why));
  }
  KeepClassNamesOfClaims(mirror, problem);
  snapshot.provider_generation = ProvidersGeneration(options);
  reading.claims_of_nodes = ClaimsOfNodes(mirror, problem.nodes);
  reading.template_hashes = TemplateHashes(snapshot);
  SettleNodes(mirror, reading);
  // With no pool, the requests may be Cluster Autoscaler's.
  if (!mirror.pools.empty()) snapshot.requests = std::move(manifests->requests);
  SoftenRequestFaults(mirror, snapshot);
  for (const auto& [name, object] : mirror.claims) snapshot.claims.push_back(object.claim);
  for (const auto& [name, object] : mirror.unreadable_claims) snapshot.unreadable_claims.push_back(name);
  // With no pool, the pending pods are not ours to serve.
  core::HidePending(problem, [&](const std::string& /*pod*/) { return mirror.pools.empty() && !options.dry_run; });
  return reading;
}

}  // namespace stowage::controller
