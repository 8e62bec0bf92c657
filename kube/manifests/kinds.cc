#include "kube/manifests/kinds.h"

namespace stowage::manifests {
namespace {

constexpr bool kNamespaced = true;
constexpr bool kClusterWide = false;

struct KnownKind {
  std::string_view kind;
  std::string_view group;
  bool namespaced;
  KindReader* read;
};

// An object with no apiVersion takes the first entry of its kind.
constexpr KnownKind kKnownKinds[] = {
    {"Pod", "", kNamespaced, ReadPod},
    {"Deployment", "apps", kNamespaced, ReadWorkload},
    {"ReplicaSet", "apps", kNamespaced, ReadWorkload},
    {"StatefulSet", "apps", kNamespaced, ReadWorkload},
    {"Job", "batch", kNamespaced, ReadWorkload},
    {"PodTemplate", "", kNamespaced, ReadWorkload},
    {"DaemonSet", "apps", kNamespaced, ReadDaemonSet},
    {"Node", "", kClusterWide, ReadNode},
    {"Namespace", "", kClusterWide, ReadNamespace},
    {"LimitRange", "", kNamespaced, ReadLimitRange},
    {"PriorityClass", "scheduling.k8s.io", kClusterWide, ReadPriorityClass},
    {"RuntimeClass", "node.k8s.io", kClusterWide, ReadRuntimeClass},
    {"PersistentVolumeClaim", "", kNamespaced, ReadClaim},
    {"PersistentVolume", "", kClusterWide, ReadPersistentVolume},
    {"StorageClass", "storage.k8s.io", kClusterWide, ReadStorageClass},
    {"CSINode", "storage.k8s.io", kClusterWide, ReadCsiNode},
    {"PodDisruptionBudget", "policy", kNamespaced, ReadPodDisruptionBudget},
    {"PodGroup", kKubernetesGroups, kNamespaced, ReadPodGroup},
    {"PodGroup", kVolcanoGroups, kNamespaced, ReadPodGroup},
    {"PodGroup", kCoschedulingGroups, kNamespaced, ReadPodGroup},
    {"CapacityBuffer", "autoscaling.x-k8s.io", kNamespaced, ReadCapacityBuffer},
    {"NodePool", "stowage.dev", kClusterWide, ReadNodePool},
    {"NodePool", "karpenter.sh", kClusterWide, ReadNodePool},
    {"Provisioner", "karpenter.sh", kClusterWide, ReadProvisioner},
    {"NodeClaim", "karpenter.sh", kClusterWide, ReadNodeClaim},
    {"NodeClaim", "stowage.dev", kClusterWide, ReadNodeClaim},
    {"NodeOverlay", "karpenter.sh", kClusterWide, ReadNodeOverlay},
    {"NodeOverlay", "stowage.dev", kClusterWide, ReadNodeOverlay},
    {"EC2NodeClass", "karpenter.k8s.aws", kClusterWide, ReadAwsNodeClass},
    {"AWSNodeTemplate", "karpenter.k8s.aws", kClusterWide, ReadAwsNodeClass},
    {"AKSNodeClass", "karpenter.azure.com", kClusterWide, ReadAzureNodeClass},
    {"Quota", "stowage.dev", kClusterWide, ReadQuota},
    {"Settings", "stowage.dev", kClusterWide, ReadSettings},
};

// Kubernetes has moved kinds among its own groups, whose names have no dot.
bool IsBuiltIn(std::string_view group) { return group.find('.') == std::string_view::npos; }

const KnownKind* FindKind(const Meta& meta) {
  for (const KnownKind& each : kKnownKinds) {
    if (each.kind != meta.kind) continue;
    if (meta.version.empty() || each.group == meta.group || (IsBuiltIn(each.group) && IsBuiltIn(meta.group)))
      return &each;
  }
  return nullptr;
}

// The API server leaves the kind off the items of a PodList.
std::string_view ItemKind(std::string_view list_kind) { return list_kind.substr(0, list_kind.rfind("List")); }

bool HoldsContainers(Value value, int levels) {
  if (levels == 0 || (!value.is_map() && !value.is_list())) return false;
  for (const Value child : value.is_map() ? value.Fields() : value.Items()) {
    if ((child.key() == "containers" && child.is_list()) || HoldsContainers(child, levels - 1)) return true;
  }
  return false;
}

void WarnOfSkipped(Value object, const Meta& meta) {
  if (HoldsContainers(object["spec"], 8)) {
    object.Warn("is skipped, though it holds a pod template; list its Pods to plan for them");
  }
  for (const KnownKind& each : kKnownKinds) {
    const bool same_group = each.group == meta.group;
    const bool near_group = IsBuiltIn(meta.group) || !document::Suggestion(meta.group, {each.group}).empty();
    if (each.kind == meta.kind && near_group) {
      object["apiVersion"].Warn(fmt::format("is not of the group {}, so the object is skipped", each.group));
      return;
    }
    if (const std::string hint = same_group ? document::Suggestion(meta.kind, {each.kind}) : ""; !hint.empty()) {
      object["kind"].Warn("is not known, so the object is skipped" + hint);
      return;
    }
  }
  if (meta.group == "stowage.dev") object["kind"].Warn("is not known, so the object is skipped");
}

}  // namespace

bool Dispatcher::TakeItem(Value item, Value list) {
  const std::string_view kind = list["kind"].Text();
  if (!item.is_map() || !(kind.empty() || kind.ends_with("List"))) return false;
  if (!item["kind"] && (kind.empty() || !list["apiVersion"])) return false;
  Read(item, ItemKind(kind), list["apiVersion"].Text());
  return true;
}

void Dispatcher::Read(Value object, std::string_view list_kind, std::string_view list_api_version) {
  if (!object || object.failed()) return;
  if (object.is_list()) {
    for (const Value item : object.Items()) Read(item, list_kind, list_api_version);
    return;
  }
  object.SetSubject("");
  if (!object.is_map()) {
    object.FailExpecting("a Kubernetes object");
    return;
  }
  const std::string_view kind = object["kind"].Text(list_kind);
  const std::string_view api_version = object["apiVersion"].Text(object["kind"] ? "" : list_api_version);
  if (object["items"].is_list() && (kind.empty() || kind.ends_with("List"))) {
    for (const Value item : object["items"].Items()) Read(item, ItemKind(kind), api_version);
  } else if (!kind.empty()) {
    ReadObject(object, kind, api_version);
  } else if (object["metadata"] && object["spec"]) {
    object["kind"].Required();
  } else if (!object.Fields().empty()) {
    object.Warn("has no kind, so it is skipped");
  }
}

std::string Dispatcher::NameOf(Value metadata) {
  if (metadata["name"].Text().empty() && metadata["generateName"]) {
    return fmt::format("{}new{}", ReadName(metadata["generateName"]), ++generated_names_);
  }
  return ReadName(metadata["name"].Required());
}

void Dispatcher::ReadObject(Value object, std::string_view kind, std::string_view api_version) {
  if (kind.ends_with("List") && !object["spec"]) return;  // an empty one
  const size_t slash = api_version.find('/');
  Meta meta{.kind = kind,
            .group = slash == std::string_view::npos ? "" : api_version.substr(0, slash),
            .version = slash == std::string_view::npos ? api_version : api_version.substr(slash + 1)};
  ++kinds_[std::string(kind)];
  const Value metadata = object["metadata"];
  const KnownKind* known = FindKind(meta);
  if (known == nullptr) {
    const bool named = metadata.is_map() && metadata["name"].is_scalar();
    object.SetSubject(named ? fmt::format("{} {}", kind, metadata["name"].Verbatim()) : std::string(kind));
    WarnOfSkipped(object, meta);
    return;
  }
  object.SetSubject(std::string(kind));
  meta.group = known->group;
  meta.name = NameOf(metadata);
  if (known->namespaced) meta.namespace_name = ReadName(metadata["namespace"], "default");
  meta.deleting = static_cast<bool>(metadata["deletionTimestamp"]);
  object.SetSubject(fmt::format("{} {}", kind, meta.Key()));
  if (meta.group == "stowage.dev" && !IsOneOf(meta.version, {"", "v1"})) {
    object["apiVersion"].FailExpecting("stowage.dev/v1");
  }
  WarnOfNearMisses(object, {"spec", "status"});
  WarnOfNearMisses(metadata, {"namespace", "labels", "annotations"});
  known->read(object, meta, objects_);
}

}  // namespace stowage::manifests
