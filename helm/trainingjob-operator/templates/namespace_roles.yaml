{{- range .Values.watchNamespaces }}
{{- $metadata := dict "name" (printf "%s-jobs" (include "operator.name" $)) "namespace" . "labels" (include "operator.labels" $ | fromYaml) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- include "operator.jobRules" $ | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $metadata.name }}
{{ include "operator.subjects" $ }}
{{- end }}
