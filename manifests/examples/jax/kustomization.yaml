# kubectl apply -k manifests/examples/jax
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [job.yaml]
configMapGenerator:
  - name: jax
    files: [train.py]
    options: {disableNameSuffixHash: true}
