# Resources that the cloud does not report. See docs/guides/custom-resources.md.
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: devices}
spec:
  resources:
    - {name: smarter-devices/fuse, quantity: 20}
    - {name: nvidia.com/gpu, percent: 400, of: nvidia.com/gpu}
    - {name: hugepages-1Gi, fromRequests: true}
  ignoredResources: ["example.com/*"]
  template:
    spec:
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: notebook}
spec:
  replicas: 4
  selector: {matchLabels: {app: notebook}}
  template:
    metadata: {labels: {app: notebook}}
    spec:
      containers:
        - name: main
          image: example.com/notebook
          resources: {requests: {cpu: "1", memory: 4Gi}, limits: {nvidia.com/gpu: 1, smarter-devices/fuse: 1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: router}
spec:
  replicas: 2
  selector: {matchLabels: {app: router}}
  template:
    metadata: {labels: {app: router}}
    spec:
      containers:
        - name: main
          image: example.com/router
          resources: {requests: {cpu: "1", memory: 1Gi}, limits: {hugepages-1Gi: 2Gi, example.com/token: 1}}
