# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2026-12-26T21:45:20Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2026-12-26T21:44:20Z'
    generation: 1
    name: failed
    namespace: recorded-namespace
    uid: b17afdad-3e49-422f-a05b-8c95110be7a7
  spec:
    checkpoint: {claimName: saves, dir: /saves}
    framework: Generic
    gpuResource: nvidia.com/gpu
    recovery: {maxRestarts: 0}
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
    activeSince: '2026-12-26T21:44:20.959000Z'
    attempt: 1
    attemptState: {failed: true, firstStepTime: '2026-12-26T21:44:26Z', moved: true, runningTime: '2026-12-26T21:44:26Z', specAccepted: true, specFingerprint: 9w2pzp5lk5cv, stage: Stopping, trained: true}
    checkpoint: {attempt: 1, path: /saves/step-12.pt, step: 12, time: '2026-12-26T21:44:33.839000Z'}
    completionTime: '2026-12-26T21:44:36Z'
    conditions:
    - {lastTransitionTime: '2026-12-26T21:44:36Z', message: The job has finished, reason: Failed, status: 'False', type: Running}
    - {lastTransitionTime: '2026-12-26T21:44:36Z', message: 'Fix the failure, or raise spec.recovery.maxRestarts from 0. worker-0 failed (Permanent, exit code 1): NameError: name ''modle'' is not defined', reason: RestartLimitReached, status: 'True', type: Failed}
    failures:
    - {attempt: 1, cause: Permanent, crashed: true, exitCode: 1, message: 'NameError: name ''modle'' is not defined', node: node1, pod: failed-worker-0-a1-h6jdv, replica: worker-0, time: '2026-12-26T21:44:34Z'}
    goodput: {heldSeconds: 14, keptSeconds: 8}
    observedGeneration: 1
    phase: Failed
    previousCheckpoint: {attempt: 1, path: /saves/step-8.pt, step: 8, time: '2026-12-26T21:44:31.624000Z'}
    progress:
      highestStep: 18
      lastProgressTime: '2026-12-26T21:44:34Z'
      longestPauseSeconds: 1
      metrics: {loss: '0.5'}
      percent: 0
      step: 18
      totalSteps: 100000
    progressSummary: 0% step 18 loss 0.5
    replicas: 0/1
    restarts: 0
    roles:
      worker: {desired: 1, failed: 1, running: 0, succeeded: 0}
    sharedMemory: {worker: 2Gi}
    startTime: '2026-12-26T21:44:20Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: failed-h6jdv
    namespace: recorded-namespace
    uid: be8205d9-68cd-4c94-b88e-752b7b9ba72d
    creationTimestamp: '2026-12-26T21:44:21Z'
    labels: {trainingjob.dev/job: failed}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: failed, uid: b17afdad-3e49-422f-a05b-8c95110be7a7, controller: true, blockOwnerDeletion: true}
  spec:
    selector: {trainingjob.dev/job: failed}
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
    name: failed-worker-0-a1-h6jdv
    namespace: recorded-namespace
    uid: e05573de-5748-4f06-a648-5f3fdd390920
    generation: 1
    creationTimestamp: '2026-12-26T21:44:21Z'
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '0', trainingjob.dev/job: failed, trainingjob.dev/role: worker}
    annotations: {kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: failed, uid: b17afdad-3e49-422f-a05b-8c95110be7a7, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-bv7pl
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
      - {name: kube-api-access-bv7pl, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      - {name: TRAINING_JOB, value: failed}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.failed-h6jdv}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/failed/report'}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/failed/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: failed}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-bv7pl, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    hostname: worker-0-a1
    subdomain: failed-h6jdv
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
          values: [failed]
        - key: trainingjob.dev/attempt
          operator: In
          values: ['1']
      nodeTaintsPolicy: Honor
      matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
  status:
    observedGeneration: 1
    phase: Failed
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:37Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:25Z'}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:36Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:36Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2026-12-26T21:44:21Z'}
    hostIP: 10.244.0.1
    podIP: 10.244.0.5
    startTime: '2026-12-26T21:44:21Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2026-12-26T21:44:23Z', finishedAt: '2026-12-26T21:44:24Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:e72cc13
      started: false
    containerStatuses:
    - name: main
      state:
        terminated: {exitCode: 1, reason: Error, message: 'NameError: name ''modle'' is not defined

            trainingjob-supervisor: {"cause":"Permanent","cpuCores":0.0,"lostPeer":false,"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":false}

            ', startedAt: '2026-12-26T21:44:25Z', finishedAt: '2026-12-26T21:44:34Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
