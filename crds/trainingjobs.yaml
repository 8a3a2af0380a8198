# Generated from the Helm chart by scripts/manifests. Do not edit.
---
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
              description: >-
                What to run. roles.worker.replicas, suspend, recovery, completion, sharedMemory, tensorboard, notify,
                activeDeadlineSeconds and ttlSecondsAfterFinished can be edited at any time, and the rest only on a job that is already suspended.
              type: object
              required: [roles]
              x-kubernetes-validations:
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.framework) ? has(oldSelf.framework) && self.framework == oldSelf.framework : !has(oldSelf.framework))
                  fieldPath: .framework
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.template) ? has(oldSelf.template) && self.template == oldSelf.template : !has(oldSelf.template))
                  fieldPath: .template
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.gpuResource) ? has(oldSelf.gpuResource) && self.gpuResource == oldSelf.gpuResource : !has(oldSelf.gpuResource))
                  fieldPath: .gpuResource
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.port) ? has(oldSelf.port) && self.port == oldSelf.port : !has(oldSelf.port))
                  fieldPath: .port
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.checkpoint) ? has(oldSelf.checkpoint) && self.checkpoint == oldSelf.checkpoint : !has(oldSelf.checkpoint))
                  fieldPath: .checkpoint
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.progress) ? has(oldSelf.progress) && self.progress == oldSelf.progress : !has(oldSelf.progress))
                  fieldPath: .progress
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.supervise) ? has(oldSelf.supervise) && self.supervise == oldSelf.supervise : !has(oldSelf.supervise))
                  fieldPath: .supervise
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.scheduling) ? has(oldSelf.scheduling) && self.scheduling == oldSelf.scheduling : !has(oldSelf.scheduling))
                  fieldPath: .scheduling
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.code) ? has(oldSelf.code) && self.code == oldSelf.code : !has(oldSelf.code))
                  fieldPath: .code
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend ||
                    (has(self.setup) ? has(oldSelf.setup) && self.setup == oldSelf.setup : !has(oldSelf.setup))
                  fieldPath: .setup
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job; set spec.suspend to true first
                - rule: >-
                    oldSelf.suspend || (
                    (has(self.roles.chief) ? has(oldSelf.roles.chief) && self.roles.chief == oldSelf.roles.chief : !has(oldSelf.roles.chief)) &&
                    (has(self.roles.ps) ? has(oldSelf.roles.ps) && self.roles.ps == oldSelf.roles.ps : !has(oldSelf.roles.ps)) &&
                    (has(self.roles.evaluator) ? has(oldSelf.roles.evaluator) && self.roles.evaluator == oldSelf.roles.evaluator : !has(oldSelf.roles.evaluator)) &&
                    has(self.roles.worker) == has(oldSelf.roles.worker) && (!has(self.roles.worker) || (
                    (has(self.roles.worker.gpus) ? has(oldSelf.roles.worker.gpus) && self.roles.worker.gpus == oldSelf.roles.worker.gpus : !has(oldSelf.roles.worker.gpus)) &&
                    (has(self.roles.worker.slots) ? has(oldSelf.roles.worker.slots) && self.roles.worker.slots == oldSelf.roles.worker.slots : !has(oldSelf.roles.worker.slots)) &&
                    (has(self.roles.worker.spares) ? has(oldSelf.roles.worker.spares) && self.roles.worker.spares == oldSelf.roles.worker.spares : !has(oldSelf.roles.worker.spares)) &&
                    (has(self.roles.worker.sizes) ? has(oldSelf.roles.worker.sizes) && self.roles.worker.sizes == oldSelf.roles.worker.sizes : !has(oldSelf.roles.worker.sizes)) &&
                    (has(self.roles.worker.template) ? has(oldSelf.roles.worker.template) && self.roles.worker.template == oldSelf.roles.worker.template : !has(oldSelf.roles.worker.template)) &&
                    self.roles.worker.onFailure == oldSelf.roles.worker.onFailure)))
                  fieldPath: .roles
                  reason: FieldValueForbidden
                  message: can be edited only on a suspended job, but for the number of workers; set spec.suspend to true first
                - rule: has(self.template) || self.roles.?chief.replicas.orValue(0) == 0 || has(self.roles.chief.template)
                  fieldPath: .roles.chief.template
                  reason: FieldValueRequired
                  message: give a pod template here or in spec.template
                - rule: has(self.template) || self.roles.?worker.replicas.orValue(0) == 0 || has(self.roles.worker.template)
                  fieldPath: .roles.worker.template
                  reason: FieldValueRequired
                  message: give a pod template here or in spec.template
                - rule: has(self.template) || self.roles.?ps.replicas.orValue(0) == 0 || has(self.roles.ps.template)
                  fieldPath: .roles.ps.template
                  reason: FieldValueRequired
                  message: give a pod template here or in spec.template
                - rule: has(self.template) || self.roles.?evaluator.replicas.orValue(0) == 0 || has(self.roles.evaluator.template)
                  fieldPath: .roles.evaluator.template
                  reason: FieldValueRequired
                  message: give a pod template here or in spec.template
                - rule: >-
                    !(self.framework in ['TensorFlow', 'MPI', 'Ray']) || self.roles.?chief.replicas.orValue(0) + self.roles.?worker.replicas.orValue(0) + self.roles.?ps.replicas.orValue(0) + self.roles.?evaluator.replicas.orValue(0) <= 1000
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
                  description: "A pod template for every role. Its first container does the training."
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
                              name: {"description":"The container's name.","maxLength":63,"type":"string"}
                              image: {"description":"The container's image.","maxLength":1024,"type":"string"}
                roles:
                  description: The replicas. A job needs a chief or a worker, and may have 10,000 replicas in all, or 1,000 under TensorFlow, MPI or Ray.
                  type: object
                  x-kubernetes-validations:
                    - rule: self.?chief.replicas.orValue(0) + self.?worker.replicas.orValue(0) > 0
                      message: needs a chief or a worker
                    - rule: self.?chief.replicas.orValue(0) + self.?worker.replicas.orValue(0) + self.?ps.replicas.orValue(0) + self.?evaluator.replicas.orValue(0) <= 10000
                      message: a job may have at most 10,000 replicas
                    - rule: self.?chief.onFailure.orValue('') != 'RestartReplica'
                      fieldPath: .chief.onFailure
                      message: the chief cannot restart alone; use RestartJob
                    - rule: self.?chief.replicas.orValue(0) == 1 || self.?worker.onFailure.orValue('') != 'RestartReplica'
                      fieldPath: .worker.onFailure
                      message: without a chief role worker 0 is the chief, which cannot restart alone; add a chief or use RestartJob
                  properties:
                    chief:
                      description: "The replica whose exit 0 finishes the job. Without it, worker 0 is the chief."
                      type: object
                      properties:
                        replicas:
                          description: How many pods have this role. 0 creates none.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1
                          default: 1
                        gpus:
                          description: GPUs for each replica. It replaces the training container's limit of gpuResource, or of the accelerator that its template names. By default the template's limit stays.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1024
                        slots:
                          description: Under MPI, how many ranks each replica takes. By default one for each GPU, or one. A chief with 0 only launches.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1024
                        onFailure:
                          description: RestartJob restarts the whole group when one of these fails. RestartReplica replaces only that pod.
                          type: string
                          maxLength: 14
                          enum: [RestartJob, RestartReplica]
                          default: RestartJob
                        template:
                          description: "Replaces spec.template for this role."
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
                                      name: {"description":"The container's name.","maxLength":63,"type":"string"}
                                      image: {"description":"The container's image.","maxLength":1024,"type":"string"}
                    worker:
                      description: "Replicas that train beside the chief."
                      type: object
                      properties:
                        replicas:
                          description: How many pods have this role. 0 creates none.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 10000
                          default: 1
                        gpus:
                          description: GPUs for each replica. It replaces the training container's limit of gpuResource, or of the accelerator that its template names. By default the template's limit stays.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1024
                        slots:
                          description: Under MPI, how many ranks each replica takes. By default one for each GPU, or one. A chief with 0 only launches.
                          type: integer
                          format: int32
                          minimum: 1
                          maximum: 1024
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
                        onFailure:
                          description: RestartJob restarts the whole group when one of these fails. RestartReplica replaces only that pod.
                          type: string
                          maxLength: 14
                          enum: [RestartJob, RestartReplica]
                          default: RestartJob
                        template:
                          description: "Replaces spec.template for this role."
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
                                      name: {"description":"The container's name.","maxLength":63,"type":"string"}
                                      image: {"description":"The container's image.","maxLength":1024,"type":"string"}
                    ps:
                      description: "Parameter servers. They are stopped with the last worker."
                      type: object
                      properties:
                        replicas:
                          description: How many pods have this role. 0 creates none.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 10000
                          default: 1
                        gpus:
                          description: GPUs for each replica. It replaces the training container's limit of gpuResource, or of the accelerator that its template names. By default the template's limit stays.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1024
                        onFailure:
                          description: RestartJob restarts the whole group when one of these fails. RestartReplica replaces only that pod.
                          type: string
                          maxLength: 14
                          enum: [RestartJob, RestartReplica]
                          default: RestartJob
                        template:
                          description: "Replaces spec.template for this role."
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
                                      name: {"description":"The container's name.","maxLength":63,"type":"string"}
                                      image: {"description":"The container's image.","maxLength":1024,"type":"string"}
                    evaluator:
                      description: "Replicas that score checkpoints. They never fail the job."
                      type: object
                      properties:
                        replicas:
                          description: How many pods have this role. 0 creates none.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 10000
                          default: 1
                        gpus:
                          description: GPUs for each replica. It replaces the training container's limit of gpuResource, or of the accelerator that its template names. By default the template's limit stays.
                          type: integer
                          format: int32
                          minimum: 0
                          maximum: 1024
                        onFailure:
                          description: RestartJob restarts the whole group when one of these fails. RestartReplica replaces only that pod.
                          type: string
                          maxLength: 14
                          enum: [RestartJob, RestartReplica]
                          default: RestartReplica
                        template:
                          description: "Replaces spec.template for this role."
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
                                      name: {"description":"The container's name.","maxLength":63,"type":"string"}
                                      image: {"description":"The container's image.","maxLength":1024,"type":"string"}
                setup: {"description":"Commands for `sh -e`, such as pip install -r requirements.txt. They run once in each pod's training container, before its first command.","maxLength":16384,"type":"string"}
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
                      description: "The size to start with. By default half the memory limit (64Mi at least); with no limit, 8Gi for each GPU, or 2Gi with no GPU."
                      x-kubernetes-int-or-string: true
                      anyOf: [{type: integer}, {type: string}]
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            type(self) == int ? self >= 1048576 : isQuantity(self) && quantity(self).compareTo(quantity('1Mi')) >= 0
                          message: must be a size of at least 1Mi, such as 8Gi
                    max:
                      description: "A SharedMemory failure doubles the size, up to this. By default 90% of the memory limit, or else four times the first size."
                      x-kubernetes-int-or-string: true
                      anyOf: [{type: integer}, {type: string}]
                      maxLength: 32
                      x-kubernetes-validations:
                        - rule: >-
                            type(self) == int ? self >= 1048576 : isQuantity(self) && quantity(self).compareTo(quantity('1Mi')) >= 0
                          message: must be a size of at least 1Mi, such as 8Gi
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
                    resumeFrom: {"description":"Where to start, until the job has a checkpoint of its own.","maxLength":1024,"type":"string"}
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
                    saveGraceSeconds: {"description":"How long a stop waits for a save that is being written, or that it has asked for. By default 120.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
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
                    pattern: {"description":"An RE2 expression for output of an unusual form. Its named groups are step, totalSteps, and metrics.","maxLength":512,"type":"string"}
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
                    maxRestartsWithoutProgress: {"description":"How many attempts in a row may fail without progress and still be restarted. Transient failures count only if it is set. By default 3.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
                    patienceSeconds: {"description":"How long Transient failures may go on with no progress. By default 3600.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
                    maxRestarts: {"description":"The most restarts in all, not counting preemptions. By default there is no limit.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
                    stallTimeoutSeconds: {"description":"Restarts an attempt that has moved and then stands still this long. 0 turns stall restarts off. By default recovery.stalls decides.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
                    firstStepTimeoutSeconds: {"description":"Restarts an attempt that has not moved this long after its replicas were all running. 0 waits for ever.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
                    lostNodeTimeoutSeconds: {"description":"How long after its grace a pod whose node does not answer is given up; 0 waits for ever. By default it is given up at once where it can do no harm, and else after 300.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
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
                          logPattern: {"description":"Matches if this RE2 expression is found in the last 64 KiB of the log.","maxLength":512,"type":"string"}
                          action:
                            description: What to do when all of the rule's tests match. AvoidNode restarts the job off that replica's node. It and Restart still spend the limits.
                            type: string
                            maxLength: 16
                            enum: [Fail, Restart, AvoidNode]
                completion:
                  description: When the chief has finished, and how long the others may run after that.
                  type: object
                  properties:
                    workerGraceSeconds: {"description":"How long workers have to end by themselves. By default 300, or 0 with a ps role or under Generic, MPI or Ray, where workers are not expected to end.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
                    evaluatorGraceSeconds: {"description":"How long an evaluator has to end by itself. By default 600.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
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
                    keepSeconds: {"description":"How long it stays after the job has finished. By default 86400.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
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
                    startTimeoutSeconds: {"description":"An attempt that has some pods on nodes and others unplaced or unable to start for this long gives the nodes back, and tries again later. 0 waits for ever. By default 600.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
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
                ttlSecondsAfterFinished: {"description":"Deletes the job, with its pods and their logs, this long after it has finished. By default it stays.","format":"int32","maximum":2147483647,"minimum":0,"type":"integer"}
            status:
              description: What the job is doing.
              properties:
                advice:
                  description: What the interval between saves costs, and which would be best. Present
                    after two failures.
                  properties:
                    bestIntervalSeconds:
                      description: The interval that would lose least, by Young and Daly's formula.
                      format: int32
                      type: integer
                    intervalSeconds:
                      description: The time between the last two saves.
                      format: int32
                      type: integer
                    message:
                      description: The same in words.
                      type: string
                    saveMilliseconds:
                      description: For how long the last save held training up.
                      format: int32
                      type: integer
                    secondsBetweenFailures:
                      description: The mean time between restarts that no save preceded.
                      format: int32
                      type: integer
                  type: object
                attempt:
                  description: The current attempt, from 1. A restart or a resume starts a new one.
                  format: int32
                  type: integer
                attention:
                  description: Why the job has failed or waits, and its warnings, as kubectl get
                    shows them.
                  type: string
                checkpoint:
                  description: The newest complete checkpoint, from which a restart resumes.
                  properties:
                    attempt:
                      description: The attempt that wrote it, or 0 if it was there before the job.
                      format: int32
                      type: integer
                    onDisk:
                      description: What the chief's supervisor saw of it.
                      properties:
                        bytes:
                          description: Its size.
                          format: int64
                          type: integer
                        modified:
                          description: When it was written, by the storage's clock.
                          format: date-time
                          type: string
                      type: object
                    path:
                      description: Its path or URI.
                      type: string
                    step:
                      description: The step that it holds.
                      format: int64
                      type: integer
                    time:
                      description: When it was reported.
                      format: date-time
                      type: string
                  type: object
                completionTime:
                  description: When it succeeded or failed.
                  format: date-time
                  type: string
                conditions:
                  description: Running, which says why when the job is not; Succeeded, Failed and
                    Suspended; and any warnings.
                  items:
                    properties:
                      lastTransitionTime:
                        description: When the status last changed.
                        format: date-time
                        type: string
                      message:
                        description: Why, for people.
                        type: string
                      reason:
                        description: Why, in one word.
                        type: string
                      status:
                        description: True or False.
                        type: string
                      type:
                        description: What the condition is about.
                        type: string
                    required:
                    - type
                    - status
                    type: object
                  type: array
                  x-kubernetes-list-map-keys:
                  - type
                  x-kubernetes-list-type: map
                failures:
                  description: The last ten failures, oldest first. Each names the replica that
                    failed first.
                  items:
                    properties:
                      attempt:
                        description: The attempt that it happened in.
                        format: int32
                        type: integer
                      cause:
                        description: The kind of failure, which decides what is done about it.
                        type: string
                      crashed:
                        description: Whether the training command ran and ended by itself.
                        type: boolean
                      exitCode:
                        description: The command's exit code, if it had one.
                        format: int32
                        type: integer
                      lastLines:
                        description: The end of its output.
                        type: string
                      message:
                        description: The line that gave the verdict.
                        type: string
                      node:
                        description: The node that it ran on.
                        type: string
                      place:
                        description: Where its Python raised the exception, such as train (train.py:41);
                          or spec.setup.
                        type: string
                      pod:
                        description: The pod's name.
                        type: string
                      replica:
                        description: The role and index, such as worker-2.
                        type: string
                      rule:
                        description: The one of spec.recovery.rules that matched.
                        properties:
                          action:
                            description: Its action, as it was then.
                            type: string
                          index:
                            description: Its place in the list, from 0.
                            format: int32
                            type: integer
                        type: object
                      time:
                        description: When it failed.
                        format: date-time
                        type: string
                    type: object
                  type: array
                history:
                  description: The last 50 attempts that have ended, oldest first.
                  items:
                    properties:
                      attempt:
                        description: Its number.
                        format: int32
                        type: integer
                      endTime:
                        description: When nothing of it ran any more.
                        format: date-time
                        type: string
                      firstStepTime:
                        description: When it took its first step.
                        format: date-time
                        type: string
                      fromStep:
                        description: The step that it started from. Absent if that is not known.
                        format: int64
                        type: integer
                      lastStep:
                        description: The last step that it showed.
                        format: int64
                        type: integer
                      lastStepTime:
                        description: When it last took a step or saved.
                        format: date-time
                        type: string
                      message:
                        description: The same in words.
                        type: string
                      reason:
                        description: 'Why it ended: the cause of a failure, or another reason.'
                        type: string
                      runningTime:
                        description: When its commands started.
                        format: date-time
                        type: string
                      savedTime:
                        description: When it last saved.
                        format: date-time
                        type: string
                      startTime:
                        description: When it first held a node.
                        format: date-time
                        type: string
                      stepsPerLine:
                        description: How far apart its last two steps were, if it did not show each.
                        format: int64
                        type: integer
                      stopTime:
                        description: When the operator decided to stop it.
                        format: date-time
                        type: string
                      unsavedSteps:
                        description: The steps of its optimizer after the save that the next attempt
                          got, if they were counted.
                        format: int64
                        type: integer
                    type: object
                  type: array
                lastStall:
                  description: Where the processes were when the job was last restarted for a stall.
                  properties:
                    attempt:
                      description: The attempt.
                      format: int32
                      type: integer
                    groups:
                      description: The different stacks.
                      items:
                        properties:
                          frames:
                            description: One on each line, the innermost first.
                            type: string
                          who:
                            description: The ranks, DataLoader workers or threads that have it.
                            type: string
                        type: object
                      type: array
                    place:
                      description: Where the odd one out is.
                      type: string
                    request:
                      description: The value of the annotation trainingjob.dev/take-stacks that
                        this answers.
                      type: string
                    step:
                      description: The job's step then.
                      format: int64
                      type: integer
                    summary:
                      description: Which rank is where, the odd one out first.
                      type: string
                    time:
                      description: When they were taken.
                      format: date-time
                      type: string
                  type: object
                mirror:
                  description: Present while work on the pods' own disks has not yet arrived on
                    the claim or in the store.
                  properties:
                    behindSince:
                      description: Since when something has been waiting to arrive.
                      format: date-time
                      type: string
                    bytesBehind:
                      description: How much is still to be copied, over all pods.
                      format: int64
                      type: integer
                    written:
                      description: The newest save on the pods' own disks, until it has arrived.
                      properties:
                        attempt:
                          description: The attempt that wrote it, or 0 if it was there before the
                            job.
                          format: int32
                          type: integer
                        onDisk:
                          description: What the chief's supervisor saw of it.
                          properties:
                            bytes:
                              description: Its size.
                              format: int64
                              type: integer
                            modified:
                              description: When it was written, by the storage's clock.
                              format: date-time
                              type: string
                          type: object
                        path:
                          description: Its path or URI.
                          type: string
                        step:
                          description: The step that it holds.
                          format: int64
                          type: integer
                        time:
                          description: When it was reported.
                          format: date-time
                          type: string
                      type: object
                  type: object
                observedGeneration:
                  description: The generation of the spec that this status follows.
                  format: int64
                  type: integer
                phase:
                  description: Pending, Running, Restarting, Suspended, Completing, Succeeded or
                    Failed.
                  type: string
                previousCheckpoint:
                  description: The one before, which is tried if an attempt dies on the newest.
                  properties:
                    attempt:
                      description: The attempt that wrote it, or 0 if it was there before the job.
                      format: int32
                      type: integer
                    onDisk:
                      description: What the chief's supervisor saw of it.
                      properties:
                        bytes:
                          description: Its size.
                          format: int64
                          type: integer
                        modified:
                          description: When it was written, by the storage's clock.
                          format: date-time
                          type: string
                      type: object
                    path:
                      description: Its path or URI.
                      type: string
                    step:
                      description: The step that it holds.
                      format: int64
                      type: integer
                    time:
                      description: When it was reported.
                      format: date-time
                      type: string
                  type: object
                progress:
                  description: What the replicas last reported. It follows them at most every 10
                    seconds.
                  properties:
                    highestStep:
                      description: The highest step of any attempt.
                      format: int64
                      type: integer
                    lastProgressTime:
                      description: When a step last advanced or a checkpoint was written.
                      format: date-time
                      type: string
                    longestPauseSeconds:
                      description: The longest time between two moves.
                      format: int32
                      type: integer
                    longestWaitSeconds:
                      description: The longest time in which no rank could be seen to work, and
                        after which they went on.
                      format: int32
                      type: integer
                    lossCurve:
                      description: Up to 64 points of the loss over the job's whole life, each as
                        STEP:LOSS.
                      type: string
                    lostSteps:
                      description: The steps that were lost when the job last had to start over.
                      format: int64
                      type: integer
                    metrics:
                      additionalProperties:
                        type: string
                      description: The last value of up to 32 metrics, such as loss. May be NaN,
                        +Inf or -Inf.
                      type: object
                    percent:
                      description: The share of the steps that is done.
                      format: int32
                      type: integer
                    remainingSeconds:
                      description: The time left, at the recent rate.
                      format: int32
                      type: integer
                    step:
                      description: The last step.
                      format: int64
                      type: integer
                    totalSteps:
                      description: The steps planned.
                      format: int64
                      type: integer
                  type: object
                progressSummary:
                  description: The progress, as kubectl get shows it.
                  type: string
                records:
                  description: The controller's own records, in a form that may change in any release.
                  type: string
                replicas:
                  description: Running and desired replicas, as kubectl get shows them.
                  type: string
                restarts:
                  description: How often the whole group was restarted.
                  format: int32
                  type: integer
                roles:
                  additionalProperties:
                    properties:
                      desired:
                        description: How many the spec asks for.
                        format: int32
                        type: integer
                      failed:
                        description: Those that failed by themselves.
                        format: int32
                        type: integer
                      running:
                        description: Those whose command runs.
                        format: int32
                        type: integer
                      succeeded:
                        description: Those that exited 0 by themselves.
                        format: int32
                        type: integer
                    type: object
                  description: The replicas of the current attempt, by role.
                  type: object
                savesOnRequest:
                  description: Present while the trainer can be asked to save.
                  type: boolean
                sharedMemory:
                  additionalProperties:
                    type: string
                  description: The size of /dev/shm in the current attempt, by role.
                  type: object
                size:
                  description: How many workers the job runs with. It changes only between attempts.
                  properties:
                    asked:
                      description: The last roles.worker.replicas that has been acted on.
                      format: int32
                      type: integer
                    resizes:
                      description: How often the number has changed.
                      format: int32
                      type: integer
                    workers:
                      description: In the current attempt.
                      format: int32
                      type: integer
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                slowRank:
                  description: Present while one rank makes the others wait.
                  properties:
                    busyPercent:
                      description: The share of the time in which it waits for no other.
                      format: int32
                      type: integer
                    node:
                      description: Its node.
                      type: string
                    rank:
                      description: Its rank in the framework's group.
                      format: int32
                      type: integer
                    replica:
                      description: Its replica.
                      type: string
                    usualBusyPercent:
                      description: The same for the median of the others.
                      format: int32
                      type: integer
                  type: object
                spares:
                  description: The job's spare workers. The SparesReady condition says why any is
                    missing.
                  properties:
                    desired:
                      description: How many the spec asks for.
                      format: int32
                      type: integer
                    ready:
                      description: How many could take a rank now.
                      format: int32
                      type: integer
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                stacks:
                  description: Where the processes were when that was last asked. The groups are
                    kept for five minutes.
                  properties:
                    attempt:
                      description: The attempt.
                      format: int32
                      type: integer
                    groups:
                      description: The different stacks.
                      items:
                        properties:
                          frames:
                            description: One on each line, the innermost first.
                            type: string
                          who:
                            description: The ranks, DataLoader workers or threads that have it.
                            type: string
                        type: object
                      type: array
                    place:
                      description: Where the odd one out is.
                      type: string
                    request:
                      description: The value of the annotation trainingjob.dev/take-stacks that
                        this answers.
                      type: string
                    step:
                      description: The job's step then.
                      format: int64
                      type: integer
                    summary:
                      description: Which rank is where, the odd one out first.
                      type: string
                    time:
                      description: When they were taken.
                      format: date-time
                      type: string
                  type: object
                startTime:
                  description: When the job first started.
                  format: date-time
                  type: string
                tensorboard:
                  description: The job's TensorBoard. The TensorBoardReady condition says why it
                    has no URL.
                  properties:
                    url:
                      description: Its address inside the cluster, only while it answers.
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
              type: object
              x-kubernetes-preserve-unknown-fields: true
