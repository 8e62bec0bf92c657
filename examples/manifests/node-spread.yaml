# Spot nodes in every zone, though one zone is cheapest. See docs/guides/node-spread.md.
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: spot}
spec:
  topologySpreadConstraints:
    - {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}
  template:
    spec:
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 6
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: main
          image: example.com/api
          resources: {requests: {cpu: "7", memory: 8Gi}}
