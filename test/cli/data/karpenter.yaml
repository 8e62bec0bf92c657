apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
  uid: 3c1f7a52
  resourceVersion: "812"
  finalizers: [karpenter.k8s.aws/termination]
  annotations: {karpenter.k8s.aws/ec2nodeclass-hash: "77", meta.helm.sh/release-name: pools}
spec:
  instanceProfile: nodes
  amiSelectorTerms: [{alias: al2023@latest}]
  subnetSelectorTerms: [{tags: {karpenter.sh/discovery: shop}}]
  securityGroupSelectorTerms: [{tags: {karpenter.sh/discovery: shop}}]
  kubelet: {maxPods: 20}
  blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSize: 80Gi, encrypted: true}}]
  tags: {version: "1.10", audited: "no", "a: b": "# c"}
  userData: |
    #!/bin/sh

    echo "$(hostname)"
    ---
status:
  instanceProfile: nodes
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general
  labels: {team: shop, app.kubernetes.io/managed-by: Helm, app.kubernetes.io/instance: pools}
  annotations: {karpenter.sh/nodepool-hash: "42", argocd.argoproj.io/tracking-id: pools, note: kept}
spec:
  limits: {cpu: 100}
  disruption: {consolidateAfter: 1m, budgets: [{nodes: 20%}]}
  template:
    metadata:
      annotations: {karpenter.sh/do-not-disrupt: "false"}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: karpenter.k8s.aws/instance-cpu, operator: In, values: ["4", "8"]}
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: discount}
spec:
  priceAdjustment: -50%
  requirements:
    - {key: karpenter.sh/nodepool, operator: In, values: [general]}
    - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m5]}
