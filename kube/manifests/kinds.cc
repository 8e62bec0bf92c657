#include "kube/manifests/kinds.h"

#include <cctype>

namespace stowage::manifests {
namespace {

constexpr bool kNamespaced = true;
constexpr bool kClusterWide = false;

struct KnownKind {
  std::string_view kind;
  std::string_view group;
  bool namespaced;
  KindReader* read;
  void (*forget)(const Meta& meta, Objects& objects);
};

template <auto kTable>
void ForgetIn(const Meta& meta, Objects& objects) {
  (objects.*kTable).Erase(meta.Key());
}
void ForgetWorkload(const Meta& meta, Objects& objects) {
  objects.workloads.Erase(WorkloadKey(meta.namespace_name, {std::string(meta.kind), meta.name}));
}
void ForgetPodGroup(const Meta& meta, Objects& objects) {
  objects.pod_groups.Erase(fmt::format("{}/{}", meta.group, meta.Key()));
}
void ForgetAwsNodeClass(const Meta& meta, Objects& objects) { objects.node_classes.Erase("aws/" + meta.name); }
void ForgetAzureNodeClass(const Meta& meta, Objects& objects) { objects.node_classes.Erase("azure/" + meta.name); }

// An object with no apiVersion takes the first entry of its kind.
constexpr KnownKind kKnownKinds[] = {
    {"Pod", "", kNamespaced, ReadPod, ForgetIn<&Objects::pods>},
    {"Deployment", "apps", kNamespaced, ReadWorkload, ForgetWorkload},
    {"ReplicaSet", "apps", kNamespaced, ReadWorkload, ForgetWorkload},
    {"StatefulSet", "apps", kNamespaced, ReadWorkload, ForgetWorkload},
    {"Job", "batch", kNamespaced, ReadWorkload, ForgetWorkload},
    {"PodTemplate", "", kNamespaced, ReadWorkload, ForgetWorkload},
    {"DaemonSet", "apps", kNamespaced, ReadDaemonSet, ForgetIn<&Objects::daemon_sets>},
    {"Node", "", kClusterWide, ReadNode, ForgetIn<&Objects::nodes>},
    {"Namespace", "", kClusterWide, ReadNamespace, ForgetIn<&Objects::namespaces>},
    {"LimitRange", "", kNamespaced, ReadLimitRange, ForgetIn<&Objects::limit_ranges>},
    {"PriorityClass", "scheduling.k8s.io", kClusterWide, ReadPriorityClass, ForgetIn<&Objects::priority_classes>},
    {"RuntimeClass", "node.k8s.io", kClusterWide, ReadRuntimeClass, ForgetIn<&Objects::runtime_classes>},
    {"PersistentVolumeClaim", "", kNamespaced, ReadClaim, ForgetIn<&Objects::claims>},
    {"PersistentVolume", "", kClusterWide, ReadPersistentVolume, ForgetIn<&Objects::volumes>},
    {"StorageClass", "storage.k8s.io", kClusterWide, ReadStorageClass, ForgetIn<&Objects::storage_classes>},
    {"CSINode", "storage.k8s.io", kClusterWide, ReadCsiNode, ForgetIn<&Objects::attach_limits>},
    {"PodDisruptionBudget", "policy", kNamespaced, ReadPodDisruptionBudget, ForgetIn<&Objects::budgets>},
    {"PodGroup", kKubernetesGroups, kNamespaced, ReadPodGroup, ForgetPodGroup},
    {"PodGroup", kVolcanoGroups, kNamespaced, ReadPodGroup, ForgetPodGroup},
    {"PodGroup", kCoschedulingGroups, kNamespaced, ReadPodGroup, ForgetPodGroup},
    {"CapacityBuffer", "autoscaling.x-k8s.io", kNamespaced, ReadCapacityBuffer, ForgetIn<&Objects::buffers>},
    {"NodePool", "stowage.dev", kClusterWide, ReadNodePool, ForgetIn<&Objects::pools>},
    {"NodePool", "karpenter.sh", kClusterWide, ReadNodePool, ForgetIn<&Objects::pools>},
    {"Provisioner", "karpenter.sh", kClusterWide, ReadProvisioner, ForgetIn<&Objects::pools>},
    {"NodeClaim", "karpenter.sh", kClusterWide, ReadNodeClaim, ForgetIn<&Objects::node_claims>},
    {"NodeClaim", "stowage.dev", kClusterWide, ReadNodeClaim, ForgetIn<&Objects::node_claims>},
    {"NodeOverlay", "karpenter.sh", kClusterWide, ReadNodeOverlay, ForgetIn<&Objects::overlays>},
    {"NodeOverlay", "stowage.dev", kClusterWide, ReadNodeOverlay, ForgetIn<&Objects::overlays>},
    {"EC2NodeClass", "karpenter.k8s.aws", kClusterWide, ReadAwsNodeClass, ForgetAwsNodeClass},
    {"AWSNodeTemplate", "karpenter.k8s.aws", kClusterWide, ReadAwsNodeClass, ForgetAwsNodeClass},
    {"AKSNodeClass", "karpenter.azure.com", kClusterWide, ReadAzureNodeClass, ForgetAzureNodeClass},
    {"Quota", "stowage.dev", kClusterWide, ReadQuota, ForgetIn<&Objects::quotas>},
    {"Settings", "stowage.dev", kClusterWide, ReadSettings, ForgetIn<&Objects::settings>},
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

Meta TypeOf(std::string_view kind, std::string_view api_version) {
  const size_t slash = api_version.find('/');
  return {.kind = kind,
          .group = slash == std::string_view::npos ? "" : api_version.substr(0, slash),
          .version = slash == std::string_view::npos ? api_version : api_version.substr(slash + 1)};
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
  const auto in_kind = [](unsigned char each) { return each < 0x80 && std::isalnum(each) != 0; };
  if (IsOneOf(meta.group, {"stowage.dev", "karpenter.sh"}) ||
      !std::all_of(meta.kind.begin(), meta.kind.end(), in_kind)) {
    object["kind"].Warn("is not known, so the object is skipped");
  } else if (meta.group == "kustomize.config.k8s.io") {
    object.Warn("is not applied; give the output of `kustomize build` instead");
  }
}

}  // namespace

bool Dispatcher::TakeItem(Value item, Value list) {
  const std::string_view kind = list["kind"].Text();
  if (!item.is_map() || !(kind.empty() || kind.ends_with("List"))) return false;
  if (!item["kind"] && (kind.empty() || !list["apiVersion"])) return false;
  Read(item, ItemKind(kind), list["apiVersion"].Text());
  return true;
}

void Dispatcher::ReadUpdate(Value document) {
  std::map<std::string, int> counted = std::exchange(kinds_, {});
  ReadDocument(document);
  kinds_ = std::move(counted);
  DropUnusedShapes(objects_);
}

void Dispatcher::Forget(std::string_view api_version, std::string_view kind, std::string_view key) {
  Meta meta = TypeOf(kind, api_version);
  const KnownKind* known = FindKind(meta);
  if (known == nullptr) return;
  meta.group = known->group;
  const size_t slash = key.find('/');
  meta.name = slash == std::string_view::npos ? key : key.substr(slash + 1);
  if (known->namespaced) meta.namespace_name = slash == std::string_view::npos ? "default" : key.substr(0, slash);
  known->forget(meta, objects_);
  DropUnusedShapes(objects_);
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
  Meta meta = TypeOf(kind, api_version);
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
