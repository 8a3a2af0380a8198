#include "lifecycle/plan.h"

#include <fmt/core.h>

#include "lifecycle/attempts.h"
#include "lifecycle/blame.h"
#include "lifecycle/finishing.h"
#include "lifecycle/progress_status.h"
#include "lifecycle/replacement.h"
#include "lifecycle/summary.h"
#include "lifecycle/teardown.h"
#include "lifecycle/time_limits.h"

namespace trainingjob {
namespace {

// The job was suspended, edited and resumed before the controller saw the suspension.
bool specReplaced(Planning& p) {
  // Without a new generation, only a default that a newer CRD fills in can have changed the fingerprint.
  if (p.job.generation == p.job.status.observedGeneration) p.attempt.specFingerprint = p.spec.fingerprint;
  return p.attempt.specFingerprint != p.spec.fingerprint;
}

// Stored, so that a finished replica whose pod is collected does not look as if it had vanished.
void rememberSuccesses(Planning& p, const Group& group) {
  for (const Member& member : group) {
    if (member.state != ReplicaState::Succeeded) continue;
    const bool unjudgedChief = &member == &group.front() && !p.attempt.chiefFinishTime;
    IndexSet& succeeded = p.attempt.succeeded[member.role()];
    unjudgedChief ? void(succeeded.erase(member.id.replica.index)) : void(succeeded.insert(member.id.replica.index));
    if (succeeded.empty()) p.attempt.succeeded.erase(member.role());
  }
}

void failIfNeverValid(Planning& p, const Group& group) {
  constexpr const char* kAdvice = "Fix the pod template and apply the job anew";
  if (p.seen.createError && p.seen.createError->permanent) {
    return p.finish(Phase::Failed, "InvalidTemplate", fmt::format("{}. {}", kAdvice, p.seen.createError->message));
  }
  for (const Member& member : group) {
    if (member.state != ReplicaState::Starting) continue;
    if (const auto& obstacle = member.pod->obstacle; obstacle && obstacle->reason == "InvalidImageName") {
      return p.finish(Phase::Failed, "InvalidTemplate", fmt::format("{}. {}", kAdvice, obstacle->message));
    }
  }
}

void followAttempt(Planning& p) {
  const bool replaced = specReplaced(p);
  if (replaced && !p.attempt.chiefFinishTime) return stopAttempt(p);

  Group group = observeGroup(p);
  // Whether the chief has finished comes before all else, and is known within seconds.
  if (group.front().state == ReplicaState::Exiting) return;
  judgeChiefExit(p, group);
  rememberSuccesses(p, group);
  if (p.attempt.chiefFinishTime) return complete(p, group, replaced || p.spec.suspend || pastDeadline(p));
  if (p.spec.suspend) return stopAttempt(p);
  if (pastDeadline(p)) return failAtDeadline(p);

  replaceFailedReplicas(p, group);
  if (p.status.finished()) return;
  if (const Member* culprit = findCulprit(p, group)) return stopAttemptFor(p, failureOf(p, *culprit));
  failIfNeverValid(p, group);
  if (!p.status.finished()) launch(p, group);
}

void advance(Planning& p) {
  followSuspension(p);
  if (p.attemptActive()) followAttempt(p);
  if (p.attemptActive() || p.status.finished()) return;
  if (pastDeadline(p)) return failAtDeadline(p);
  if (p.attempt.stage == Stage::Stopping) concludeAttempt(p);
  if (p.attempt.stage == Stage::Waiting) startAttemptWhenDue(p);
  if (p.attemptActive()) launch(p, observeGroup(p));
}

}  // namespace

Plan plan(const Job& job, const Observation& seen) {
  Planning p(job, seen);
  if (job.deleting) return std::move(p.result);
  p.status.observedGeneration = job.generation;
  copyProgress(seen.progress, p.status);
  if (!p.status.finished()) advance(p);
  tearDown(p);
  summarize(p);
  p.result.deleteJob = pastTimeToLive(p);
  return std::move(p.result);
}

}  // namespace trainingjob
