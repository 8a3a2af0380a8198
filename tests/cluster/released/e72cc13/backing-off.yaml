# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2026-12-26T21:45:20Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2026-12-26T21:44:16Z'
    generation: 1
    name: backing-off
    namespace: recorded-namespace
    uid: 2a477002-e31a-4850-90de-77a87ac588b8
  spec:
    checkpoint: {claimName: saves, dir: /saves}
    framework: Generic
    gpuResource: nvidia.com/gpu
    recovery: {maxRestartsWithoutProgress: 10}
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
    activeSince: '2026-12-26T21:44:16.651000Z'
    attempt: 5
    attemptState: {failed: true, highestStepBefore: 22, moved: false, nextStartTime: '2026-12-26T21:46:00.750000Z', resumeFrom: /saves/step-16.pt, specAccepted: true, specFingerprint: 9w2pzp5lk5cv, stage: Waiting, trained: false}
    checkpoint: {attempt: 1, path: /saves/step-16.pt, step: 16, time: '2026-12-26T21:44:31.515000Z'}
    conditions:
    - {lastTransitionTime: '2026-12-26T21:44:33Z', message: 'The next attempt starts at 2026-12-26T21:46:00Z. worker-0 failed (Transient, exit code 1): BrokenPipeError: [Errno 32] Broken pipe', reason: BackOff, status: 'False', type: Running}
    failures:
    - {attempt: 1, cause: Transient, crashed: true, exitCode: 1, message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node2, pod: backing-off-worker-0-a1-r9tkd, replica: worker-0, time: '2026-12-26T21:44:32Z'}
    - {attempt: 2, cause: Transient, crashed: true, exitCode: 1, message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: backing-off-worker-0-a2-r9tkd, replica: worker-0, time: '2026-12-26T21:44:36Z'}
    - {attempt: 3, cause: Transient, crashed: true, exitCode: 1, message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: backing-off-worker-0-a3-r9tkd, replica: worker-0, time: '2026-12-26T21:44:44Z'}
    - {attempt: 4, cause: Transient, crashed: true, exitCode: 1, message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node2, pod: backing-off-worker-0-a4-r9tkd, replica: worker-0, time: '2026-12-26T21:44:57Z'}
    - {attempt: 5, cause: Transient, crashed: true, exitCode: 1, message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node2, pod: backing-off-worker-0-a5-r9tkd, replica: worker-0, time: '2026-12-26T21:45:19Z'}
    goodput: {heldSeconds: 28, keptSeconds: 10}
    observedGeneration: 1
    phase: Restarting
    previousCheckpoint: {attempt: 1, path: /saves/step-12.pt, step: 12, time: '2026-12-26T21:44:29.475000Z'}
    progress:
      highestStep: 22
      lastProgressTime: '2026-12-26T21:44:31Z'
      longestPauseSeconds: 1
      metrics: {loss: '0.5'}
      percent: 0
      remainingSeconds: 50584
      step: 22
      totalSteps: 100000
    progressSummary: 0% step 22 loss 0.5
    recovery:
      fallingBack: false
      fellBackOnAGuess: false
      longRunsCounted: 0
      placementTries: 0
      restartsByCause: {Transient: 5}
      streak: {backoffLevel: 5, withoutProgress: 4}
    replicas: 0/1
    restarts: 5
    roles:
      worker: {desired: 1, failed: 1, running: 0, succeeded: 0}
    sharedMemory: {worker: 2Gi}
    startTime: '2026-12-26T21:44:16Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: backing-off-r9tkd
    namespace: recorded-namespace
    uid: 0c444d9b-04bc-400c-8f75-cab5d1a28700
    creationTimestamp: '2026-12-26T21:44:16Z'
    labels: {trainingjob.dev/job: backing-off}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: backing-off, uid: 2a477002-e31a-4850-90de-77a87ac588b8, controller: true, blockOwnerDeletion: true}
  spec:
    selector: {trainingjob.dev/job: backing-off}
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
    name: backing-off-worker-0-a4-r9tkd
    namespace: recorded-namespace
    uid: 10511393-572b-4bb1-ada1-3f50d6ada33e
    generation: 1
    creationTimestamp: '2026-12-26T21:44:55Z'
    labels: {trainingjob.dev/attempt: '4', trainingjob.dev/index: '0', trainingjob.dev/job: backing-off, trainingjob.dev/role: worker}
    annotations: {kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: backing-off, uid: 2a477002-e31a-4850-90de-77a87ac588b8, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-sgvlb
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
      - {name: kube-api-access-sgvlb, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      - {name: TRAINING_JOB, value: backing-off}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_ATTEMPT, value: '4'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a4.backing-off-r9tkd}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_RESUME_FROM, value: /saves/step-16.pt}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off/report'}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: backing-off}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-sgvlb, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    hostname: worker-0-a4
    subdomain: backing-off-r9tkd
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
          values: [backing-off]
        - key: trainingjob.dev/attempt
          operator: In
          values: ['4']
      nodeTaintsPolicy: Honor
      matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
  status:
    observedGeneration: 1
    phase: Failed
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:59Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:57Z'}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:55Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:55Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:55Z'}
    hostIP: 10.244.1.1
    podIP: 10.244.1.5
    startTime: '2026-12-26T21:44:55Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:44:56Z', finishedAt: '2026-12-26T21:44:56Z'}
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

            ', startedAt: '2026-12-26T21:44:57Z', finishedAt: '2026-12-26T21:44:57Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    name: backing-off-worker-0-a5-r9tkd
    namespace: recorded-namespace
    uid: bbe13693-2645-460c-849b-2231a73f6371
    generation: 1
    creationTimestamp: '2026-12-26T21:45:18Z'
    labels: {trainingjob.dev/attempt: '5', trainingjob.dev/index: '0', trainingjob.dev/job: backing-off, trainingjob.dev/role: worker}
    annotations: {kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: backing-off, uid: 2a477002-e31a-4850-90de-77a87ac588b8, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-rqjt6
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
      - {name: kube-api-access-rqjt6, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      - {name: TRAINING_JOB, value: backing-off}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_ATTEMPT, value: '5'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a5.backing-off-r9tkd}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_RESUME_FROM, value: /saves/step-16.pt}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off/report'}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: backing-off}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-rqjt6, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    hostname: worker-0-a5
    subdomain: backing-off-r9tkd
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
          values: [backing-off]
        - key: trainingjob.dev/attempt
          operator: In
          values: ['5']
      nodeTaintsPolicy: Honor
      matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
  status:
    observedGeneration: 1
    phase: Pending
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:19Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:19Z'}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:18Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:18Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:45:18Z'}
    hostIP: 10.244.1.1
    podIP: 10.244.1.6
    startTime: '2026-12-26T21:45:18Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:45:19Z', finishedAt: '2026-12-26T21:45:19Z'}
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

            ', startedAt: '2026-12-26T21:45:19Z', finishedAt: '2026-12-26T21:45:19Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
