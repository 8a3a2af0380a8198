# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2027-01-04T03:53:05Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2027-01-04T03:51:36Z'
    generation: 2
    name: suspended
    namespace: recorded-namespace
    uid: 8434a326-d4cb-4f2c-9704-8cb0f255d520
  spec:
    checkpoint: {claimName: saves, dir: /saves}
    framework: Generic
    gpuResource: nvidia.com/gpu
    roles:
      worker: {onFailure: RestartJob, replicas: 1}
    suspend: true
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
    activeBeforeSeconds: 7
    attempt: 1
    attemptState: {failed: false, firstStepTime: '2027-01-04T03:51:38Z', groupStays: false, look: Taken, moved: true, runningTime: '2027-01-04T03:51:38Z', specAccepted: true, specFingerprint: 5mg8b25smhgm, stage: Waiting, state: Waiting, stopReason: Suspended, stopTime: '2027-01-04T03:51:43.346000Z', trained: true}
    checkpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:51:43.325000Z'}
      path: /saves/step-12.pt
      step: 12
      time: '2027-01-04T03:51:43.347000Z'
    conditions:
    - {lastTransitionTime: '2027-01-04T03:51:43Z', message: spec.suspend is true, reason: Suspended, status: 'False', type: Running}
    - {lastTransitionTime: '2027-01-04T03:51:43Z', message: spec.suspend is true, reason: Suspended, status: 'True', type: Suspended}
    goodput: {heldSeconds: 7, keptSeconds: 5}
    history:
    - {attempt: 1, endTime: '2027-01-04T03:51:43Z', firstStepTime: '2027-01-04T03:51:38Z', fromStep: 0, lastStep: 12, reason: Suspended, savedTime: '2027-01-04T03:51:43Z', startTime: '2027-01-04T03:51:37Z'}
    observedGeneration: 2
    phase: Suspended
    previousCheckpoint:
      attempt: 1
      onDisk: {bytes: 3893, modified: '2027-01-04T03:51:41.322000Z'}
      path: /saves/step-8.pt
      step: 8
      time: '2027-01-04T03:51:42.834000Z'
    progress:
      highestStep: 12
      lastProgressTime: '2027-01-04T03:51:43Z'
      longestPauseSeconds: 1
      metrics: {loss: '0.5'}
      percent: 0
      remainingSeconds: 45175
      step: 12
      totalSteps: 100000
    progressSummary: 0% step 12 loss 0.5
    replicas: 0/1
    restarts: 0
    roles:
      worker: {desired: 1, failed: 0, running: 0, succeeded: 0}
    saves: {chiefHeard: true, directory: /saves, unused: false, writerFinished: true}
    sharedMemory: {worker: 2Gi}
    size: {asked: 1, first: 1, workers: 1}
    startTime: '2027-01-04T03:51:36Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: suspended-zcgqd
    namespace: recorded-namespace
    uid: adbc8e3e-6003-4e5c-8d0d-bd7a52559c23
    creationTimestamp: '2027-01-04T03:51:36Z'
    labels: {trainingjob.dev/job: suspended}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: suspended, uid: 8434a326-d4cb-4f2c-9704-8cb0f255d520, controller: true, blockOwnerDeletion: true}
  spec:
    selector: {trainingjob.dev/job: suspended}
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
