#include "lifecycle/restarts/fallback.h"

#include <fmt/core.h>

#include "progress/checkpoints.h"

namespace trainingjob {
namespace {

// Where no steps are reported, only an early death can be taken for one before the first.
bool diedEarly(const Run& run, const Failure& failure) {
  constexpr Duration kLongestStart = 10min;
  return !run.runningTime || failure.time - *run.runningTime < kLongestStart;
}

bool diedLoading(const Status& status, const Failure& failure) {
  const AttemptState& attempt = status.attemptState;
  if (!status.checkpoint || attempt.run.resumeFrom != status.checkpoint->path || attempt.run.trained) return false;
  if (!failure.crashed || !failure.replica.trains() || keptPodsMayBeToBlame(status, failure)) return false;
  // The other causes have nothing to do with what was being read, and going back would throw work away.
  if (failure.cause != Cause::Permanent && failure.cause != Cause::Unknown) return false;
  const bool reportsSteps = status.progress.highestStep > status.checkpoint->step;
  return reportsSteps || diedEarly(attempt.run, failure);
}

bool canFallBack(const Status& status, const Failure& failure) {
  return diedLoading(status, failure) && status.previousCheckpoint && !status.recovery.fallingBack &&
         pastRejected(status);
}

}  // namespace

bool keptPodsMayBeToBlame(const Status& status, const Failure& failure) {
  const AttemptState& attempt = status.attemptState;
  // A replica that does not wait for the one that failed can still print a step afterwards.
  const bool steppedFirst = attempt.run.trained && attempt.run.firstStepTime < failure.time;
  const auto& saved = status.checkpoint;
  const bool savedFirst = saved && saved->attempt == status.attempt && wholeSeconds(saved->time) <= failure.time;
  if (attempt.pods.kept.empty() || steppedFirst || savedFirst || failure.cause == Cause::Preempted) return false;
  return status.progress.highestStep || diedEarly(attempt.run, failure);
}

bool pastRejected(const Status& status) {
  const auto& rejected = status.recovery.rejectedCheckpoint;
  if (!rejected) return true;
  const Checkpoint& newest = *status.checkpoint;
  const auto order = compareCheckpoints({newest.path, newest.step}, {rejected->path, rejected->step});
  return order == std::partial_ordering::unordered ? newest.path != rejected->path : std::is_gt(order);
}

bool hasCheckpointToTry(const Status& status, const Failure& failure) {
  // The earlier one may have been deleted, which says nothing against the newest.
  const bool canReturn =
      status.recovery.fallingBack && status.recovery.rejectedForUnknownError && diedLoading(status, failure);
  return canReturn || canFallBack(status, failure);
}

void chooseCheckpointAfter(Planning& p, const Failure& failure, bool restarting) {
  Status& status = p.status;
  RecoveryState& recovery = status.recovery;
  if (restarting && canFallBack(status, failure)) {
    recovery.rejectedCheckpoint =
        std::exchange(status.checkpoint, std::exchange(status.previousCheckpoint, std::nullopt));
    recovery.fallingBack = true;
    recovery.rejectedForUnknownError = failure.cause == Cause::Unknown;
    p.warn("CheckpointFallback", fmt::format("Attempt {} died on {} before its first step; trying {}", status.attempt,
                                             recovery.rejectedCheckpoint->path, status.checkpoint->path));
  } else if (recovery.fallingBack && diedLoading(status, failure)) {
    status.previousCheckpoint = std::exchange(status.checkpoint, recovery.rejectedCheckpoint);
    recovery.fallingBack = false;
  }
}

}  // namespace trainingjob
