# Seven spot nodes to every three on demand. See docs/guides/node-spread.md.
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: mixed}
spec:
  topologySpreadConstraints:
    - topologyKey: karpenter.sh/capacity-type
      weights: {spot: 70, on-demand: 30}
  template:
    spec:
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 10
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: main
          image: example.com/api
          resources: {requests: {cpu: "7", memory: 8Gi}}
