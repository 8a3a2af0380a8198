# kubectl apply -k manifests/examples/pytorch-torchrun
#
# The pytorch-ddp example under torchrun, which takes its flags from the PET_ variables that the operator sets
# and starts one process for each GPU. The two share the script and the claim; each job has its own folder there.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../pytorch-ddp]
patches:
  - target: {kind: TrainingJob}
    patch: |
      - {op: replace, path: /metadata/name, value: pytorch-torchrun}
      - {op: replace, path: /spec/roles/worker/replicas, value: 2}
      - {op: replace, path: /spec/template/spec/containers/0/command, value: [torchrun]}
