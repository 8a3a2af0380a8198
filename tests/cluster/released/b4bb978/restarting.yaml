# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2027-01-04T03:53:05Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2027-01-04T03:51:36Z'
    generation: 1
    name: restarting
    namespace: recorded-namespace
    uid: 4a97ac69-1ab0-402d-9c79-841089274612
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
    activeSince: '2027-01-04T03:51:36.464000Z'
    attempt: 1
    attemptState: {failed: true, firstStepTime: '2027-01-04T03:51:38Z', groupStays: false, look: Taken, moved: true, placedTime: '2027-01-04T03:51:37Z', runningTime: '2027-01-04T03:51:38Z', specAccepted: true, specFingerprint: qngj9vfpr9kf, stage: Stopping, state: Stopping, stopReason: Failure, stopTime: '2027-01-04T03:51:49.502000Z', trained: true}
    checkpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:51:43.181000Z'}
      path: /saves/step-12.pt
      step: 12
      time: '2027-01-04T03:51:43.687000Z'
    conditions:
    - {lastTransitionTime: '2027-01-04T03:51:49Z', message: 'Waiting for the pods of attempt 1 to stop. worker-0 failed (Transient, exit code 1): BrokenPipeError: [Errno 32] Broken pipe', reason: Stopping, status: 'False', type: Running}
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

        ', message: 'BrokenPipeError: [Errno 32] Broken pipe', node: node3, pod: restarting-worker-0-a1-6mlmr, replica: worker-0, time: '2027-01-04T03:51:43Z'}
    observedGeneration: 1
    phase: Restarting
    previousCheckpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:51:41.176000Z'}
      path: /saves/step-8.pt
      step: 8
      time: '2027-01-04T03:51:42.761000Z'
    progress:
      highestStep: 12
      lastProgressTime: '2027-01-04T03:51:49Z'
      longestPauseSeconds: 4
      metrics: {loss: '0.5'}
      percent: 0
      remainingSeconds: 54849
      step: 12
      totalSteps: 100000
    progressSummary: 0% step 12 loss 0.5
    replicas: 1/2
    restarts: 0
    roles:
      worker: {desired: 2, failed: 1, running: 1, succeeded: 0}
    saves: {chiefHeard: true, directory: /saves, unused: false, writerFinished: true}
    sharedMemory: {worker: 2Gi}
    size: {asked: 2, first: 2, workers: 2}
    startTime: '2027-01-04T03:51:36Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: restarting-6mlmr
    namespace: recorded-namespace
    uid: b7da372d-f58a-4306-9530-3f7f19ca08aa
    creationTimestamp: '2027-01-04T03:51:36Z'
    labels: {trainingjob.dev/job: restarting}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: restarting, uid: 4a97ac69-1ab0-402d-9c79-841089274612, controller: true, blockOwnerDeletion: true}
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
    name: restarting-worker-0-a1-6mlmr
    namespace: recorded-namespace
    uid: e3639f38-5a49-4118-83c0-c9c5c525568c
    generation: 1
    creationTimestamp: '2027-01-04T03:51:36Z'
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '0', trainingjob.dev/job: restarting, trainingjob.dev/role: worker}
    annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false', karpenter.sh/do-not-disrupt: 'true', kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main, trainingjob.dev/resident: 'false', trainingjob.dev/save-grace: '120'}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: restarting, uid: 4a97ac69-1ab0-402d-9c79-841089274612, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-82c2b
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
      - {name: kube-api-access-82c2b, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --termination-bytes=2457, --watch=/saves, --records=/saves, --keep-logs=/.trainingjob-logs, '--directed={"checkpointDir":"/saves","clearsSharedMemory":true,"firstAttempt":1,"framework":"Generic","gpuCount":"Stated","gpus":0,"graceSeconds":600,"jobUid":"4a97ac69-1ab0-402d-9c79-841089274612","jobUrl":"http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting","podAttempt":1,"port":0,"replica":"worker-0","replicas":{"worker":2},"restartsAlone":false,"saveGraceSeconds":120,"saveSignal":"SIGTERM","service":"restarting-6mlmr","spare":false,"standsBy":false}', --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; code=$(cat /tmp/exit); rm /tmp/exit; exit \"$code\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\"\
          )\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: restarting}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_WORKERS, value: '2'}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.restarting-6mlmr}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting/report'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: restarting}
      - {name: trainingjob-checkpoints, mountPath: /.trainingjob-logs, subPath: .trainingjob-logs/restarting}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-82c2b, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    subdomain: restarting-6mlmr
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
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:45Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:37Z'}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:44Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:44Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:36Z'}
    hostIP: 10.244.2.1
    podIP: 10.244.2.4
    startTime: '2027-01-04T03:51:36Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2027-01-04T03:51:37Z', finishedAt: '2027-01-04T03:51:37Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:b4bb978
      started: false
    containerStatuses:
    - name: main
      state:
        terminated: {exitCode: 1, reason: Error, message: 'BrokenPipeError: [Errno 32] Broken pipe

            trainingjob-supervisor: {"cause":"Transient","cpuCores":0.0,"lostPeer":true,"saves":{"checkpoint":{"attempt":1,"onDisk":{"bytes":3893,"modified":"2027-01-04T03:51:43.181000Z"},"path":"/saves/step-12.pt","step":12,"time":"1970-01-01T00:00:00Z"},"writerFinished":true},"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":false,"lastLines":"starting after 0\nstep 1/100000 loss 0.5\nstep 2/100000 loss 0.5\nstep 3/100000 loss 0.5\nstep 4/100000 loss 0.5\nstep 5/100000 loss 0.5\nstep 6/100000 loss 0.5\nstep 7/100000 loss 0.5\nstep 8/100000 loss 0.5\nstep 9/100000 loss 0.5\nstep 10/100000 loss 0.5\nstep 11/100000 loss 0.5\nstep 12/100000 loss 0.5\nBrokenPipeError: [Errno 32] Broken pipe\n"}

            ', startedAt: '2027-01-04T03:51:37Z', finishedAt: '2027-01-04T03:51:43Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
- apiVersion: v1
  kind: Pod
  metadata:
    name: restarting-worker-1-a1-6mlmr
    namespace: recorded-namespace
    uid: 036c63b9-9015-471e-9843-1d82fb177362
    generation: 2
    creationTimestamp: '2027-01-04T03:51:36Z'
    deletionTimestamp: '2027-01-04T04:01:49Z'
    deletionGracePeriodSeconds: 600
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '1', trainingjob.dev/job: restarting, trainingjob.dev/role: worker}
    annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false', karpenter.sh/do-not-disrupt: 'true', kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main, trainingjob.dev/resident: 'false', trainingjob.dev/save-grace: '120'}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: restarting, uid: 4a97ac69-1ab0-402d-9c79-841089274612, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-lr2p5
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
      - {name: kube-api-access-lr2p5, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --termination-bytes=2457, --wait-for=worker-0-a1.restarting-6mlmr, --keep-logs=/.trainingjob-logs, '--directed={"checkpointDir":"/saves","clearsSharedMemory":true,"firstAttempt":1,"framework":"Generic","gpuCount":"Stated","gpus":0,"graceSeconds":600,"jobUid":"4a97ac69-1ab0-402d-9c79-841089274612","jobUrl":"http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting","podAttempt":1,"port":0,"replica":"worker-1","replicas":{"worker":2},"restartsAlone":false,"saveGraceSeconds":120,"saveSignal":"SIGTERM","service":"restarting-6mlmr","spare":false,"standsBy":false}', --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; code=$(cat /tmp/exit); rm /tmp/exit; exit \"$code\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat\
          \ \"$TRAINING_REPORT_TOKEN_FILE\")\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: restarting}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '1'}
      - {name: TRAINING_WORKERS, value: '2'}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.restarting-6mlmr}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/restarting/report'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: restarting}
      - {name: trainingjob-checkpoints, mountPath: /.trainingjob-logs, subPath: .trainingjob-logs/restarting}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-lr2p5, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    hostname: worker-1-a1
    subdomain: restarting-6mlmr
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
    - {type: PodReadyToStartContainers, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:37Z'}
    - {type: Initialized, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:37Z'}
    - {type: Ready, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:38Z'}
    - {type: ContainersReady, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:38Z'}
    - {type: PodScheduled, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:36Z'}
    hostIP: 10.244.1.1
    podIP: 10.244.1.4
    startTime: '2027-01-04T03:51:36Z'
    initContainerStatuses:
    - name: trainingjob-supervisor
      state:
        terminated: {exitCode: 0, reason: Completed, startedAt: '2027-01-04T03:51:37Z', finishedAt: '2027-01-04T03:51:37Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: localhost/trainingjob-operator:b4bb978
      started: false
    containerStatuses:
    - name: main
      state:
        running: {startedAt: '2027-01-04T03:51:37Z'}
      lastState: {}
      ready: true
      restartCount: 0
      image: lab.test/busybox:1
      started: true
    qosClass: BestEffort
