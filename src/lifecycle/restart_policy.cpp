#include "lifecycle/restart_policy.h"

#include <fmt/core.h>

namespace trainingjob {
namespace {

constexpr Duration kLongRun = 30min;
constexpr int kMaxLongRuns = 20;
constexpr Duration kFirstBackoff = 5s;
constexpr Duration kLongestBackoff = 5min;

Verdict refuse(std::string reason, const std::string& advice, const Failure& failure) {
  return {.reason = std::move(reason), .message = fmt::format("{}. {}", advice, describe(failure))};
}

}  // namespace

Advance advanceOf(const Status& status, Time failedAt) {
  const AttemptState& attempt = status.attemptState;
  if (status.checkpoint) return status.checkpoint->attempt == status.attempt ? Advance::NewerCheckpoint : Advance::None;
  if (const auto highest = status.progress.highestStep) {
    return *highest > attempt.highestStepBefore.value_or(0) ? Advance::HigherStep : Advance::None;
  }
  const bool ranLong = attempt.runningTime && failedAt - *attempt.runningTime >= kLongRun;
  return ranLong && status.recovery.longRunsCounted < kMaxLongRuns ? Advance::LongRun : Advance::None;
}

Verdict judge(const RecoverySpec& recovery, const Failure& failure, Advance advance, RestartStreak streak,
              int restartsSpent) {
  if (advance != Advance::None) streak = {};
  if (failure.cause != Cause::Preempted) {
    if (recovery.maxRestarts && restartsSpent >= *recovery.maxRestarts) {
      return refuse("RestartLimitReached",
                    fmt::format("Fix the failure, or raise spec.recovery.maxRestarts from {}", *recovery.maxRestarts),
                    failure);
    }
    if (advance == Advance::None && streak.withoutProgress++ >= recovery.maxRestartsWithoutProgress) {
      return refuse("NoProgress",
                    fmt::format("Fix the failure, or raise spec.recovery.maxRestartsWithoutProgress from {}",
                                recovery.maxRestartsWithoutProgress),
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
  return judge(spec.recovery, failure, advanceOf(status, failure.time), status.recovery.streak, spent);
}

std::string describe(const Failure& failure) {
  const std::string exit = failure.exitCode ? fmt::format(", exit code {}", *failure.exitCode) : "";
  return fmt::format("{} failed ({}{}): {}", failure.replica, nameOf(failure.cause), exit, failure.message);
}

}  // namespace trainingjob
