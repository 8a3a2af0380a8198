#include "lifecycle/group.h"

#include <fmt/core.h>

namespace trainingjob {
namespace {

// A pod's phase follows its container's exit by about a second.
constexpr Duration kSettleTime = 5s;

const Replacement* replacementOf(const AttemptState& attempt, Replica replica) {
  if (attempt.replacements.empty()) return nullptr;
  const auto found = attempt.replacements.find(replica.name());
  return found != attempt.replacements.end() ? &found->second : nullptr;
}

// Kubernetes never evicts a pod that tolerates every taint.
bool lostWithItsNode(Planning& p, const Pod& pod) {
  const Seconds timeout = p.spec.recovery.lostNodeTimeout;
  if (!pod.unreachableSince || timeout == 0s) return false;
  // Only its kubelet may be down, or the controller may not have had the time to hear from it.
  const auto* heard = p.seen.progress.heartbeatOf(pod.id.replica);
  const Time lastSign = std::max(heard != nullptr ? heard->time : Time(), p.seen.listeningSince);
  return p.reached(std::max(*pod.unreachableSince + timeout, lastSign + kHeartbeatExpiry));
}

ReplicaState stateOf(Planning& p, const Pod& pod) {
  if (pod.exit && pod.exit->unprompted && pod.exit->code == 0) {
    return settled(p, pod) ? ReplicaState::Succeeded : ReplicaState::Exiting;
  }
  // A disruption condition alone is no failure: the eviction that set it may have been called off.
  if (pod.exit || pod.terminal || pod.deleted() || lostWithItsNode(p, pod)) return ReplicaState::Failed;
  return pod.running ? ReplicaState::Running : ReplicaState::Starting;
}

ReplicaState stateOf(Planning& p, Replica replica, const Pod* pod) {
  const auto succeeded = p.attempt.succeeded.find(replica.role);
  if (succeeded != p.attempt.succeeded.end() && succeeded->second.contains(replica.index)) {
    return ReplicaState::Succeeded;
  }
  const Replacement* replacement = replacementOf(p.attempt, replica);
  if (replacement != nullptr && replacement->abandoned) return ReplicaState::Abandoned;
  if (pod != nullptr) return stateOf(p, *pod);
  // An evaluator that is refused keeps an attempt launching for as long as it trains.
  const bool launched =
      p.attempt.stage == Stage::Launched || (p.attempt.runningTime && replica.role != Role::Evaluator);
  const bool existed = replacement != nullptr ? !replacement->createAt : launched;
  return existed ? ReplicaState::Failed : ReplicaState::Uncreated;
}

}  // namespace

PodId currentPodOf(const Status& status, Replica replica) {
  const Replacement* replacement = replacementOf(status.attemptState, replica);
  return {status.attempt, replica, replacement != nullptr ? replacement->count : 0};
}

Group observeGroup(Planning& p) {
  Group group;
  group.reserve(p.spec.totalReplicas());
  for (const auto& [role, spec] : p.spec.roles) {
    for (int index = 0; index < spec.replicas; ++index) {
      const PodId id = currentPodOf(p.status, {role, index});
      const auto found = p.seen.pods.find(id);
      const Pod* pod = found != p.seen.pods.end() ? &found->second : nullptr;
      group.push_back({id, stateOf(p, id.replica, pod), pod});
    }
  }
  return group;
}

bool settled(Planning& p, const Pod& pod) {
  if (!pod.exit || pod.terminal || pod.gone) return true;
  const Exit& exit = *pod.exit;
  // The supervisor has already said whether the kubelet had a hand in the failure.
  if (exit.lastWords && (pod.deleted() || (exit.unprompted && exit.code != 0))) return true;
  if (!exit.mayBeEviction()) return pod.sidecarsRunning || p.reached(exit.seenAt + kSettleTime);
  // Taking that for success cannot be undone, and a silent watch may only be a stale one.
  if (p.reached(exit.seenAt + kSettleTime) && !exit.confirmed) {
    p.result.confirmExit.push_back(pod.id);
    p.reached(p.now + 1s);
  }
  return exit.confirmed;
}

bool overdue(Planning& p, const Pod& pod) {
  const Seconds timeout = p.spec.recovery.lostNodeTimeout;
  return (pod.holdsCompute() || pod.holdsQuota()) && pod.graceEnd && timeout > 0s && p.reached(*pod.graceEnd + timeout);
}

Event givenUp(const std::string& pod, const std::string& node) {
  return {true, "PodGivenUp",
          fmt::format("Node {} never confirmed that pod {} stopped; the job goes on without waiting, though the pod "
                      "may still run there",
                      node, pod)};
}

bool live(Planning& p, const Pod& pod) {
  // It was given up, and only a finalizer keeps it in the API.
  if (pod.forceDeleted && overdue(p, pod)) return false;
  return pod.holdsCompute() || !settled(p, pod);
}

}  // namespace trainingjob
