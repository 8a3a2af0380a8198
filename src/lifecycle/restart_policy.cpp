#include "lifecycle/restart_policy.h"

#include <fmt/core.h>

#include "diagnosis/rules.h"
#include "lifecycle/fallback.h"
#include "lifecycle/shared_memory.h"

namespace trainingjob {
namespace {

constexpr Duration kShortestStepless = 1min;
constexpr Duration kFirstBackoff = 5s;
constexpr Duration kLongestBackoff = 5min;

Verdict refuse(std::string reason, const std::string& advice, const Failure& failure) {
  return {.reason = std::move(reason), .message = fmt::format("{}. {}", advice, describe(failure))};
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

}  // namespace

Advance advanceOf(const Status& status, Time failedAt) {
  const AttemptState& attempt = status.attemptState;
  if (const auto& saved = status.checkpoint) {
    // With no step to go by, writing the same file again at once may be all that a crash loop does.
    const bool rewrittenAtOnce = !saved->step && saved->path == attempt.resumeFrom &&
                                 saved->time - attempt.runningTime.value_or(saved->time) < kShortestStepless;
    return saved->attempt == status.attempt && pastRejected(status) && !rewrittenAtOnce ? Advance::NewerCheckpoint
                                                                                        : Advance::None;
  }
  if (const auto highest = status.progress.highestStep) {
    return *highest > attempt.highestStepBefore.value_or(0) ? Advance::HigherStep : Advance::None;
  }
  const bool ranLong = attempt.runningTime && failedAt - *attempt.runningTime >= kLongRun;
  return ranLong && status.recovery.longRunsCounted < kMaxLongRuns ? Advance::LongRun : Advance::None;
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
  return {.restart = true,
          .delay = level == 0 ? 0s : exponentialDelay(kFirstBackoff, level - 1, kLongestBackoff),
          .streak = streak};
}

Verdict judgeJob(const Spec& spec, const Status& status, const Failure& failure) {
  int spent = 0;
  for (const auto& [cause, count] : status.recovery.restartsByCause) spent += cause == Cause::Preempted ? 0 : count;
  return judge(spec, status, failure,
               {advanceOf(status, failure.time), status.recovery.streak, spent, hasCheckpointToTry(status, failure)});
}

std::string describe(const Failure& failure) {
  const std::string exit = failure.exitCode ? fmt::format(", exit code {}", *failure.exitCode) : "";
  return fmt::format("{} failed ({}{}): {}", failure.replica.name(), nameOf(failure.cause), exit, failure.message);
}

}  // namespace trainingjob
