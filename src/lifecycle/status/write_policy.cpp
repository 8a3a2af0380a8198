#include "lifecycle/status/write_policy.h"

namespace trainingjob {

Urgency urgencyOf(const Status& stored, const Status& planned) {
  if (stored == planned) return Urgency::None;

  Status rest = planned;
  rest.progress = stored.progress;
  rest.progressSummary = stored.progressSummary;
  rest.advice = stored.advice;
  rest.attemptState.run.trained = stored.attemptState.run.trained;
  rest.attemptState.run.moved = stored.attemptState.run.moved;
  rest.attemptState.run.firstStepTime = stored.attemptState.run.firstStepTime;
  if (rest == stored) return Urgency::Progress;

  rest.roles = stored.roles;
  rest.attemptState.pods.placedTime = stored.attemptState.pods.placedTime;
  rest.replicas = stored.replicas;
  rest.spares.ready = stored.spares.ready;
  // A look that nothing waits for, and that changes nothing.
  if (!stored.attemptState.run.awaitsLook()) rest.attemptState.run.looking = stored.attemptState.run.looking;
  rest.saves.unused = stored.saves.unused;
  rest.saves.existingUntil = stored.saves.existingUntil;
  rest.saves.writerFinished = stored.saves.writerFinished;
  rest.saves.chiefHeard = stored.saves.chiefHeard;
  rest.attemptState.run.succeeded = stored.attemptState.run.succeeded;
  for (std::size_t i = 0; i < rest.conditions.size() && i < stored.conditions.size(); ++i) {
    rest.conditions[i].message = stored.conditions[i].message;
  }
  if (rest == stored) return Urgency::Counts;

  rest.attemptState.pods.allCreated = stored.attemptState.pods.allCreated;
  rest.attemptState.pods.specAccepted = stored.attemptState.pods.specAccepted;
  return rest == stored ? Urgency::Soon : Urgency::Now;
}

}  // namespace trainingjob
