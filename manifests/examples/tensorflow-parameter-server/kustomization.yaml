# kubectl apply -k manifests/examples/tensorflow-parameter-server
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [job.yaml]
configMapGenerator:
  - name: tensorflow-parameter-server
    files: [train.py]
    options: {disableNameSuffixHash: true}
