# tools/manifests.sh writes this from the chart.
# All that `stowage run` may do. It reads no Secrets or ConfigMaps, and creates no pods.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: stowage
  namespace: "kube-system"
  labels: {"app.kubernetes.io/name":"stowage"}
---
# Enough for --dry-run: the kinds that the controller follows.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stowage-watch}
rules:
  - apiGroups: [""]
    resources: [pods, nodes, namespaces, limitranges, persistentvolumes, persistentvolumeclaims]
    verbs: [list, watch]
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, csinodes], verbs: [list, watch]}
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: [list, watch]
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses, podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.run.ai], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [autoscaling.x-k8s.io], resources: [capacitybuffers, provisioningrequests], verbs: [list, watch]}
  - {apiGroups: [""], resources: [podtemplates], verbs: [list, watch]}
  - {apiGroups: [stowage.dev], resources: [nodepools, nodeclaims, nodeoverlays, quotas, settings], verbs: [list, watch]}
  - {apiGroups: [stowage.dev], resources: [awsnodeclasses, azurenodeclasses], verbs: [list, watch]}
  - {apiGroups: [karpenter.sh], resources: [nodepools, nodeoverlays], verbs: [list, watch]}
  - {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: [list, watch]}
  - {apiGroups: [karpenter.azure.com], resources: [aksnodeclasses], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stowage-act}
rules:
  - {apiGroups: [stowage.dev], resources: [nodeclaims], verbs: [get, create, update, patch, delete]}
  # To tell the deletion of a claim from that of its whole kind.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [nodeclaims.stowage.dev]
    verbs: [get]
  - {apiGroups: [stowage.dev], resources: [nodepools/status], verbs: [patch]}
  - {apiGroups: [stowage.dev], resources: [awsnodeclasses/status, azurenodeclasses/status], verbs: [patch]}
  - {apiGroups: [autoscaling.x-k8s.io], resources: [provisioningrequests/status], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [delete]} # when their node's deadline is near
  - {apiGroups: [""], resources: [pods], verbs: [patch]} # tolerations and deletion costs; policy.yaml allows no more
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]} # to nominate
  - {apiGroups: [""], resources: [pods/eviction, events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: stowage-watch}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stowage-watch}
subjects: [{kind: ServiceAccount, name: stowage, namespace: "kube-system"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: stowage-act}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stowage-act}
subjects: [{kind: ServiceAccount, name: stowage, namespace: "kube-system"}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: stowage-lease, namespace: kube-system}
rules:
  # A right to create cannot be limited to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [stowage], verbs: [get, update]}
  # To tell whether new kubelets should wait for a cloud controller.
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [cloud-controller-manager], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: stowage-lease, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: stowage-lease}
subjects: [{kind: ServiceAccount, name: stowage, namespace: "kube-system"}]
