# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2027-01-04T03:53:05Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2027-01-04T03:51:36Z'
    generation: 1
    name: running
    namespace: recorded-namespace
    uid: d2aeb9c9-da50-4ae8-ba4f-c570297b203a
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
    activeSince: '2027-01-04T03:51:36.396000Z'
    attempt: 1
    attemptState: {failed: false, firstStepTime: '2027-01-04T03:51:38Z', look: Taken, moved: true, placedTime: '2027-01-04T03:51:37Z', runningTime: '2027-01-04T03:51:38Z', specAccepted: true, specFingerprint: qngj9vfpr9kf, stage: Launched, state: Running, trained: true}
    checkpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:53:03.500000Z'}
      path: /saves/step-172.pt
      step: 172
      time: '2027-01-04T03:53:05.156000Z'
    conditions:
    - {lastTransitionTime: '2027-01-04T03:51:38Z', message: Attempt 1 is running, reason: ReplicasRunning, status: 'True', type: Running}
    observedGeneration: 1
    phase: Running
    previousCheckpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:53:01.496000Z'}
      path: /saves/step-168.pt
      step: 168
      time: '2027-01-04T03:53:03.149000Z'
    progress:
      highestStep: 175
      lastProgressTime: '2027-01-04T03:53:05Z'
      longestPauseSeconds: 1
      metrics: {loss: '0.5'}
      percent: 0
      remainingSeconds: 49816
      step: 175
      totalSteps: 100000
    progressSummary: 0% step 175 loss 0.5
    replicas: 2/2
    restarts: 0
    roles:
      worker: {desired: 2, failed: 0, running: 2, succeeded: 0}
    saves: {chiefHeard: true, directory: /saves, unused: false, writerFinished: false}
    sharedMemory: {worker: 2Gi}
    size: {asked: 2, first: 2, workers: 2}
    startTime: '2027-01-04T03:51:36Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: running-8bwgr
    namespace: recorded-namespace
    uid: 5bc1ae3e-f38a-47b9-9cb3-10d4eda23c56
    creationTimestamp: '2027-01-04T03:51:36Z'
    labels: {trainingjob.dev/job: running}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: running, uid: d2aeb9c9-da50-4ae8-ba4f-c570297b203a, controller: true, blockOwnerDeletion: true}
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
    name: running-worker-0-a1-8bwgr
    namespace: recorded-namespace
    uid: 0375a9a2-44ba-4f03-bdad-f7971adeae99
    generation: 1
    creationTimestamp: '2027-01-04T03:51:36Z'
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '0', trainingjob.dev/job: running, trainingjob.dev/role: worker}
    annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false', karpenter.sh/do-not-disrupt: 'true', kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main, trainingjob.dev/resident: 'false', trainingjob.dev/save-grace: '120'}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: running, uid: d2aeb9c9-da50-4ae8-ba4f-c570297b203a, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-2dqmq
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
      - {name: kube-api-access-2dqmq, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --termination-bytes=2457, --watch=/saves, --records=/saves, --keep-logs=/.trainingjob-logs, '--directed={"checkpointDir":"/saves","clearsSharedMemory":true,"firstAttempt":1,"framework":"Generic","gpuCount":"Stated","gpus":0,"graceSeconds":600,"jobUid":"d2aeb9c9-da50-4ae8-ba4f-c570297b203a","jobUrl":"http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running","podAttempt":1,"port":0,"replica":"worker-0","replicas":{"worker":2},"restartsAlone":false,"saveGraceSeconds":120,"saveSignal":"SIGTERM","service":"running-8bwgr","spare":false,"standsBy":false}', --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; code=$(cat /tmp/exit); rm /tmp/exit; exit \"$code\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\"\
          )\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: running}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_WORKERS, value: '2'}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.running-8bwgr}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running/report'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: running}
      - {name: trainingjob-checkpoints, mountPath: /.trainingjob-logs, subPath: .trainingjob-logs/running}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-2dqmq, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    subdomain: running-8bwgr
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
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:37Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:37Z'}
    - {type: Ready, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:38Z'}
    - {type: ContainersReady, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:38Z'}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:36Z'}
    hostIP: 10.244.1.1
    podIP: 10.244.1.2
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
- apiVersion: v1
  kind: Pod
  metadata:
    name: running-worker-1-a1-8bwgr
    namespace: recorded-namespace
    uid: b6743d3f-7f01-41fa-a670-a68700c99e76
    generation: 1
    creationTimestamp: '2027-01-04T03:51:36Z'
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '1', trainingjob.dev/job: running, trainingjob.dev/role: worker}
    annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false', karpenter.sh/do-not-disrupt: 'true', kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main, trainingjob.dev/resident: 'false', trainingjob.dev/save-grace: '120'}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: running, uid: d2aeb9c9-da50-4ae8-ba4f-c570297b203a, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-clp2j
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
      - {name: kube-api-access-clp2j, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --termination-bytes=2457, --wait-for=worker-0-a1.running-8bwgr, --keep-logs=/.trainingjob-logs, '--directed={"checkpointDir":"/saves","clearsSharedMemory":true,"firstAttempt":1,"framework":"Generic","gpuCount":"Stated","gpus":0,"graceSeconds":600,"jobUid":"d2aeb9c9-da50-4ae8-ba4f-c570297b203a","jobUrl":"http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running","podAttempt":1,"port":0,"replica":"worker-1","replicas":{"worker":2},"restartsAlone":false,"saveGraceSeconds":120,"saveSignal":"SIGTERM","service":"running-8bwgr","spare":false,"standsBy":false}', --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; code=$(cat /tmp/exit); rm /tmp/exit; exit \"$code\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\"\
          )\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: running}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '1'}
      - {name: TRAINING_WORKERS, value: '2'}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.running-8bwgr}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/running/report'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: running}
      - {name: trainingjob-checkpoints, mountPath: /.trainingjob-logs, subPath: .trainingjob-logs/running}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-clp2j, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    subdomain: running-8bwgr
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
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:37Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:37Z'}
    - {type: Ready, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:38Z'}
    - {type: ContainersReady, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:38Z'}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:36Z'}
    hostIP: 10.244.2.1
    podIP: 10.244.2.3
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
ends:
  worker-0:
    observedGeneration: 1
    phase: Failed
    conditions:
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:08Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:37Z'}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:07Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:07Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:36Z'}
    hostIP: 10.244.1.1
    podIP: 10.244.1.2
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

            trainingjob-supervisor: {"cause":"Transient","cpuCores":0.0,"lostPeer":true,"saves":{"writerFinished":true},"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":false,"lastLines":"step 141/100000 loss 0.5\nstep 142/100000 loss 0.5\nstep 143/100000 loss 0.5\nstep 144/100000 loss 0.5\nstep 145/100000 loss 0.5\nstep 146/100000 loss 0.5\nstep 147/100000 loss 0.5\nstep 148/100000 loss 0.5\nstep 149/100000 loss 0.5\nstep 150/100000 loss 0.5\nstep 151/100000 loss 0.5\nstep 152/100000 loss 0.5\nstep 153/100000 loss 0.5\nstep 154/100000 loss 0.5\nstep 155/100000 loss 0.5\nstep 156/100000 loss 0.5\nstep 157/100000 loss 0.5\nstep 158/100000 loss 0.5\nstep 159/100000 loss 0.5\nstep 160/100000 loss 0.5\nstep 161/100000 loss 0.5\nstep 162/100000 loss 0.5\nstep 163/100000 loss 0.5\nstep 164/100000 loss 0.5\nstep 165/100000 loss 0.5\nstep 166/100000 loss 0.5\nstep 167/100000 loss 0.5\nstep 168/100000 loss 0.5\nstep 169/100000 loss 0.5\nstep 170/100000 loss 0.5\nstep 171/100000 loss
            0.5\nstep 172/100000 loss 0.5\nstep 173/100000 loss 0.5\nstep 174/100000 loss 0.5\nstep 175/100000 loss 0.5\nstep 176/100000 loss 0.5\nstep 177/100000 loss 0.5\nstep 178/100000 loss 0.5\nstep 179/100000 loss 0.5\nBrokenPipeError: [Errno 32] Broken pipe\n"}

            ', startedAt: '2027-01-04T03:51:37Z', finishedAt: '2027-01-04T03:53:07Z'}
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
    - {type: PodReadyToStartContainers, observedGeneration: 2, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:12Z'}
    - {type: Initialized, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:37Z'}
    - {type: Ready, observedGeneration: 2, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:12Z', reason: PodFailed}
    - {type: ContainersReady, observedGeneration: 2, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:53:12Z', reason: PodFailed}
    - {type: PodScheduled, observedGeneration: 2, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:36Z'}
    hostIP: 10.244.2.1
    podIP: 10.244.2.3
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
        terminated: {exitCode: 143, reason: Error, message: 'exited with code 143 after: Terminated

            trainingjob-supervisor: {"cause":"Unknown","cpuCores":0.01,"lostPeer":false,"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":true,"lastLines":"step 151/100000 loss 0.5\nstep 152/100000 loss 0.5\nstep 153/100000 loss 0.5\nstep 154/100000 loss 0.5\nstep 155/100000 loss 0.5\nstep 156/100000 loss 0.5\nstep 157/100000 loss 0.5\nstep 158/100000 loss 0.5\nstep 159/100000 loss 0.5\nstep 160/100000 loss 0.5\nstep 161/100000 loss 0.5\nstep 162/100000 loss 0.5\nstep 163/100000 loss 0.5\nstep 164/100000 loss 0.5\nstep 165/100000 loss 0.5\nstep 166/100000 loss 0.5\nstep 167/100000 loss 0.5\nstep 168/100000 loss 0.5\nstep 169/100000 loss 0.5\nstep 170/100000 loss 0.5\nstep 171/100000 loss 0.5\nstep 172/100000 loss 0.5\nstep 173/100000 loss 0.5\nstep 174/100000 loss 0.5\nstep 175/100000 loss 0.5\nstep 176/100000 loss 0.5\nstep 177/100000 loss 0.5\nstep 178/100000 loss 0.5\nstep 179/100000 loss 0.5\nstep 180/100000 loss 0.5\nstep 181/100000 loss 0.5\nstep 182/100000 loss 0.5\nstep
            183/100000 loss 0.5\nstep 184/100000 loss 0.5\nstep 185/100000 loss 0.5\nstep 186/100000 loss 0.5\nstep 187/100000 loss 0.5\nstep 188/100000 loss 0.5\nstep 189/100000 loss 0.5\nstep 190/100000 loss 0.5\nTerminated\n"}

            ', startedAt: '2027-01-04T03:51:37Z', finishedAt: '2027-01-04T03:53:12Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
reports:
- {from: worker-0, body: '{"metrics":{"loss":0.5},"step":177,"supervisor":{"blockedMs":0,"cpuCores":0.0,"handlesSaveSignal":true,"idleMs":88363,"lastError":"","savePauseMs":0,"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"silentMs":116,"stillMs":116,"stoppedProcess":false},"totalSteps":100000}'}
- {from: worker-0, body: '{"checkpoint":{"path":"/saves/step-176.pt","step":176},"metrics":{"loss":0.5},"step":179,"supervisor":{"blockedMs":0,"checkpointOnDisk":{"bytes":3893,"modified":"2027-01-04T03:53:05.504000Z"},"cpuCores":0.0,"handlesSaveSignal":true,"idleMs":88363,"lastError":"","savePauseMs":0,"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"silentMs":115,"stillMs":115,"stoppedProcess":false},"totalSteps":100000}'}
- {from: worker-1, body: '{"metrics":{"loss":0.5},"step":184,"supervisor":{"blockedMs":0,"cpuCores":0.0,"handlesSaveSignal":true,"idleMs":92022,"lastError":"","sharedMemorySize":2147483648,"sharedMemoryUsed":0,"silentMs":120,"stillMs":120,"stoppedProcess":false},"totalSteps":100000}'}
- {from: worker-1, body: '{"attempt":1,"order":"Exit"}'}
- {from: worker-1, body: '{"metrics":{"loss":0.5},"step":190,"supervisor":{"blockedMs":0,"cpuCores":0.006731740154830024,"handlesSaveSignal":true,"idleMs":94993,"lastError":"","saving":false,"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"silentMs":87,"stillMs":87,"stoppedProcess":false},"totalSteps":100000}'}
