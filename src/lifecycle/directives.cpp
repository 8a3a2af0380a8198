#include "lifecycle/directives.h"

namespace trainingjob {
namespace {

Directive::Order orderFor(const Job& job, const PodId& id) {
  using enum Directive::Order;
  const AttemptState& attempt = job.status.attemptState;
  if (!job.unreadable.empty()) return Hold;
  if (job.deleting || job.status.finished()) return Exit;
  if (id != currentPodOf(job.status, id.replica) || attempt.abandoned(id.replica)) return Exit;
  switch (attempt.stage) {
    // A rank that started before the new pods had would time out waiting for them.
    case Stage::Provisioning: return Hold;
    case Stage::Running: return Run;
    case Stage::Completing: return Exit;
    case Stage::Stopping:
    case Stage::Waiting: return attempt.stop && attempt.stop->podsStay.contains(id.replica) ? Stop : Exit;
  }
  return Hold;
}

}  // namespace

Directive directiveFor(const Job& job, const PodId& id) { return {orderFor(job, id), job.status.attempt}; }

RunValues runValuesOf(const Status& status) {
  return {status.attempt, status.attemptState.run.resumeFrom, status.attemptState.pods.kept};
}

}  // namespace trainingjob
