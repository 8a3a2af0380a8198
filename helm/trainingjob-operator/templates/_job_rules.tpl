{{/* What the controller may do wherever it runs jobs. */}}
{{- define "operator.jobRules" -}}
# Delete serves ttlSecondsAfterFinished.
- apiGroups: [trainingjob.dev]
  resources: [trainingjobs]
  verbs: [get, list, watch, delete]
# Some clusters ask for the right to finalizers before an owner reference may block deletion.
- apiGroups: [trainingjob.dev]
  resources: [trainingjobs/status, trainingjobs/finalizers]
  verbs: [update]
# Patch frees a pod on a lost node from Kueue's finalizer, and gives a pod its edited labels back.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
# The end of a failed container's log tells why it failed, and that of a silent one whether it is frozen.
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [""]
  resources: [services]
  verbs: [get, create, delete]
# Adds a job to the owners of the code that it names, which then lasts as long as the job.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [patch]
# Only its Events tell why a pod cannot mount a volume, or that it is still pulling its image.
- apiGroups: [""]
  resources: [events]
  verbs: [create, list]
- apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io, scheduling.k8s.io]
  resources: [podgroups]
  verbs: [get, create, delete]
{{- end -}}
