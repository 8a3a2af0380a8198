apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "operator.clusterMetadata" . | nindent 2 }}
rules:
  {{- if not .Values.watchNamespaces }}
  {{- include "operator.jobRules" . | nindent 2 }}
  {{- end }}
  {{- if include "operator.watchesNodes" . }}
  # Tells that a node has stopped answering, also under a pod that was not ready.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  # The nodes' Leases tell it sooner.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
  {{- end }}
  # Tells which pod sent a progress report. No Role can grant this.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "operator.clusterMetadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "operator.name" . }}
{{ include "operator.subjects" . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
rules:
  # RBAC cannot limit a create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "operator.name" . }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "operator.name" . }}
{{ include "operator.subjects" . }}
