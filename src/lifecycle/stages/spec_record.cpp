#include "lifecycle/stages/spec_record.h"

#include "diagnosis/rules.h"
#include "lifecycle/policy/limits.h"
#include "lifecycle/stages/size_record.h"

namespace trainingjob {
namespace {

void checkPatterns(Planning& p) {
  const std::string fault = invalidPattern(p.spec);
  if (fault.empty()) return p.clearCondition("InvalidPattern", "Fixed", "Every pattern is valid");
  const std::string message = fault + ". It is ignored until it is fixed";
  if (p.setCondition("InvalidPattern", true, "InvalidPattern", message)) p.warn("InvalidPattern", message);
}

// Starts and stops the clock of activeDeadlineSeconds, and keeps the Suspended condition.
void followSuspension(Planning& p) {
  Records& records = p.nextRecords;
  // To hold a new job back is no news. The plugin does so while it uploads the code.
  const bool hasStarted = p.status.startTime.has_value();
  if (p.spec.suspend) {
    if (p.setCondition("Suspended", true, "Suspended", "spec.suspend is true") && hasStarted)
      p.tell("Suspended", "The job is suspended");
    if (records.activeSince) records.activeBeforeSeconds += std::chrono::round<Seconds>(p.now - *records.activeSince);
    records.activeSince.reset();
    records.recovery.streak.passingSince.reset();
  } else if (!records.activeSince) {
    if (hasStarted) p.tell("Resumed", "The job is resumed");
    p.clearCondition("Suspended", "Resumed", "spec.suspend is false");
    records.activeSince = p.now;
    if (!hasStarted) p.next.startTime = wholeSeconds(p.now);
  }
  if (const auto time = deadlineOf(p); time > p.now) p.wakeAt(*time);
}

}  // namespace

void followSpec(Planning& p) {
  if (p.job.generation != p.job.status.observedGeneration) {
    checkPatterns(p);
  } else if (p.attempt.active() || p.attempt.groupStays()) {
    // Without an edit, only a default that a newer CRD fills in can have changed it, and that restarts nothing.
    p.nextAttempt.pods.specFingerprint = p.spec.fingerprint;
  }
  followSuspension(p);
  followSizeOfSpec(p);
}

}  // namespace trainingjob
