#include "lifecycle/stages/stopping.h"

#include <fmt/core.h>

#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/policy/advance.h"
#include "lifecycle/policy/kept_pods.h"
#include "lifecycle/policy/late_blame.h"
#include "lifecycle/policy/planned_save.h"
#include "lifecycle/policy/restart_policy.h"
#include "lifecycle/policy/teardown.h"
#include "lifecycle/stages/divergence_record.h"
#include "lifecycle/stages/remedies.h"

namespace trainingjob {
namespace {

void keepOnly(Planning& p, std::optional<KeptPods> kept) {
  if (!kept) return;
  Stop& stop = *p.nextAttempt.stop();
  stop.podsStay = std::move(kept->pods);
  stop.groupStays = kept->group;
  if (kept->allAreReplaced) {
    p.setCondition("RestartedInPlace", false, kept->why->reason, kept->why->message);
    p.warn("AllPodsReplaced", kept->why->message);
  } else if (kept->why) {
    p.tell("PodReplaced", kept->why->message);
  }
}

void enterWaiting(Planning& p) { p.nextAttempt.stage = stage::Waiting{*p.attempt.stop()}; }

void countRestart(Planning& p, const Failure& failure, const RestartVerdict& verdict) {
  RecoveryState& recovery = p.nextRecords.recovery;
  // A job that is only ever cut short from outside is no crash loop.
  const bool fromOutside = failure.cause == Cause::Preempted || failure.cause == Cause::Transient;
  if (advanceOf(p.status, failure.time) == Advance::Unproven && !(fromOutside && p.status.checkpoint))
    ++recovery.unprovenAdvances;
  recovery.streak = verdict.streak;
  ++recovery.restartsByCause[failure.cause];
  ++p.next.restarts;
  p.nextAttempt.stop()->nextStartTime = p.now + verdict.delay;
  applyRemedy(p, failure, verdict.remedy);
  p.tell("Restarting", fmt::format("Restart {} ({}) {}", p.status.restarts, nameOf(failure.cause),
                                   verdict.delay > 0s ? "in " + formatDuration(verdict.delay) : "at once"));
  keepOnly(p, reviewKeptPodsForRestart(p, verdict));
}

void concludeFailure(Planning& p) {
  const RevisedFailure revised = reviseFailure(p);
  const Failure& failure = p.next.failures.back() = revised.failure;
  suspectNode(p, revised.suspectNode);
  if (revised.blameHasMoved) p.warn("ReplicaFailed", describe(failure));

  const RestartVerdict verdict = judgeStoppedAttempt(p.spec, p.status, failure);
  if (verdict.outcome == RestartVerdict::Outcome::Restart) {
    p.next.phase = Phase::Restarting;
    if (!allStopped(p)) return;
    countRestart(p, failure, verdict);
    enterWaiting(p);
  } else if (revised.isCertain && !mayStillSave(p)) {
    returnToNewest(p);
    if (verdict.clearsNodes) clearNodes(p, failure);
    p.finish(Phase::Failed, verdict.reason, verdict.message);
  }
}

}  // namespace

void stopAttempt(Planning& p, Stop stop) {
  Attempt& attempt = p.nextAttempt;
  const StopReason reason = stop.reason;
  stop.time = p.now;
  attempt.run.stopTime = wholeSeconds(p.now);
  // The chief's exit has proved to be no finish.
  if (attempt.isIn<stage::Completing>()) {
    attempt.run.succeeded[p.spec.chief().role].erase(p.spec.chief().index);
    std::erase_if(attempt.run.succeeded, [](const auto& entry) { return entry.second.empty(); });
  }
  attempt.stage = savesFirst(p, reason) ? Stage(stage::Saving{std::move(stop)}) : stage::Stopping{std::move(stop)};
  attempt.pods.allCreated = false;
  withdrawTaintedSaves(p);
  keepOnly(p, podsToKeep(p, reason));
}

void awaitSave(Planning& p) {
  auto& saving = std::get<stage::Saving>(p.nextAttempt.stage);
  const SaveProgress progress = progressOf(p, saving);
  if (progress == SaveProgress::UnderWay) return;
  if (progress == SaveProgress::SignalIsDue) {
    saving.signalTime = p.now;
    p.nextRecords.recovery.plannedStops += p.attempt.failed() ? 1 : 0;
    return p.tell("SaveRequested", fmt::format("Every rank gets {}, to save before attempt {} stops",
                                               nameOf(p.spec.checkpoint.saveSignal()), p.status.attempt));
  }
  if (progress == SaveProgress::TimeIsUp) {
    p.warn("SaveNotFinished",
           "No save was whole in time. If the script needs over 30 s before it writes into checkpoint.dir, set the "
           "template's terminationGracePeriodSeconds. If it writes for long, raise checkpoint.saveGraceSeconds too");
  }
  // The limits on the rest of the stop count from here.
  saving.stop.time = p.now;
  p.nextAttempt.stage = stage::Stopping{saving.stop};
}

void requireFence(Planning& p) {
  auto& since = p.nextRecords.recovery.fenceDueSince;
  if (!since) since = wholeSeconds(p.now);
}

void noteLostPods(Planning& p) {
  if (needsFence(p)) requireFence(p);
  p.nextAttempt.stop()->peerLost |= hasLostAPeer(p);
}

void dropUnfitPods(Planning& p) { keepOnly(p, reviewKeptPods(p)); }

void concludeAttempt(Planning& p) {
  if (p.attempt.failed() && !p.status.failures.empty()) return concludeFailure(p);
  if (!allStopped(p)) return;
  if (advanceOf(p.status, p.now) != Advance::None) p.nextRecords.recovery.streak = {};
  enterWaiting(p);
}

void releasePodGroup(Planning& p) {
  const bool inUse = (p.attempt.active() || p.attempt.groupStays()) && !p.status.finished();
  if (!p.attempt.pods.podGroup || inUse || p.seen.createsInFlight) return;
  if (p.seen.podGroupDeleted) p.nextAttempt.pods.podGroup.reset();
  p.result.deletePodGroup = !p.seen.podGroupDeleted;
}

}  // namespace trainingjob
