#include "lifecycle/replacement.h"

#include <fmt/core.h>

#include <algorithm>

#include "diagnosis/diagnosis.h"
#include "diagnosis/rules.h"
#include "lifecycle/attempts.h"
#include "lifecycle/blame.h"
#include "lifecycle/remedies.h"
#include "lifecycle/restart_policy.h"

namespace trainingjob {
namespace {

Advance advanceSince(const Planning& p, const Member& member, const Replacement& last) {
  const bool ranLong = last.count > 0 && p.now - last.time >= kLongRun;
  if (member.role() == Role::Evaluator) return ranLong ? Advance::LongRun : Advance::None;
  if (last.count == 0) return advanceOf(p.status, p.now);
  if (const auto& saved = p.status.checkpoint)
    return saved->time > last.time ? Advance::NewerCheckpoint : Advance::None;
  // The others' steps say nothing of this replica.
  return ranLong && last.count <= kMaxLongRuns ? Advance::LongRun : Advance::None;
}

void moveToNextPod(Planning& p, Member& member, bool preempted, Duration delay) {
  Replacement& replacement = p.attempt.replacements.at(member.name());
  ++replacement.count;
  replacement.preempted += preempted ? 1 : 0;
  replacement.createAt = p.now + delay;
  member = {currentPodOf(p.status, member.id.replica), ReplicaState::Uncreated, nullptr};
}

void abandon(Planning& p, const Member& evaluator) {
  p.attempt.replacements[evaluator.name()].abandoned = true;
  p.warn("EvaluatorAbandoned", fmt::format("{} is not restarted again; training goes on without it", evaluator.name()));
}

std::size_t bytesToMatch(const Member& member) {
  // For the messages beside the log, and for compiling.
  constexpr std::size_t kOverhead = 4096;
  if (member.exitedUnprompted()) return kOverhead + (member.pod->exit->log ? member.pod->exit->log->size() : 0);
  return member.pod == nullptr || diagnose(*member.pod).cause == Cause::Preempted ? 0 : kOverhead;
}

void replace(Planning& p, Member& member) {
  const Failure failure = failureOf(p, member);
  recordFailure(p, failure);
  Replacement& replacement = p.attempt.replacements[member.name()];
  // Another replica's failure has grown it since this pod was made.
  const auto size = p.status.sharedMemory.find(member.role());
  const bool alreadyGrown = failure.cause == Cause::SharedMemory && member.pod != nullptr &&
                            size != p.status.sharedMemory.end() && member.pod->sharedMemory < size->second;
  const Verdict verdict = judge(p.spec, p.status, failure,
                                {advanceSince(p, member, replacement), replacement.streak,
                                 replacement.count - replacement.preempted, alreadyGrown});
  if (!verdict.restart) {
    if (member.role() != Role::Evaluator) return p.finish(Phase::Failed, verdict.reason, verdict.message);
    member.state = ReplicaState::Abandoned;
    return abandon(p, member);
  }
  if (!alreadyGrown) applyRemedy(p, failure);
  replacement.streak = verdict.streak;
  replacement.time = p.now;
  moveToNextPod(p, member, failure.cause == Cause::Preempted, verdict.delay);
}

}  // namespace

void remakeUnplacedReplacements(Planning& p, Group& group) {
  for (Member& member : group) {
    if (member.id.replacement > 0 && member.unplaced()) moveToNextPod(p, member, /*preempted=*/true, 0s);
  }
}

void replaceFailedReplicas(Planning& p, Group& group) {
  std::vector<Member*> failed;
  for (Member& member : group) {
    if (member.state != ReplicaState::Failed || stopsAttempt(p, member)) continue;
    if (evidenceComplete(p, member) && (member.pod == nullptr || settled(p, *member.pod))) failed.push_back(&member);
  }
  if (failed.empty()) return;
  // Patterns can be slow, so some may have to wait for the next plan. The one that the others fell with must not.
  std::ranges::sort(failed, {}, [](const Member* member) { return std::pair(failureTime(*member), member->id); });
  const std::size_t instructions = instructionsOf(p.spec.recovery.rules);
  std::size_t steps = 0;
  for (Member* member : failed) {
    const std::size_t bytes = bytesToMatch(*member);
    if (p.status.finished() || (bytes > 0 && steps >= kMaxMatchSteps)) continue;
    steps += instructions * bytes;
    replace(p, *member);
  }
}

void restartOrAbandon(Planning& p, const Member& evaluator) {
  if (evaluator.pod != nullptr && !settled(p, *evaluator.pod)) return;
  Failure failure = failureOf(p, evaluator);
  if (judgeJob(p.spec, p.status, failure).restart) return stopAttemptFor(p, std::move(failure));
  recordFailure(p, std::move(failure));
  abandon(p, evaluator);
}

}  // namespace trainingjob
