#include "kube/controller/facts.h"

#include <algorithm>

#include "kube/controller/names.h"

namespace stowage::controller {
namespace {

using document::Value;

Value ConditionOf(Value object, std::string_view type) { return object["status"]["conditions"].ItemWith("type", type); }

std::string PinnedNode(Value affinity) {
  for (const Value term : affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"].Items()) {
    for (const Value field : term["matchFields"].Items()) {
      if (const std::vector<std::string> names = field["values"].Strings(); !names.empty()) return names.front();
    }
  }
  return "";
}

std::optional<std::string> AnnotationOf(Value metadata, std::string_view key) {
  const Value value = metadata["annotations"][key];
  return value ? std::optional(value.String()) : std::nullopt;
}

}  // namespace

bool PodFacts::Tolerates(const std::string& claim) const { return std::ranges::count(tolerated_claims, claim) > 0; }

bool NodeFacts::HasTaint(std::string_view key, std::string_view effect) const {
  return std::any_of(taints.begin(), taints.end(),
                     [&](const RawTaint& each) { return each.key == key && each.effect == effect; });
}

bool NodeFacts::HasOurFinalizer() const { return std::count(finalizers.begin(), finalizers.end(), kFinalizer) > 0; }

bool NodeFacts::closed() const {
  return HasTaint(kSteeringTaint, "NoSchedule") || (unschedulable && annotations.contains(kCordonedAnnotation));
}

PodFacts ReadPodFacts(Value pod) {
  const Value metadata = pod["metadata"];
  const Value spec = pod["spec"];
  const std::string_view phase = pod["status"]["phase"].Text();
  PodFacts facts{.uid = metadata["uid"].String(),
                 .resource_version = metadata["resourceVersion"].String(),
                 .node = spec["nodeName"].String(),
                 .nominated_node = pod["status"]["nominatedNodeName"].String(),
                 .deletion_cost = AnnotationOf(metadata, kDeletionCostAnnotation),
                 .our_deletion_cost = AnnotationOf(metadata, kOurDeletionCostAnnotation),
                 .created = metadata["creationTimestamp"].Time(),
                 .default_scheduler = spec["schedulerName"].Text("default-scheduler") == "default-scheduler",
                 .gated = !spec["schedulingGates"].Items().empty(),
                 .claims_devices = !spec["resourceClaims"].Items().empty(),
                 .unschedulable = ConditionOf(pod, "PodScheduled")["reason"].Text() == "Unschedulable",
                 .terminating = static_cast<bool>(metadata["deletionTimestamp"]),
                 .finished = phase == "Succeeded" || phase == "Failed"};
  for (const Value owner : metadata["ownerReferences"].Items()) {
    facts.daemon |= owner["kind"].Text() == "DaemonSet" || owner["kind"].Text() == "Node";
    if (owner["kind"].Text() == "ReplicaSet" && owner["controller"].Bool()) facts.replica_set = owner["uid"].String();
  }
  for (const Value toleration : spec["tolerations"].Items()) {
    if (!facts.pending()) break;
    facts.tolerations.push_back(toleration.Json());
    if (toleration["key"].Text() == kSteeringTaint) facts.tolerated_claims.push_back(toleration["value"].String());
  }
  if (facts.daemon) facts.daemon_node = PinnedNode(spec["affinity"]["nodeAffinity"]);
  const std::string in_namespace = metadata["namespace"].String() + '/';
  for (const Value volume : spec["volumes"].Items()) {
    if (const Value claim = volume["persistentVolumeClaim"]) {
      facts.volume_claims.push_back(in_namespace + claim["claimName"].String());
    } else if (volume["ephemeral"]) {
      facts.volume_claims.push_back(in_namespace + metadata["name"].String() + '-' + volume["name"].String());
    }
  }
  return facts;
}

NodeFacts ReadNodeFacts(Value node) {
  const Value metadata = node["metadata"];
  NodeFacts facts{.uid = metadata["uid"].String(),
                  .resource_version = metadata["resourceVersion"].String(),
                  .provider_id = node["spec"]["providerID"].String(),
                  .labels = metadata["labels"].StringMap(),
                  .annotations = metadata["annotations"].StringMap(),
                  .finalizers = metadata["finalizers"].Strings(),
                  .unschedulable = node["spec"]["unschedulable"].Bool(),
                  .deleting = static_cast<bool>(metadata["deletionTimestamp"]),
                  .ready = ConditionOf(node, "Ready")["status"].Text() == "True"};
  for (const Value taint : node["spec"]["taints"].Items())
    facts.taints.push_back({taint["key"].String(), taint["value"].String(), taint["effect"].String(), taint.Json()});
  return facts;
}

PoolFacts ReadPoolFacts(Value pool) {
  const Value metadata = pool["metadata"];
  const Value node_template = pool["spec"]["template"];
  const Value node_spec = node_template["spec"];
  const Value ready = ConditionOf(pool, "Ready");
  PoolFacts facts{.uid = metadata["uid"].String(),
                  .generation = metadata["generation"].Int(),
                  .deleting = static_cast<bool>(metadata["deletionTimestamp"]),
                  .failing = ready["status"].Text() == "False",
                  .node_class = node_spec["nodeClassRef"]["name"].String(),
                  .node_class_kind = node_spec["nodeClassRef"]["kind"].String(),
                  .node_annotations = node_template["metadata"]["annotations"].StringMap(),
                  .conditions = ReadConditions(pool)};
  for (const Value amount : pool["status"]["resources"].Fields()) facts.listed_resources.emplace_back(amount.key());
  return facts;
}

RequestFacts ReadRequestFacts(Value request) {
  const Value metadata = request["metadata"];
  return {metadata["uid"].String(), metadata["resourceVersion"].String(), metadata["generation"].Int(),
          ReadConditions(request)};
}

}  // namespace stowage::controller
