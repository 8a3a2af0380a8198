{{- define "schema.spec" -}}
description: >-
  What to run. roles.worker.replicas, suspend, recovery, completion, sharedMemory, tensorboard, notify,
  activeDeadlineSeconds and ttlSecondsAfterFinished can be edited at any time, and the rest only on a job that is already suspended.
type: object
required: [roles]
x-kubernetes-validations:
  {{- range list "framework" "template" "gpuResource" "port" "checkpoint" "progress" "supervise" "scheduling" "code" "setup" }}
  - rule: >-
      oldSelf.suspend ||
      {{ include "schema.unchanged" . }}
    fieldPath: .{{ . }}
    reason: FieldValueForbidden
    message: can be edited only on a suspended job; set spec.suspend to true first
  {{- end }}
  - rule: >-
      oldSelf.suspend || (
      {{- range list "chief" "ps" "evaluator" }}
      {{ include "schema.unchanged" (print "roles." .) }} &&
      {{- end }}
      has(self.roles.worker) == has(oldSelf.roles.worker) && (!has(self.roles.worker) || (
      {{- range list "gpus" "slots" "spares" "sizes" "template" }}
      {{ include "schema.unchanged" (print "roles.worker." .) }} &&
      {{- end }}
      self.roles.worker.onFailure == oldSelf.roles.worker.onFailure)))
    fieldPath: .roles
    reason: FieldValueForbidden
    message: can be edited only on a suspended job, but for the number of workers; set spec.suspend to true first
  {{- range list "chief" "worker" "ps" "evaluator" }}
  - rule: has(self.template) || self.roles.?{{ . }}.replicas.orValue(0) == 0 || has(self.roles.{{ . }}.template)
    fieldPath: .roles.{{ . }}.template
    reason: FieldValueRequired
    message: give a pod template here or in spec.template
  {{- end }}
  - rule: >-
      !(self.framework in ['TensorFlow', 'MPI', 'Ray']) || {{ include "schema.totalReplicas" "self.roles" }} <= 1000
    fieldPath: .roles
    message: a TensorFlow, MPI or Ray job may have at most 1,000 replicas, since one variable lists them all
  - rule: self.framework != 'MXNet' || self.roles.?chief.replicas.orValue(0) == 1
    fieldPath: .roles.chief
    reason: FieldValueRequired
    message: an MXNet job needs a chief, which is its scheduler
  - rule: >-
      !(self.framework in ['PyTorch', 'JAX', 'XGBoost', 'MPI']) ||
      self.roles.?worker.onFailure.orValue('') != 'RestartReplica'
    fieldPath: .roles.worker.onFailure
    message: a PyTorch, JAX, XGBoost or MPI worker cannot rejoin its group alone; use RestartJob
  - rule: self.roles.?worker.spares.orValue(0) == 0 || self.?recovery.restartMode.orValue('InPlace') == 'InPlace'
    fieldPath: .roles.worker.spares
    message: a spare takes its rank in an in-place restart; leave recovery.restartMode at InPlace
  - rule: self.roles.?worker.spares.orValue(0) == 0 || self.?scheduling.gang.orValue('None') == 'None'
    fieldPath: .roles.worker.spares
    message: a gang scheduler would count a spare as one of the replicas that must start together; use one or the other
  - rule: self.roles.?worker.spares.orValue(0) == 0 || self.roles.worker.onFailure == 'RestartJob'
    fieldPath: .roles.worker.spares
    message: a worker that restarts alone keeps its host name, which a spare cannot take; use RestartJob
  - rule: "!(self.framework in ['MPI', 'Ray']) || self.?supervise.orValue(true)"
    fieldPath: .supervise
    message: under MPI and Ray the supervisor forms the group, so it cannot be turned off
  - rule: self.?setup.orValue('') == '' || self.?supervise.orValue(true)
    fieldPath: .supervise
    message: the supervisor runs spec.setup, so it cannot be turned off
  - rule: self.framework == 'MPI' || !(self.roles.?chief.slots.hasValue() || self.roles.?worker.slots.hasValue())
    fieldPath: .roles
    message: only an MPI job has slots
  - rule: "!self.roles.?worker.sizes.hasValue() || self.roles.worker.replicas in self.roles.worker.sizes"
    fieldPath: .roles.worker.replicas
    message: must be one of roles.worker.sizes, and is the largest that the job takes
  - rule: "!self.roles.?worker.sizes.hasValue() || self.framework in ['PyTorch', 'JAX', 'MPI', 'Ray', 'Generic']"
    fieldPath: .roles.worker.sizes
    message: only a PyTorch, JAX, MPI, Ray or Generic job can change its size by itself
  - rule: "!self.roles.?worker.sizes.hasValue() || self.?scheduling.gang.orValue('None') == 'None'"
    fieldPath: .roles.worker.sizes
    message: a gang scheduler places all pods or none, so the job cannot learn how many fit; use one or the other
properties:
  framework:
    description: Chooses the variables by which the replicas find each other.
    type: string
    maxLength: 10
    enum: [Generic, TensorFlow, PyTorch, JAX, MXNet, XGBoost, MPI, Ray]
    default: Generic
  template:
    {{- include "schema.podTemplate" "A pod template for every role. Its first container does the training." | nindent 4 }}
  roles:
    description: The replicas. A job needs a chief or a worker, and may have 10,000 replicas in all, or 1,000 under TensorFlow, MPI or Ray.
    type: object
    x-kubernetes-validations:
      - rule: self.?chief.replicas.orValue(0) + self.?worker.replicas.orValue(0) > 0
        message: needs a chief or a worker
      - rule: {{ include "schema.totalReplicas" "self" }} <= 10000
        message: a job may have at most 10,000 replicas
      - rule: self.?chief.onFailure.orValue('') != 'RestartReplica'
        fieldPath: .chief.onFailure
        message: the chief cannot restart alone; use RestartJob
      - rule: self.?chief.replicas.orValue(0) == 1 || self.?worker.onFailure.orValue('') != 'RestartReplica'
        fieldPath: .worker.onFailure
        message: without a chief role worker 0 is the chief, which cannot restart alone; add a chief or use RestartJob
    properties:
      chief:
        {{- include "schema.role" (list "The replica whose exit 0 finishes the job. Without it, worker 0 is the chief." 1 "RestartJob" "chief") | nindent 8 }}
      worker:
        {{- include "schema.role" (list "Replicas that train beside the chief." 10000 "RestartJob" "worker") | nindent 8 }}
      ps:
        {{- include "schema.role" (list "Parameter servers. They are stopped with the last worker." 10000 "RestartJob") | nindent 8 }}
      evaluator:
        {{- include "schema.role" (list "Replicas that score checkpoints. They never fail the job." 10000 "RestartReplica") | nindent 8 }}
  setup: {{ include "schema.text" (list "Commands for `sh -e`, such as pip install -r requirements.txt. They run once in each pod's training container, before its first command." 16384) }}
  gpuResource:
    description: The resource that a role's gpus asks for. With trainingjob.dev/claim, gpus only counts the devices of a resource claim.
    type: string
    maxLength: 253
    x-kubernetes-validations:
      - rule: self.matches('^[a-z0-9.-]+/[A-Za-z0-9_.-]+$')
        message: must be a resource such as nvidia.com/gpu
    default: nvidia.com/gpu
  port:
    description: >-
      The port on which replicas meet. By default 2222 for TensorFlow and MPI, 29500 for PyTorch, 1234 for JAX, 6379 for Ray,
      and 9091 for MXNet and XGBoost.
    type: integer
    format: int32
    minimum: 1
    maximum: 65535
  sharedMemory:
    description: The /dev/shm of each replica whose template does not mount one. An edit applies from the next attempt.
    type: object
    x-kubernetes-validations:
      - rule: >-
          !has(self.size) || !has(self.max) || !isQuantity(string(self.size)) || !isQuantity(string(self.max)) ||
          quantity(string(self.max)).compareTo(quantity(string(self.size))) >= 0
        fieldPath: .max
        message: must be at least the size
    properties:
      size:
        {{- include "schema.quantity" "The size to start with. By default half the memory limit (64Mi at least); with no limit, 8Gi for each GPU, or 2Gi with no GPU." | nindent 8 }}
      max:
        {{- include "schema.quantity" "A SharedMemory failure doubles the size, up to this. By default 90% of the memory limit, or else four times the first size." | nindent 8 }}
  checkpoint:
    description: Where the job saves.
    type: object
    x-kubernetes-validations:
      - rule: "!has(self.claimName) || self.dir.startsWith('/')"
        fieldPath: .dir
        message: must be an absolute path, since the claim is mounted there
      - rule: "!has(self.store) || self.dir.startsWith('/')"
        fieldPath: .dir
        message: must be an absolute path, since with a store the script saves on its pod's own disk
      - rule: "!has(self.store) || !has(self.claimName)"
        fieldPath: .store
        message: takes the place of claimName, so give only one of them
      - rule: "!has(self.store) || self.store.matches('^(s3|gs|az)://[a-z0-9][a-z0-9._-]*(/.*)?$') && !self.store.matches('/[.][.](/|$)')"
        fieldPath: .store
        message: must be a bucket and any prefix, such as s3://bucket/prefix, gs://bucket/prefix or az://container/prefix
    properties:
      dir:
        description: An absolute path or a URI, given to the script as TRAINING_CHECKPOINT_DIR. Checkpoints must lie under it. It is unset in a job with no checkpoint section.
        type: string
        maxLength: 512
        x-kubernetes-validations:
          - rule: self.matches('^(/|[a-zA-Z][a-zA-Z0-9+.-]*://).+$')
            message: must be an absolute path such as /output, or a URI such as s3://bucket/output
        default: /checkpoints
      claimName:
        description: A PersistentVolumeClaim to mount at dir in every replica.
        type: string
        maxLength: 253
        x-kubernetes-validations:
          - rule: self.matches('^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$')
            message: must be a name of small letters, digits, dots and dashes
      store:
        description: A bucket, in place of claimName, such as s3://bucket/prefix, gs://bucket/prefix or az://container/prefix. The script saves in dir on its pod's own disk, and the supervisor mirrors that to the bucket with the training container's credentials.
        type: string
        maxLength: 512
      subPath:
        description: The job's folder on the claim or in the store. By default the job's name, so that jobs can share one; "" is its root.
        type: string
        maxLength: 512
        x-kubernetes-validations:
          - rule: "!self.matches('^/|(^|/)[.][.](/|$)')"
            message: must be a relative path without '..'
      resumeFrom: {{ include "schema.text" (list "Where to start, until the job has a checkpoint of its own." 1024) }}
      existing:
        description: What to do about saves that were in dir before this job. Fail ends the job before it runs, unless resumeFrom lies in dir; Resume starts from the newest; Ignore warns of them, and may overwrite them. By default Fail.
        type: string
        maxLength: 16
        enum: [Ignore, Resume, Fail]
      keepCopy:
        description: Whether the last good save is also kept in a hidden folder of dir, where the script's overwriting and rotation cannot reach it. By default true.
        type: boolean
      everySeconds:
        description: Has a Transformers or Lightning trainer save whenever it has not for this long. By default the script alone decides.
        type: integer
        format: int32
        minimum: 1
      saveGraceSeconds: {{ include "schema.count" "How long a stop waits for a save that is being written, or that it has asked for. By default 120." }}
      saveSignal:
        description: What asks the script to save before a drain, a preemption, a suspension or a resize. A job with sizes is asked to save in order to grow only if this is set. By default SIGTERM.
        type: string
        maxLength: 16
        enum: [SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2]
      keepLogs:
        description: Whether each replica's output is also kept on the claim or in the store, outside the job's folder. By default true, unless subPath is "".
        type: boolean
  code:
    description: A folder that `kubectl trainingjob run` has stored in ConfigMaps, and filled this in for. Every pod gets a copy. With no digest there is no folder, but the files that the job makes are kept all the same.
    type: object
    properties:
      digest:
        description: Names the ConfigMaps, by their content.
        type: string
        maxLength: 32
        pattern: '^[0-9a-f]{32}$'
      parts: {description: How many there are. By default 1., type: integer, format: int32, minimum: 1, maximum: 9}
      awaitPickUp:
        description: Whether the chief waits up to 30 s at its end, for the plugin to fetch the files that it has made. An attached run sets it on a job with no claim and no store.
        type: boolean
      dir:
        description: Where the folder is in the training container, which starts there unless it has a workingDir. By default /workdir.
        type: string
        maxLength: 512
        x-kubernetes-validations:
          - rule: self.matches('^/.+$')
            message: must be an absolute path such as /workdir
  notify:
    description: Posts a line to a chat's webhook when something happens to the job.
    type: object
    required: [secretName]
    properties:
      secretName:
        description: A Secret in the job's namespace, whose key `url` holds the webhook's address.
        type: string
        maxLength: 253
        x-kubernetes-validations:
          - rule: self.matches('^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$')
            message: must be a name of small letters, digits, dots and dashes
      events:
        description: What to tell of. By default all four.
        type: array
        maxItems: 8
        items: {type: string, maxLength: 16, enum: [Succeeded, Failed, Stalled, Restarted]}
  progress:
    description: How the supervisor reads progress from the output.
    type: object
    properties:
      pattern: {{ include "schema.text" (list "An RE2 expression for output of an unusual form. Its named groups are step, totalSteps, and metrics." 512) }}
  supervise:
    description: >-
      Whether the training container's command runs under the supervisor, which reads progress, finds checkpoints
      and detects hangs. By default true.
    type: boolean
  recovery:
    description: What happens when a replica fails or vanishes.
    type: object
    properties:
      restartMode:
        description: Which pods a restart keeps. InPlace starts the commands again in those that are still sound, and NewPods replaces them all. By default InPlace.
        type: string
        maxLength: 16
        enum: [NewPods, InPlace]
      stalls:
        description: A proven deadlock is restarted within a minute. For any other stall, Careful waits 30 minutes or more, and Quick about three if no rank works. By default Careful.
        type: string
        maxLength: 16
        enum: [Careful, Quick]
      onDivergence:
        description: What to do when the loss or the gradient's norm stays NaN or infinite. Restart goes back to the last good save once, and fails the job if it diverges there again. By default Restart.
        type: string
        maxLength: 16
        enum: [Restart, Fail, Ignore]
      warmStart:
        description: Has the next attempt's first imports done beforehand, in pods that stay and in spares. By default true.
        type: boolean
      maxRestartsWithoutProgress: {{ include "schema.count" "How many attempts in a row may fail without progress and still be restarted. Transient failures count only if it is set. By default 3." }}
      patienceSeconds: {{ include "schema.count" "How long Transient failures may go on with no progress. By default 3600." }}
      maxRestarts: {{ include "schema.count" "The most restarts in all, not counting preemptions. By default there is no limit." }}
      stallTimeoutSeconds: {{ include "schema.count" "Restarts an attempt that has moved and then stands still this long. 0 turns stall restarts off. By default recovery.stalls decides." }}
      firstStepTimeoutSeconds: {{ include "schema.count" "Restarts an attempt that has not moved this long after its replicas were all running. 0 waits for ever." }}
      lostNodeTimeoutSeconds: {{ include "schema.count" "How long after its grace a pod whose node does not answer is given up; 0 waits for ever. By default it is given up at once where it can do no harm, and else after 300." }}
      rules:
        description: The first rule to match the replica that failed overrides the usual action, except for a preemption.
        type: array
        maxItems: 32
        items:
          type: object
          required: [action]
          properties:
            exitCodes:
              description: Matches any of these exit codes.
              type: array
              minItems: 1
              maxItems: 255
              items: {type: integer, format: int32, minimum: 1, maximum: 255}
            logPattern: {{ include "schema.text" (list "Matches if this RE2 expression is found in the last 64 KiB of the log." 512) }}
            action:
              description: What to do when all of the rule's tests match. AvoidNode restarts the job off that replica's node. It and Restart still spend the limits.
              type: string
              maxLength: 16
              enum: [Fail, Restart, AvoidNode]
  completion:
    description: When the chief has finished, and how long the others may run after that.
    type: object
    properties:
      workerGraceSeconds: {{ include "schema.count" "How long workers have to end by themselves. By default 300, or 0 with a ps role or under Generic, MPI or Ray, where workers are not expected to end." }}
      evaluatorGraceSeconds: {{ include "schema.count" "How long an evaluator has to end by itself. By default 600." }}
      trustExitCode:
        description: Takes an exit 0 for success even if the process that trained had crashed under a shell. By default false.
        type: boolean
  tensorboard:
    description: Runs TensorBoard beside the job. {} is enough on a job with a checkpoint claim. By default there is none.
    type: object
    properties:
      logDir:
        description: A path on a shared volume, or a URI; given to the script as TRAINING_LOG_DIR. By default the folder logs in checkpoint.dir.
        type: string
        maxLength: 512
        x-kubernetes-validations:
          - rule: self.matches('^(/|[a-zA-Z][a-zA-Z0-9+.-]*://).+$')
            message: must be an absolute path such as /output, or a URI such as s3://bucket/output
      template:
        description: Laid over TensorBoard's pod, and its first container over TensorBoard's, to set the image, resources or credentials.
        type: object
        x-kubernetes-preserve-unknown-fields: true
      keepSeconds: {{ include "schema.count" "How long it stays after the job has finished. By default 86400." }}
  scheduling:
    description: How the replicas get their nodes.
    type: object
    x-kubernetes-validations:
      - rule: "!has(self.queue) || self.?gang.orValue('None') == 'Volcano'"
        fieldPath: .queue
        message: names a queue of Volcano, so gang must be Volcano; for Kueue, label the job kueue.x-k8s.io/queue-name
    properties:
      gang:
        description: The scheduler that is given a PodGroup, so that it places all replicas or none. By default None.
        type: string
        maxLength: 16
        enum: [None, Volcano, Coscheduling, Kubernetes]
      queue:
        description: The Volcano queue. By default Volcano chooses.
        type: string
        maxLength: 253
        x-kubernetes-validations:
          - rule: self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')
            message: must be a name of small letters, digits, dots and dashes
      startTimeoutSeconds: {{ include "schema.count" "An attempt that has some pods on nodes and others unplaced or unable to start for this long gives the nodes back, and tries again later. 0 waits for ever. By default 600." }}
  suspend:
    description: Stops the pods while true. Resuming starts a new attempt from the checkpoint, and spends no restart.
    type: boolean
    default: false
  activeDeadlineSeconds:
    description: Fails the job after this long. Time suspended does not count.
    type: integer
    format: int32
    minimum: 1
    maximum: 2147483647
  ttlSecondsAfterFinished: {{ include "schema.count" "Deletes the job, with its pods and their logs, this long after it has finished. By default it stays." }}
{{- end -}}

{{- define "schema.totalReplicas" -}}
{{- $roles := . -}}
{{- range $i, $role := list "chief" "worker" "ps" "evaluator" -}}
{{ if $i }} + {{ end }}{{ $roles }}.?{{ $role }}.replicas.orValue(0)
{{- end -}}
{{- end -}}

{{- define "schema.unchanged" -}}
(has(self.{{ . }}) ? has(oldSelf.{{ . }}) && self.{{ . }} == oldSelf.{{ . }} : !has(oldSelf.{{ . }}))
{{- end -}}
