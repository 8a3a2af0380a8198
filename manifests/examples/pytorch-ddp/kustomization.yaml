# kubectl apply -k manifests/examples/pytorch-ddp
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [job.yaml]
configMapGenerator:
  - name: pytorch-ddp
    files: [train.py]
    options: {disableNameSuffixHash: true}
