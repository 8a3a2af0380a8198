#include "lifecycle/observe/lost_nodes.h"

#include <fmt/core.h>

#include <algorithm>

#include "launch/frameworks/framework.h"
#include "lifecycle/observe/group.h"

namespace trainingjob {
namespace {

// As long as Kubernetes waits before it evicts.
constexpr Seconds kUsualLostNodeTimeout = 300s;
constexpr int kMostRanksAsked = 64;

Seconds timeoutOf(const Situation& s) { return s.spec.recovery.lostNodeTimeout.value_or(kUsualLostNodeTimeout); }

// Whether no rank can take a step without all the others.
bool isSynchronous(const Situation& s) {
  return conventionsOf(s.spec.framework).synchronous && !s.spec.roles.contains(Role::Ps) && s.spec.trainers() > 1 &&
         !s.status.holds("TrainingApart");
}

// Asks an even sample, or a large job that is offline all over would take quadratic time. A vanished pod is null.
bool anyOtherRank(const Situation& s, const Pod& pod, const auto& test) {
  for (const Role role : {Role::Chief, Role::Worker}) {
    const int count = s.spec.replicasOf(role);
    for (int index = 0; index < count; index += 1 + count / kMostRanksAsked) {
      const PodId id = currentPodOf(s.status, {role, index});
      if (id != pod.id && test(s.findPod(id))) return true;
    }
  }
  return false;
}

bool anotherRankAnswers(const Situation& s, const Pod& pod) {
  return anyOtherRank(s, pod, [](const Pod* other) { return other != nullptr && !other->unreachableSince; });
}

bool anotherRankHasStopped(const Situation& s, const Pod& pod) {
  return anyOtherRank(s, pod,
                      [&](const Pod* other) { return other == nullptr || other->exit || hasStopped(s, *other); });
}

// The group has stepped since the pod fell silent, so that pod works, and only its way to the control plane is broken.
bool groupStillSteps(const Situation& s, const Pod& pod) {
  const Progress& progress = s.seen.progress;
  const Time silentSince = pod.supervised ? lastHeardFrom(s, pod) : *pod.unreachableSince - kHeartbeatExpiry;
  // Its last heartbeat can be one interval old, and a peer's step can be reported one interval late.
  if (!isSynchronous(s) || progress.advancedAt() <= silentSince + 3 * kHeartbeatInterval) return false;
  return !s.reached(*progress.advancedAt() + std::max(kHeartbeatExpiry, 2 * progress.longestPause()));
}

bool mayMoveOnEarly(const Situation& s, const Pod& pod) {
  const bool mayBeOurOutage = s.seen.mostNodesSilent && !anotherRankAnswers(s, pod);
  return !s.spec.recovery.lostNodeTimeout && !mayBeOurOutage;
}

}  // namespace

bool isUnreachable(const Situation& s, const Pod& pod) {
  return pod.unreachableSince && (!pod.onlyItsLeaseLapsed || hasJustFallenSilent(s, pod, 2));
}

bool isOffline(const Situation& s, const Pod& pod) {
  // Only its kubelet may be down, or the controller may not have had the time to hear from it.
  if (!pod.unreachableSince) return false;
  const Time heardAt = lastHeardFrom(s, pod);
  if (pod.onlyItsLeaseLapsed && (heardAt == Time() || !s.reached(heardAt + kLongestHiddenByACut))) return false;
  return s.reached(std::max(heardAt, s.seen.listeningSince) + kHeartbeatExpiry);
}

bool hasJustFallenSilent(const Situation& s, const Pod& pod, int heartbeats) {
  const Time heardAt = lastHeardFrom(s, pod);
  return s.reached(std::max(heardAt, s.seen.listeningSince) + heartbeats * kHeartbeatInterval) &&
         !s.reached(heardAt + kTimeToMissANode);
}

bool lostWithItsNode(const Situation& s, const Pod& pod) {
  if (timeoutOf(s) == 0s || !isOffline(s, pod)) return false;
  if (!s.spec.recovery.lostNodeTimeout && groupStillSteps(s, pod)) return false;
  // Kubernetes never evicts a pod that tolerates every taint.
  if (s.reached(*pod.unreachableSince + timeoutOf(s))) return true;
  // A fence tells attempts apart, and a replica that restarts alone stays in its attempt.
  if (!isVital(s, pod.id.replica)) return false;
  return mayMoveOnEarly(s, pod) && (canBeFenced(s, pod) || (isSynchronous(s) && anotherRankAnswers(s, pod)));
}

bool overdue(const Situation& s, const Pod& pod) {
  return (pod.holdsCompute() || pod.holdsQuota()) && pod.graceEnd && timeoutOf(s) > 0s &&
         s.reached(graceEndOf(s, pod) + timeoutOf(s));
}

bool mayGiveUp(const Situation& s, const Pod& pod) {
  if (overdue(s, pod)) return true;
  if (!pod.graceEnd || !(pod.holdsCompute() || pod.holdsQuota())) return false;
  // Where only the kubelet is down, the supervisor still answers, but nothing will ever end the pod.
  if (!isOffline(s, pod) && !(pod.unreachableSince && s.reached(graceEndOf(s, pod)))) return false;
  if (!mayMoveOnEarly(s, pod)) return false;
  if (!pod.id.replica.trains() || isIdle(s, pod) || hasStopped(s, pod)) return true;
  if (!s.attempt.isIn<stage::Stopping>() || s.status.finished()) return false;
  return canBeFenced(s, pod) || (isSynchronous(s) && anotherRankHasStopped(s, pod));
}

bool wasGivenUp(const Situation& s, const Pod& pod) {
  return pod.forceDeleted && (overdue(s, pod) || (pod.unreachableSince && !s.spec.recovery.lostNodeTimeout));
}

Event givenUp(const std::string& pod, const std::string& node) {
  return {true, "PodGivenUp",
          fmt::format("Node {} never confirmed that pod {} stopped; the job goes on without waiting, though the pod "
                      "may still run there",
                      node, pod)};
}

bool leftRunning(const Situation& s, const Pod& pod) {
  if (pod.node.empty() || !pod.id.replica.trains() || pod.exit || hasStopped(s, pod)) return false;
  const bool isReplacedAlone =
      pod.id.replacement < s.attempt.timesReplaced(pod.id.replica) && pod.id.attempt >= s.status.groupAttempt();
  if (!fillsAPlace(s.status, pod.id) && !(isReplacedAlone && s.attempt.isIn<stage::Stopping>())) return false;
  // The garbage collector marks the pod of a deleted Node as ended, on no better evidence than ours.
  if (pod.disruption && pod.disruption->reason == "DeletionByPodGC") return true;
  if ((pod.terminal && !pod.unreachableSince) || !pod.graceEnd) return false;
  return pod.gone || wasGivenUp(s, pod) || mayGiveUp(s, pod);
}

bool canBeFenced(const Situation& s, const Pod& pod) {
  return pod.saveGrace && (pod.supervised || !pod.byEntrypoint) && hasFence(s);
}

bool hasFence(const Situation& s) {
  return s.spec.checkpoint.isFolder() && s.records.saves.chiefHeard && s.spec.supervise;
}

bool hasLostAPeer(const Situation& s) {
  return std::ranges::any_of(s.seen.pods, [&](const auto& entry) {
    const auto& [id, pod] = entry;
    return pod.unreachableSince && pod.graceEnd && id.replica.trains() && !isIdle(s, pod) && isSynchronous(s) &&
           isOffline(s, pod);
  });
}

bool needsFence(const Situation& s) {
  // A chief that cannot be told to raise the fence would be waited for in vain.
  return s.records.saves.chiefHeard && std::ranges::any_of(s.seen.pods, [&](const auto& entry) {
           return entry.second.saveGrace && leftRunning(s, entry.second);
         });
}

}  // namespace trainingjob
