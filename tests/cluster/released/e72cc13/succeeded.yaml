# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2026-12-26T21:45:20Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2026-12-26T21:44:19Z'
    generation: 1
    name: succeeded
    namespace: recorded-namespace
    uid: 788151f1-b27c-47f0-80f9-f9cf0f8c3ccb
  spec:
    checkpoint: {claimName: saves, dir: /saves}
    framework: Generic
    gpuResource: nvidia.com/gpu
    roles:
      worker: {onFailure: RestartJob, replicas: 1}
    suspend: false
    template:
      spec:
        containers:
        - command: [sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; exit \"$(cat /tmp/exit)\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\")\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
          image: lab.test/busybox:1
          name: main
        terminationGracePeriodSeconds: 600
        topologySpreadConstraints:
        - labelSelector:
            matchExpressions:
            - {key: trainingjob.dev/role, operator: Exists}
          matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
          maxSkew: 1
          nodeTaintsPolicy: Honor
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
  status:
    activeBeforeSeconds: 0
    activeSince: '2026-12-26T21:44:19.744000Z'
    attempt: 1
    attemptState:
      chiefFinishTime: '2026-12-26T21:44:33Z'
      failed: false
      firstStepTime: '2026-12-26T21:44:24Z'
      moved: true
      runningTime: '2026-12-26T21:44:24Z'
      specAccepted: true
      specFingerprint: 9w2pzp5lk5cv
      stage: Launched
      succeeded: {worker: '0'}
      trained: true
    checkpoint: {attempt: 1, path: /saves/step-12.pt, step: 12, time: '2026-12-26T21:44:31.893000Z'}
    completionTime: '2026-12-26T21:44:35Z'
    conditions:
    - {lastTransitionTime: '2026-12-26T21:44:35Z', message: The job has finished, reason: Succeeded, status: 'False', type: Running}
    - {lastTransitionTime: '2026-12-26T21:44:35Z', message: The chief finished, reason: ChiefFinished, status: 'True', type: Succeeded}
    goodput: {heldSeconds: 15, keptSeconds: 8}
    observedGeneration: 1
    phase: Succeeded
    previousCheckpoint: {attempt: 1, path: /saves/step-8.pt, step: 8, time: '2026-12-26T21:44:29.869000Z'}
    progress:
      highestStep: 19
      lastProgressTime: '2026-12-26T21:44:32Z'
      longestPauseSeconds: 1
      metrics: {loss: '0.5'}
      percent: 0
      step: 19
      totalSteps: 100000
    progressSummary: 0% step 19 loss 0.5
    replicas: 0/1
    restarts: 0
    roles:
      worker: {desired: 1, failed: 0, running: 0, succeeded: 1}
    sharedMemory: {worker: 2Gi}
    startTime: '2026-12-26T21:44:19Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: succeeded-jt9zg
    namespace: recorded-namespace
    uid: bbf63e75-6e7e-4d41-ab64-2bf5dd838460
    creationTimestamp: '2026-12-26T21:44:19Z'
    labels: {trainingjob.dev/job: succeeded}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: succeeded, uid: 788151f1-b27c-47f0-80f9-f9cf0f8c3ccb, controller: true, blockOwnerDeletion: true}
  spec:
    selector: {trainingjob.dev/job: succeeded}
    clusterIP: None
    clusterIPs: [None]
    type: ClusterIP
    sessionAffinity: None
    publishNotReadyAddresses: true
    ipFamilies: [IPv4]
    ipFamilyPolicy: SingleStack
    internalTrafficPolicy: Cluster
  status:
    loadBalancer: {}
- apiVersion: v1
  kind: Pod
  metadata:
    name: succeeded-worker-0-a1-jt9zg
    namespace: recorded-namespace
    uid: 8f513b68-7ab8-41c0-945e-37857021bbf6
    generation: 1
    creationTimestamp: '2026-12-26T21:44:19Z'
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '0', trainingjob.dev/job: succeeded, trainingjob.dev/role: worker}
    annotations: {kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: succeeded, uid: 788151f1-b27c-47f0-80f9-f9cf0f8c3ccb, controller: true, blockOwnerDeletion: true}
  spec:
    volumes:
    - name: trainingjob-token
      projected:
        sources:
        - serviceAccountToken: {audience: trainingjob.dev/report, expirationSeconds: 3600, path: token}
        defaultMode: 420
    - name: trainingjob-shm
      emptyDir: {medium: Memory, sizeLimit: 2Gi}
    - name: trainingjob-checkpoints
      persistentVolumeClaim: {claimName: saves}
    - name: trainingjob-supervisor
      emptyDir: {}
    - name: kube-api-access-z8pc8
      projected:
        sources:
        - serviceAccountToken: {expirationSeconds: 3607, path: token}
        - configMap:
            name: kube-root-ca.crt
            items:
            - {key: ca.crt, path: ca.crt}
        - downwardAPI:
            items:
            - path: namespace
              fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
        defaultMode: 420
    initContainers:
    - name: trainingjob-supervisor
      image: localhost/trainingjob-operator:e72cc13
      command: [/usr/local/bin/trainingjob-supervisor, install, /.trainingjob/supervisor]
      resources: {}
      volumeMounts:
      - {name: trainingjob-supervisor, mountPath: /.trainingjob}
      - {name: kube-api-access-z8pc8, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: FallbackToLogsOnError
      imagePullPolicy: IfNotPresent
      securityContext:
        capabilities:
          drop: [ALL]
        runAsNonRoot: true
        readOnlyRootFilesystem: true
        allowPrivilegeEscalation: false
        seccompProfile: {type: RuntimeDefault}
    containers:
    - name: main
      image: lab.test/busybox:1
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --watch=/saves, --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; exit \"$(cat /tmp/exit)\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\")\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step\
          \ % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: succeeded}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.succeeded-jt9zg}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/succeeded/report'}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/succeeded/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: succeeded}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-z8pc8, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: FallbackToLogsOnError
      imagePullPolicy: IfNotPresent
    restartPolicy: Never
    terminationGracePeriodSeconds: 600
    dnsPolicy: ClusterFirst
    serviceAccountName: default
    serviceAccount: default
    nodeName: node2
    securityContext: {}
    hostname: worker-0-a1
    subdomain: succeeded-jt9zg
    schedulerName: default-scheduler
    tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    priority: 0
    enableServiceLinks: true
    preemptionPolicy: PreemptLowerPriority
    topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: DoNotSchedule
      labelSelector:
        matchExpressions:
        - {key: trainingjob.dev/role, operator: Exists}
        - key: trainingjob.dev/job
          operator: In
          values: [succeeded]
        - key: trainingjob.dev/attempt
          operator: In
          values: ['1']
      nodeTaintsPolicy: Honor
      matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
  status:
    observedGeneration: 1
    phase: Succeeded
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:35Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:23Z', reason: PodCompleted}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:34Z', reason: PodCompleted}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:34Z', reason: PodCompleted}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:20Z'}
    hostIP: 10.244.1.1
    podIP: 10.244.1.4
    startTime: '2026-12-26T21:44:20Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:44:22Z', finishedAt: '2026-12-26T21:44:22Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:e72cc13
      started: false
    containerStatuses:
    - name: main
      state:
        terminated: {exitCode: 0, reason: Completed, message: 'trainingjob-supervisor: {"cpuCores":0.0,"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":false}

            ', startedAt: '2026-12-26T21:44:23Z', finishedAt: '2026-12-26T21:44:33Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
