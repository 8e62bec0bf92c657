#include "kube/kinds/kinds.h"

#include <vector>

#include "providers/built_in/providers.h"

namespace stowage::manifests {

extern const Reader kWorkloadReader, kDaemonSetReader, kPodReader, kNodeReader, kNamespaceReader, kLimitRangeReader,
    kClaimReader, kVolumeReader, kStorageClassReader, kCsiNodeReader, kPriorityClassReader, kRuntimeClassReader,
    kBudgetReader, kPodGroupReader, kCapacityBufferReader, kProvisionerReader, kNodePoolReader, kNodeClaimReader,
    kNodeOverlayReader, kQuotaReader, kSettingsReader, kNodeClassReader, kAutoscalerReader, kCompositeReader,
    kWorkloadKindReader, kProvisioningRequestReader, kDeviceClassReader, kResourceClaimReader,
    kResourceClaimTemplateReader, kResourceSliceReader, kDeviceTaintRuleReader;

namespace {

using enum kube::Kind::Trait;
using kube::Role;

// A kind that kube/manifests/built_in_kinds.cc describes.
constexpr unsigned kDescribed = kNamespaced | kForeign | kDispensable;

// deploy/rbac.yaml lets the controller list and watch each kind that has a role.
//
// A cluster is listed in this order. An object comes before those that it names, so that they exist when they are
// listed; and a workload before its pods, so that none that has just been made counts as missing. An object with no
// apiVersion takes Kubernetes' own row of its kind, or else the first.
// clang-format off
constexpr kube::Kind kKindTable[] = {
    {{"autoscaling/v2", "horizontalpodautoscalers", "HorizontalPodAutoscaler"}, kNamespaced | kForeign | kDispensable,
     &kAutoscalerReader},
    {{"keda.sh/v1alpha1", "scaledobjects", "ScaledObject"}, kNamespaced | kForeign | kDispensable, &kAutoscalerReader},
    {{"argoproj.io/v1alpha1", "rollouts", "Rollout"}, kDescribed, &kCompositeReader},
    {{"batch/v1", "cronjobs", "CronJob"}, kDescribed, &kCompositeReader},
    {{"jobset.x-k8s.io/v1alpha2", "jobsets", "JobSet"}, kDescribed, &kCompositeReader},
    {{"leaderworkerset.x-k8s.io/v1", "leaderworkersets", "LeaderWorkerSet"}, kDescribed, &kCompositeReader},
    {{"ray.io/v1", "rayjobs", "RayJob"}, kDescribed, &kCompositeReader},
    {{"ray.io/v1", "rayclusters", "RayCluster"}, kDescribed, &kCompositeReader},
    {{"kubeflow.org/v1", "pytorchjobs", "PyTorchJob"}, kDescribed, &kCompositeReader},
    {{"kubeflow.org/v2beta1", "mpijobs", "MPIJob"}, kDescribed, &kCompositeReader},
    {{"batch.volcano.sh/v1alpha1", "jobs", "Job"}, kDescribed, &kCompositeReader},
    {{"apps/v1", "deployments", "Deployment"}, kNamespaced, &kWorkloadReader},
    {{"apps/v1", "replicasets", "ReplicaSet"}, kNamespaced, &kWorkloadReader},
    {{"apps/v1", "statefulsets", "StatefulSet"}, kNamespaced, &kWorkloadReader},
    {{"apps/v1", "daemonsets", "DaemonSet"}, kNamespaced, &kDaemonSetReader, Role::kRule},
    {{"batch/v1", "jobs", "Job"}, kNamespaced | kAdvisory, &kWorkloadReader, Role::kContext},
    {kube::kProvisioningRequests, kNamespaced | kForeign | kDispensable, &kProvisioningRequestReader, Role::kRequest},
    {{"v1", "podtemplates", "PodTemplate"}, kNamespaced | kAdvisory, &kWorkloadReader, Role::kRequestTemplate},
    {kube::kPods, kNamespaced, &kPodReader, Role::kPod},
    {kube::kNodes, kClusterWide, &kNodeReader, Role::kNode},
    {{"v1", "namespaces", "Namespace"}, kClusterWide, &kNamespaceReader, Role::kRule},
    {{"v1", "limitranges", "LimitRange"}, kNamespaced, &kLimitRangeReader, Role::kContext},
    {{"v1", "persistentvolumeclaims", "PersistentVolumeClaim"}, kNamespaced | kGuards, &kClaimReader,
     Role::kVolumeClaim},
    {{"v1", "persistentvolumes", "PersistentVolume"}, kClusterWide | kGuards, &kVolumeReader, Role::kContext},
    {{"storage.k8s.io/v1", "storageclasses", "StorageClass"}, kClusterWide, &kStorageClassReader, Role::kContext},
    {{"storage.k8s.io/v1", "csinodes", "CSINode"}, kClusterWide, &kCsiNodeReader, Role::kContext},
    {{"scheduling.k8s.io/v1", "priorityclasses", "PriorityClass"}, kClusterWide, &kPriorityClassReader, Role::kContext},
    {{"node.k8s.io/v1", "runtimeclasses", "RuntimeClass"}, kClusterWide, &kRuntimeClassReader, Role::kContext},
    {{"policy/v1", "poddisruptionbudgets", "PodDisruptionBudget"}, kNamespaced | kGuards, &kBudgetReader,
     Role::kContext},

    {{"resource.k8s.io/v1", "resourceclaims", "ResourceClaim"}, kNamespaced | kForeign | kDispensable,
     &kResourceClaimReader, Role::kContext},
    {{"resource.k8s.io/v1", "resourceclaimtemplates", "ResourceClaimTemplate"}, kNamespaced | kForeign | kDispensable,
     &kResourceClaimTemplateReader, Role::kContext},
    {{"resource.k8s.io/v1", "deviceclasses", "DeviceClass"}, kClusterWide | kForeign | kDispensable,
     &kDeviceClassReader, Role::kContext},
    {{"resource.k8s.io/v1", "resourceslices", "ResourceSlice"}, kClusterWide | kForeign | kDispensable,
     &kResourceSliceReader, Role::kContext},
    {{"resource.k8s.io/v1alpha3", "devicetaintrules", "DeviceTaintRule"}, kClusterWide | kForeign | kDispensable,
     &kDeviceTaintRuleReader, Role::kContext},

    {{"scheduling.k8s.io/v1alpha2", "podgroups", "PodGroup"}, kNamespaced | kForeign, &kPodGroupReader, Role::kContext},
    {{"scheduling.volcano.sh/v1beta1", "podgroups", "PodGroup"}, kNamespaced | kForeign, &kPodGroupReader,
     Role::kContext},
    {{"scheduling.x-k8s.io/v1alpha1", "podgroups", "PodGroup"}, kNamespaced | kForeign, &kPodGroupReader,
     Role::kContext},
    {{"scheduling.run.ai/v2alpha2", "podgroups", "PodGroup"}, kNamespaced | kForeign | kDispensable, &kPodGroupReader,
     Role::kContext},
    {{"autoscaling.x-k8s.io/v1alpha1", "capacitybuffers", "CapacityBuffer"}, kNamespaced | kForeign,
     &kCapacityBufferReader, Role::kUnsupported},

    {{"karpenter.sh/v1alpha5", "provisioners", "Provisioner"}, kClusterWide | kForeign, &kProvisionerReader},
    {kube::kNodePools, kClusterWide | kGuards, &kNodePoolReader, Role::kPool},
    {{"karpenter.sh/v1", "nodepools", "NodePool"}, kClusterWide | kForeign, &kNodePoolReader, Role::kKarpenterPool},
    {{"karpenter.sh/v1", "nodeclaims", "NodeClaim"}, kClusterWide | kForeign, &kNodeClaimReader},
    {kube::kNodeClaims, kClusterWide, &kNodeClaimReader, Role::kClaim},
    {{"karpenter.sh/v1alpha1", "nodeoverlays", "NodeOverlay"}, kClusterWide | kForeign, &kNodeOverlayReader,
     Role::kKarpenterOverlay},
    {{"stowage.dev/v1", "nodeoverlays", "NodeOverlay"}, kClusterWide, &kNodeOverlayReader, Role::kRule},
    {{"stowage.dev/v1", "quotas", "Quota"}, kClusterWide, &kQuotaReader, Role::kRule},
    {{"stowage.dev/v1", "settings", "Settings"}, kClusterWide | kGuards, &kSettingsReader, Role::kRule},
    {{"stowage.dev/v1", "workloadkinds", "WorkloadKind"}, kClusterWide | kFilesOnly, &kWorkloadKindReader},
};
// clang-format on

std::vector<kube::Kind> TableAndNodeClasses() {
  std::vector<kube::Kind> kinds(std::begin(kKindTable), std::end(kKindTable));
  for (const auto& [provider, classes] : providers::kEach<&providers::Descriptor::node_class_kinds>) {
    for (const providers::NodeClassKind& each : classes) {
      kinds.push_back({{each.api_version, each.plural, each.kind},
                       kClusterWide | kForeign,
                       &kNodeClassReader,
                       each.retired || each.managed ? Role::kUnwatched : Role::kNodeClass});
    }
  }
  return kinds;
}

}  // namespace
}  // namespace stowage::manifests

namespace stowage::kube {

std::span<const Kind> Kinds() {
  // Never destroyed, as other threads may still read manifests while the program exits.
  static const auto* const kinds = new std::vector(manifests::TableAndNodeClasses());
  return *kinds;
}

}  // namespace stowage::kube
