# PyTorch DistributedDataParallel, one process a pod. Worker 0 is the chief.
apiVersion: trainingjob.dev/v1
kind: TrainingJob
metadata:
  name: pytorch-ddp
spec:
  framework: PyTorch
  roles:
    worker:
      replicas: 3
      # gpus: 1
  checkpoint:
    dir: /checkpoints
    claimName: pytorch-ddp
  recovery:
    stalls: Quick
  template:
    spec:
      # Prefers a node for each replica, as a job that filled its nodes' GPUs would get.
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {trainingjob.dev/job: pytorch-ddp}}
      containers:
        - name: train
          image: pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime
          command: [python]
          args: [/example/train.py]
          volumeMounts:
            - {name: example, mountPath: /example}
      volumes:
        - name: example
          configMap: {name: pytorch-ddp}
---
# Every replica mounts this, so on several nodes it needs a storage class that offers ReadWriteMany.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pytorch-ddp
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
