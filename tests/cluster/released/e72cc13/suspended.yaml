# Written by `scripts/upgrade-test --record`. Do not edit.
time: '2026-12-26T21:45:20Z'
objects:
- apiVersion: trainingjob.dev/v1
  kind: TrainingJob
  metadata:
    annotations: {}
    creationTimestamp: '2026-12-26T21:44:18Z'
    generation: 2
    name: suspended
    namespace: recorded-namespace
    uid: 5b7d00a7-393f-48e8-b696-dfac559a6d08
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
    activeBeforeSeconds: 13
    attempt: 1
    attemptState: {failed: false, firstStepTime: '2026-12-26T21:44:24Z', moved: true, runningTime: '2026-12-26T21:44:24Z', specAccepted: true, specFingerprint: 9w2pzp5lk5cv, stage: Waiting, trained: true}
    checkpoint: {attempt: 1, path: /saves/step-12.pt, step: 12, time: '2026-12-26T21:44:31.832000Z'}
    conditions:
    - {lastTransitionTime: '2026-12-26T21:44:32Z', message: spec.suspend is true, reason: Suspended, status: 'False', type: Running}
    - {lastTransitionTime: '2026-12-26T21:44:32Z', message: spec.suspend is true, reason: Suspended, status: 'True', type: Suspended}
    goodput: {heldSeconds: 13, keptSeconds: 8}
    observedGeneration: 2
    phase: Suspended
    previousCheckpoint: {attempt: 1, path: /saves/step-8.pt, step: 8, time: '2026-12-26T21:44:29.812000Z'}
    progress:
      highestStep: 18
      lastProgressTime: '2026-12-26T21:44:32Z'
      longestPauseSeconds: 1
      metrics: {loss: '0.5'}
      percent: 0
      remainingSeconds: 49629
      step: 18
      totalSteps: 100000
    progressSummary: 0% step 18 loss 0.5
    replicas: 0/1
    restarts: 0
    roles:
      worker: {desired: 1, failed: 0, running: 0, succeeded: 0}
    sharedMemory: {worker: 2Gi}
    startTime: '2026-12-26T21:44:18Z'
- apiVersion: v1
  kind: Service
  metadata:
    name: suspended-wf7mm
    namespace: recorded-namespace
    uid: 14d85d43-3274-46ef-a311-632a53a34701
    creationTimestamp: '2026-12-26T21:44:18Z'
    labels: {trainingjob.dev/job: suspended}
    ownerReferences:
    - {apiVersion: trainingjob.dev/v1, kind: TrainingJob, name: suspended, uid: 5b7d00a7-393f-48e8-b696-dfac559a6d08, controller: true, blockOwnerDeletion: true}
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
