apiVersion: v2
name: trainingjob-operator
description: Runs distributed training jobs, restarts them from their checkpoints, and frees their GPUs when they end.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [training, pytorch, tensorflow, jax, gpu]
