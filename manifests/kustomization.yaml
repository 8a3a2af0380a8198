# Generated from the Helm chart by scripts/manifests. Do not edit.
# To use another image, list this folder in a kustomization of your own, with:
#   images: [{name: localhost/trainingjob-operator, newName: REPOSITORY, newTag: TAG}]
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, operator.yaml]
configurations: [image-fields.yaml]
