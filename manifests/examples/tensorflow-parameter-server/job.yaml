# TensorFlow ParameterServerStrategy. The workers and the parameter server never exit by themselves:
# the operator stops them when the chief has finished.
apiVersion: trainingjob.dev/v1
kind: TrainingJob
metadata:
  name: tensorflow-parameter-server
spec:
  framework: TensorFlow
  roles:
    chief: {}
    worker: {replicas: 2}
    ps: {replicas: 1}
  checkpoint:
    dir: /checkpoints
    claimName: tensorflow-parameter-server
  template:
    spec:
      containers:
        - name: train
          image: tensorflow/tensorflow:2.19.0
          command: [python, /example/train.py]
          volumeMounts:
            - {name: example, mountPath: /example}
      volumes:
        - name: example
          configMap: {name: tensorflow-parameter-server}
---
# Every replica mounts this, so on several nodes it needs a storage class that offers ReadWriteMany.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tensorflow-parameter-server
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
