# A head and three GPU workers that must share a zone. See docs/guides/groups.md.
apiVersion: batch/v1
kind: Job
metadata: {name: head}
spec:
  parallelism: 1
  template:
    metadata:
      labels: {stowage.dev/group: training}
      annotations:
        stowage.dev/group-topology: topology.kubernetes.io/zone
        stowage.dev/group-size: "4"
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/head
          resources: {requests: {cpu: "7", memory: 8Gi}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: worker}
spec:
  parallelism: 3
  template:
    metadata:
      labels: {stowage.dev/group: training}
      annotations:
        stowage.dev/group-topology: topology.kubernetes.io/zone
        stowage.dev/group-size: "4"
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/worker
          resources: {requests: {cpu: "6", memory: 16Gi}, limits: {nvidia.com/gpu: 1}}
