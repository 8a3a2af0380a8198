{{- if .Values.crds.install }}
{{- /* A template, not a file in crds/, because Helm never upgrades those. */}}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trainingjobs.trainingjob.dev
  annotations:
    # Deleting the CRD would delete every job.
    helm.sh/resource-policy: keep
spec:
  group: trainingjob.dev
  scope: Namespaced
  names:
    kind: TrainingJob
    plural: trainingjobs
    singular: trainingjob
    shortNames: [tj]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.roles.worker.replicas, statusReplicasPath: .status.size.workers}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Replicas, type: string, jsonPath: .status.replicas}
        - {name: Progress, type: string, jsonPath: .status.progressSummary}
        - {name: Restarts, type: integer, jsonPath: .status.restarts}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Reason, type: string, priority: 1, jsonPath: '.status.conditions[?(@.type=="Running")].reason'}
        - {name: Checkpoint, type: string, priority: 1, jsonPath: .status.checkpoint.path}
        - {name: Attention, type: string, jsonPath: .status.attention}
      schema:
        openAPIV3Schema:
          description: >-
            A TrainingJob runs a group of pods that train one model. It stops them when the chief finishes,
            and restarts them from a checkpoint when one fails.
          type: object
          required: [spec]
          properties:
            apiVersion: {description: trainingjob.dev/v1, type: string}
            kind: {description: TrainingJob, type: string}
            metadata:
              type: object
              properties:
                # The name is the value of a label.
                name: {type: string, maxLength: 63}
            spec:
              {{- include "schema.spec" . | nindent 14 }}
            status:
              {{- .Files.Get "status-schema.json" | fromJson | toYaml | nindent 14 }}
{{- end }}
