#include "lifecycle/group.h"

#include "lifecycle/lost_nodes.h"

namespace trainingjob {
namespace {

ReplicaState stateOfPod(const Planning& p, const Pod& pod, const Exit* exit) {
  if (exit != nullptr && exit->unprompted && exit->code == 0)
    return settled(p, pod) ? ReplicaState::Succeeded : ReplicaState::Exiting;
  // A disruption condition alone is no failure: the eviction that set it may have been called off.
  if (exit != nullptr || pod.terminal || pod.deleted() || lostWithItsNode(p, pod)) return ReplicaState::Failed;
  return pod.running ? ReplicaState::Running : ReplicaState::Starting;
}

bool podHasExisted(const AttemptState& attempt, Replica replica) {
  if (const Replacement* replacement = attempt.replacementOf(replica)) return !replacement->createAt;
  // Training can start while the pod of a role that does not train is still being refused.
  return attempt.pods.allCreated || attempt.pods.kept.contains(replica) ||
         (attempt.run.runningTime && replica.trains());
}

ReplicaState stateOf(const Planning& p, Replica replica, const Pod* pod, const Exit* exit) {
  const auto& succeeded = p.attempt.run.succeeded;
  if (succeeded.contains(replica.role) && succeeded.at(replica.role).contains(replica.index))
    return ReplicaState::Succeeded;
  if (p.attempt.abandoned(replica)) return ReplicaState::Abandoned;
  if (pod != nullptr) return stateOfPod(p, *pod, exit);
  return podHasExisted(p.attempt, replica) ? ReplicaState::Failed : ReplicaState::Uncreated;
}

}  // namespace

Group observeGroup(const Planning& p) {
  Group group;
  group.reserve(p.spec.totalReplicas());
  for (const auto& [role, spec] : p.spec.roles) {
    for (int index = 0; index < spec.replicas; ++index) {
      const Replica replica{role, index};
      const PodId id = currentPodOf(p.status, replica);
      const Pod* pod = p.findPod(id);
      const Exit* exit = pod != nullptr ? pod->exitIn(p.status.attempt) : nullptr;
      group.push_back({replica, id, stateOf(p, replica, pod, exit), pod, exit});
    }
  }
  return group;
}

bool inKeptPod(const Planning& p, const Member& member) {
  return p.attempt.pods.kept.contains(member.replica) && p.attempt.timesReplaced(member.replica) == 0;
}

bool settled(const Planning& p, const Pod& pod) {
  if (!pod.exit || pod.terminal || pod.gone) return true;
  const Exit& exit = *pod.exit;
  // The supervisor has already said whether the kubelet had a hand in the failure.
  if (exit.lastWords && (pod.deleted() || (exit.unprompted && exit.code != 0))) return true;
  // Taking an eviction for success cannot be undone, and a silent watch may only be a stale one.
  if (exit.mayBeEviction()) return exit.confirmed;
  return pod.sidecarsRunning || p.reached(exit.seenAt + kSettleTime);
}

bool mayBeHidden(const Planning& p, const Pod& pod) {
  return pod.gone && !pod.graceEnd && !pod.terminal && !p.seen.absentPods.contains(pod.id);
}

bool mayBeHidden(const Planning& p, const Member& member) {
  if (member.pod != nullptr) return mayBeHidden(p, *member.pod);
  return member.state == ReplicaState::Failed && p.seen.mayHaveMissedAPod && !p.seen.absentPods.contains(member.id);
}

bool live(const Planning& p, const Pod& pod) {
  // It was given up, and only a finalizer keeps it in the API.
  if (wasGivenUp(p, pod)) return false;
  return pod.holdsCompute() || !settled(p, pod) || mayBeHidden(p, pod);
}

Time graceEndOf(const Planning& p, const Pod& pod) {
  return std::max(*pod.graceEnd, std::min(p.seen.progress.savesUntil(), pod.stretchedGraceEnd.value_or(Time())));
}

bool aboutToExit(const Planning& p, const Pod& pod) {
  // It is told to exit only once its peers have stopped, which can take their whole grace.
  constexpr Duration kLongestExitAfterGrace = 2min;
  if (!pod.running || !pod.command || !pod.command->failure) return false;
  return !p.reached(
      std::min(pod.command->heardAt + kHeartbeatExpiry,
               pod.command->failure->seenAt + pod.saveGrace.value_or(0s) + pod.grace + kLongestExitAfterGrace));
}

}  // namespace trainingjob
