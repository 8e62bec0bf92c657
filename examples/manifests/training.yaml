# A PyTorch job of four pods with four GPUs each, in one zone. See docs/guides/training.md.
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: finetune
  annotations: {stowage.dev/group-topology: topology.kubernetes.io/zone}
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template: &trainer
        spec:
          nodeSelector: {karpenter.k8s.aws/instance-gpu-name: a10g}
          containers:
            - name: pytorch
              image: example.com/finetune
              resources: {requests: {cpu: "32", memory: 128Gi}, limits: {nvidia.com/gpu: 4}}
    Worker:
      replicas: 3
      template: *trainer
