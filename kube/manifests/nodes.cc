// Nodes, and the NodeClaims that say more about them.
#include <set>

#include "kube/kinds/names.h"
#include "kube/manifests/join.h"
#include "kube/manifests/startup_taints.h"
#include "support/text/escape.h"

namespace stowage::manifests {
namespace {

// Only in the problem, on a node whose free room is not known.
constexpr char kUnreadableTaint[] = "stowage.dev/unreadable";

bool HasTaint(const Node& node, Words keys) {
  return std::ranges::any_of(node.taints, [&](const Taint& each) { return IsOneOf(each.key, keys); });
}

std::string_view LabelOf(const Node& node, std::string_view key) {
  const std::string* value = FindLabel(node.labels, key);
  return value == nullptr ? std::string_view() : *value;
}

// What a Node and a NodeClaim spell alike.
Node ReadMachine(Value object, const Meta& meta, std::string_view provider_id) {
  const Value metadata = object["metadata"];
  const Value annotations = metadata["annotations"];
  Node node{.name = meta.name,
            .labels = metadata["labels"].StringMap(),
            .taints = ReadTaints(object["spec"]["taints"]),
            .capacity = object["status"]["capacity"].Amounts(),
            .allocatable = object["status"]["allocatable"].Amounts(),
            .offering_id = annotations["stowage.dev/offering-id"].String(),
            .created = metadata["creationTimestamp"].Time(),
            .provider_id = std::string(provider_id)};
  // The controller closes a node only while it steers pods to it, which is no obstacle to a plan.
  std::erase_if(node.taints, [](const Taint& each) { return each.key == kSteeringTaint; });
  if (node.allocatable.empty()) node.allocatable = node.capacity;
  if (node.capacity.empty()) node.capacity = node.allocatable;
  if (const Value price = annotations["stowage.dev/price-per-hour"]) node.price_per_hour = price.Dollars();
  for (const char* key : {kDoNotDisruptAnnotation, "karpenter.sh/do-not-consolidate",
                          "cluster-autoscaler.kubernetes.io/scale-down-disabled"}) {
    node.do_not_disrupt = node.do_not_disrupt || AsksToStay(annotations[key]);
  }
  if (meta.deleting) {
    node.state = NodeState::kDeleting;
    node.state_since = metadata["deletionTimestamp"].Time();
  }
  AddCanonicalLabels(node.labels);
  AddCloudLabels(provider_id, node.labels);
  return node;
}

// A stowage.dev NodeClaim keeps in its spec what Karpenter's keeps in its metadata and status.
void ReadOwnClaim(Value spec, Value status, NodeClaim& claim) {
  Node& node = claim.node;
  node.labels.merge(spec["labels"].StringMap());
  node.labels.emplace(kNodePoolLabel, spec["pool"].Text());
  node.capacity = spec["expected"]["capacity"].Amounts();
  node.allocatable = spec["expected"]["allocatable"].Amounts();
  if (const document::Children offerings = spec["offerings"].Items(); !offerings.empty()) {
    const Value first = *offerings.begin();
    node.offering_id = first["id"].String();
    for (const auto& [label, field] : {std::pair{kInstanceTypeLabel, "instanceType"},
                                       {kRegionLabel, "region"},
                                       {kZoneLabel, "zone"},
                                       {kCapacityTypeLabel, "capacityType"}}) {
      if (!first[field].Text().empty()) node.labels.emplace(label, first[field].Text());
    }
  }
  const std::string_view phase = status["phase"].Text();
  claim.initialized = !IsOneOf(phase, {"", "Launching", "Booting"});
  node.drifted |= status["atRisk"].Bool();
  if (IsOneOf(phase, {"Draining", "Terminating"})) {
    node.state = NodeState::kDeleting;
    node.state_since = status["phaseSince"].Time();
  }
}

// A pool's node that is not marked as initialised is booting if anything shows that it is still on its way.
void MarkIfBooting(const StartupTaints& startup, const NodeRecord& record, const NodeClaim* claim, Node& node) {
  if (!node.labels.contains(kNodePoolLabel) || record.unreachable || node.state > NodeState::kUnhealthy) return;
  if (SaysTrue(LabelOf(node, "karpenter.sh/initialized")) || SaysTrue(LabelOf(node, kInitializedLabel))) return;
  if (claim != nullptr && claim->initialized) return;
  const size_t dropped = startup.Drop(claim, node);
  if (dropped > 0 || claim != nullptr || node.state == NodeState::kUnhealthy ||
      SaysTrue(LabelOf(node, kKarpenterRegisteredLabel))) {
    node.state = NodeState::kBooting;
    node.state_since = node.created;
  }
}

void ApplyClaim(const NodeClaim& claim, Node& node) {
  node.labels.insert(claim.node.labels.begin(), claim.node.labels.end());
  if (claim.node.created != absl::InfinitePast()) node.created = claim.node.created;
  if (node.offering_id.empty()) node.offering_id = claim.node.offering_id;
  if (!node.price_per_hour) node.price_per_hour = claim.node.price_per_hour;
  node.last_pod_change = claim.node.last_pod_change;
  node.drifted = claim.node.drifted;
  node.expire_after = claim.node.expire_after;
  node.termination_grace_period = claim.node.termination_grace_period;
  node.do_not_disrupt = node.do_not_disrupt || claim.node.do_not_disrupt;
  if (claim.node.state == NodeState::kDeleting && node.state != NodeState::kDeleting) {
    node.state = NodeState::kDeleting;
    node.state_since = claim.node.state_since;
  }
}

// Until it registers, a node may lack the taints and resources that its claim promises.
void ApplyPromises(const NodeClaim& claim, Node& node) {
  for (const Taint& taint : claim.node.taints) AddOnce(taint, node.taints);
  for (const auto& [name, amount] : claim.node.allocatable) {
    if (node.allocatable.Get(name) > Quantity()) continue;
    node.allocatable[name] = amount;
    node.capacity[name] = std::max(amount, claim.node.capacity.Get(name));
  }
}

// For a node of which too little is known to end it by choice.
void Hold(Node& node) {
  node.do_not_disrupt = true;
  node.expire_after = absl::InfiniteDuration();
  if (node.state == NodeState::kUnhealthy) node.state_since = absl::InfiniteFuture();  // so repair is never due
}

NodeRecord NodeRecordOf(Value object, const Meta& meta) {
  NodeRecord record{.node = ReadMachine(object, meta, object["spec"]["providerID"].Text()),
                    .discards_volumes = SaysTrue(object["metadata"]["annotations"][kDiscardVolumesAnnotation].Text())};
  Node& node = record.node;
  for ([[maybe_unused]] const Value volume : object["status"]["volumesAttached"].Items()) ++node.attached_volumes;
  if (object["spec"]["unschedulable"].Bool() && !HasTaint(node, {kCordonTaint})) node.taints.push_back({kCordonTaint});
  if (object["metadata"]["annotations"][kCordonedAnnotation]) {
    std::erase_if(node.taints, [](const Taint& each) { return each.key == kCordonTaint; });
  }
  const Value ready = FindCondition(object, "Ready");
  record.not_ready = ready && !ConditionHolds(object, "Ready");
  if (meta.deleting ||
      HasTaint(node, {"karpenter.sh/disrupted", "karpenter.sh/disruption", "ToBeDeletedByClusterAutoscaler"})) {
    node.state = NodeState::kDeleting;
  } else if (HasInterruptionTaint(node) || HasInterruptionCondition(object)) {
    node.state = NodeState::kInterrupted;
  } else if (ready) {
    node.state = record.not_ready ? NodeState::kUnhealthy : NodeState::kReady;
    node.state_since = ready["lastTransitionTime"].Time();
    record.unreachable = ready["status"].Text() == "Unknown";
  }
  return record;
}

NodeClaim NodeClaimOf(Value object, const Meta& meta) {
  const Value spec = object["spec"];
  const Value status = object["status"];
  NodeClaim claim{.node = ReadMachine(object, meta, status["providerID"].Text()),
                  .node_name = status["nodeName"].String(),
                  .startup_taints = ReadTaints(spec["startupTaints"]),
                  .initialized = ConditionHolds(object, "Initialized")};
  if (spec["expireAfter"]) claim.node.expire_after = spec["expireAfter"].Duration(absl::InfiniteDuration());
  // A claim that records the one records both.
  if (spec["expireAfter"] || spec["terminationGracePeriod"]) {
    claim.node.termination_grace_period = spec["terminationGracePeriod"].Duration(absl::InfiniteDuration());
  }
  claim.node.last_pod_change = status["lastPodEventTime"].Time();
  claim.node.drifted = ConditionHolds(object, "Drifted");
  if (!meta.deleting) {
    claim.node.state = NodeState::kBooting;
    claim.node.state_since = claim.node.created;
  }
  if (meta.own() && spec["pool"]) ReadOwnClaim(spec, status, claim);
  return claim;
}

void ReadNode(Value object, const Meta& meta, Objects& objects) {
  objects.nodes.Put(object, meta.name, NodeRecordOf(object, meta));
}

void SalvageNode(Value object, const Meta& meta, Objects& objects, Fault& /*fault*/) {
  NodeRecord record = NodeRecordOf(object, meta);
  record.unreadable = true;
  if (const NodeRecord* last = objects.nodes.Find(meta.name)) {
    if (record.node.provider_id.empty()) record.node.provider_id = last->node.provider_id;
    record.node.labels.insert(last->node.labels.begin(), last->node.labels.end());
  }
  objects.nodes.Set(meta.name, std::move(record));
}

void ReadNodeClaim(Value object, const Meta& meta, Objects& objects) {
  objects.node_claims.Put(object, meta.name, NodeClaimOf(object, meta));
}

void SalvageNodeClaim(Value object, const Meta& meta, Objects& objects, Fault& /*fault*/) {
  const NodeClaim* last = objects.node_claims.Find(meta.name);
  NodeClaim claim = NodeClaimOf(object, meta);
  if (last != nullptr && claim.node.provider_id.empty() && claim.node_name.empty()) claim = *last;
  claim.unreadable = true;
  objects.node_claims.Set(meta.name, std::move(claim));
}

}  // namespace

std::vector<Node> JoinNodes(const Objects& objects, Joining how, Warnings& warnings) {
  std::map<std::string_view, const NodeClaim*> by_provider_id;
  std::map<std::string_view, const NodeClaim*> by_node_name;
  for (const NodeClaim& claim : objects.node_claims) {
    if (!claim.node.provider_id.empty()) by_provider_id[claim.node.provider_id] = &claim;
    by_node_name[claim.node_name.empty() ? claim.node.name : claim.node_name] = &claim;
  }
  std::unordered_map<std::string_view, absl::Time> last_start;
  std::set<std::string_view> with_unreadable_pods;
  for (const PodRecord& record : objects.pods) {
    if (record.unreadable) with_unreadable_pods.insert(record.pod.node);
    if (record.started == absl::InfinitePast() || record.finished) continue;
    absl::Time& last = last_start.try_emplace(record.pod.node, record.started).first->second;
    last = std::max(last, record.started);
  }

  const StartupTaints startup(objects, how);
  std::vector<Node> nodes;
  std::set<const NodeClaim*> registered;
  for (const NodeRecord& record : objects.nodes) {
    Node& node = nodes.emplace_back(record.node);
    const NodeClaim* claim = nullptr;
    if (const auto found = by_node_name.find(node.name); found != by_node_name.end()) claim = found->second;
    if (const auto found = by_provider_id.find(node.provider_id); found != by_provider_id.end()) claim = found->second;
    if (claim != nullptr) ApplyClaim(*claim, node);
    registered.insert(claim);
    MarkIfBooting(startup, record, claim, node);
    if (claim != nullptr && node.state == NodeState::kBooting) {
      ApplyPromises(*claim, node);
      startup.Drop(claim, node);
    }
    if (node.allocatable.empty() && !record.unreadable && node.state != NodeState::kBooting) {
      warnings.Add(
          fmt::format("Node {}: has no status.allocatable, so it has room for nothing", text::Excerpt(node.name)));
    }
    if (const Resources* limits = objects.attach_limits.Find(node.name)) node.allocatable.Override(*limits);
    if (node.last_pod_change == absl::InfinitePast()) {
      const auto started = last_start.find(node.name);
      node.last_pod_change = started == last_start.end() ? node.created : std::max(node.created, started->second);
    }
    node.not_ready = record.not_ready && (node.state == NodeState::kDeleting || node.state == NodeState::kInterrupted);
    const bool room_unknown = record.unreadable || with_unreadable_pods.contains(node.name);
    if (room_unknown || (claim != nullptr && claim->unreadable)) Hold(node);
    if (room_unknown) {
      node.taints.push_back({kUnreadableTaint});
      node.allocatable[kPods] = Quantity();  // for pods that tolerate everything
    }
    if (record.unreadable) node.allocatable = {};
  }
  AddLocalVolumes(objects, nodes);
  for (const NodeClaim& claim : objects.node_claims) {
    if (registered.contains(&claim) || claim.unreadable) continue;
    if (claim.node.provider_id.empty() || claim.node.state != NodeState::kBooting) continue;
    if (claim.node_name.empty() && objects.nodes.Find(claim.node.name) == nullptr) {
      startup.Drop(&claim, nodes.emplace_back(claim.node));
    } else {
      warnings.Add(
          fmt::format("NodeClaim {}: its Node is not in the input, so it is left out", text::Excerpt(claim.node.name)));
    }
  }
  return nodes;
}

extern const Reader kNodeReader = {ReadNode, kIn<&Objects::nodes>, SalvageNode};
extern const Reader kNodeClaimReader = {ReadNodeClaim, kIn<&Objects::node_claims>, SalvageNodeClaim};

}  // namespace stowage::manifests
