# Spare room, a static pool and a priority cutoff. See docs/guides/headroom.md.
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: general}
spec:
  headroom:
    percent: 25
    pods:
      - {name: burst, replicas: 2, requests: {cpu: "3", memory: 4Gi}}
  template:
    spec:
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: system}
spec:
  replicas: 2
  template:
    spec:
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: node.kubernetes.io/instance-type, operator: In, values: [small]}
      taints:
        - {key: CriticalAddonsOnly, effect: NoSchedule}
---
apiVersion: stowage.dev/v1
kind: Settings
metadata: {name: default}
spec:
  priorityCutoff: -10
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: filler}
value: -100
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: main
          image: example.com/web
          resources: {requests: {cpu: "3", memory: 4Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: filler}
spec:
  replicas: 1
  selector: {matchLabels: {app: filler}}
  template:
    metadata: {labels: {app: filler}}
    spec:
      priorityClassName: filler
      containers:
        - name: main
          image: example.com/filler
          resources: {requests: {cpu: "4", memory: 4Gi}}
