image:
  # No image is published. These name the one that scripts/image builds; push it to a registry of your own.
  repository: localhost/trainingjob-operator
  tag: dev
  # Such as sha256:1f2e... It takes the place of the tag, for the controller and for the supervisor.
  digest: ""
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

# Runs only the jobs of these namespaces, which must exist, with a Role in each. Empty: all, with a ClusterRole.
watchNamespaces: []

# Lets the controller list and watch Nodes and Leases: true or false. Unset, it may if watchNamespaces is empty.
watchNodes: null

# Keys of further taints that announce a node's end. Those of Karpenter, the cluster autoscaler, AWS and GKE are known.
# They need watchNodes.
nodeTaints:
  # Jobs save and leave the node at once.
  urgent: []
  # Jobs leave the node just after their next save.
  advisory: []

reportTLS:
  # A Secret in the release's namespace with tls.crt, tls.key and ca.crt, for the name SERVICE.NAMESPACE.svc.
  # Pods created from then on report over TLS.
  secretName: ""
  # Pods created before then still need the plain port. Turn this off once they have ended.
  keepPlainPort: true

# One replica leads. The others stand by, and forward reports to it.
replicaCount: 2

podDisruptionBudget:
  # A drain evicts one replica at a time. Left out unless there are several.
  enabled: true

# debug, info, warn or error
logLevel: info
# text or json
logFormat: text

crds:
  # Install and upgrade the TrainingJob CRD. An uninstall keeps it, and so keeps the jobs.
  install: true

# 10,000 pods take about 90 MiB, and 1,000 reports a second 0.13 of a core. A replica reports every few seconds.
resources:
  requests: {cpu: 100m, memory: 96Mi}
  limits: {memory: 512Mi}

podAnnotations: {}

# As in a pod's spec, for the controller's pods only.
nodeSelector: {}
affinity: {}
tolerations: []
priorityClassName: ""

networkPolicy:
  # Limits who reaches the controller. Its replicas always reach each other's report port.
  enabled: false
  # These are lists of peers, as in a NetworkPolicy's `from`. Pods on the host's network need an ipBlock.
  # Empty: the pods of TrainingJobs, in every namespace.
  reportsFrom: []
  # Empty: every pod. To admit Prometheus alone, name its namespace:
  # [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  metricsFrom: []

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
