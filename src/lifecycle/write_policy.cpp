#include "lifecycle/write_policy.h"

namespace trainingjob {

Urgency urgencyOf(const Status& stored, const Status& planned) {
  if (stored == planned) return Urgency::None;

  Status rest = planned;
  rest.progress = stored.progress;
  rest.progressSummary = stored.progressSummary;
  rest.attemptState.trained = stored.attemptState.trained;
  rest.attemptState.moved = stored.attemptState.moved;
  rest.attemptState.firstStepTime = stored.attemptState.firstStepTime;
  if (rest == stored) return Urgency::Progress;

  rest.roles = stored.roles;
  rest.attemptState.placedTime = stored.attemptState.placedTime;
  rest.replicas = stored.replicas;
  rest.attemptState.succeeded = stored.attemptState.succeeded;
  for (std::size_t i = 0; i < rest.conditions.size() && i < stored.conditions.size(); ++i) {
    rest.conditions[i].message = stored.conditions[i].message;
  }
  if (rest == stored) return Urgency::Counts;

  if (rest.attemptState.stage == Stage::Launched) rest.attemptState.stage = stored.attemptState.stage;
  rest.attemptState.specAccepted = stored.attemptState.specAccepted;
  return rest == stored ? Urgency::Soon : Urgency::Now;
}

}  // namespace trainingjob
