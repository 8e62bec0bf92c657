--- {kind: NodePool, metadata: {name: p}, spec: {limits: {cpu: 9}, headroom: {percent: 5}, disruption: {budgets: [{nodes: 10%, schedule: "@daily", duration: 1h}]}}}
--- {kind: Quota, metadata: {name: q}, spec: {total: 4, priceAdjustment: -20%}}
--- {kind: Node, metadata: {name: n}, spec: {taints: [{key: k, effect: NoSchedule}]}, status: {allocatable: {cpu: 1}}}
---
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  template:
    spec:
      containers: [{resources: {requests: {cpu: 1}}, ports: [{hostPort: 80}]}]
      topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {}}]
