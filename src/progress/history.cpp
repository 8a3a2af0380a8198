#include "progress/history.h"

#include "checkpoints/series.h"
#include "progress/goodput.h"

namespace trainingjob {

namespace {

// What the attempt was given counts only as far as its own steps bear that out.
Step firstStepOf(const Run& run) {
  const Step given = run.resumeFrom.empty() ? 0 : countsSteps(run.resumeFrom) ? run.resumeStep : std::nullopt;
  const auto& [first, stride] = run.trail;
  if (!first || (given && *first >= *given && *first - *given <= stride.value_or(*first))) return given;
  // The script has found a save by itself. One that counts from 1 again may or may not have loaded any.
  return stride == 1 && *first > 1 ? std::optional(*first - 1) : std::nullopt;
}

}  // namespace

AttemptRecord recordOfAttempt(const Status& status, Time now) {
  const Run& run = status.records.attempt.run;
  AttemptRecord record{.attempt = status.attempt,
                       .startTime = status.records.attempt.pods.placedTime,
                       .firstStepTime = run.firstStepTime,
                       .endTime = wholeSeconds(now),
                       .fromStep = firstStepOf(run)};
  // Until an attempt takes a step, the status shows that of the one before.
  if (run.firstStepTime) record.lastStep = status.progress.step;
  if (run.trail.stride > 1) record.stepsPerLine = run.trail.stride;
  record.savedTime = savedUntil(status);
  return record;
}

}  // namespace trainingjob
