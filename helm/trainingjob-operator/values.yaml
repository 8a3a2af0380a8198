image:
  # No image is published. These name the one that scripts/image builds; push it to a registry of your own.
  repository: localhost/trainingjob-operator
  tag: dev
  pullPolicy: IfNotPresent

# One replica leads. The others stand by, and forward reports to it.
replicaCount: 2

# debug, info, warn or error
logLevel: info

crds:
  # Install and upgrade the TrainingJob CRD. An uninstall keeps it, and so keeps the jobs.
  install: true

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}

podAnnotations: {}
