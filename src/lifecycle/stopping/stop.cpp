#include "lifecycle/stopping/stop.h"

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle/restarts/advance.h"
#include "lifecycle/restarts/fallback.h"
#include "lifecycle/restarts/remedies.h"
#include "lifecycle/restarts/restart_policy.h"
#include "lifecycle/running/blame.h"
#include "lifecycle/spares.h"
#include "lifecycle/stopping/kept_pods.h"
#include "lifecycle/stopping/late_blame.h"
#include "lifecycle/stopping/planned_save.h"

namespace trainingjob {
namespace {

// A replica that saves as it is stopped can turn the end of the job into a restart.
bool mayStillSave(const Planning& p) {
  if (p.spec.checkpoint.dir.empty() && !p.status.checkpoint) return false;
  return std::ranges::any_of(p.seen.pods, [&](const auto& entry) {
    const Pod& pod = entry.second;
    return pod.running && !pod.gone && !isRankless(p.status, pod.id) && !pod.hasStopped(p.status.attempt) &&
           (!pod.graceEnd || !p.reached(graceEndOf(p, pod)));
  });
}

bool allStopped(const Planning& p) {
  if (p.seen.createsInFlight || (p.attempt.pods.podGroup && !p.attempt.stop->groupStays)) return false;
  const auto stopped = [&](const auto& entry) {
    const Pod& pod = entry.second;
    if (isRankless(p.status, pod.id)) return true;
    // Its supervisor's word comes a second or two before its kubelet's. A new pod still waits for the kubelet's.
    const bool hasStopped = pod.hasStopped(p.status.attempt);
    if (stays(p, pod.id) || (hasStopped && pod.graceEnd && p.attempt.stop->groupStays && hasReadySpare(p)))
      return hasStopped;
    return !live(p, pod);
  };
  return std::ranges::all_of(p.seen.pods, stopped) &&
         std::ranges::none_of(observeGroup(p), [&](const Member& member) { return mayBeHidden(p, member); });
}

void countRestart(Planning& p, const Failure& failure, const RestartVerdict& verdict) {
  RecoveryState& recovery = p.status.recovery;
  // A job that is only ever cut short from outside is no crash loop.
  const bool fromOutside = failure.cause == Cause::Preempted || failure.cause == Cause::Transient;
  if (advanceOf(p.status, failure.time) == Advance::Unproven && !(fromOutside && p.status.checkpoint))
    ++recovery.unprovenAdvances;
  recovery.streak = verdict.streak;
  ++recovery.restartsByCause[failure.cause];
  ++p.status.restarts;
  p.attempt.stop->nextStartTime = p.now + verdict.delay;
  applyRemedy(p, failure, verdict.remedy);
  p.tell("Restarting", fmt::format("Restart {} ({}) {}", p.status.restarts, nameOf(failure.cause),
                                   verdict.delay > 0s ? "in " + formatDuration(verdict.delay) : "at once"));
  reviewKeptPodsForRestart(p, failure, verdict.delay);
}

Stage concludeFailure(Planning& p) {
  const bool certain = reviseFailure(p);
  const Failure& failure = p.status.failures.back();
  const RestartVerdict verdict = judgeStoppedAttempt(p.spec, p.status, failure);
  if (verdict.outcome == RestartVerdict::Outcome::Restart) {
    p.status.phase = Phase::Restarting;
    if (!allStopped(p)) return Stage::Stopping;
    countRestart(p, failure, verdict);
    return Stage::Waiting;
  }
  if (certain && !mayStillSave(p)) {
    returnToNewest(p.status);
    p.finish(Phase::Failed, verdict.reason, verdict.message);
  }
  return Stage::Stopping;
}

}  // namespace

Stage stop(Planning& p, StopReason reason) {
  p.attempt.stop = {.reason = reason, .time = p.now};
  planSave(p);
  p.attempt.pods.allCreated = false;
  p.attempt.run.stacksAskedAt.reset();
  keepPods(p);
  return Stage::Stopping;
}

Stage stopFor(Planning& p, Failure failure) {
  recordFailure(p, std::move(failure));
  return stop(p, StopReason::Failure);
}

Stage concludeAttempt(Planning& p) {
  if (p.attempt.failed() && !p.status.failures.empty()) return concludeFailure(p);
  if (!allStopped(p)) return Stage::Stopping;
  if (advanceOf(p.status, p.now) != Advance::None) p.status.recovery.streak = {};
  return Stage::Waiting;
}

}  // namespace trainingjob
