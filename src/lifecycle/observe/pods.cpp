#include "lifecycle/observe/pods.h"

#include "diagnosis/diagnosis.h"

namespace trainingjob {

bool isIdle(const Situation& s, const Pod& pod) {
  return standsBy(s.status, pod.id) || (pod.madeAsStandby && !fillsAPlace(s.status, pod.id));
}

bool hasStopped(const Situation& s, const Pod& pod) {
  return pod.command && pod.command->stopped && pod.command->attempt >= s.status.attempt;
}

bool failedUndirected(const Pod& pod) {
  return !pod.command && pod.exit && pod.exit->exitReport && !pod.exit->exitReport->isOfSetup && pod.exit->unprompted &&
         pod.exit->code != 0;
}

bool runsBare(const Situation& s, const Pod& pod, Duration patience) {
  if (pod.supervised || !pod.byEntrypoint) return !pod.supervised;
  // SIGKILL takes a supervisor too.
  constexpr int kKilled = 137;
  if (const auto& exit = pod.exit) {
    return exit->unprompted && exit->container == pod.container && exit->code != kKilled &&
           exit->reason != "StartError" && !nodeLostTrackOf(*exit);
  }
  return pod.runningSince && s.reached(std::max(*pod.runningSince, s.seen.listeningSince) + patience);
}

bool wasLostInAReboot(const Pod& pod) { return pod.refusedByKubelet() || (pod.exit && nodeLostTrackOf(*pod.exit)); }

std::optional<Time> commandHeardAt(const Pod& pod) {
  return pod.command ? std::optional(pod.command->heardAt) : std::nullopt;
}

Time lastHeardFrom(const Situation& s, const Pod& pod) {
  const auto* heard = s.seen.progress.heartbeatOf(replicaOf(s.status, pod.id));
  return std::max(heard != nullptr ? heard->time : Time(), commandHeardAt(pod).value_or(Time()));
}

bool settled(const Situation& s, const Pod& pod) {
  if (!pod.exit || pod.terminal || pod.gone) return true;
  const Exit& exit = *pod.exit;
  // The supervisor has already said whether the kubelet had a hand in the failure.
  if (exit.exitReport && (pod.deleted() || (exit.unprompted && exit.code != 0))) return true;
  // Taking an eviction for success cannot be undone, and a silent watch may only be a stale one.
  if (exit.mayBeEviction()) return exit.confirmed;
  return pod.sidecarsRunning || s.reached(exit.seenAt + kHeartbeatInterval);
}

bool awaitsConfirmation(const Situation& s, const Pod& pod) {
  return !settled(s, pod) && pod.exit->mayBeEviction() && s.reached(pod.exit->seenAt + kHeartbeatInterval);
}

bool mayBeHidden(const Situation& s, const Pod& pod) {
  return pod.gone && !pod.graceEnd && !pod.terminal && !s.seen.absentPods.contains(pod.id);
}

bool aboutToExit(const Situation& s, const Pod& pod) {
  if (!pod.running || !pod.command || !pod.command->failure) return false;
  // It is told to exit only once its peers have stopped, which can take their whole grace.
  const Time peersStopBy = pod.command->failure->seenAt + pod.saveGrace.value_or(0s) + pod.grace + kLongestOutage;
  return !s.reached(std::min(pod.command->heardAt + kHeartbeatExpiry, peersStopBy + kLongestOutage));
}

Time graceEndOf(const Situation& s, const Pod& pod) {
  return std::max(*pod.graceEnd, std::min(s.seen.progress.savesUntil(), pod.stretchedGraceEnd.value_or(Time())));
}

}  // namespace trainingjob
