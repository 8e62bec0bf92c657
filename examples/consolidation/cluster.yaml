# A made-up cluster, cut down to the fields that matter: stowage consolidate -f cluster.yaml --ignore-budgets
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: karpenter.k8s.aws/instance-category, operator: In, values: [c, m, r]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db}
spec:
  minAvailable: 1
  selector: {matchLabels: {app: db}}
---
apiVersion: v1
kind: Node
metadata:
  name: system
  labels:
    node.kubernetes.io/instance-type: t3.small
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: 1930m, memory: 1400Mi, pods: 29}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels:
    karpenter.sh/nodepool: general
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: 3920m, memory: 14Gi, pods: 29}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels:
    karpenter.sh/nodepool: general
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: 7910m, memory: 29Gi, pods: 29}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
  labels:
    karpenter.sh/nodepool: general
    node.kubernetes.io/instance-type: m5.2xlarge
    topology.kubernetes.io/zone: us-east-1a
status:
  allocatable: {cpu: 7910m, memory: 29Gi, pods: 29}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: db-0
  labels: {app: db}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: db, controller: true}]
spec:
  nodeName: node-a
  containers: [{name: main, resources: {requests: {cpu: 3, memory: 12Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-0
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: node-b
  containers: [{name: main, resources: {requests: {cpu: 1500m, memory: 6Gi}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: web-1
  labels: {app: web}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, controller: true}]
spec:
  nodeName: node-c
  containers: [{name: main, resources: {requests: {cpu: 1500m, memory: 6Gi}}}]
