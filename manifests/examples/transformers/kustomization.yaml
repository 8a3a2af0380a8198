# kubectl apply -k manifests/examples/transformers
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [job.yaml]
configMapGenerator:
  - name: transformers
    files: [train.py]
    options: {disableNameSuffixHash: true}
