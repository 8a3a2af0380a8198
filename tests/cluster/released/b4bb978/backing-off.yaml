# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2027-01-04T03:53:05Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2027-01-04T03:51:36Z'
    generation: 1
    name: backing-off
    namespace: recorded-namespace
    uid: f3fa901d-8afc-4f94-8bb4-5b183d1b726a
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
        - command: [sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; code=$(cat /tmp/exit); rm /tmp/exit; exit \"$code\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\")\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep\
              \ 0.5\ndone\n"]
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
    activeSince: '2027-01-04T03:51:36.323000Z'
    attempt: 6
    attemptState: {failed: true, groupStays: false, highestStepBefore: 12, look: Taken, moved: false, nextStartTime: '2027-01-04T03:53:39.662000Z', resumeFrom: /saves/step-12.pt, resumeStep: 12, specAccepted: true, specFingerprint: 5mg8b25smhgm, stage: Waiting, state: Waiting, stopReason: Failure, stopTime: '2027-01-04T03:53:04.662000Z', trained: false}
    checkpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:51:43.229000Z'}
      path: /saves/step-12.pt
      step: 12
      time: '2027-01-04T03:51:43.736000Z'
    conditions:
    - {lastTransitionTime: '2027-01-04T03:51:44Z', message: 'The next attempt starts at 2027-01-04T03:53:39Z. worker-0 failed (Transient, exit code 1): BrokenPipeError: [Errno 32] Broken pipe', reason: BackOff, status: 'False', type: Running}
    failures:
    - {attempt: 1, cause: Transient, crashed: true, exitCode: 1, lastLines: 'starting after 0

        step 1/100000 loss 0.5

        step 2/100000 loss 0.5

        step 3/100000 loss 0.5

        step 4/100000 loss 0.5

        step 5/100000 loss 0.5

        step 6/100000 loss 0.5

        step 7/100000 loss 0.5

        step 8/100000 loss 0.5

        step 9/100000 loss 0.5

        step 10/100000 loss 0.5

        step 11/100000 loss 0.5

        step 12/100000 loss 0.5

        BrokenPipeError: [Errno 32] Broken pipe

        ', message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: backing-off-worker-0-a1-6j5db, replica: worker-0, time: '2027-01-04T03:51:43Z'}
    - {attempt: 2, cause: Transient, crashed: true, exitCode: 1, lastLines: 'starting after 12

        BrokenPipeError: [Errno 32] Broken pipe

        ', message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: backing-off-worker-0-a2-6j5db, replica: worker-0, time: '2027-01-04T03:51:45Z'}
    - {attempt: 3, cause: Transient, crashed: true, exitCode: 1, lastLines: 'starting after 12

        BrokenPipeError: [Errno 32] Broken pipe

        ', message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: backing-off-worker-0-a3-6j5db, replica: worker-0, time: '2027-01-04T03:51:52Z'}
    - {attempt: 4, cause: Transient, crashed: true, exitCode: 1, lastLines: 'starting after 12

        BrokenPipeError: [Errno 32] Broken pipe

        ', message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: backing-off-worker-0-a4-6j5db, replica: worker-0, time: '2027-01-04T03:52:04Z'}
    - {attempt: 5, cause: Transient, crashed: true, exitCode: 1, lastLines: 'starting after 12

        BrokenPipeError: [Errno 32] Broken pipe

        ', message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: backing-off-worker-0-a5-6j5db, replica: worker-0, time: '2027-01-04T03:52:26Z'}
    - {attempt: 6, cause: Transient, crashed: true, exitCode: 1, lastLines: 'starting after 12

        BrokenPipeError: [Errno 32] Broken pipe

        ', message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: backing-off-worker-0-a6-6j5db, replica: worker-0, time: '2027-01-04T03:53:03Z'}
    goodput: {heldSeconds: 18, keptSeconds: 5}
    history:
    - {attempt: 1, endTime: '2027-01-04T03:51:44Z', firstStepTime: '2027-01-04T03:51:38Z', fromStep: 0, lastStep: 12, message: 'worker-0: BrokenPipeError: [Errno 32] Broken pipe', reason: Transient, savedTime: '2027-01-04T03:51:43Z', startTime: '2027-01-04T03:51:37Z'}
    - {attempt: 2, endTime: '2027-01-04T03:51:46Z', fromStep: 12, message: 'worker-0: BrokenPipeError: [Errno 32] Broken pipe', reason: Transient, startTime: '2027-01-04T03:51:45Z'}
    - {attempt: 3, endTime: '2027-01-04T03:51:53Z', fromStep: 12, message: 'worker-0: BrokenPipeError: [Errno 32] Broken pipe', reason: Transient, startTime: '2027-01-04T03:51:52Z'}
    - {attempt: 4, endTime: '2027-01-04T03:52:05Z', fromStep: 12, message: 'worker-0: BrokenPipeError: [Errno 32] Broken pipe', reason: Transient, startTime: '2027-01-04T03:52:04Z'}
    - {attempt: 5, endTime: '2027-01-04T03:52:27Z', fromStep: 12, message: 'worker-0: BrokenPipeError: [Errno 32] Broken pipe', reason: Transient, startTime: '2027-01-04T03:52:26Z'}
    - {attempt: 6, endTime: '2027-01-04T03:53:04Z', fromStep: 12, message: 'worker-0: BrokenPipeError: [Errno 32] Broken pipe', reason: Transient, startTime: '2027-01-04T03:53:03Z'}
    observedGeneration: 1
    phase: Restarting
    previousCheckpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:51:41.225000Z'}
      path: /saves/step-8.pt
      step: 8
      time: '2027-01-04T03:51:42.768000Z'
    progress:
      highestStep: 12
      lastProgressTime: '2027-01-04T03:51:43Z'
      longestPauseSeconds: 1
      metrics: {loss: '0.5'}
      percent: 0
      remainingSeconds: 55316
      step: 12
      totalSteps: 100000
    progressSummary: 0% step 12 loss 0.5
    recovery:
      fallingBack: false
      fellBackOnAGuess: false
      fenceDue: false
      furthestCheckpoint:
        attempt: 1
        onDisk: {bytes: 3893, modified: '2027-01-04T03:51:43.229000Z'}
        path: /saves/step-12.pt
        step: 12
        time: '2027-01-04T03:51:43.736000Z'
      longRunsCounted: 0
      placementTries: 0
      restartsByCause: {Transient: 6}
      streak: {backoffLevel: 4, passing: 0, passingSince: '2027-01-04T03:51:45Z', withoutProgress: 5}
    replicas: 0/1
    restarts: 6
    roles:
      worker: {desired: 1, failed: 1, running: 0, succeeded: 0}
    saves: {chiefHeard: true, directory: /saves, seenUntil: '2027-01-04T03:51:43.229000Z', unused: false, writerFinished: true}
    sharedMemory: {worker: 2Gi}
    size: {asked: 1, first: 1, workers: 1}
    startTime: '2027-01-04T03:51:36Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: backing-off-6j5db
    namespace: recorded-namespace
    uid: 43fc838f-2d74-4821-a765-f84fb0cc5a4b
    creationTimestamp: '2027-01-04T03:51:36Z'
    labels: {trainingjob.dev/job: backing-off}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: backing-off, uid: f3fa901d-8afc-4f94-8bb4-5b183d1b726a, controller: true, blockOwnerDeletion: true}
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
    name: backing-off-worker-0-a5-6j5db
    namespace: recorded-namespace
    uid: 91a7f90f-8901-4d9c-9e51-9943dba63d96
    generation: 1
    creationTimestamp: '2027-01-04T03:52:25Z'
    labels: {trainingjob.dev/attempt: '5', trainingjob.dev/index: '0', trainingjob.dev/job: backing-off, trainingjob.dev/role: worker}
    annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false', karpenter.sh/do-not-disrupt: 'true', kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main, trainingjob.dev/resident: 'false', trainingjob.dev/save-grace: '120'}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: backing-off, uid: f3fa901d-8afc-4f94-8bb4-5b183d1b726a, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-wnjnk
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
      image: localhost/trainingjob-operator:b4bb978
      command: [/usr/local/bin/trainingjob-supervisor, install, /.trainingjob/supervisor]
      resources: {}
      volumeMounts:
      - {name: trainingjob-supervisor, mountPath: /.trainingjob}
      - {name: kube-api-access-wnjnk, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --termination-bytes=2457, --watch=/saves, --look-for=/saves/step-12.pt, --look-for=/saves/step-8.pt, --records=/saves, --keep-logs=/.trainingjob-logs, '--directed={"checkpointDir":"/saves","clearsSharedMemory":true,"firstAttempt":5,"framework":"Generic","gpuCount":"Stated","gpus":0,"graceSeconds":600,"jobUid":"f3fa901d-8afc-4f94-8bb4-5b183d1b726a","jobUrl":"http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off","podAttempt":5,"port":0,"replica":"worker-0","replicas":{"worker":1},"restartsAlone":false,"saveGraceSeconds":120,"saveSignal":"SIGTERM","service":"backing-off-6j5db","spare":false,"standsBy":true}', --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; code=$(cat /tmp/exit); rm /tmp/exit; exit \"$code\"; }\nreport() {\n  wget\
          \ -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\")\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: backing-off}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_WORKERS, value: '1'}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      - {name: TRAINING_ATTEMPT, value: '5'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a5.backing-off-6j5db}
      - {name: TRAINING_RESUME_FROM, value: /saves/step-12.pt}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off/report'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: backing-off}
      - {name: trainingjob-checkpoints, mountPath: /.trainingjob-logs, subPath: .trainingjob-logs/backing-off}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-wnjnk, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    hostname: worker-0-a5
    subdomain: backing-off-6j5db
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
    phase: Failed
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:52:28Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:52:26Z'}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:52:25Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:52:25Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:52:25Z'}
    hostIP: 10.244.2.1
    podIP: 10.244.2.8
    startTime: '2027-01-04T03:52:25Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2027-01-04T03:52:25Z', finishedAt: '2027-01-04T03:52:26Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:b4bb978
      started: false
    containerStatuses:
    - name: main
      state:
        terminated: {exitCode: 1, reason: Error, message: 'BrokenPipeError: [Errno 32] Broken pipe

            trainingjob-supervisor: {"cause":"Transient","cpuCores":0.0,"lostPeer":true,"saves":{"writerFinished":true},"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":false,"lastLines":"starting after 12\nBrokenPipeError: [Errno 32] Broken pipe\n"}

            ', startedAt: '2027-01-04T03:52:26Z', finishedAt: '2027-01-04T03:52:26Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    name: backing-off-worker-0-a6-6j5db
    namespace: recorded-namespace
    uid: 8a654811-45c9-40de-847f-6ccd5d26c2f9
    generation: 1
    creationTimestamp: '2027-01-04T03:53:02Z'
    labels: {trainingjob.dev/attempt: '6', trainingjob.dev/index: '0', trainingjob.dev/job: backing-off, trainingjob.dev/role: worker}
    annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false', karpenter.sh/do-not-disrupt: 'true', kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main, trainingjob.dev/resident: 'false', trainingjob.dev/save-grace: '120'}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: backing-off, uid: f3fa901d-8afc-4f94-8bb4-5b183d1b726a, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-s5jkv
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
      image: localhost/trainingjob-operator:b4bb978
      command: [/usr/local/bin/trainingjob-supervisor, install, /.trainingjob/supervisor]
      resources: {}
      volumeMounts:
      - {name: trainingjob-supervisor, mountPath: /.trainingjob}
      - {name: kube-api-access-s5jkv, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --termination-bytes=2457, --watch=/saves, --look-for=/saves/step-12.pt, --look-for=/saves/step-8.pt, --records=/saves, --keep-logs=/.trainingjob-logs, '--directed={"checkpointDir":"/saves","clearsSharedMemory":true,"firstAttempt":6,"framework":"Generic","gpuCount":"Stated","gpus":0,"graceSeconds":600,"jobUid":"f3fa901d-8afc-4f94-8bb4-5b183d1b726a","jobUrl":"http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off","podAttempt":6,"port":0,"replica":"worker-0","replicas":{"worker":1},"restartsAlone":false,"saveGraceSeconds":120,"saveSignal":"SIGTERM","service":"backing-off-6j5db","spare":false,"standsBy":true}', --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; code=$(cat /tmp/exit); rm /tmp/exit; exit \"$code\"; }\nreport() {\n  wget\
          \ -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\")\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: backing-off}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_WORKERS, value: '1'}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      - {name: TRAINING_ATTEMPT, value: '6'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a6.backing-off-6j5db}
      - {name: TRAINING_RESUME_FROM, value: /saves/step-12.pt}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/backing-off/report'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: backing-off}
      - {name: trainingjob-checkpoints, mountPath: /.trainingjob-logs, subPath: .trainingjob-logs/backing-off}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-s5jkv, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    hostname: worker-0-a6
    subdomain: backing-off-6j5db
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
          values: ['6']
      nodeTaintsPolicy: Honor
      matchLabelKeys: [trainingjob.dev/job, trainingjob.dev/attempt]
  status:
    observedGeneration: 1
    phase: Failed
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:05Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:03Z'}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:02Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:02Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:02Z'}
    hostIP: 10.244.2.1
    podIP: 10.244.2.9
    startTime: '2027-01-04T03:53:02Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2027-01-04T03:53:03Z', finishedAt: '2027-01-04T03:53:03Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:b4bb978
      started: false
    containerStatuses:
    - name: main
      state:
        terminated: {exitCode: 1, reason: Error, message: 'BrokenPipeError: [Errno 32] Broken pipe

            trainingjob-supervisor: {"cause":"Transient","cpuCores":0.0,"lostPeer":true,"saves":{"writerFinished":true},"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":false,"lastLines":"starting after 12\nBrokenPipeError: [Errno 32] Broken pipe\n"}

            ', startedAt: '2027-01-04T03:53:03Z', finishedAt: '2027-01-04T03:53:03Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
