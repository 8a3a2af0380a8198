#include "lifecycle/lost_nodes.h"

#include <fmt/core.h>

#include <algorithm>

#include "launch/frameworks/framework.h"
#include "lifecycle/group.h"

namespace trainingjob {
namespace {

// As long as Kubernetes waits before it evicts.
constexpr Seconds kUsualLostNodeTimeout = 300s;
constexpr int kMostRanksAsked = 64;

Seconds timeoutOf(const Planning& p) { return p.spec.recovery.lostNodeTimeout.value_or(kUsualLostNodeTimeout); }

// Whether no rank can take a step without all the others.
bool isSynchronous(const Planning& p) {
  return conventionsOf(p.spec.framework).synchronous && !p.spec.roles.contains(Role::Ps) && p.spec.trainers() > 1 &&
         !p.status.holds("TrainingApart");
}

// Asks an even sample, or a large job that is dark all over would take quadratic time. A vanished pod is null.
bool anyOtherRank(const Planning& p, const Pod& pod, const auto& test) {
  for (const Role role : {Role::Chief, Role::Worker}) {
    const int count = p.spec.replicasOf(role);
    for (int index = 0; index < count; index += 1 + count / kMostRanksAsked) {
      const PodId id = currentPodOf(p.status, {role, index});
      if (id != pod.id && test(p.findPod(id))) return true;
    }
  }
  return false;
}

bool anotherRankAnswers(const Planning& p, const Pod& pod) {
  return anyOtherRank(p, pod, [](const Pod* other) { return other != nullptr && !other->unreachableSince; });
}

bool anotherRankHasStopped(const Planning& p, const Pod& pod) {
  return anyOtherRank(
      p, pod, [&](const Pod* other) { return other == nullptr || other->exit || other->hasStopped(p.status.attempt); });
}

// The group has stepped since the pod fell silent, so that pod works, and only its way to the control plane is broken.
bool groupStillSteps(const Planning& p, const Pod& pod) {
  const Progress& progress = p.seen.progress;
  const Time silentSince = pod.supervised ? lastHeardFrom(p, pod) : *pod.unreachableSince - kHeartbeatExpiry;
  // Its last heartbeat can be one interval old, and a peer's step can be reported one interval late.
  if (!isSynchronous(p) || progress.advancedAt() <= silentSince + 3 * kHeartbeatInterval) return false;
  return !p.reached(*progress.advancedAt() + std::max(kHeartbeatExpiry, 2 * progress.longestPause()));
}

bool mayMoveOnEarly(const Planning& p, const Pod& pod) {
  const bool mayBeOurOutage = p.seen.mostNodesSilent && !anotherRankAnswers(p, pod);
  return !p.spec.recovery.lostNodeTimeout && !mayBeOurOutage;
}

}  // namespace

Time lastHeardFrom(const Planning& p, const Pod& pod) {
  const auto* heard = p.seen.progress.heartbeatOf(replicaOf(p.status, pod.id));
  return std::max(heard != nullptr ? heard->time : Time(), pod.command ? pod.command->heardAt : Time());
}

bool isDark(const Planning& p, const Pod& pod) {
  // Only its kubelet may be down, or the controller may not have had the time to hear from it.
  return pod.unreachableSince && p.reached(std::max(lastHeardFrom(p, pod), p.seen.listeningSince) + kHeartbeatExpiry);
}

bool lostWithItsNode(const Planning& p, const Pod& pod) {
  if (timeoutOf(p) == 0s || !isDark(p, pod)) return false;
  if (!p.spec.recovery.lostNodeTimeout && groupStillSteps(p, pod)) return false;
  // Kubernetes never evicts a pod that tolerates every taint.
  if (p.reached(*pod.unreachableSince + timeoutOf(p))) return true;
  // A fence tells attempts apart, and a replica that restarts alone stays in its attempt.
  const Replica replica = pod.id.replica;
  if (!replica.trains() || p.spec.roles.at(replica.role).onFailure != OnFailure::RestartJob) return false;
  return mayMoveOnEarly(p, pod) && (canBeFenced(p, pod) || (isSynchronous(p) && anotherRankAnswers(p, pod)));
}

bool overdue(const Planning& p, const Pod& pod) {
  return (pod.holdsCompute() || pod.holdsQuota()) && pod.graceEnd && timeoutOf(p) > 0s &&
         p.reached(graceEndOf(p, pod) + timeoutOf(p));
}

bool mayGiveUp(const Planning& p, const Pod& pod) {
  if (overdue(p, pod)) return true;
  if (!pod.graceEnd || !(pod.holdsCompute() || pod.holdsQuota())) return false;
  // Where only the kubelet is down, the supervisor still answers, but nothing will ever end the pod.
  if (!isDark(p, pod) && !(pod.unreachableSince && p.reached(graceEndOf(p, pod)))) return false;
  if (!mayMoveOnEarly(p, pod)) return false;
  if (!pod.id.replica.trains() || isRankless(p.status, pod.id) || pod.hasStopped(p.status.attempt)) return true;
  if (p.attempt.stage != Stage::Stopping || p.status.finished()) return false;
  return canBeFenced(p, pod) || (isSynchronous(p) && anotherRankHasStopped(p, pod));
}

bool wasGivenUp(const Planning& p, const Pod& pod) {
  return pod.forceDeleted && (overdue(p, pod) || (pod.unreachableSince && !p.spec.recovery.lostNodeTimeout));
}

Event givenUp(const std::string& pod, const std::string& node) {
  return {true, "PodGivenUp",
          fmt::format("Node {} never confirmed that pod {} stopped; the job goes on without waiting, though the pod "
                      "may still run there",
                      node, pod)};
}

bool leftRunning(const Planning& p, const Pod& pod) {
  if (pod.node.empty() || !pod.id.replica.trains() || pod.exit || pod.hasStopped(p.status.attempt)) return false;
  if (isRankless(p.status, pod.id) || !isInUse(p.status, pod.id)) return false;
  // The garbage collector marks the pod of a deleted Node as ended, on no better evidence than ours.
  if (pod.disruption && pod.disruption->reason == "DeletionByPodGC") return true;
  if ((pod.terminal && !pod.unreachableSince) || !pod.graceEnd) return false;
  return pod.gone || wasGivenUp(p, pod) || mayGiveUp(p, pod);
}

bool canBeFenced(const Planning& p, const Pod& pod) { return pod.saveGrace && hasFence(p); }

bool hasFence(const Planning& p) {
  return p.spec.checkpoint.isFolder() && p.status.saves.chiefHeard &&
         std::ranges::all_of(p.spec.roles,
                             [](const auto& role) { return role.second.hasCommand || !traitsOf(role.first).trains; });
}

void noteLostPods(Planning& p) {
  for (const auto& [id, pod] : p.seen.pods) {
    // A chief that cannot be told to raise the fence would be waited for in vain.
    p.status.recovery.fenceDue |= pod.saveGrace && p.status.saves.chiefHeard && leftRunning(p, pod);
    p.attempt.stop->peerLost |= pod.unreachableSince && pod.graceEnd && id.replica.trains() &&
                                !isRankless(p.status, id) && isSynchronous(p) && isDark(p, pod);
  }
}

}  // namespace trainingjob
