{{/* The name of the release's objects, short enough for a Service. */}}
{{- define "operator.name" -}}
{{- if contains .Chart.Name .Release.Name -}}
{{- .Release.Name -}}
{{- else -}}
{{- printf "%s-%s" .Release.Name .Chart.Name | trunc 63 | trimSuffix "-" -}}
{{- end -}}
{{- end -}}

{{- define "operator.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "operator.labels" -}}
{{ include "operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end -}}

{{- define "operator.clusterMetadata" -}}
name: {{ include "operator.name" . }}
labels:
  {{- include "operator.labels" . | nindent 2 }}
{{- end -}}

{{- define "operator.metadata" -}}
{{ include "operator.clusterMetadata" . }}
namespace: {{ .Release.Namespace }}
{{- end -}}
