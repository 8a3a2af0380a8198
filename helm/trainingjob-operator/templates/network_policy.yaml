{{- $policy := .Values.networkPolicy | default dict }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "operator.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "operator.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        {{- range include "operator.reportPorts" . | fromYaml }}
        - port: {{ . }}
        {{- end }}
      from:
        # A follower forwards reports to the leader.
        - podSelector:
            matchLabels:
              {{- include "operator.selector" . | nindent 14 }}
        {{- /* These reach a replica through the Service, or by its own address once a follower has redirected them. */}}
        {{- with $policy.reportsFrom }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - namespaceSelector: {}
          podSelector:
            matchExpressions: [{key: trainingjob.dev/job, operator: Exists}]
        {{- end }}
    - ports: [{port: 8080}]
      from:
        {{- with $policy.metricsFrom }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - namespaceSelector: {}
        {{- end }}
{{- end }}
