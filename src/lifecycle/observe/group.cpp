#include "lifecycle/observe/group.h"

#include "lifecycle/observe/lost_nodes.h"

namespace trainingjob {
namespace {

ReplicaState stateOfPod(const Situation& s, const Pod& pod, const Exit* exit) {
  if (exit != nullptr && exit->unprompted && exit->code == 0)
    return settled(s, pod) ? ReplicaState::Succeeded : ReplicaState::Exiting;
  // A disruption condition alone is no failure: the eviction that set it may have been called off.
  if (exit != nullptr || pod.terminal || pod.deleted() || lostWithItsNode(s, pod)) return ReplicaState::Failed;
  return pod.running ? ReplicaState::Running : ReplicaState::Starting;
}

bool podHasExisted(const Attempt& attempt, Replica replica) {
  if (const Replacement* replacement = attempt.replacementOf(replica)) return !replacement->createAt;
  // Training can start while the pod of a role that does not train is still being refused.
  return attempt.pods.allCreated || attempt.pods.kept.contains(replica) ||
         (attempt.run.runningTime && replica.trains());
}

ReplicaState stateOf(const Situation& s, Replica replica, const Pod* pod, const Exit* exit) {
  const auto& succeeded = s.attempt.run.succeeded;
  if (succeeded.contains(replica.role) && succeeded.at(replica.role).contains(replica.index))
    return ReplicaState::Succeeded;
  if (s.attempt.abandoned(replica)) return ReplicaState::Abandoned;
  if (pod != nullptr) return stateOfPod(s, *pod, exit);
  return podHasExisted(s.attempt, replica) ? ReplicaState::Failed : ReplicaState::Uncreated;
}

}  // namespace

Group observeGroup(const Situation& s) {
  Group group;
  group.reserve(s.spec.totalReplicas());
  for (const auto& [role, spec] : s.spec.roles) {
    for (int index = 0; index < spec.replicas; ++index) {
      const Replica replica{role, index};
      const PodId id = currentPodOf(s.status, replica);
      const Pod* pod = s.findPod(id);
      const Exit* exit = pod != nullptr ? pod->exitIn(s.status.attempt) : nullptr;
      group.push_back({replica, id, stateOf(s, replica, pod, exit), pod, exit});
    }
  }
  return group;
}

const Exit* exitOfChief(const Situation& s) {
  const Pod* chief = s.findPod(currentPodOf(s.status, s.spec.chief()));
  return chief != nullptr ? chief->exitIn(s.status.attempt) : nullptr;
}

Member failedMember(const Situation& s, Replica replica, const Pod& pod) {
  return {replica, pod.id, ReplicaState::Failed, &pod, pod.exitIn(s.status.attempt)};
}

bool inKeptPod(const Situation& s, const Member& member) {
  return s.attempt.pods.kept.contains(member.replica) && s.attempt.timesReplaced(member.replica) == 0;
}

bool isVital(const Situation& s, Replica replica) {
  const auto role = s.spec.roles.find(replica.role);
  return replica.trains() && role != s.spec.roles.end() && role->second.onFailure == OnFailure::RestartJob;
}

bool mayBeHidden(const Situation& s, const Member& member) {
  if (member.pod != nullptr) return mayBeHidden(s, *member.pod);
  return member.state == ReplicaState::Failed && s.seen.mayHaveMissedAPod && !s.seen.absentPods.contains(member.id);
}

bool isSendingItsWork(const Situation& s, Replica replica) {
  const auto* heard = s.seen.progress.heartbeatOf(replica);
  return heard != nullptr && heard->vitals.mirror.holdsPod && !s.reached(heard->time + kHeartbeatExpiry);
}

bool live(const Situation& s, const Pod& pod) {
  // It was given up, and only a finalizer keeps it in the API.
  if (wasGivenUp(s, pod)) return false;
  return pod.holdsCompute() || !settled(s, pod) || mayBeHidden(s, pod);
}

}  // namespace trainingjob
