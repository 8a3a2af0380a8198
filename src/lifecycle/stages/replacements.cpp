#include "lifecycle/stages/replacements.h"

#include <algorithm>

#include "lifecycle/policy/blame.h"
#include "lifecycle/policy/failures.h"
#include "lifecycle/policy/fallback.h"
#include "lifecycle/policy/node_bans.h"
#include "lifecycle/policy/stuck_pods.h"
#include "lifecycle/stages/remedies.h"
#include "lifecycle/stages/verdicts.h"

namespace trainingjob {
namespace {

void moveToNextPod(Planning& p, Member& member, bool preempted, Duration delay) {
  Replacement& replacement = p.nextAttempt.pods.replacements.at(member.name());
  ++replacement.count;
  replacement.preempted += preempted ? 1 : 0;
  replacement.createAt = p.now + delay;
  member = {member.replica, currentPodOf(p.status, member.replica), ReplicaState::Uncreated};
}

void replace(Planning& p, Member& member) {
  const Failure failure = failureOf(p, member);
  // Another replica's failure has grown it since this pod was made.
  const auto size = p.status.sharedMemory.find(member.role());
  const bool alreadyGrown = failure.cause == Cause::SharedMemory && member.pod != nullptr &&
                            size != p.status.sharedMemory.end() && member.pod->sharedMemory < size->second;
  const bool spoiltPod = inKeptPod(p, member) && keptPodsMayBeToBlame(p.status, failure);
  const RestartVerdict judged = judgeReplica(p.spec, p.status, failure, alreadyGrown || spoiltPod, p.now);
  if (judged.outcome == RestartVerdict::Outcome::Abandon) {
    member.state = ReplicaState::Abandoned;
    return carryOut(p, verdict::Abandon{failure});
  }
  recordFailure(p, failure);
  if (judged.outcome == RestartVerdict::Outcome::FailJob) {
    if (judged.clearsNodes) clearNodes(p, failure);
    return p.finish(Phase::Failed, judged.reason, judged.message);
  }
  if (!alreadyGrown) applyRemedy(p, failure, judged.remedy);
  avoidFaultyNodes(p);
  suspectNode(p, failingNodeOf(member));
  Replacement& replacement = p.nextAttempt.pods.replacements[member.name()];
  replacement.streak = judged.streak;
  replacement.time = p.now;
  moveToNextPod(p, member, failure.cause == Cause::Preempted, judged.delay);
}

}  // namespace

void replaceFailedReplicas(Planning& p, Group& group) {
  for (const Replica replica : replicasToReplace(p, group)) {
    if (!p.status.finished()) replace(p, *std::ranges::lower_bound(group, replica, {}, &Member::replica));
  }
}

void recordNewAddresses(Planning& p, const Group& group) {
  // Each goes to every pod.
  int room = 64;
  if (p.attempt.pods.replacements.empty()) return;
  for (const Member& member : group) {
    const auto replacement = p.nextAttempt.pods.replacements.find(member.name());
    if (replacement == p.nextAttempt.pods.replacements.end()) continue;
    const bool isNew =
        member.trains() && member.active() && !p.reached(member.pod->runningSince.value_or(p.now) + kLongestOutage);
    replacement->second.address = isNew && room-- > 0 ? member.pod->address : "";
  }
}

void remakeStuckReplacements(Planning& p, Group& group) {
  const bool starves = bansLeaveNoNode(p, group), aBanEnds = starves || mayForgiveANode(p);
  if (starves) softenBans(p);
  forgiveNodes(p);
  for (Member& member : group) {
    if (member.state != ReplicaState::Starting || p.attempt.timesReplaced(member.replica) == 0) continue;
    if (isStuck(p, *member.pod)) {
      suspectNode(p, nodeAtFault(*member.pod));
      p.warn("PodReplaced", describeStuck(p, member));
    } else if (!aBanEnds || !member.unplaced()) {
      continue;
    }
    moveToNextPod(p, member, /*preempted=*/true, 0s);
  }
}

}  // namespace trainingjob
