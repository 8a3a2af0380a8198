# Generated from the Helm chart by scripts/manifests. Do not edit.
# Training pods get the supervisor from the operator's image, so a variable names it too.
images: [{kind: Deployment, path: "spec/template/spec/containers[]/env[]/value"}]
