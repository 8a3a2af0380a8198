{{- /* With one replica a budget would protect nothing, or block every drain. */}}
{{- if and (dig "enabled" true (.Values.podDisruptionBudget | default dict)) (gt (int .Values.replicaCount) 1) }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # A controller that cannot start must not hold up a drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "operator.selector" . | nindent 6 }}
{{- end }}
