# Generated from the Helm chart by scripts/manifests. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: trainingjob-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
