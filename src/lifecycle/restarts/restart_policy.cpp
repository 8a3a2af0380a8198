#include "lifecycle/restarts/restart_policy.h"

#include <fmt/core.h>

#include "diagnosis/rules.h"
#include "lifecycle/restarts/fallback.h"
#include "lifecycle/restarts/shared_memory.h"

namespace trainingjob {
namespace {

constexpr Duration kShortestStepless = 1min;
constexpr Duration kFirstBackoff = 5s;
constexpr Duration kLongestBackoff = 5min;
// Running for this long is progress, where nothing else can show it.
constexpr Duration kLongRun = 30min;
constexpr int kMaxLongRuns = 20;

// The record of a job, or of a replica with a count of its own, at a failure.
struct Standing {
  Advance advance = Advance::None;
  RestartStreak streak;
  int restartsSpent = 0;  // leaves out those that followed a preemption
  bool remedied = false;  // the restart will differ, by its pods, its checkpoint or its /dev/shm
};

Verdict refuse(std::string reason, const std::string& advice, const Failure& failure) {
  return {.outcome = failure.replica.trains() ? Verdict::Outcome::FailJob : Verdict::Outcome::Abandon,
          .reason = std::move(reason),
          .message = fmt::format("{}. {}", advice, describe(failure))};
}

std::string adviceOn(const Spec& spec, const Status& status, const Failure& failure) {
  const Role role = failure.replica.role;
  switch (failure.cause) {
    case Cause::SharedMemory: return sharedMemoryAdvice(spec, status, role);
    case Cause::OutOfMemory:
      return fmt::format("Raise the memory limit of the {} role, or make the script use less", nameOf(role));
    case Cause::DeviceOutOfMemory: return "Use a smaller batch or model, or GPUs with more memory";
    case Cause::Permanent:
      if (!failure.crashed) return "Fix the pod's template, or raise the limit that it exceeded";
      [[fallthrough]];
    default: return "Fix the script, its input or its permissions, since a restart would meet the same error";
  }
}

Verdict judge(const Spec& spec, const Status& status, const Failure& failure, const Standing& standing) {
  if (failure.rule && failure.rule->action == Action::Fail) {
    return refuse(
        "FailRule",
        fmt::format("Fix the failure, or change spec.recovery.rules[{}], which says Fail", failure.rule->index),
        failure);
  }
  const bool needsMore = failure.cause == Cause::SharedMemory;
  const bool grows = needsMore && canGrowSharedMemory(spec, status, failure.replica.role);
  // These try something new and can do so only so often, so they need no limit of their own.
  const bool remedied = grows || standing.remedied;
  const bool recurs = !failure.rule && (needsMore || usualAction(failure.cause) == Action::Fail);
  if (recurs && !remedied && standing.advance != Advance::NewerCheckpoint) {
    return refuse(nameOf(failure.cause), adviceOn(spec, status, failure), failure);
  }

  const RecoverySpec& limits = spec.recovery;
  RestartStreak streak = standing.advance == Advance::None ? standing.streak : RestartStreak{};
  if (failure.cause != Cause::Preempted) {
    if (limits.maxRestarts && standing.restartsSpent >= *limits.maxRestarts) {
      return refuse("RestartLimitReached",
                    fmt::format("Fix the failure, or raise spec.recovery.maxRestarts from {}", *limits.maxRestarts),
                    failure);
    }
    if (standing.advance == Advance::None && !remedied &&
        streak.withoutProgress++ >= limits.maxRestartsWithoutProgress) {
      return refuse("NoProgress",
                    fmt::format("Fix the failure, or raise spec.recovery.maxRestartsWithoutProgress from {}",
                                limits.maxRestartsWithoutProgress),
                    failure);
    }
  }
  const int level = streak.backoffLevel++;
  return {.outcome = Verdict::Outcome::Restart,
          .delay = level == 0 ? 0s : exponentialDelay(kFirstBackoff, level - 1, kLongestBackoff),
          .streak = streak};
}

Advance advanceOfReplica(const Status& status, Replica replica, const Replacement& last, Time now) {
  const bool ranLong = last.count > 0 && now - last.time >= kLongRun;
  if (!replica.trains()) return ranLong ? Advance::LongRun : Advance::None;
  if (last.count == 0) return advanceOf(status, now);
  if (const auto& saved = status.checkpoint) return saved->time > last.time ? Advance::NewerCheckpoint : Advance::None;
  // The others' steps say nothing of this replica.
  return ranLong && last.count <= kMaxLongRuns ? Advance::LongRun : Advance::None;
}

}  // namespace

Advance advanceOf(const Status& status, Time failedAt) {
  const AttemptState& attempt = status.attemptState;
  if (const auto& saved = status.checkpoint) {
    // With no step to go by, writing the same file again at once may be all that a crash loop does.
    const bool rewrittenAtOnce = !saved->step && saved->path == attempt.run.resumeFrom &&
                                 saved->time - attempt.run.runningTime.value_or(saved->time) < kShortestStepless;
    return saved->attempt == status.attempt && pastRejected(status) && !rewrittenAtOnce ? Advance::NewerCheckpoint
                                                                                        : Advance::None;
  }
  if (const auto highest = status.progress.highestStep) {
    return *highest > attempt.run.highestStepBefore.value_or(0) ? Advance::HigherStep : Advance::None;
  }
  const bool ranLong = attempt.run.runningTime && failedAt - *attempt.run.runningTime >= kLongRun;
  return ranLong && status.recovery.longRunsCounted < kMaxLongRuns ? Advance::LongRun : Advance::None;
}

Verdict judgeJob(const Spec& spec, const Status& status, const Failure& failure) {
  int spent = 0;
  for (const auto& [cause, count] : status.recovery.restartsByCause) spent += cause == Cause::Preempted ? 0 : count;
  const bool remedied = keptPodsMayBeToBlame(status, failure) || hasCheckpointToTry(status, failure);
  return judge(spec, status, failure, {advanceOf(status, failure.time), status.recovery.streak, spent, remedied});
}

Verdict judgeStoppedAttempt(const Spec& spec, const Status& status, const Failure& failure) {
  Verdict verdict = judgeJob(spec, status, failure);
  if (verdict.outcome != Verdict::Outcome::Abandon) return verdict;
  verdict = judgeJob(spec, status, {.replica = failure.replica, .cause = Cause::Preempted, .time = failure.time});
  // Counted all the same, so that the replica is abandoned in the end.
  if (advanceOf(status, failure.time) == Advance::None) ++verdict.streak.withoutProgress;
  return verdict;
}

Verdict judgeReplica(const Spec& spec, const Status& status, const Failure& failure, bool remedied, Time now) {
  const Replacement* known = status.attemptState.replacementOf(failure.replica);
  const Replacement last = known != nullptr ? *known : Replacement{};
  return judge(
      spec, status, failure,
      {advanceOfReplica(status, failure.replica, last, now), last.streak, last.count - last.preempted, remedied});
}

std::string describe(const Failure& failure) {
  const std::string exit = failure.exitCode ? fmt::format(", exit code {}", *failure.exitCode) : "";
  return fmt::format("{} failed ({}{}): {}", failure.replica.name(), nameOf(failure.cause), exit, failure.message);
}

}  // namespace trainingjob
