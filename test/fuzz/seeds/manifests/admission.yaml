--- {kind: PriorityClass, metadata: {name: p}, value: 5, globalDefault: true}
--- {kind: RuntimeClass, metadata: {name: r}, overhead: {podFixed: {cpu: 1}}, scheduling: {nodeSelector: {a: b}, tolerations: [{key: k}]}}
--- {kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {memory: 1Gi}}]}}
--- {kind: PodGroup, metadata: {name: g}, spec: {schedulingPolicy: {gang: {minCount: 2}}, schedulingConstraints: {topology: [{key: z}]}}}
---
kind: Job
metadata: {generateName: j, labels: {kueue.x-k8s.io/queue-name: q}}
spec:
  parallelism: 2
  completions: 3
  template:
    spec:
      runtimeClassName: r
      schedulingGroup: {podGroupName: g}
      initContainers: [{restartPolicy: Always, ports: [{hostPort: 80}]}]
      containers: [{resources: {limits: {cpu: 0.5}}}]
      affinity:
        nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Gt, values: [1]}]}]}}
        podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, labelSelector: {}, matchLabelKeys: [controller-uid]}]}
