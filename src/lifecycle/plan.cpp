#include "lifecycle/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "diagnosis/rules.h"
#include "lifecycle/attempts.h"
#include "lifecycle/blame.h"
#include "lifecycle/finishing.h"
#include "lifecycle/placement.h"
#include "lifecycle/progress_status.h"
#include "lifecycle/queueing.h"
#include "lifecycle/remedies.h"
#include "lifecycle/replacement.h"
#include "lifecycle/stalls.h"
#include "lifecycle/summary.h"
#include "lifecycle/teardown.h"
#include "lifecycle/tensorboard.h"
#include "lifecycle/time_limits.h"
#include "progress/goodput.h"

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
  // A template that has been accepted before is refused because of something else, such as a new LimitRange.
  if (p.seen.createError && p.seen.createError->permanent && !p.attempt.specAccepted) {
    return p.finish(Phase::Failed, "InvalidTemplate", fmt::format("{}. {}", kAdvice, p.seen.createError->message));
  }
  for (const Member& member : group) {
    if (member.state != ReplicaState::Starting) continue;
    if (const auto& obstacle = member.pod->obstacle; obstacle && obstacle->reason == "InvalidImageName") {
      return p.finish(Phase::Failed, "InvalidTemplate", fmt::format("{}. {}", kAdvice, obstacle->message));
    }
  }
}

void checkPatterns(Planning& p) {
  const std::string fault = invalidPattern(p.spec);
  if (fault.empty()) return p.clearCondition("InvalidPattern", "Fixed", "Every pattern is valid");
  const std::string message = fault + ". It is ignored until it is fixed";
  if (p.setCondition("InvalidPattern", true, "InvalidPattern", message)) p.warn("InvalidPattern", message);
}

void followAttempt(Planning& p) {
  const bool replaced = specReplaced(p);
  if (replaced && !p.attempt.chiefFinishTime) return stopAttempt(p);

  Group group = observeGroup(p);
  // Whether the chief has finished comes before all else, and is known within seconds.
  if (chiefExitUnclear(p, group)) return;
  if (chiefMayHaveLostAPeer(p, group)) {
    p.warn("ExitInDoubt", "The chief exited 0, but a replica may have vanished unseen, so all start again");
    return stopAttempt(p);
  }
  judgeChiefExit(p, group);
  rememberSuccesses(p, group);
  if (!p.attemptActive()) return;
  if (p.attempt.chiefFinishTime) return complete(p, group, replaced || p.spec.suspend || pastDeadline(p));
  if (p.spec.suspend) return stopAttempt(p);
  if (pastDeadline(p)) return failAtDeadline(p);

  // Replicas that could restart alone are not to blame when they merely fall with the group.
  const bool groupFailed =
      std::ranges::any_of(group, [&](const Member& m) { return stopsAttempt(p, m) && m.role() != Role::Evaluator; });
  if (!groupFailed) replaceFailedReplicas(p, group);
  if (p.status.finished()) return;
  const Blame blame = assignBlame(p, group);
  if (blame.culprit != nullptr && blame.culprit->role() == Role::Evaluator) return restartOrAbandon(p, *blame.culprit);
  if (blame.culprit != nullptr) return stopAttemptFor(p, failureOf(p, *blame.culprit));
  if (blame.pending) return;
  if (auto stall = checkForStall(p, group)) return stopAttemptFor(p, std::move(*stall));
  // A pod's affinity cannot be changed, so one that found no other node has to be made anew.
  if (forgiveNodes(p)) {
    if (!p.attempt.runningTime && std::ranges::any_of(group, &Member::unplaced)) return stopAttempt(p);
    remakeUnplacedReplacements(p, group);
  }
  failIfNeverValid(p, group);
  if (p.status.finished()) return;
  const bool startsOver = movedToAnotherQueue(p, group) || needsNewAdmission(p, group) || givesNodesBack(p, group);
  startsOver ? stopAttempt(p) : launch(p, group);
}

void advance(Planning& p) {
  if (p.job.generation != p.job.status.observedGeneration) checkPatterns(p);
  followSuspension(p);
  if (p.attemptActive()) followAttempt(p);
  if (p.attemptActive() || p.status.finished()) return;
  if (pastDeadline(p)) return failAtDeadline(p);
  forgiveNodes(p);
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
  releasePodGroup(p);
  if (!p.status.finished()) advance(p);
  if (p.status.finished()) closeGoodputAccount(p.status, p.now);
  tearDown(p);
  summarize(p);
  planTensorBoard(p);
  p.result.deleteJob = pastTimeToLive(p);
  return std::move(p.result);
}

}  // namespace trainingjob
