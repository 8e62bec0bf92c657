apiVersion: stowage.dev/v1
kind: NodePool
metadata:
  name: rack
spec:
  disruption:
    consolidateAfter: 0s
    budgets:
      - nodes: 100%
