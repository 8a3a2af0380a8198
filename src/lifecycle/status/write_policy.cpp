#include "lifecycle/status/write_policy.h"

namespace trainingjob {

Urgency urgencyOf(const Status& stored, const Status& planned) {
  if (stored == planned) return Urgency::None;

  Status rest = planned;
  rest.progress = stored.progress;
  rest.progressSummary = stored.progressSummary;
  rest.advice = stored.advice;
  if (planned.records.earlierLosses.empty()) rest.records.earlierLosses = stored.records.earlierLosses;
  rest.records.attempt.run.trained = stored.records.attempt.run.trained;
  rest.records.attempt.run.moved = stored.records.attempt.run.moved;
  rest.records.attempt.run.firstStepTime = stored.records.attempt.run.firstStepTime;
  rest.records.attempt.run.trail = stored.records.attempt.run.trail;
  if (rest == stored) return Urgency::Progress;

  rest.roles = stored.roles;
  rest.mirror = stored.mirror;
  rest.savesOnRequest = stored.savesOnRequest;
  rest.records.attempt.pods.placedTime = stored.records.attempt.pods.placedTime;
  rest.attention = stored.attention;
  rest.replicas = stored.replicas;
  rest.spares.ready = stored.spares.ready;
  // A scan that nothing waits for, and that changes nothing.
  if (!stored.records.attempt.run.awaitsScan())
    rest.records.attempt.run.scanState = stored.records.attempt.run.scanState;
  rest.records.saves.unused = stored.records.saves.unused;
  rest.records.saves.existingUntil = stored.records.saves.existingUntil;
  rest.records.saves.writerFinished = stored.records.saves.writerFinished;
  rest.records.saves.chiefHeard = stored.records.saves.chiefHeard;
  rest.records.attempt.run.succeeded = stored.records.attempt.run.succeeded;
  for (std::size_t i = 0; i < rest.conditions.size() && i < stored.conditions.size(); ++i) {
    rest.conditions[i].message = stored.conditions[i].message;
  }
  if (rest == stored) return Urgency::Counts;

  rest.records.attempt.pods.allCreated = stored.records.attempt.pods.allCreated;
  rest.records.attempt.pods.specAccepted = stored.records.attempt.pods.specAccepted;
  return rest == stored ? Urgency::Soon : Urgency::Now;
}

}  // namespace trainingjob
