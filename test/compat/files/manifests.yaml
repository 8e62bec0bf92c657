apiVersion: stowage.dev/v1
kind: Settings
metadata: {name: default}
spec:
  homeRegion: east
  ignorePreferences: false
  priorityCutoff: -10
  impairedZones: [east-c]
  spreadsCountImpairedZones: false
  spreadsCountSoldOutDomains: false
  defaultTopologySpreadConstraints:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 4, whenUnsatisfiable: ScheduleAnyway}
  policy:
    maxPodsPerNode: 60
    spotFallbackTypes: 1
    spotFallbackPremiumPercent: 30
    maxSpotTypePercent: 60
    largeSpotPurchase: 12
    partReplicas: false
---
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: general}
spec:
  weight: 10
  limits: {cpu: 100}
  template:
    metadata:
      labels: {team: shop}
    spec:
      expireAfter: 720h
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand, spot]}
        - {key: node.kubernetes.io/instance-type, operator: NotIn, values: [gpu]}
  disruption:
    consolidationPolicy: WhenEmptyOrUnderutilized
    consolidateAfter: 0s
    budgets: [{nodes: 100%}]
  topologySpreadConstraints:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 8, by: cpu, whenUnsatisfiable: DoNotSchedule}
    - {topologyKey: karpenter.sh/capacity-type, weights: {spot: 30, on-demand: 70}, whenUnsatisfiable: ScheduleAnyway}
  resources:
    - {name: example.com/fuse, quantity: 20}
    - {name: hugepages-1Gi, fromRequests: true}
  ignoredResources: ["ignored.example.com/*"]
  headroom:
    percent: 10
    pods:
      - {name: burst, replicas: 1, requests: {cpu: "1"}, nodeSelector: {topology.kubernetes.io/zone: east-b}}
---
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: gpus}
spec:
  regionPolicy: Cheapest
  template:
    spec:
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
      requirements:
        - {key: topology.kubernetes.io/region, operator: Exists}
        - {key: node.kubernetes.io/instance-type, operator: In, values: [gpu]}
  resources:
    - {name: nvidia.com/gpu, percent: 200, of: nvidia.com/gpu}
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: discount}
spec:
  requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [large]}]
  priceAdjustment: "-10%"
---
apiVersion: stowage.dev/v1
kind: Quota
metadata: {name: vcpus}
spec: {resource: cpu, total: 200}
---
apiVersion: stowage.dev/v1
kind: Quota
metadata: {name: subnet}
spec:
  requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [east-b]}]
  remaining: 100
  perNode: 1
  perPod: 1
---
apiVersion: v1
kind: Node
metadata:
  name: old
  annotations: {stowage.dev/price-per-hour: "0.5", stowage.dev/offering-id: small/east/east-a/on-demand}
  labels:
    karpenter.sh/nodepool: general
    karpenter.sh/capacity-type: on-demand
    node.kubernetes.io/instance-type: small
    topology.kubernetes.io/region: east
    topology.kubernetes.io/zone: east-a
    team: shop
status:
  capacity: {cpu: 2, memory: 8Gi, pods: 30}
  allocatable: {cpu: 1900m, memory: 7Gi, pods: 30}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs}
spec:
  template:
    spec:
      containers: [{name: logs, resources: {requests: {cpu: 100m, memory: 64Mi}}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: web}}
      containers: [{name: web, resources: {requests: {cpu: 1500m, memory: 2Gi}}}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: web}}
---
apiVersion: v1
kind: Pod
metadata: {name: router}
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
  containers:
    - name: router
      ports: [{containerPort: 80, hostPort: 80}]
      resources:
        limits: {cpu: 500m, memory: 1Gi, hugepages-1Gi: 2Gi, example.com/fuse: 1, ignored.example.com/token: 1}
---
apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  parallelism: 2
  template:
    metadata:
      labels: {stowage.dev/group: train}
      annotations:
        stowage.dev/group-topology: topology.kubernetes.io/region
        stowage.dev/group-size: "2"
        stowage.dev/group-min-count: "2"
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      containers: [{name: train, resources: {limits: {cpu: 2, nvidia.com/gpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: giant}
spec:
  containers: [{name: giant, resources: {requests: {cpu: 64}}}]
