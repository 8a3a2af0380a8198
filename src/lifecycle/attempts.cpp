#include "lifecycle/attempts.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/paths.h"
#include "lifecycle/blame.h"
#include "lifecycle/fallback.h"
#include "lifecycle/queueing.h"
#include "lifecycle/remedies.h"
#include "lifecycle/restart_policy.h"
#include "lifecycle/shared_memory.h"
#include "progress/goodput.h"

namespace trainingjob {
namespace {

// A kubelet can say that an exit was an eviction a moment after it shows the exit.
// Returns false while it still might.
bool reviseFailure(Planning& p) {
  Failure& failure = p.status.failures.back();
  for (const auto& [id, pod] : p.seen.pods) {
    if (pod.name != failure.pod) continue;
    if (pod.exit && failure.cause == Cause::Preempted) failure.exitCode = pod.exit->code;
    const bool prompted = !pod.exit || !pod.exit->unprompted;
    if (prompted && (pod.rejection || pod.disruption) && failure.cause != Cause::Stalled)
      failure = failureOf(p, {id, ReplicaState::Failed, &pod});
    return settled(p, pod);
  }
  return true;
}

// An evaluator stops an attempt only to restart it, though the limits or the evidence may have changed since.
Verdict judgeAttempt(const Planning& p, const Failure& failure) {
  Verdict verdict = judgeJob(p.spec, p.status, failure);
  if (verdict.restart || failure.replica.role != Role::Evaluator) return verdict;
  verdict = judgeJob(p.spec, p.status, {.replica = failure.replica, .cause = Cause::Preempted, .time = failure.time});
  // Counted all the same, so that it is abandoned in the end.
  if (advanceOf(p.status, failure.time) == Advance::None) ++verdict.streak.withoutProgress;
  return verdict;
}

// A replica that saves as it is stopped can turn the end of the job into a restart.
bool mayStillSave(Planning& p) {
  if (p.spec.checkpoint.dir.empty() && !p.status.checkpoint) return false;
  return std::ranges::any_of(p.seen.pods, [&](const auto& entry) {
    const Pod& pod = entry.second;
    return pod.running && !pod.gone && (!pod.graceEnd || !p.reached(*pod.graceEnd));
  });
}

void countRestart(Planning& p, const Failure& failure, const Verdict& verdict) {
  RecoveryState& recovery = p.status.recovery;
  if (advanceOf(p.status, failure.time) == Advance::LongRun) ++recovery.longRunsCounted;
  recovery.streak = verdict.streak;
  ++recovery.restartsByCause[failure.cause];
  ++p.status.restarts;
  p.attempt.nextStartTime = p.now + verdict.delay;
  applyRemedy(p, failure);
  chooseCheckpointAfter(p, failure, /*restarting=*/true);
  p.status.phase = Phase::Restarting;
  p.tell("Restarting", fmt::format("Restart {} ({}) {}", p.status.restarts, nameOf(failure.cause),
                                   verdict.delay > 0s ? "in " + formatDuration(verdict.delay) : "at once"));
}

void dropMovedCheckpoints(Planning& p) {
  const std::string& directory = p.spec.checkpoint.dir;
  if (!p.status.checkpoint || directory.empty() || liesUnder(p.status.checkpoint->path, directory)) return;
  p.warn("CheckpointDropped",
         fmt::format("{} is not under the new spec.checkpoint.dir; set spec.checkpoint.resumeFrom to start from it",
                     p.status.checkpoint->path));
  p.status.checkpoint = p.status.previousCheckpoint = p.status.recovery.rejectedCheckpoint = std::nullopt;
  p.status.recovery.fallingBack = false;
  p.status.progress.highestStep.reset();
}

// A job that was deleted and applied again shares its checkpoints, which the old pods may still be writing.
bool awaitsPredecessor(Planning& p) {
  if (p.seen.predecessors.createsInFlight) return true;
  const Pod* lost = nullptr;
  for (const Pods* pods : p.seen.predecessors.pods) {
    for (const auto& [id, pod] : *pods) {
      if (!pod.holdsCompute()) continue;
      if (!overdue(p, pod)) return true;
      lost = &pod;
    }
  }
  if (lost != nullptr) p.result.events.push_back(givenUp(lost->name, lost->node));
  return false;
}

}  // namespace

void startAttemptWhenDue(Planning& p) {
  if (p.spec.suspend) {
    p.attempt.nextStartTime.reset();
    return;
  }
  if (p.attempt.nextStartTime && !p.reached(*p.attempt.nextStartTime)) return;
  if (p.status.attempt == 0 && awaitsPredecessor(p)) return;
  dropMovedCheckpoints(p);
  p.clearCondition("Stalled", "Restarted", "A new attempt has started");
  ++p.status.attempt;
  p.attempt = {.stage = Stage::Launching,
               .specFingerprint = p.spec.fingerprint,
               .specAccepted = p.attempt.specAccepted && p.attempt.specFingerprint == p.spec.fingerprint,
               .resumeFrom = p.status.checkpoint ? p.status.checkpoint->path : p.spec.checkpoint.resumeFrom,
               .kueueQueue = p.job.kueueQueue,
               .highestStepBefore = p.status.progress.highestStep};
  if (p.spec.scheduling.gang != Gang::None) p.attempt.podGroup = p.spec.scheduling.gang;
  p.status.sharedMemory = sharedMemorySizes(p.spec, p.status.recovery);
  p.tell("AttemptStarted", fmt::format("Attempt {} starts {} replicas{}", p.status.attempt, p.spec.totalReplicas(),
                                       p.attempt.resumeFrom.empty() ? "" : " from " + p.attempt.resumeFrom));
}

void launch(Planning& p, const Group& group) {
  std::set<Replica> occupied;
  for (const auto& [id, pod] : p.seen.pods) {
    if (id.attempt < p.status.attempt && pod.holdsCompute() && live(p, pod)) return;
    const bool replaced = id.attempt == p.status.attempt && id != currentPodOf(p.status, id.replica);
    // Kueue would delete the replacement as one pod too many.
    if (replaced && (live(p, pod) || pod.holdsQuota())) occupied.insert(id.replica);
  }
  const bool evaluatorsWait = awaitsAdmission(p, group);
  bool launched = true;
  for (const Member& member : group) {
    const bool missing = member.state == ReplicaState::Uncreated;
    if (member.id.replacement == 0) {
      launched &= !missing;
      if (missing && !(evaluatorsWait && member.role() == Role::Evaluator))
        p.result.replicas.create.push_back(member.id);
    } else if (auto& createAt = p.attempt.replacements.at(member.name()).createAt; !missing) {
      createAt.reset();
    } else if (p.reached(*createAt) && !occupied.contains(member.id.replica)) {
      p.result.replicas.create.push_back(member.id);
    }
  }
  if (!launched) return;
  p.attempt.stage = Stage::Launched;
  p.attempt.specAccepted = true;
}

void stopAttempt(Planning& p) { p.attempt.stage = Stage::Stopping; }

void stopAttemptFor(Planning& p, Failure failure) {
  recordFailure(p, std::move(failure));
  p.attempt.failed = true;
  stopAttempt(p);
}

void concludeAttempt(Planning& p) {
  const bool stopped = !p.seen.createsInFlight && !p.attempt.podGroup &&
                       std::ranges::none_of(p.seen.pods, [&](const auto& entry) { return live(p, entry.second); });
  if (p.attempt.failed && !p.status.failures.empty()) {
    const bool certain = reviseFailure(p);
    const Failure& failure = p.status.failures.back();
    const Verdict verdict = judgeAttempt(p, failure);
    if (!verdict.restart) {
      if (!certain || mayStillSave(p)) return;
      chooseCheckpointAfter(p, failure, /*restarting=*/false);
      return p.finish(Phase::Failed, verdict.reason, verdict.message);
    }
    p.status.phase = Phase::Restarting;
    if (stopped) countRestart(p, failure, verdict);
  } else if (stopped && advanceOf(p.status, p.now) != Advance::None) {
    p.status.recovery.streak = {};
  }
  if (!stopped) return;
  closeGoodputAccount(p.status, p.now);
  p.attempt.stage = Stage::Waiting;
}

}  // namespace trainingjob
