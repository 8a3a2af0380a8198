#pragma once

#include "api/loss_curve.h"
#include "api/records.h"

// What users read of a job. These names are a promise, and scripts/manifests makes the CRD's schema from them.
namespace trainingjob {

inline constexpr std::size_t kMaxFailuresKept = 10;
inline constexpr std::size_t kMaxAttemptsKept = 50;

enum class Phase { Pending, Running, Restarting, Suspended, Completing, Succeeded, Failed };
template <>
inline constexpr auto kNames<Phase> =
    std::array{"Pending", "Running", "Restarting", "Suspended", "Completing", "Succeeded", "Failed"};

struct Condition {
  FIELD(std::string, type, "What the condition is about.");
  FIELD(std::string, status, "True or False.");
  FIELD(std::string, reason, "Why, in one word.");
  FIELD(std::string, message, "Why, for people.");
  FIELD(Time, lastTransitionTime, "When the status last changed.");
  bool operator==(const Condition&) const = default;
};

struct RoleCounts {
  FIELD(int, desired, "How many the spec asks for.") = 0;
  FIELD(int, running, "Those whose command runs.") = 0;
  FIELD(int, succeeded, "Those that exited 0 by themselves.") = 0;
  FIELD(int, failed, "Those that failed by themselves.") = 0;
  bool operator==(const RoleCounts&) const = default;
};

struct ProgressStatus {
  FIELD(Step, step, "The last step.");
  FIELD(Step, totalSteps, "The steps planned.");
  FIELD(std::optional<int>, percent, "The share of the steps that is done.");
  FIELD_AS("remainingSeconds", std::optional<Seconds>, remaining, "The time left, at the recent rate.");
  FIELD(ByName<std::string>, metrics, "The last value of up to 32 metrics, such as loss. May be NaN, +Inf or -Inf.");
  FIELD(LossCurve, lossCurve, "Up to 64 points of the loss over the job's whole life, each as STEP:LOSS.");
  FIELD(std::optional<Time>, lastProgressTime, "When a step last advanced or a checkpoint was written.");
  FIELD(Step, highestStep, "The highest step of any attempt.");
  FIELD(Step, lostSteps, "The steps that were lost when the job last had to start over.");
  FIELD_AS("longestPauseSeconds", Seconds, longestPause, "The longest time between two moves.") {};
  FIELD_AS("longestWaitSeconds", std::optional<Seconds>, longestWait,
           "The longest time in which no rank could be seen to work, and after which they went on.");
  bool operator==(const ProgressStatus&) const = default;
};

struct MatchedRule {
  FIELD(int, index, "Its place in the list, from 0.") = 0;
  FIELD(Action, action, "Its action, as it was then.") = Action::Restart;
  bool operator==(const MatchedRule&) const = default;
};

inline constexpr const char* kSetupPlace = "spec.setup";

struct Failure {
  FIELD(int, attempt, "The attempt that it happened in.") = 0;
  FIELD(Replica, replica, "The role and index, such as worker-2.");
  FIELD(std::string, pod, "The pod's name.");
  FIELD(std::string, node, "The node that it ran on.");
  FIELD(std::optional<int>, exitCode, "The command's exit code, if it had one.");
  FIELD(Cause, cause, "The kind of failure, which decides what is done about it.") = Cause::Unknown;
  FIELD(std::string, message, "The line that gave the verdict.");
  FIELD(std::string, place, "Where its Python raised the exception, such as train (train.py:41); or spec.setup.");
  FIELD(Time, time, "When it failed.");
  FIELD(std::optional<MatchedRule>, rule, "The one of spec.recovery.rules that matched.");
  FIELD(bool, crashed, "Whether the training command ran and ended by itself.") = false;
  FIELD(std::string, lastLines, "The end of its output.");
  bool operator==(const Failure&) const = default;
};

struct AttemptRecord {
  FIELD(int, attempt, "Its number.") = 0;
  FIELD(std::optional<Time>, startTime, "When it first held a node.");
  FIELD(std::optional<Time>, runningTime, "When its commands started.");
  FIELD(std::optional<Time>, firstStepTime, "When it took its first step.");
  FIELD(std::optional<Time>, savedTime, "When it last saved.");
  FIELD(std::optional<Time>, lastStepTime, "When it last took a step or saved.");
  FIELD(std::optional<Time>, stopTime, "When the operator decided to stop it.");
  FIELD(Time, endTime, "When nothing of it ran any more.");
  FIELD(Step, fromStep, "The step that it started from. Absent if that is not known.");
  FIELD(Step, lastStep, "The last step that it showed.");
  FIELD(Step, stepsPerLine, "How far apart its last two steps were, if it did not show each.");
  FIELD(Step, unsavedSteps,
        "The steps of its optimizer after the save that the next attempt got, if they were counted.");
  FIELD(std::string, reason, "Why it ended: the cause of a failure, or another reason.");
  FIELD(std::string, message, "The same in words.");
  bool operator==(const AttemptRecord&) const = default;
};

struct JobSize {
  FIELD(int, workers, "In the current attempt.") = 0;
  FIELD(int, asked, "The last roles.worker.replicas that has been acted on.") = 0;
  FIELD(std::optional<int>, resizes, "How often the number has changed.");
  bool operator==(const JobSize&) const = default;
};

struct SpareCounts {
  FIELD(int, desired, "How many the spec asks for.") = 0;
  FIELD(int, ready, "How many could take a rank now.") = 0;
  bool operator==(const SpareCounts&) const = default;
};

struct StackGroup {
  FIELD(std::string, who, "The ranks, DataLoader workers or threads that have it.");
  FIELD(std::string, frames, "One on each line, the innermost first.");
  bool operator==(const StackGroup&) const = default;
};

struct StackRecord {
  FIELD(Time, time, "When they were taken.");
  FIELD(int, attempt, "The attempt.") = 0;
  FIELD(Step, step, "The job's step then.");
  FIELD(std::string, request, "The value of the annotation trainingjob.dev/take-stacks that this answers.");
  FIELD(std::string, summary, "Which rank is where, the odd one out first.");
  FIELD(std::string, place, "Where the odd one out is.");
  FIELD(std::vector<StackGroup>, groups, "The different stacks.");
  bool operator==(const StackRecord&) const = default;
};

struct SlowRank {
  FIELD(Replica, replica, "Its replica.");
  FIELD(std::optional<int>, rank, "Its rank in the framework's group.");
  FIELD(std::string, node, "Its node.");
  FIELD(int, busyPercent, "The share of the time in which it waits for no other.") = 0;
  FIELD(int, usualBusyPercent, "The same for the median of the others.") = 0;
  bool operator==(const SlowRank&) const = default;
};

struct SaveAdvice {
  FIELD(int, saveMilliseconds, "For how long the last save held training up.") = 0;
  FIELD_AS("intervalSeconds", Seconds, interval, "The time between the last two saves.") {};
  FIELD_AS("secondsBetweenFailures", Seconds, betweenFailures,
           "The mean time between restarts that no save preceded.") {};
  FIELD_AS("bestIntervalSeconds", Seconds, bestInterval,
           "The interval that would lose least, by Young and Daly's formula.") {};
  FIELD(std::string, message, "The same in words.");
  bool operator==(const SaveAdvice&) const = default;
};

struct MirrorStatus {
  FIELD(std::optional<Checkpoint>, written, "The newest save on the pods' own disks, until it has arrived.");
  FIELD(std::int64_t, bytesBehind, "How much is still to be copied, over all pods.") = 0;
  FIELD(Time, behindSince, "Since when something has been waiting to arrive.");
  bool operator==(const MirrorStatus&) const = default;
};

struct TensorBoardStatus {
  FIELD(std::string, url, "Its address inside the cluster, only while it answers.");
  bool operator==(const TensorBoardStatus&) const = default;
};

struct Status {
  FIELD(Phase, phase, "Pending, Running, Restarting, Suspended, Completing, Succeeded or Failed.") = Phase::Pending;
  FIELD(std::vector<Condition>, conditions,
        "Running, which says why when the job is not; Succeeded, Failed and Suspended; and any warnings.");
  FIELD(std::string, attention, "Why the job has failed or waits, and its warnings, as kubectl get shows them.");
  FIELD(std::int64_t, observedGeneration, "The generation of the spec that this status follows.") = 0;
  FIELD(int, attempt, "The current attempt, from 1. A restart or a resume starts a new one.") = 0;
  FIELD(int, restarts, "How often the whole group was restarted.") = 0;
  FIELD(std::string, replicas, "Running and desired replicas, as kubectl get shows them.");
  FIELD(ByRole<RoleCounts>, roles, "The replicas of the current attempt, by role.");
  FIELD(std::optional<JobSize>, size, "How many workers the job runs with. It changes only between attempts.");
  FIELD(SpareCounts, spares, "The job's spare workers. The SparesReady condition says why any is missing.");
  FIELD(ByRole<Bytes>, sharedMemory, "The size of /dev/shm in the current attempt, by role.");
  FIELD(ProgressStatus, progress, "What the replicas last reported. It follows them at most every 10 seconds.");
  FIELD(std::string, progressSummary, "The progress, as kubectl get shows it.");
  FIELD(std::optional<Checkpoint>, checkpoint, "The newest complete checkpoint, from which a restart resumes.");
  FIELD(std::optional<Checkpoint>, previousCheckpoint,
        "The one before, which is tried if an attempt dies on the newest.");
  FIELD(std::optional<bool>, savesOnRequest, "Present while the trainer can be asked to save.");
  FIELD(std::optional<MirrorStatus>, mirror,
        "Present while work on the pods' own disks has not yet arrived on the claim or in the store.");
  FIELD(std::vector<Failure>, failures,
        "The last ten failures, oldest first. Each names the replica that failed first.");
  FIELD(std::vector<AttemptRecord>, history, "The last 50 attempts that have ended, oldest first.");
  FIELD(std::optional<StackRecord>, stacks,
        "Where the processes were when that was last asked. The groups are kept for five minutes.");
  FIELD(std::optional<StackRecord>, lastStall, "Where the processes were when the job was last restarted for a stall.");
  FIELD(std::optional<SlowRank>, slowRank, "Present while one rank makes the others wait.");
  FIELD(std::optional<SaveAdvice>, advice,
        "What the interval between saves costs, and which would be best. Present after two failures.");
  FIELD(TensorBoardStatus, tensorboard,
        "The job's TensorBoard. The TensorBoardReady condition says why it has no URL.");
  FIELD(std::optional<Time>, startTime, "When the job first started.");
  FIELD(std::optional<Time>, completionTime, "When it succeeded or failed.");
  FIELD(Records, records, "The controller's own records, in a form that may change in any release.");

  bool finished() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
  // The attempt that the PodGroup and Kueue's group are named after.
  int groupAttempt() const { return records.attempt.pods.groupSince.value_or(attempt); }
  // Null when there is none of that type.
  const Condition* condition(std::string_view type) const {
    for (const Condition& each : conditions) {
      if (each.type == type) return &each;
    }
    return nullptr;
  }
  bool holds(std::string_view type) const { return condition(type) != nullptr && condition(type)->status == "True"; }
  bool operator==(const Status&) const = default;
};

}  // namespace trainingjob
