# The pool that ./dev cluster --real starts with.
apiVersion: stowage.dev/v1
kind: NodePool
metadata: {name: default}
spec:
  limits: {cpu: "32"}
  disruption:
    consolidateAfter: 10s
    budgets: [{nodes: 50%}]
  template:
    spec:
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
