# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2026-12-26T21:45:20Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2026-12-26T21:44:17Z'
    generation: 1
    name: restarting
    namespace: recorded-namespace
    uid: 41297d2d-9a6a-48e0-8b5c-50710d62b561
  spec:
    checkpoint: {claimName: saves, dir: /saves}
    framework: Generic
    gpuResource: nvidia.com/gpu
    roles:
      worker: {onFailure: RestartJob, replicas: 2}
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
    activeSince: '2026-12-26T21:44:17.269000Z'
    attempt: 1
    attemptState: {failed: true, firstStepTime: '2026-12-26T21:44:23Z', moved: true, placedTime: '2026-12-26T21:44:18Z', runningTime: '2026-12-26T21:44:23Z', specAccepted: true, specFingerprint: vpcvf5dmfdf9, stage: Stopping, trained: true}
    checkpoint: {attempt: 1, path: /saves/step-24.pt, step: 24, time: '2026-12-26T21:44:36.326000Z'}
    conditions:
    - {lastTransitionTime: '2026-12-26T21:44:42Z', message: 'Waiting for the pods of attempt 1 to stop. worker-0 failed (Transient, exit code 1): BrokenPipeError: [Errno 32] Broken pipe', reason: Stopping, status: 'False', type: Running}
    failures:
    - {attempt: 1, cause: Transient, crashed: true, exitCode: 1, message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: restarting-worker-0-a1-sbh4w, replica: worker-0, time: '2026-12-26T21:44:36Z'}
    observedGeneration: 1
    phase: Restarting
    previousCheckpoint: {attempt: 1, path: /saves/step-20.pt, step: 20, time: '2026-12-26T21:44:34.234000Z'}
    progress:
      highestStep: 29
      lastProgressTime: '2026-12-26T21:44:42Z'
      longestPauseSeconds: 4
      metrics: {loss: '0.5'}
      percent: 0
      remainingSeconds: 49323
      step: 29
      totalSteps: 100000
    progressSummary: 0% step 29 loss 0.5
    replicas: 1/2
    restarts: 0
    roles:
      worker: {desired: 2, failed: 1, running: 1, succeeded: 0}
    sharedMemory: {worker: 2Gi}
    startTime: '2026-12-26T21:44:17Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: restarting-sbh4w
    namespace: recorded-namespace
    uid: 377c6c2c-a20c-487d-a924-368c68f0192c
    creationTimestamp: '2026-12-26T21:44:17Z'
    labels: {trainingjob.dev/job: restarting}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: restarting, uid: 41297d2d-9a6a-48e0-8b5c-50710d62b561, controller: true, blockOwnerDeletion: true}
  spec:
    selector: {trainingjob.dev/job: restarting}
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
    name: restarting-worker-0-a1-sbh4w
    namespace: recorded-namespace
    uid: 7cc143b5-5bd7-417b-a696-70f9e33c2c53
    generation: 1
    creationTimestamp: '2026-12-26T21:44:17Z'
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '0', trainingjob.dev/job: restarting, trainingjob.dev/role: worker}
    annotations: {kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: restarting, uid: 41297d2d-9a6a-48e0-8b5c-50710d62b561, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-mvm58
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
      - {name: kube-api-access-mvm58, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      - {name: TRAINING_JOB, value: restarting}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.restarting-sbh4w}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting/report'}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: restarting}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-mvm58, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: FallbackToLogsOnError
      imagePullPolicy: IfNotPresent
    restartPolicy: Never
    terminationGracePeriodSeconds: 600
    dnsPolicy: ClusterFirst
    serviceAccountName: default
    serviceAccount: default
    nodeName: node3
    securityContext: {}
    hostname: worker-0-a1
    subdomain: restarting-sbh4w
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
          values: [restarting]
        - key: trainingjob.dev/attempt
          operator: In
          values: ['1']
      nodeTaintsPolicy: Honor
      matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
  status:
    observedGeneration: 1
    phase: Failed
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:38Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:21Z'}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:37Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:37Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:17Z'}
    hostIP: 10.244.2.1
    podIP: 10.244.2.3
    startTime: '2026-12-26T21:44:17Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:44:20Z', finishedAt: '2026-12-26T21:44:20Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:e72cc13
      started: false
    containerStatuses:
    - name: main
      state:
        terminated: {exitCode: 1, reason: Error, message: 'BrokenPipeError: [Errno 32] Broken pipe

            trainingjob-supervisor: {"cause":"Transient","cpuCores":0.0,"lostPeer":true,"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":false}

            ', startedAt: '2026-12-26T21:44:21Z', finishedAt: '2026-12-26T21:44:36Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    name: restarting-worker-1-a1-sbh4w
    namespace: recorded-namespace
    uid: ca8c5ce2-e1a3-41d5-a29c-24f526a2070e
    generation: 2
    creationTimestamp: '2026-12-26T21:44:17Z'
    deletionTimestamp: '2026-12-26T21:54:42Z'
    deletionGracePeriodSeconds: 600
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '1', trainingjob.dev/job: restarting, trainingjob.dev/role: worker}
    annotations: {kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: restarting, uid: 41297d2d-9a6a-48e0-8b5c-50710d62b561, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-r95zc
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
      - {name: kube-api-access-r95zc, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --wait-for=worker-0-a1.restarting-sbh4w, --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; exit \"$(cat /tmp/exit)\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\")\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX\
          \ = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: restarting}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '1'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.restarting-sbh4w}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting/report'}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: restarting}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-r95zc, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: FallbackToLogsOnError
      imagePullPolicy: IfNotPresent
    restartPolicy: Never
    terminationGracePeriodSeconds: 600
    dnsPolicy: ClusterFirst
    serviceAccountName: default
    serviceAccount: default
    nodeName: node1
    securityContext: {}
    hostname: worker-1-a1
    subdomain: restarting-sbh4w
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
          values: [restarting]
        - key: trainingjob.dev/attempt
          operator: In
          values: ['1']
      nodeTaintsPolicy: Honor
      matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
  status:
    observedGeneration: 2
    phase: Running
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:22Z'}
    - {type: Initialized, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:22Z'}
    - {type: Ready, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:23Z'}
    - {type: ContainersReady, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:23Z'}
    - {type: PodScheduled, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:17Z'}
    hostIP: 10.244.0.1
    podIP: 10.244.0.4
    startTime: '2026-12-26T21:44:17Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:44:21Z', finishedAt: '2026-12-26T21:44:21Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:e72cc13
      started: false
    containerStatuses:
    - name: main
      state:
        running: {startedAt: '2026-12-26T21:44:22Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: lab.test/busybox:1
      started: true
    qosClass: BestEffort
