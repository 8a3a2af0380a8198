#include "lifecycle/policy/fallback.h"

#include <csignal>

#include "api/timing.h"
#include "checkpoints/series.h"
#include "diagnosis/repetition.h"

namespace trainingjob {
namespace {

// Where no steps are reported, only an early death can be taken for one before the first.
bool diedEarly(const Run& run, const Failure& failure) {
  return !run.runningTime || failure.time - *run.runningTime < kLongestStart;
}

// Whether the job has saved past the checkpoint that it went back from. Without this test, a save that is always
// broken would be gone back from for ever.
bool pastRejected(const Status& status) {
  const auto& rejected = status.records.recovery.rejectedCheckpoint;
  if (!rejected) return true;
  const auto order = compareSaved(*status.checkpoint, *rejected);
  return order == std::partial_ordering::unordered ? status.checkpoint->path != rejected->path : std::is_gt(order);
}

}  // namespace

bool diedLoading(const Status& status, const Failure& failure) {
  const Run& run = status.records.attempt.run;
  const auto& saved = status.checkpoint;
  if (!saved || run.resumeFrom != saved->path || saved->attempt == status.attempt || run.trained) return false;
  if (!failure.crashed || !failure.replica.trains()) return false;
  // The other causes have nothing to do with what was being read, and going back would throw work away.
  if (failure.cause != Cause::Permanent && failure.cause != Cause::Unknown) return false;
  const bool reportsSteps = status.progress.highestStep > saved->step;
  return reportsSteps || diedEarly(run, failure);
}

bool failsOnEveryNode(const Status& status, const Failure& failure) {
  const Run& run = status.records.attempt.run;
  if (failure.cause != Cause::Hardware || failure.rule || run.trained || !diedEarly(run, failure)) return false;
  const auto cameAtTheStart = [&](int attempt) {
    if (attempt == status.attempt) return true;
    if (status.history.empty() || status.history.back().attempt != attempt) return false;
    const AttemptRecord& last = status.history.back();
    return !last.firstStepTime && !last.savedTime &&
           last.endTime - last.startTime.value_or(last.endTime) < kLongestStart;
  };
  return std::ranges::any_of(status.failures, [&](const Failure& other) {
    return other.cause == failure.cause && other.node != failure.node && cameAtTheStart(other.attempt) &&
           errorFingerprint(other.cause, other.message) == errorFingerprint(failure.cause, failure.message);
  });
}

bool canFallBack(const Status& status) {
  // A job that has never had a whole save loses nothing by going back to the start.
  return (status.previousCheckpoint || status.records.saves.guessed) && !status.records.recovery.fallingBack &&
         pastRejected(status);
}

bool canReturn(const Status& status) {
  return status.records.recovery.fallingBack && status.records.recovery.rejectedForUnknownError;
}

bool diedStarting(const Status& status, const Failure& failure) {
  const Attempt& attempt = status.records.attempt;
  // A replica that does not wait for the one that failed can still print a step afterwards.
  const bool steppedFirst = attempt.run.trained && attempt.run.firstStepTime < failure.time;
  const auto& saved = status.checkpoint;
  const bool savedFirst = saved && saved->attempt == status.attempt && wholeSeconds(saved->time) <= failure.time;
  const bool wasKilled = failure.cause == Cause::Unknown && failure.exitCode == 128 + SIGKILL;
  const bool isExplained = wasKilled || failure.cause == Cause::Preempted || failure.cause == Cause::Hardware ||
                           failure.cause == Cause::SharedMemory;
  if (steppedFirst || savedFirst || isExplained) return false;
  return status.progress.highestStep || diedEarly(attempt.run, failure);
}

bool keptPodsMayBeToBlame(const Status& status, const Failure& failure) {
  return !status.records.attempt.pods.kept.empty() && diedStarting(status, failure);
}

}  // namespace trainingjob
