kind: List
items:
- {kind: StorageClass, metadata: {name: s}, provisioner: ebs.csi.aws.com, volumeBindingMode: WaitForFirstConsumer, allowedTopologies: [{matchLabelExpressions: [{key: z, values: [a]}]}]}
- {kind: PersistentVolume, metadata: {name: v, labels: {topology.kubernetes.io/zone: a__b}}, spec: {csi: {driver: d}}}
- {kind: PersistentVolumeClaim, metadata: {name: c-db-0}, spec: {volumeName: v, accessModes: [ReadWriteOncePod]}}
- {kind: CSINode, metadata: {name: n}, spec: {drivers: [{name: d, allocatable: {count: 2}}]}}
- kind: StatefulSet
  metadata: {name: db}
  spec:
    replicas: 2
    ordinals: {start: 0}
    volumeClaimTemplates: [{metadata: {name: c}, spec: &claim {storageClassName: s}}]
    template: {spec: {containers: [{name: c}], volumes: [{name: e, ephemeral: {volumeClaimTemplate: {spec: {<<: *claim}}}}]}}
