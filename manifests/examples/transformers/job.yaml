# A Hugging Face Trainer. Its progress, loss and checkpoints show in the job's status with nothing set up.
apiVersion: trainingjob.dev/v1
kind: TrainingJob
metadata:
  name: transformers
spec:
  framework: PyTorch
  roles:
    worker:
      replicas: 1
      # gpus: 1
  checkpoint:
    dir: /checkpoints
    claimName: transformers
  template:
    spec:
      containers:
        - name: train
          image: huggingface/transformers-pytorch-gpu
          command: [python3]
          args: [/example/train.py]
          volumeMounts:
            - {name: example, mountPath: /example}
      volumes:
        - name: example
          configMap: {name: transformers}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: transformers
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
