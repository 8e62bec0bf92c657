# A commitment, a vCPU quota and a nearly full subnet. See docs/guides/quotas.md.
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: general}
spec:
  template:
    spec:
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: stowage.dev/v1
kind: Quota
metadata: {name: reserved-large}
spec:
  requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [large]}]
  total: 2
  priceAdjustment: "-50%"
---
apiVersion: stowage.dev/v1
kind: Quota
metadata: {name: gpu-vcpus}
spec:
  requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [gpu]}]
  resource: cpu
  total: 8
---
apiVersion: stowage.dev/v1
kind: Quota
metadata: {name: subnet-home-a}
spec:
  requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [home-a]}]
  remaining: 3
  perNode: 1
  perPod: 1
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
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: inference}
spec:
  replicas: 2
  selector: {matchLabels: {app: inference}}
  template:
    metadata: {labels: {app: inference}}
    spec:
      containers:
        - name: main
          image: example.com/inference
          resources: {requests: {cpu: "6", memory: 16Gi}, limits: {nvidia.com/gpu: 1}}
