#include "progress/history.h"

#include "progress/goodput.h"

namespace trainingjob {

AttemptRecord recordOfAttempt(const Status& status, Time now) {
  const Run& run = status.records.attempt.run;
  AttemptRecord record{.attempt = status.attempt,
                       .startTime = status.records.attempt.pods.placedTime,
                       .firstStepTime = run.firstStepTime,
                       .endTime = wholeSeconds(now),
                       .fromStep = run.resumeFrom.empty() ? 0 : run.resumeStep};
  // Until an attempt takes a step, the status shows that of the one before.
  if (run.firstStepTime) record.lastStep = status.progress.step;
  record.savedTime = savedUntil(status);
  return record;
}

}  // namespace trainingjob
