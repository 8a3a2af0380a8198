{{/* Parts of the CRD's schema that stand in several places. Each takes a description, then what it lists. */}}

{{- define "schema.text" -}}
{{ dict "type" "string" "description" (index . 0) "maxLength" (index . 1) | toJson }}
{{- end -}}

{{- define "schema.count" -}}
{{ dict "type" "integer" "format" "int32" "minimum" 0 "maximum" 2147483647 "description" . | toJson }}
{{- end -}}

{{- define "schema.quantity" -}}
description: {{ quote . }}
x-kubernetes-int-or-string: true
anyOf: [{type: integer}, {type: string}]
maxLength: 32
x-kubernetes-validations:
  - rule: >-
      type(self) == int ? self >= 1048576 : isQuantity(self) && quantity(self).compareTo(quantity('1Mi')) >= 0
    message: must be a size of at least 1Mi, such as 8Gi
{{- end -}}

{{/* Only what the operator relies on is declared. The API server checks the rest when a pod is created. */}}
{{- define "schema.podTemplate" -}}
description: {{ quote . }}
type: object
required: [spec]
properties:
  metadata:
    description: Labels and annotations for the pods. The operator sets their names, namespace and owner.
    type: object
    x-kubernetes-preserve-unknown-fields: true
  spec:
    description: A pod's spec; see `kubectl explain pod.spec`. The operator sets restartPolicy, hostname and subdomain.
    type: object
    x-kubernetes-preserve-unknown-fields: true
    required: [containers]
    properties:
      containers:
        description: The first does the training. The others are sidecars, whose exits are ignored.
        type: array
        minItems: 1
        maxItems: 32
        items:
          type: object
          x-kubernetes-preserve-unknown-fields: true
          required: [name, image]
          properties:
            name: {{ include "schema.text" (list "The container's name." 63) }}
            image: {{ include "schema.text" (list "The container's image." 1024) }}
{{- end -}}

{{/* Takes a description, the most replicas, the default of onFailure, and the name of a role that has a rank. */}}
{{- define "schema.role" -}}
description: {{ index . 0 | quote }}
type: object
properties:
  replicas:
    description: How many pods have this role. 0 creates none.
    type: integer
    format: int32
    minimum: 0
    maximum: {{ index . 1 }}
    default: 1
  gpus:
    description: GPUs for each replica. It replaces the training container's limit of gpuResource, or of the accelerator that its template names. By default the template's limit stays.
    type: integer
    format: int32
    minimum: 0
    maximum: 1024
  {{- if gt (len .) 3 }}
  slots:
    description: Under MPI, how many ranks each replica takes. By default one for each GPU, or one. A chief with 0 only launches.
    type: integer
    format: int32
    minimum: {{ eq (last .) "chief" | ternary 0 1 }}
    maximum: 1024
  {{- end }}
  {{- if eq (last .) "worker" }}
  sizes:
    description: The numbers of workers that the script can run at. The job runs at the largest that fits, up to replicas.
    type: array
    minItems: 1
    maxItems: 256
    items: {type: integer, format: int32, minimum: 1, maximum: 10000}
  spares:
    description: Idle pods that are kept placed and pulled, to take the rank of a worker that loses its pod. Not for recovery.restartMode NewPods. By default 0.
    type: integer
    format: int32
    minimum: 0
    maximum: 64
  {{- end }}
  onFailure:
    description: RestartJob restarts the whole group when one of these fails. RestartReplica replaces only that pod.
    type: string
    maxLength: 14
    enum: [RestartJob, RestartReplica]
    default: {{ index . 2 }}
  template:
    {{- include "schema.podTemplate" "Replaces spec.template for this role." | nindent 4 }}
{{- end -}}
