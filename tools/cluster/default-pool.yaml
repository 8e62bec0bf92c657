# The pool that ./dev cluster starts with.
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: default}
spec:
  limits: {cpu: "2000"}
  disruption:
    consolidateAfter: 10s
    budgets: [{nodes: 50%}]
  template:
    spec:
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        # Burstable types are the cheapest, and would make a long list of tiny nodes.
        - {key: karpenter.k8s.aws/instance-category, operator: NotIn, values: [t]}
