{{- define "schema.status" -}}
description: What the job is doing, and all that a new controller needs in order to carry on.
type: object
properties:
  phase: {{ include "schema.text" (list "Pending, Running, Restarting, Suspended, Completing, Succeeded or Failed." 32) }}
  conditions:
    description: Running, which says why when the job is not; and Suspended, Stalled, Supervised, CheckpointWarning, StorageUnresponsive, ProgressUnseen, TrainingApart, IdleGpus, WaitingForPeers, RestartedInPlace, SparesReady, SlowRank, NodeLeaving, BelowSize, InvalidPattern, TensorBoardReady, Succeeded and Failed.
    type: array
    maxItems: 32
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [type]
    items:
      type: object
      required: [type, status]
      properties:
        type: {{ include "schema.text" (list "What the condition is about." 64) }}
        status: {{ include "schema.text" (list "True or False." 16) }}
        reason: {{ include "schema.text" (list "Why, in one word." 64) }}
        message: {{ include "schema.text" (list "Why, for people." 2048) }}
        lastTransitionTime: {{ include "schema.time" "When the status last changed." }}
  observedGeneration: {{ include "schema.step" "The generation of the spec that this status follows." }}
  attempt: {{ include "schema.count" "The current attempt, from 1. A restart or a resume starts a new one." }}
  restarts: {{ include "schema.count" "How often the whole group was restarted." }}
  replicas: {{ include "schema.text" (list "Running and desired replicas, as kubectl get shows them." 16) }}
  roles:
    description: The replicas of the current attempt, by role.
    type: object
    maxProperties: 4
    additionalProperties:
      type: object
      properties:
        desired: {{ include "schema.count" "How many the spec asks for." }}
        running: {{ include "schema.count" "Those whose training container runs." }}
        succeeded: {{ include "schema.count" "Those that exited 0 by themselves." }}
        failed: {{ include "schema.count" "Those that failed by themselves." }}
  spares:
    description: The job's spare workers. The SparesReady condition says why any is missing.
    type: object
    properties:
      desired: {{ include "schema.count" "How many the spec asks for." }}
      ready: {{ include "schema.count" "How many could take a rank now." }}
      pods:
        description: Those that are wanted, and have taken no rank.
        type: array
        maxItems: 64
        items:
          type: object
          properties:
            index: {{ include "schema.count" "The index in its name and label." }}
            attempt: {{ include "schema.count" "The attempt that made it." }}
            placedTime: {{ include "schema.time" "Since when it has held a node." }}
      firstIndex: {{ include "schema.count" "The number of workers in this attempt, from which the indexes of spares count." }}
      made: {{ include "schema.count" "How many the job has made in all." }}
      losses: {{ include "schema.count" "How many in a row were lost within ten minutes." }}
      nextTime: {{ include "schema.time" "When the next is made, after such losses." }}
  sharedMemory:
    description: The size of /dev/shm in the current attempt, by role.
    type: object
    maxProperties: 4
    additionalProperties: {type: string, maxLength: 32}
  progress:
    description: What the replicas last reported. It follows them at most every 10 seconds.
    type: object
    properties:
      step: {{ include "schema.step" "The last step." }}
      totalSteps: {{ include "schema.step" "The steps planned." }}
      percent: {{ include "schema.count" "The share of the steps that is done." }}
      remainingSeconds: {{ include "schema.count" "The time left, at the recent rate." }}
      metrics:
        description: The last value of each metric, such as loss. May be NaN, +Inf or -Inf.
        type: object
        maxProperties: 32
        additionalProperties: {type: string, maxLength: 32}
      lastProgressTime: {{ include "schema.time" "When a step last advanced or a checkpoint was written." }}
      highestStep: {{ include "schema.step" "The highest step of any attempt." }}
      longestPauseSeconds: {{ include "schema.count" "The longest time between two moves." }}
      longestWaitSeconds: {{ include "schema.count" "The longest time in which no rank could be seen to work, and after which they went on." }}
  progressSummary: {{ include "schema.text" (list "The progress, as kubectl get shows it." 128) }}
  checkpoint:
    {{- include "schema.checkpoint" "The newest complete checkpoint, from which a restart resumes." | nindent 4 }}
  previousCheckpoint:
    {{- include "schema.checkpoint" "The one before, which is tried if an attempt dies on the newest." | nindent 4 }}
  saves:
    description: The controller's record of a checkpoint directory that is no URI.
    type: object
    properties:
      directory: {{ include "schema.text" (list "The spec.checkpoint.dir that it is about." 512) }}
      existingUntil: {{ include "schema.time" "A save that was written by then was there before the job." }}
      writerFinished: {description: Whether the chief has closed its files and ended in good order since the last look., type: boolean}
      guessed: {description: Whether the checkpoint is a doubtful save of a job that has never had a whole one., type: boolean}
      unused: {description: True until the first look at it or the first run in it., type: boolean}
      chiefHeard: {description: Whether the chief's supervisor has reached the controller., type: boolean}
      reported:
        description: The last checkpoints that the script has reported, oldest first.
        type: array
        maxItems: 4
        items:
          {{- include "schema.checkpoint" "One of them." | nindent 10 }}
  failures:
    description: The last ten failures, oldest first. Each names the replica that failed first.
    type: array
    maxItems: 10
    items:
      type: object
      properties:
        attempt: {{ include "schema.count" "The attempt that it happened in." }}
        replica: {{ include "schema.text" (list "The role and index, such as worker-2." 32) }}
        pod: {{ include "schema.text" (list "The pod's name." 63) }}
        node: {{ include "schema.text" (list "The node that it ran on." 253) }}
        exitCode: {description: "The container's exit code, if it had one.", type: integer, format: int32}
        cause: {{ include "schema.text" (list "The kind of failure, which decides what is done about it." 32) }}
        lastLines: {{ include "schema.text" (list "The end of its output." 1024) }}
        crashed: {description: Whether the training command ran and ended by itself., type: boolean}
        rule:
          description: The one of spec.recovery.rules that matched.
          type: object
          properties:
            index: {{ include "schema.count" "Its place in the list, from 0." }}
            action: {{ include "schema.text" (list "Its action." 16) }}
        message: {{ include "schema.text" (list "The line that gave the verdict." 1024) }}
        time: {{ include "schema.time" "When it failed." }}
  tensorboard:
    description: The job's TensorBoard. The TensorBoardReady condition says why it has no URL.
    type: object
    properties:
      url: {{ include "schema.text" (list "Its address inside the cluster, only while it answers." 256) }}
      instance: {{ include "schema.count" "Counts its pods." }}
      fingerprint: {{ include "schema.text" (list "Identifies the spec that its pod was made from." 32) }}
      startTime: {{ include "schema.time" "When that pod was asked for." }}
      losses: {{ include "schema.count" "How many pods in a row were lost without answering." }}
      created: {description: Whether that pod has existed., type: boolean}
  startTime: {{ include "schema.time" "When the job first started." }}
  completionTime: {{ include "schema.time" "When it succeeded or failed." }}
  activeSince: {{ include "schema.time" "When it was last started or resumed." }}
  activeBeforeSeconds: {{ include "schema.count" "How long it had been active before that, for activeDeadlineSeconds." }}
  stacks:
    {{- include "schema.stacks" "Where the processes were when that was last asked. The groups are kept for five minutes." | nindent 4 }}
  lastStall:
    {{- include "schema.stacks" "Where the processes were when the job was last restarted for a stall." | nindent 4 }}
  slowRank:
    description: Present while one rank makes the others wait.
    type: object
    properties:
      replica: {{ include "schema.text" (list "Its replica." 32) }}
      rank: {{ include "schema.count" "Its rank in the framework's group." }}
      node: {{ include "schema.text" (list "Its node." 253) }}
      busyPercent: {{ include "schema.count" "The share of the time in which it waits for no other." }}
      usualBusyPercent: {{ include "schema.count" "The same for the median of the others." }}
  advice:
    description: What the interval between saves costs, and which would be best. Present after two failures.
    type: object
    properties:
      saveMilliseconds: {{ include "schema.count" "For how long the last save held training up." }}
      intervalSeconds: {{ include "schema.count" "The time between the last two saves." }}
      secondsBetweenFailures: {{ include "schema.count" "The mean time between restarts that no save preceded." }}
      bestIntervalSeconds: {{ include "schema.count" "The interval that would lose least, by Young and Daly's formula." }}
      message: {{ include "schema.text" (list "The same in words." 512) }}
  size:
    description: How many workers the job runs with.
    type: object
    properties:
      workers: {{ include "schema.count" "In the current attempt." }}
      asked: {{ include "schema.count" "The last roles.worker.replicas that has been acted on." }}
      first: {{ include "schema.count" "The first." }}
      next: {{ include "schema.count" "In the next attempt, while this one stops for a resize." }}
      resizes: {{ include "schema.count" "How often the number has changed." }}
      shortSince: {{ include "schema.time" "Since when some pod has had no node." }}
      dueSince: {{ include "schema.time" "Since when a resize has waited for a save." }}
      scoutsBelow: {{ include "schema.count" "Idle pods look for room in the place of the missing workers below this index." }}
      scoutsHeldSince: {{ include "schema.time" "Since when they have held too few nodes for the next size." }}
      scoutsDueAt: {{ include "schema.time" "When they look again." }}
      grewAt: {{ include "schema.time" "When the job last grew." }}
      relapses: {{ include "schema.count" "How often in a row it has shrunk soon after it grew." }}
  history:
    description: The last 50 attempts that have ended, oldest first.
    type: array
    maxItems: 50
    items:
      type: object
      properties:
        attempt: {{ include "schema.count" "Its number." }}
        startTime: {{ include "schema.time" "When it first held a node." }}
        firstStepTime: {{ include "schema.time" "When it took its first step." }}
        savedTime: {{ include "schema.time" "When it last saved." }}
        endTime: {{ include "schema.time" "When nothing of it ran any more." }}
        fromStep: {{ include "schema.step" "The step that it started from." }}
        lastStep: {{ include "schema.step" "The last step that it took." }}
        reason: {{ include "schema.text" (list "Why it ended: the cause of a failure, or another reason." 64) }}
        message: {{ include "schema.text" (list "The same in words." 256) }}
  notices:
    description: The lines for spec.notify.
    type: object
    properties:
      waiting:
        description: Those that are not posted yet, oldest first.
        type: array
        maxItems: 8
        items: {type: string, maxLength: 1024}
      done: {{ include "schema.count" "How many were posted or given up." }}
      created: {description: Whether a pod has been made to post the first., type: boolean}
      since: {{ include "schema.time" "When that pod was first wanted." }}
  goodput:
    description: How the time of the attempts that have ended was spent.
    type: object
    properties:
      heldSeconds: {{ include "schema.count" "The time for which they held nodes." }}
      keptSeconds: {{ include "schema.count" "The part of it that went into steps which were kept." }}
      gpuSeconds: {{ include "schema.step" "The time for which they held GPUs, summed over those." }}
      spareSeconds: {{ include "schema.count" "The time for which spares held nodes: their sum, divided by the number of replicas." }}
  attemptState:
    description: The controller's record of the current attempt.
    type: object
    properties:
      state: {{ include "schema.text" (list "Waiting, Provisioning, Running, Completing or Stopping." 32) }}
      stage: {{ include "schema.text" (list "How far its pods have come: Waiting, Launching, Launched (every pod has existed) or Stopping." 32) }}
      keptPods:
        {{- include "schema.roster" "The pods that it took over from the attempt before." | nindent 8 }}
      groupSince: {{ include "schema.count" "The earlier attempt whose PodGroup and place in Kueue it took over." }}
      stopReason: {{ include "schema.text" (list "Why it was stopped: Failure, Suspended, SpecChanged, ExitInDoubt, NodesGivenBack, Requeued, NodeForgiven, NodeAvoided, CheckpointFound, Resized or Unrecorded." 32) }}
      stopTime: {{ include "schema.time" "When it was stopped." }}
      podsStay:
        {{- include "schema.roster" "The pods that stay for the next attempt." | nindent 8 }}
      groupStays: {description: Whether its PodGroup and place in Kueue stay for the next attempt., type: boolean}
      peerLost: {description: Whether the ranks may be blocked in a collective by a lost node or a deadlock., type: boolean}
      awaitsSave: {description: True while the stop waits for the script to save., type: boolean}
      saveSignalTime: {{ include "schema.time" "When the ranks were told to save." }}
      stacksAskedTime: {{ include "schema.time" "When the supervisors were asked for their stacks." }}
      specFingerprint: {{ include "schema.text" (list "Identifies the spec that its pods were made from." 32) }}
      specAccepted: {description: Whether all the pods of that spec have ever been created., type: boolean}
      resumeFrom: {{ include "schema.text" (list "Its TRAINING_RESUME_FROM." 1024) }}
      resumeStep: {{ include "schema.step" "The step of that checkpoint." }}
      look: {{ include "schema.text" (list "The chief's look at the checkpoint directory: Awaited, Taken or ChangedCheckpoint." 32) }}
      highestStepBefore: {{ include "schema.step" "The job's highest step when it began." }}
      runningTime: {{ include "schema.time" "When all its replicas were first running." }}
      placedTime: {{ include "schema.time" "When it first held a node." }}
      firstStepTime: {{ include "schema.time" "When it first reported a step." }}
      moved: {description: Whether any counter has advanced in it., type: boolean}
      trained: {description: Whether it got past loading its checkpoint., type: boolean}
      succeeded:
        description: The indexes of the replicas that have finished, by role, such as 0-3,7.
        type: object
        maxProperties: 4
        additionalProperties: {type: string, maxLength: 65536}
      replacements:
        description: The replicas whose pod was replaced under RestartReplica, by name.
        type: object
        maxProperties: 2000
        additionalProperties:
          type: object
          properties:
            count: {{ include "schema.count" "How often it was replaced." }}
            preempted: {{ include "schema.count" "How many of those followed a preemption." }}
            streak:
              {{- include "schema.streak" . | nindent 14 }}
            time: {{ include "schema.time" "When it was last replaced." }}
            createAt: {{ include "schema.time" "When its next pod is due, until that exists." }}
            abandoned: {description: True for an evaluator that kept failing., type: boolean}
      chiefFinishTime: {{ include "schema.time" "When the chief exited 0, from which the graces count." }}
      failed: {description: Whether it was stopped for the last of status.failures., type: boolean}
      podGroup: {{ include "schema.text" (list "The scheduler that has a PodGroup for it, until that is deleted." 16) }}
      gpus: {{ include "schema.count" "The GPUs of all its replicas." }}
      kueueQueue: {{ include "schema.text" (list "The queue in which its pods ask Kueue for admission." 63) }}
      unplaced: {{ include "schema.text" (list "Why it gave its nodes back." 1024) }}
      nextStartTime: {{ include "schema.time" "When the back-off ends and the next attempt starts." }}
  recovery:
    description: The controller's record of restarts.
    type: object
    properties:
      restartsByCause:
        description: The restarts of the whole group, by cause.
        type: object
        maxProperties: 16
        additionalProperties: {type: integer, format: int32}
      streak:
        {{- include "schema.streak" . | nindent 8 }}
      longRunsCounted: {{ include "schema.count" "How often running for 30 minutes, or a newer save with no higher number, has counted as progress." }}
      placementTries: {{ include "schema.count" "How many attempts in a row gave their nodes back." }}
      grownSharedMemory:
        description: The size that /dev/shm has grown to, by role.
        type: object
        maxProperties: 4
        additionalProperties: {type: string, maxLength: 32}
      avoidedNodes:
        description: The nodes that the job keeps off after a hardware failure, and until when.
        type: object
        maxProperties: 32
        additionalProperties: {type: string, format: date-time, maxLength: 40}
      suspectNodes:
        description: The nodes that it uses only if there is no other, after the same unknown error twice or a pod that did not start, and until when.
        type: object
        maxProperties: 32
        additionalProperties: {type: string, format: date-time, maxLength: 40}
      furthestCheckpoint:
        {{- include "schema.checkpoint" "The one with the highest number that an earlier attempt saved, which a later one must pass." | nindent 8 }}
      rejectedCheckpoint:
        {{- include "schema.checkpoint" "The last checkpoint that the job fell back from." | nindent 8 }}
      slowPeerExcuses: {{ include "schema.count" "How many failures in a row were put down to a peer that was slow to start." }}
      plannedStops: {{ include "schema.count" "The restarts before which the script was asked to save." }}
      stallsCareful: {description: True once a stall has come twice at one place and step. Quick then no longer applies., type: boolean}
      fenceDue: {description: True from when a pod is given up until it has been shut out of the checkpoint folder., type: boolean}
      fellBackOnAGuess: {description: Whether the failure that led to it was Unknown., type: boolean}
      fallingBack: {description: True until an attempt has trained on from the earlier checkpoint., type: boolean}
{{- end -}}
