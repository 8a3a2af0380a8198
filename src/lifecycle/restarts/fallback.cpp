#include "lifecycle/restarts/fallback.h"

#include <fmt/core.h>

#include "checkpoints/series.h"

namespace trainingjob {
namespace {

// Where no steps are reported, only an early death can be taken for one before the first.
bool diedEarly(const Run& run, const Failure& failure) {
  constexpr Duration kLongestStart = 10min;
  return !run.runningTime || failure.time - *run.runningTime < kLongestStart;
}

// Whether the job has saved past the checkpoint that it went back from. Without this test, a save that is always
// broken would be gone back from for ever.
bool pastRejected(const Status& status) {
  const auto& rejected = status.recovery.rejectedCheckpoint;
  if (!rejected) return true;
  const auto order = compareSaved(*status.checkpoint, *rejected);
  return order == std::partial_ordering::unordered ? status.checkpoint->path != rejected->path : std::is_gt(order);
}

}  // namespace

bool diedLoading(const Status& status, const Failure& failure) {
  const Run& run = status.attemptState.run;
  const auto& saved = status.checkpoint;
  if (!saved || run.resumeFrom != saved->path || saved->attempt == status.attempt || run.trained) return false;
  if (!failure.crashed || !failure.replica.trains()) return false;
  // The other causes have nothing to do with what was being read, and going back would throw work away.
  if (failure.cause != Cause::Permanent && failure.cause != Cause::Unknown) return false;
  const bool reportsSteps = status.progress.highestStep > saved->step;
  return reportsSteps || diedEarly(run, failure);
}

bool canFallBack(const Status& status) {
  // A job that has never had a whole save loses nothing by going back to the start.
  return (status.previousCheckpoint || status.saves.guessed) && !status.recovery.fallingBack && pastRejected(status);
}

bool canReturn(const Status& status) { return status.recovery.fallingBack && status.recovery.rejectedForUnknownError; }

bool keptPodsMayBeToBlame(const Status& status, const Failure& failure) {
  const AttemptState& attempt = status.attemptState;
  // A replica that does not wait for the one that failed can still print a step afterwards.
  const bool steppedFirst = attempt.run.trained && attempt.run.firstStepTime < failure.time;
  const auto& saved = status.checkpoint;
  const bool savedFirst = saved && saved->attempt == status.attempt && wholeSeconds(saved->time) <= failure.time;
  if (attempt.pods.kept.empty() || steppedFirst || savedFirst || failure.cause == Cause::Preempted) return false;
  return status.progress.highestStep || diedEarly(attempt.run, failure);
}

void switchCheckpoint(Planning& p, const Failure& failure) {
  Status& status = p.status;
  RecoveryState& recovery = status.recovery;
  if (recovery.fallingBack) return returnToNewest(status);
  recovery.rejectedCheckpoint =
      std::exchange(status.checkpoint, std::exchange(status.previousCheckpoint, std::nullopt));
  recovery.fallingBack = !status.saves.guessed;
  recovery.rejectedForUnknownError = failure.cause == Cause::Unknown;
  p.warn("CheckpointFallback",
         fmt::format("The same error came twice on {} before the first step; trying {}",
                     recovery.rejectedCheckpoint->path, status.checkpoint ? status.checkpoint->path : "without it"));
}

void returnToNewest(Status& status) {
  if (!std::exchange(status.recovery.fallingBack, false)) return;
  status.previousCheckpoint = std::exchange(status.checkpoint, status.recovery.rejectedCheckpoint);
}

}  // namespace trainingjob
