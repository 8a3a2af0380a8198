# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2026-12-26T21:45:20Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2026-12-26T21:44:16Z'
    generation: 1
    name: running
    namespace: recorded-namespace
    uid: e9dee1d2-8725-4cea-9202-399bbe02c542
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
    activeSince: '2026-12-26T21:44:16.958000Z'
    attempt: 1
    attemptState: {failed: false, firstStepTime: '2026-12-26T21:44:22Z', moved: true, placedTime: '2026-12-26T21:44:18Z', runningTime: '2026-12-26T21:44:23Z', specAccepted: true, specFingerprint: vpcvf5dmfdf9, stage: Launched, trained: true}
    checkpoint: {attempt: 1, path: /saves/step-112.pt, step: 112, time: '2026-12-26T21:45:19.734000Z'}
    conditions:
    - {lastTransitionTime: '2026-12-26T21:44:23Z', message: Attempt 1 is running, reason: ReplicasRunning, status: 'True', type: Running}
    observedGeneration: 1
    phase: Running
    previousCheckpoint: {attempt: 1, path: /saves/step-108.pt, step: 108, time: '2026-12-26T21:45:17.721000Z'}
    progress:
      highestStep: 116
      lastProgressTime: '2026-12-26T21:45:19Z'
      longestPauseSeconds: 1
      metrics: {loss: '0.5'}
      percent: 0
      remainingSeconds: 50132
      step: 116
      totalSteps: 100000
    progressSummary: 0% step 116 loss 0.5
    replicas: 2/2
    restarts: 0
    roles:
      worker: {desired: 2, failed: 0, running: 2, succeeded: 0}
    sharedMemory: {worker: 2Gi}
    startTime: '2026-12-26T21:44:16Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: running-f79bw
    namespace: recorded-namespace
    uid: cafd570d-e546-4735-bad8-98a5eaf26dbd
    creationTimestamp: '2026-12-26T21:44:17Z'
    labels: {trainingjob.dev/job: running}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: running, uid: e9dee1d2-8725-4cea-9202-399bbe02c542, controller: true, blockOwnerDeletion: true}
  spec:
    selector: {trainingjob.dev/job: running}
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
    name: running-worker-0-a1-f79bw
    namespace: recorded-namespace
    uid: c20f90f6-9b55-47fb-967c-102200c731f5
    generation: 1
    creationTimestamp: '2026-12-26T21:44:17Z'
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '0', trainingjob.dev/job: running, trainingjob.dev/role: worker}
    annotations: {kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: running, uid: e9dee1d2-8725-4cea-9202-399bbe02c542, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-q6dmr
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
      - {name: kube-api-access-q6dmr, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      - {name: TRAINING_JOB, value: running}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.running-f79bw}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running/report'}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: running}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-q6dmr, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    subdomain: running-f79bw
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
          values: [running]
        - key: trainingjob.dev/attempt
          operator: In
          values: ['1']
      nodeTaintsPolicy: Honor
      matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
  status:
    observedGeneration: 1
    phase: Running
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:20Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:20Z'}
    - {type: Ready, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:22Z'}
    - {type: ContainersReady, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:22Z'}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:17Z'}
    hostIP: 10.244.1.1
    podIP: 10.244.1.3
    startTime: '2026-12-26T21:44:17Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:44:19Z', finishedAt: '2026-12-26T21:44:19Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:e72cc13
      started: false
    containerStatuses:
    - name: main
      state:
        running: {startedAt: '2026-12-26T21:44:21Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: lab.test/busybox:1
      started: true
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    name: running-worker-1-a1-f79bw
    namespace: recorded-namespace
    uid: fd0ecb2d-e080-4a0a-ad6c-c38df7bca473
    generation: 1
    creationTimestamp: '2026-12-26T21:44:17Z'
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '1', trainingjob.dev/job: running, trainingjob.dev/role: worker}
    annotations: {kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: running, uid: e9dee1d2-8725-4cea-9202-399bbe02c542, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-gnb8x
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
      - {name: kube-api-access-gnb8x, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --wait-for=worker-0-a1.running-f79bw, --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; exit \"$(cat /tmp/exit)\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\")\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX\
          \ = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: running}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '1'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.running-f79bw}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running/report'}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: running}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-gnb8x, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    hostname: worker-1-a1
    subdomain: running-f79bw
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
          values: [running]
        - key: trainingjob.dev/attempt
          operator: In
          values: ['1']
      nodeTaintsPolicy: Honor
      matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
  status:
    observedGeneration: 1
    phase: Running
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:20Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:21Z'}
    - {type: Ready, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:22Z'}
    - {type: ContainersReady, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:22Z'}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:17Z'}
    hostIP: 10.244.2.1
    podIP: 10.244.2.2
    startTime: '2026-12-26T21:44:17Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:44:19Z', finishedAt: '2026-12-26T21:44:19Z'}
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
ends:
  worker-0:
    observedGeneration: 1
    phase: Failed
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:23Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:20Z'}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:22Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:22Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:17Z'}
    hostIP: 10.244.1.1
    podIP: 10.244.1.3
    startTime: '2026-12-26T21:44:17Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:44:19Z', finishedAt: '2026-12-26T21:44:19Z'}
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

            ', startedAt: '2026-12-26T21:44:21Z', finishedAt: '2026-12-26T21:45:22Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
  worker-1:
    observedGeneration: 2
    phase: Failed
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 2, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:28Z'}
    - {type: Initialized, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:21Z'}
    - {type: Ready, observedGeneration: 2, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:28Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 2, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:28Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:17Z'}
    hostIP: 10.244.2.1
    podIP: 10.244.2.2
    startTime: '2026-12-26T21:44:17Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:44:19Z', finishedAt: '2026-12-26T21:44:19Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:e72cc13
      started: false
    containerStatuses:
    - name: main
      state:
        terminated: {exitCode: 143, reason: Error, message: 'Terminated

            trainingjob-supervisor: {"cause":"Unknown","cpuCores":0.0,"lostPeer":false,"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":true}

            ', startedAt: '2026-12-26T21:44:22Z', finishedAt: '2026-12-26T21:45:27Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
reports:
- {from: worker-0, body: '{"checkpoint":{"path":"/saves/step-116.pt","step":116},"metrics":{"loss":0.5},"step":120,"supervisor":{"cpuCores":0.0,"idleMs":59474,"lastError":"","sharedMemorySize":2147483648,"sharedMemoryUsed":0,"silentMs":384,"stillMs":384,"stoppedProcess":false},"totalSteps":100000}'}
- {from: worker-0, body: '{"metrics":{"loss":0.5},"step":121,"supervisor":{"cpuCores":0.0,"idleMs":59474,"lastError":"BrokenPipeError: [Errno 32] Broken pipe","sharedMemorySize":2147483648,"sharedMemoryUsed":0,"silentMs":24,"stillMs":505,"stoppedProcess":false},"totalSteps":100000}'}
- {from: worker-1, body: '{"metrics":{"loss":0.5},"step":122,"supervisor":{"cpuCores":0.003996003996003996,"idleMs":61057,"lastError":"","sharedMemorySize":2147483648,"sharedMemoryUsed":0,"silentMs":117,"stillMs":117,"stoppedProcess":false},"totalSteps":100000}'}
- {from: worker-1, body: '{"metrics":{"loss":0.5},"step":131,"supervisor":{"cpuCores":0.004307559767391772,"idleMs":0,"lastError":"","sharedMemorySize":2147483648,"sharedMemoryUsed":0,"silentMs":18,"stillMs":245,"stoppedProcess":false},"totalSteps":100000}'}
