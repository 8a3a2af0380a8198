#include "lifecycle/policy/teardown.h"

#include <algorithm>

#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/policy/kept_pods.h"
#include "lifecycle/policy/standbys.h"

namespace trainingjob {
namespace {

std::string lastBlamedOfEarlierAttempts(const Status& status) {
  std::string pod;
  for (const Failure& failure : status.failures) {
    if (failure.attempt < status.attempt) pod = failure.pod;
  }
  return pod;
}

// Whether the status knows of no such pod. It may be forged, or the cached job may be older than the pods.
bool unaccountedFor(const Situation& s, const PodId& id, const PodId& current) {
  return id > current || (id.attempt == s.status.attempt && id.replica.index >= s.spec.replicasOf(id.replica.role));
}

// Deleting the pod would leave a save only the pod's own grace. So its supervisor, which has been told to exit, is
// first given a moment to say whether one is being written.
bool mayBeSaving(const Situation& s, const Pod& pod) {
  if (pod.running && fillsAPlace(s.status, pod.id) && isSendingItsWork(s, replicaOf(s.status, pod.id))) return true;
  if (!s.attempt.isIn<stage::Stopping>() || s.status.finished()) return false;
  if (pod.saveGrace.value_or(0s) == 0s || !pod.running || hasStopped(s, pod)) return false;
  const Time askedAt = std::max(s.attempt.stop()->time, s.seen.listeningSince + kHeartbeatInterval);
  const auto* heard = s.seen.progress.heartbeatOf(replicaOf(s.status, pod.id));
  if (heard != nullptr && heard->vitals.saving) {
    return (*heard->vitals.saving || heard->vitals.mirror.bytesBehind > 0) &&
           !s.reached(std::min(heard->time + kHeartbeatExpiry, askedAt + kTimeToAnswer + *pod.saveGrace));
  }
  const bool mayHaveBeenHeardBefore = s.records.saves.chiefHeard && askedAt > s.attempt.stop()->time;
  return (heard != nullptr || mayHaveBeenHeardBefore) && !s.reached(askedAt + kTimeToAnswer);
}

}  // namespace

PodActions podsToTearDown(const Situation& s) {
  const std::string blamed = lastBlamedOfEarlierAttempts(s.status);
  const bool training = (s.attempt.active() || s.attempt.isIn<stage::Saving>()) && !s.status.finished();
  PodActions actions;
  // Forged pods that come and go must not fill the controller's memory.
  int roomForUnaccounted = s.spec.totalReplicas();
  for (const auto& [id, pod] : s.seen.pods) {
    const Replica replica = replicaOf(s.status, id);
    const PodId current = currentPodOf(s.status, replica);
    const bool isStandby = standsBy(s.status, id);
    if (pod.gone && !isStandby && unaccountedFor(s, id, current) && --roomForUnaccounted < 0) {
      actions.forget.push_back(id);
      continue;
    }
    if (id.attempt > s.status.attempt) continue;
    // The pod is neither in use nor of a place that is in use, as a replaced pod is.
    const bool isLeftOver = !isStandby && !fillsAPlace(s.status, {id.attempt, id.replica, current.replacement});
    const bool superseded = isLeftOver || id.replacement < current.replacement;
    if (pod.gone) {
      if ((superseded || s.status.finished()) && !mayBeHidden(s, pod)) actions.forget.push_back(id);
    } else if (pod.graceEnd) {
      if ((!pod.forceDeleted || pod.heldByKueue) && mayGiveUp(s, pod)) actions.remove.push_back({id, /*giveUp=*/true});
    } else if (pod.holdsCompute()) {
      // A sidecar can keep an abandoned replica on its GPUs.
      const bool wanted = ((training || isStandby) && !superseded && !s.attempt.abandoned(replica)) || stays(s, id);
      if (!wanted && !aboutToExit(s, pod) && !mayBeSaving(s, pod)) actions.remove.push_back({id});
    } else {
      // A pod that has ended stays for its log, if it is the last that was blamed or the last in its place.
      const bool logWanted = isLeftOver ? pod.name == blamed : id.replacement + 1 >= current.replacement;
      const bool endedBySuspension = s.spec.suspend && !s.status.finished() && wasStopped(pod);
      if (!logWanted || (endedBySuspension && !s.attempt.isIn<stage::Saving>())) actions.remove.push_back({id});
    }
  }
  return actions;
}

bool allStopped(const Situation& s) {
  if (s.seen.createsInFlight || (s.attempt.pods.podGroup && !s.attempt.groupStays())) return false;
  const auto stopped = [&](const auto& entry) {
    const Pod& pod = entry.second;
    if (isIdle(s, pod)) return true;
    // Its supervisor's word comes a second or two before its kubelet's. A new pod still waits for the kubelet's.
    const bool saysSo = hasStopped(s, pod);
    if (stays(s, pod.id) || (saysSo && pod.graceEnd && s.attempt.groupStays() && hasSpareForARank(s))) return saysSo;
    return !live(s, pod);
  };
  return std::ranges::all_of(s.seen.pods, stopped) &&
         std::ranges::none_of(observeGroup(s), [&](const Member& member) { return mayBeHidden(s, member); });
}

bool mayStillSave(const Situation& s) {
  if (s.spec.checkpoint.dir.empty() && !s.status.checkpoint) return false;
  return std::ranges::any_of(s.seen.pods, [&](const auto& entry) {
    const Pod& pod = entry.second;
    return pod.running && !pod.gone && !isIdle(s, pod) && !hasStopped(s, pod) &&
           (!pod.graceEnd || !s.reached(graceEndOf(s, pod)));
  });
}

}  // namespace trainingjob
