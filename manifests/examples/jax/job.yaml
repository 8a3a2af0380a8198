# Data-parallel JAX on two pods. Worker 0 is the coordinator.
apiVersion: trainingjob.dev/v1
kind: TrainingJob
metadata:
  name: jax
spec:
  framework: JAX
  roles:
    worker: {replicas: 2}
  template:
    spec:
      containers:
        - name: train
          image: ghcr.io/nvidia/jax:jax
          command: [python, /example/train.py]
          volumeMounts:
            - {name: example, mountPath: /example}
      volumes:
        - name: example
          configMap: {name: jax}
