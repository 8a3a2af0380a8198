#include "lifecycle/replacement.h"

#include <fmt/core.h>

#include "lifecycle/blame.h"
#include "lifecycle/restart_policy.h"

namespace trainingjob {
namespace {

constexpr Duration kLongRun = 30min;

Advance advanceSince(const Planning& p, const Member& member, const Replacement& last) {
  if (last.count == 0) return Advance::None;
  const auto& checkpoint = p.status.checkpoint;
  const bool trains = member.role() != Role::Evaluator;
  if (trains && checkpoint && checkpoint->time > last.time) return Advance::NewerCheckpoint;
  return p.now - last.time >= kLongRun ? Advance::LongRun : Advance::None;
}

void abandon(Planning& p, Member& member) {
  p.attempt.replacements[member.name()].abandoned = true;
  member.state = ReplicaState::Abandoned;
  p.warn("EvaluatorAbandoned", fmt::format("{} is not restarted again; training goes on without it", member.name()));
}

void replace(Planning& p, Member& member) {
  const Failure failure = failureOf(p, member);
  recordFailure(p, failure);
  Replacement& replacement = p.attempt.replacements[member.name()];
  const Verdict verdict = judge(p.spec.recovery, failure, advanceSince(p, member, replacement), replacement.streak,
                                replacement.count - replacement.preempted);
  if (!verdict.restart) {
    member.role() == Role::Evaluator ? abandon(p, member) : p.finish(Phase::Failed, verdict.reason, verdict.message);
    return;
  }
  ++replacement.count;
  replacement.preempted += failure.cause == Cause::Preempted ? 1 : 0;
  replacement.streak = verdict.streak;
  replacement.time = p.now;
  replacement.createAt = p.now + verdict.delay;
  member = {currentPodOf(p.status, member.id.replica), ReplicaState::Uncreated, nullptr};
}

}  // namespace

void replaceFailedReplicas(Planning& p, Group& group) {
  for (Member& member : group) {
    if (member.state != ReplicaState::Failed || p.status.finished()) continue;
    if (p.spec.roles.at(member.role()).onFailure == OnFailure::RestartReplica) {
      if (member.pod == nullptr || settled(p, *member.pod)) replace(p, member);
    } else if (member.role() == Role::Evaluator) {
      const Failure failure = failureOf(p, member);
      if (judgeJob(p.spec, p.status, failure).restart) continue;
      recordFailure(p, failure);
      abandon(p, member);
    }
  }
}

}  // namespace trainingjob
