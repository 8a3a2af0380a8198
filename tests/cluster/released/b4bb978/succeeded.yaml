# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2027-01-04T03:53:05Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2027-01-04T03:51:36Z'
    generation: 1
    name: succeeded
    namespace: recorded-namespace
    uid: f729ec50-bbac-4220-8c91-903430234f20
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
    activeSince: '2027-01-04T03:51:36.596000Z'
    attempt: 1
    attemptState:
      chiefFinishTime: '2027-01-04T03:51:43Z'
      failed: false
      firstStepTime: '2027-01-04T03:51:39Z'
      look: Taken
      moved: true
      runningTime: '2027-01-04T03:51:39Z'
      specAccepted: true
      specFingerprint: 5mg8b25smhgm
      stage: Launched
      state: Completing
      succeeded: {worker: '0'}
      trained: true
    checkpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:51:41.744000Z'}
      path: /saves/step-8.pt
      step: 8
      time: '2027-01-04T03:51:43.247000Z'
    completionTime: '2027-01-04T03:51:45Z'
    conditions:
    - {lastTransitionTime: '2027-01-04T03:51:45Z', message: The job has finished, reason: Succeeded, status: 'False', type: Running}
    - {lastTransitionTime: '2027-01-04T03:51:45Z', message: The chief finished, reason: ChiefFinished, status: 'True', type: Succeeded}
    goodput: {heldSeconds: 8, keptSeconds: 4}
    history:
    - {attempt: 1, endTime: '2027-01-04T03:51:45Z', firstStepTime: '2027-01-04T03:51:39Z', fromStep: 0, lastStep: 11, reason: Succeeded, savedTime: '2027-01-04T03:51:41Z', startTime: '2027-01-04T03:51:37Z'}
    observedGeneration: 1
    phase: Succeeded
    previousCheckpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:51:39.740000Z'}
      path: /saves/step-4.pt
      step: 4
      time: '2027-01-04T03:51:42.242000Z'
    progress:
      highestStep: 11
      lastProgressTime: '2027-01-04T03:51:43Z'
      longestPauseSeconds: 1
      metrics: {loss: '0.5'}
      percent: 0
      step: 11
      totalSteps: 100000
    progressSummary: 0% step 11 loss 0.5
    replicas: 0/1
    restarts: 0
    roles:
      worker: {desired: 1, failed: 0, running: 0, succeeded: 1}
    saves: {chiefHeard: true, directory: /saves, unused: false, writerFinished: true}
    sharedMemory: {worker: 2Gi}
    size: {asked: 1, first: 1, workers: 1}
    startTime: '2027-01-04T03:51:36Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: succeeded-brpb5
    namespace: recorded-namespace
    uid: 27d10a60-41b8-4a9e-9f2a-f85f8282c032
    creationTimestamp: '2027-01-04T03:51:36Z'
    labels: {trainingjob.dev/job: succeeded}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: succeeded, uid: f729ec50-bbac-4220-8c91-903430234f20, controller: true, blockOwnerDeletion: true}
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
    name: succeeded-worker-0-a1-brpb5
    namespace: recorded-namespace
    uid: 4a680ad7-8ebc-4dc1-ab6f-a922df6d4025
    generation: 1
    creationTimestamp: '2027-01-04T03:51:36Z'
    labels: {trainingjob.dev/attempt: '1', trainingjob.dev/index: '0', trainingjob.dev/job: succeeded, trainingjob.dev/role: worker}
    annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: 'false', karpenter.sh/do-not-disrupt: 'true', kubectl.kubernetes.io/default-container: main, trainingjob.dev/container: main, trainingjob.dev/resident: 'false', trainingjob.dev/save-grace: '120'}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: succeeded, uid: f729ec50-bbac-4220-8c91-903430234f20, controller: true, blockOwnerDeletion: true}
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
    - name: kube-api-access-2cqjk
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
      - {name: kube-api-access-2cqjk, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
      command: [/.trainingjob/supervisor, run, --termination-log=/dev/termination-log, --termination-bytes=2457, --watch=/saves, --records=/saves, --keep-logs=/.trainingjob-logs, '--directed={"checkpointDir":"/saves","clearsSharedMemory":true,"firstAttempt":1,"framework":"Generic","gpuCount":"Stated","gpus":0,"graceSeconds":600,"jobUid":"f729ec50-bbac-4220-8c91-903430234f20","jobUrl":"http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/succeeded","podAttempt":1,"port":0,"replica":"worker-0","replicas":{"worker":1},"restartsAlone":false,"saveGraceSeconds":120,"saveSignal":"SIGTERM","service":"succeeded-brpb5","spare":false,"standsBy":false}', --, sh, -c, "trap 'exit 143' TERM\nidle() { while :; do sleep 3600 & wait $!; done; }\nawait() { until [ -e \"/tmp/$1\" ]; do sleep 0.2; done; }\nawait_exit() { await exit; code=$(cat /tmp/exit); rm /tmp/exit; exit \"$code\"; }\nreport() {\n  wget -q -O /dev/null --header \"Authorization: Bearer $(cat \"$TRAINING_REPORT_TOKEN_FILE\"\
          )\" \\\n    --header 'Content-Type: application/json' --post-data \"$1\" \"$TRAINING_REPORT_URL\"\n}\n\ntrap 'if [ -e /tmp/linger ]; then await leave; fi; exit 143' TERM\nstep=$(echo \"$TRAINING_RESUME_FROM\" | tr -cd 0-9)\necho \"starting after ${step:=0}\"\nuntil [ -e /tmp/finish ]; do\n  if [ -e /tmp/bug ]; then echo \"NameError: name 'modle' is not defined\" >&2; exit 1; fi\n  if [ -e /tmp/crash -o -e /saves/.outage ]; then echo 'BrokenPipeError: [Errno 32] Broken pipe' >&2; exit 1; fi\n  step=$((step + 1))\n  echo \"step $step/100000 loss 0.5\"\n  if [ $TRAINING_INDEX = 0 -a $((step % 4)) = 0 ]; then seq 1000 >/saves/step-$step.pt; fi\n  sleep 0.5\ndone\n"]
      env:
      - {name: TRAINING_JOB, value: succeeded}
      - {name: TRAINING_ROLE, value: worker}
      - {name: TRAINING_INDEX, value: '0'}
      - {name: TRAINING_WORKERS, value: '1'}
      - {name: TRAINING_CHECKPOINT_DIR, value: /saves}
      - {name: TRAINING_LOG_DIR, value: /saves/logs}
      - {name: TRAINING_REPORT_TOKEN_FILE, value: /var/run/secrets/trainingjob.dev/token}
      - {name: KUBEFLOW_TRAINER_SERVER_TOKEN, value: /var/run/secrets/trainingjob.dev/token}
      - {name: PYTHONUNBUFFERED, value: '1'}
      - {name: TRAINING_ATTEMPT, value: '1'}
      - {name: TRAINING_CHIEF_HOST, value: worker-0-a1.succeeded-brpb5}
      - {name: TRAINING_RESUME_FROM}
      - {name: TRAINING_REPORT_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/succeeded/report'}
      - {name: KUBEFLOW_TRAINER_SERVER_URL, value: 'http://trainingjob-operator.trainingjob-system.svc:8081/v1/namespaces/recorded-namespace/trainingjobs/succeeded/report'}
      resources: {}
      volumeMounts:
      - {name: trainingjob-token, readOnly: true, mountPath: /var/run/secrets/trainingjob.dev}
      - {name: trainingjob-shm, mountPath: /dev/shm}
      - {name: trainingjob-checkpoints, mountPath: /saves, subPath: succeeded}
      - {name: trainingjob-checkpoints, mountPath: /.trainingjob-logs, subPath: .trainingjob-logs/succeeded}
      - {name: trainingjob-supervisor, readOnly: true, mountPath: /.trainingjob}
      - {name: kube-api-access-2cqjk, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    subdomain: succeeded-brpb5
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
    - {type: PodReadyToStartContainers, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:45Z'}
    - {type: Initialized, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:38Z', reason: PodCompleted}
    - {type: Ready, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:44Z', reason: PodCompleted}
    - {type: ContainersReady, observedGeneration: 1, status: 'False', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:44Z', reason: PodCompleted}
    - {type: PodScheduled, observedGeneration: 1, status: 'True', lastProbeTime: null, lastTransitionTime: '2027-01-04T03:51:36Z'}
    hostIP: 10.244.0.1
    podIP: 10.244.0.5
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
        terminated: {exitCode: 0, reason: Completed, message: 'trainingjob-supervisor: {"cpuCores":0.0,"saves":{"writerFinished":true},"sharedMemorySize":2147483648,"sharedMemoryUsed":0,"toldToStop":false}

            ', startedAt: '2027-01-04T03:51:38Z', finishedAt: '2027-01-04T03:51:43Z'}
      lastState: {}
      ready: false
      restartCount: 0
      image: lab.test/busybox:1
      started: false
    qosClass: BestEffort
