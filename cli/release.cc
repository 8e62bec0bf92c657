#include "cli/release.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "core/problem/pairing.h"
#include "fmt/format.h"
#include "kube/client/list.h"
#include "kube/controller/names.h"
#include "kube/controller/node_keeper.h"
#include "support/parallel/for_each.h"
#include "support/text/words.h"

namespace stowage::cli::release {
namespace {

using controller::ClaimObject;
using controller::NodeFacts;
using controller::PodFacts;
using document::Value;
using text::Json;
using Patch = std::optional<std::string>;

// A field that cannot be read must not keep an object from being released.
absl::Status ReadLeniently(std::string json, const std::function<void(Value)>& read) {
  return document::Parse("the API server's reply", std::move(json), [&](Value root) {
    read(root);
    root.TakeFault().IgnoreError();
  });
}

// A kind that the cluster lacks has no objects.
absl::Status ForEachObject(kube::Api& api, const kube::Resource& resource,
                           const std::function<void(const std::string& key, Value object)>& visit) {
  kube::Channel channel(api.link());
  absl::StatusOr<kube::Listing> listing = kube::List(channel, resource);
  if (absl::IsNotFound(listing.status()) && resource.group() == kube::kOwnGroup) return absl::OkStatus();
  if (!listing.ok()) {
    return absl::UnavailableError(
        fmt::format("cannot list the cluster's {}: {}", resource.plural, std::string(listing.status().message())));
  }
  absl::Status status;
  for (kube::ListedObject& each : listing->objects)
    status.Update(ReadLeniently(std::move(each.json), [&](Value object) { visit(each.key, object); }));
  return status;
}

std::string WithoutAnnotations(const std::string& resource_version, const std::vector<const char*>& keys) {
  Json annotations = Json::Object();
  for (const char* key : keys) annotations.Set(key, Json::Raw("null"));
  return Json::Object(
             {{"metadata", Json::Object({{"resourceVersion", resource_version}, {"annotations", annotations}})}})
      .text();
}

Patch NextNodePatch(const HeldNode& held, const NodeFacts& node) {
  // No pod should be let onto a machine that is ending, so its cordon becomes the user's.
  if ((held.doomed || node.deleting) && node.annotations.contains(kCordonedAnnotation))
    return WithoutAnnotations(node.resource_version, {kCordonedAnnotation});
  controller::NodeWish open;
  // A later controller adopts the node, and would drain it if its pool were missing or had changed.
  if (held.bought && !node.deleting && !node.annotations.contains(kDoNotDisruptAnnotation)) {
    open.annotations = {{kDoNotDisruptAnnotation, "true"}};
    open.labels = {{kReleasedLabel, "true"}};
  }
  if (Patch patch = controller::PatchFor(node, open)) return patch;
  if (!node.HasOurFinalizer()) return std::nullopt;
  return controller::WithoutOurFinalizer(node.finalizers, node.resource_version);
}

Patch NextPodPatch(const PodFacts& pod) {
  if (!pod.our_deletion_cost) return std::nullopt;
  std::vector<const char*> keys = {controller::kOurDeletionCostAnnotation};
  if (pod.deletion_cost == pod.our_deletion_cost) keys.push_back(controller::kDeletionCostAnnotation);
  return WithoutAnnotations(pod.resource_version, keys);
}

Patch NextClaimPatch(const ClaimObject& claim) {
  if (std::ranges::count(claim.finalizers, std::string_view(controller::kFinalizer)) == 0) return std::nullopt;
  return controller::WithoutOurFinalizer(claim.finalizers, claim.resource_version);
}

// Patches an object until it needs no more. Each patch fails if the object has changed since it was read.
template <typename Facts, typename NextPatch>
absl::Status PatchUntilDone(kube::Api& api, const std::string& path, Facts facts, Facts (*read)(Value),
                            const NextPatch& next_patch) {
  for (int attempt = 0; attempt < 10; ++attempt) {
    const Patch patch = next_patch(facts);
    if (!patch) return absl::OkStatus();
    absl::StatusOr<std::string> reply = api.Patch(path, *patch);
    if (absl::IsAborted(reply.status())) reply = api.Get(path);
    if (!reply.ok()) return reply.status();
    if (absl::Status status = ReadLeniently(*std::move(reply), [&](Value root) { facts = read(root); }); !status.ok())
      return status;
  }
  return absl::AbortedError("something keeps changing it");
}

absl::Status ReleaseNode(kube::Api& api, const HeldNode& held) {
  bool deleted_meanwhile = false;
  const auto next_patch = [&](const NodeFacts& node) {
    deleted_meanwhile = node.deleting && !held.facts.deleting;
    return deleted_meanwhile ? std::nullopt : NextNodePatch(held, node);
  };
  absl::Status status =
      PatchUntilDone(api, kube::kNodes.Path(held.name), held.facts, controller::ReadNodeFacts, next_patch);
  return deleted_meanwhile ? absl::AbortedError("it has just been deleted, and may still run pods") : status;
}

// The finalizer goes first. To a controller, a deleted claim that lingers is an order to drain its node.
absl::Status RemoveClaim(kube::Api& api, const ClaimObject& object) {
  const std::string path = kube::kNodeClaims.Path(object.claim.name);
  if (absl::Status status = PatchUntilDone(api, path, object, controller::ReadClaimObject, NextClaimPatch);
      !status.ok()) {
    return status;
  }
  return api.Delete(path, controller::OnlyIfUid(object.object_uid).text()).status();
}

// One that fails does not stop the rest, unless the server is out of reach.
absl::Status ChangeEach(std::string_view noun, const std::vector<std::string>& names,
                        const std::function<bool()>& alone, const std::function<absl::Status(size_t)>& change) {
  std::vector<absl::Status> results(names.size());
  std::atomic<bool> unreachable = false;
  parallel::ForEach(names.size(), /*threads=*/8, [&](size_t i) {
    if (unreachable || !alone()) {
      results[i] = absl::AbortedError("the API server or the Lease was lost");
    } else if (absl::Status status = change(i); !absl::IsNotFound(status)) {
      if (absl::IsUnavailable(status)) unreachable = true;
      results[i] = std::move(status);
    }
  });
  const auto failed = [](const absl::Status& each) { return !each.ok(); };
  const auto first = std::ranges::find_if(results, failed);
  if (first == results.end()) return absl::OkStatus();
  return absl::AbortedError(fmt::format("could not change {}, such as {}: {}",
                                        text::Counted(std::ranges::count_if(results, failed), noun),
                                        names[first - results.begin()], std::string(first->message())));
}

bool IsDoomed(const Claim& claim) {
  return claim.phase == ClaimPhase::kTerminating || claim.cause == RemovalCause::kInterrupted;
}

void PairClaims(std::vector<HeldNode>& nodes, Holdings& holdings) {
  std::vector<Node> plain;
  plain.reserve(nodes.size());
  for (const HeldNode& each : nodes) {
    plain.push_back({.name = each.name,
                     .labels = each.facts.labels,
                     .state = each.facts.ready ? NodeState::kReady : NodeState::kUnhealthy,
                     .provider_id = each.facts.provider_id});
  }
  std::vector<const Claim*> claims;
  for (const ClaimObject& each : holdings.claims) {
    if (!core::IsOnlyARecord(each.claim)) claims.push_back(&each.claim);
  }
  const std::vector<const Node*> paired = core::NodeFinder(plain).Pair(claims);
  for (size_t i = 0; i < claims.size(); ++i) {
    const Claim& claim = *claims[i];
    HeldMachine machine{.claim = claim.name, .id = claim.machine_id, .doomed = IsDoomed(claim)};
    if (!claim.offerings.empty()) machine.offering = claim.offerings.front();
    if (paired[i] != nullptr) {
      HeldNode& node = nodes[paired[i] - plain.data()];
      node.bought = true;
      node.doomed = machine.doomed;
      if (!node.facts.deleting) machine.node = node.name;
      if (machine.id.empty()) machine.id = node.facts.provider_id;
    }
    holdings.machines.push_back(std::move(machine));
  }
}

// As after a restore, or a run that got half way.
void AddUnclaimed(HeldNode& node, Holdings& holdings) {
  const Labels& labels = node.facts.labels;
  if (node.bought || (!labels.contains(kClaimLabel) && !node.facts.HasOurFinalizer())) return;
  node.bought = true;
  const auto label = [&](const char* key) { return labels.contains(key) ? labels.at(key) : ""; };
  holdings.machines.push_back({.node = node.facts.deleting ? "" : node.name,
                               .id = node.facts.provider_id,
                               .offering = {.instance_type = label(kInstanceTypeLabel),
                                            .region = label(kRegionLabel),
                                            .zone = label(kZoneLabel),
                                            .capacity_type = label(kCapacityTypeLabel)}});
}

}  // namespace

absl::StatusOr<Holdings> FindHoldings(kube::Api& api) {
  Holdings holdings;
  std::vector<HeldNode> nodes;
  std::set<std::string> nodes_at_work;
  absl::Status status = ForEachObject(api, kube::kNodeClaims, [&](const std::string& name, Value object) {
    for (const std::string& finalizer : holdings.claims.emplace_back(controller::ReadClaimObject(object)).finalizers) {
      if (finalizer == controller::kFinalizer) continue;
      holdings.obstacles.push_back(
          fmt::format("the NodeClaim {} has the finalizer {}, which is not Stowage's; remove it", name, finalizer));
    }
  });
  if (!status.ok()) return status;
  status = ForEachObject(api, kube::kNodes, [&](const std::string& name, Value object) {
    nodes.push_back({name, controller::ReadNodeFacts(object)});
  });
  if (!status.ok()) return status;
  status = ForEachObject(api, kube::kPods, [&](const std::string& key, Value object) {
    PodFacts pod = controller::ReadPodFacts(object);
    if (!pod.daemon && !pod.finished) nodes_at_work.insert(pod.node);
    const bool ours = object["metadata"]["labels"]["app.kubernetes.io/name"].Text() == "stowage";
    if (ours && !pod.replica_set.empty() && !pod.terminating && !pod.finished) holdings.controller_pods.push_back(key);
    if (pod.our_deletion_cost) holdings.costed_pods.emplace(key, std::move(pod));
  });
  if (!status.ok()) return status;

  PairClaims(nodes, holdings);
  for (HeldNode& node : nodes) {
    AddUnclaimed(node, holdings);
    if (node.facts.deleting && node.facts.HasOurFinalizer() && node.facts.ready && nodes_at_work.contains(node.name)) {
      holdings.obstacles.push_back(
          fmt::format("the node {0} has been deleted, and only Stowage's finalizer keeps its pods; move them with "
                      "`kubectl drain {0} --ignore-daemonsets`",
                      node.name));
    }
    if (NextNodePatch(node, node.facts)) holdings.nodes.push_back(std::move(node));
  }
  return holdings;
}

absl::Status Release(kube::Api& api, const Holdings& holdings, const std::function<bool()>& alone) {
  std::vector<std::string> nodes(holdings.nodes.size());
  std::ranges::transform(holdings.nodes, nodes.begin(), &HeldNode::name);
  std::vector<std::string> pods(holdings.costed_pods.size());
  std::ranges::transform(holdings.costed_pods, pods.begin(), [](const auto& entry) { return entry.first; });
  std::vector<std::string> claims(holdings.claims.size());
  std::ranges::transform(holdings.claims, claims.begin(), [](const ClaimObject& each) { return each.claim.name; });

  absl::Status status = ChangeEach("node", nodes, alone, [&](size_t i) { return ReleaseNode(api, holdings.nodes[i]); });
  status.Update(ChangeEach("pod", pods, alone, [&](size_t i) {
    return PatchUntilDone(api, kube::kPods.Path(pods[i]), holdings.costed_pods.at(pods[i]), controller::ReadPodFacts,
                          NextPodPatch);
  }));
  if (!status.ok()) return status;
  return ChangeEach("claim", claims, alone, [&](size_t i) { return RemoveClaim(api, holdings.claims[i]); });
}

}  // namespace stowage::cli::release
