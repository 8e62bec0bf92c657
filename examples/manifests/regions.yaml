# Eight GPU pods, and stock for six at home. See docs/guides/regions.md.
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: inference}
spec:
  regionPolicy: HomeFirst
  template:
    spec:
      requirements:
        - {key: topology.kubernetes.io/region, operator: Exists}
        - {key: stowage.dev/round-trip-ms, operator: Lt, values: ["150"]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: inference}
spec:
  replicas: 8
  selector: {matchLabels: {app: inference}}
  template:
    metadata: {labels: {app: inference}}
    spec:
      containers:
        - name: main
          image: example.com/inference
          resources: {requests: {cpu: "6", memory: 16Gi}, limits: {nvidia.com/gpu: 1}}
