image:
  # No image is published. These name the one that scripts/image builds; push it to a registry of your own.
  repository: localhost/trainingjob-operator
  tag: dev
  pullPolicy: IfNotPresent

# For the controller's pods, such as [{name: registry}].
imagePullSecrets: []

supervisor:
  # Every training pod pulls the image too, for the supervisor. These Secrets are added to each pod, and must
  # exist in each job's namespace. Kubernetes then no longer adds those of the pod's service account.
  imagePullSecrets: []

tensorboard:
  # For jobs whose spec.tensorboard.template names none. Any image with sh and tensorboard will do.
  image: tensorflow/tensorflow:2.19.0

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

monitoring:
  # prometheus.io/* annotations on the controller's pods. Left out with the ServiceMonitor, so as not to scrape twice.
  scrapeAnnotations: true
  # These two need the Prometheus Operator. Give them the labels that your Prometheus selects, such as
  # {release: kube-prometheus-stack}.
  serviceMonitor:
    enabled: false
    labels: {}
    # At most 1m, since the alerts look back three minutes.
    interval: 30s
  alerts:
    enabled: false
    labels: {}
  # A ConfigMap, which Grafana's sidecar finds by its labels.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
