#include "lifecycle/policy/late_blame.h"

#include <algorithm>

#include "diagnosis/diagnosis.h"
#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/policy/blame.h"

namespace trainingjob {
namespace {

// The other trainers that have not been heard from since the failure.
std::vector<Member> unheardPeers(const Situation& s, const Failure& failure) {
  Group peers = observeGroup(s);
  std::erase_if(peers, [&](const Member& peer) {
    return !peer.trains() || peer.replica == failure.replica || peer.pod == nullptr ||
           peer.state == ReplicaState::Succeeded || (peer.exit != nullptr && peer.exit->exitReport) ||
           hasStopped(s, *peer.pod) || lastHeardFrom(s, *peer.pod) > failure.time + 2 * kClockSkew;
  });
  return peers;
}

// Empty unless the pod's node went down.
std::string fateOfNode(const Situation& s, const Pod& pod) {
  if (isOffline(s, pod)) return kNodeStoppedAnswering;
  return wasLostInAReboot(pod) ? kNodeRebooted : "";
}

}  // namespace

RevisedFailure reviseFailure(const Situation& s) {
  Failure failure = s.status.failures.back();
  const bool mayBeBystander = failure.cause == Cause::Transient || failure.cause == Cause::Stalled;
  const auto peers = mayBeBystander && s.attempt.run.runningTime ? unheardPeers(s, failure) : std::vector<Member>();
  // A peer notices a node's end long before Kubernetes does.
  for (const Member& peer : peers) {
    const std::string fate = fateOfNode(s, *peer.pod);
    if (fate.empty()) continue;
    Failure lost = failureOf(s, peer, {Cause::Preempted, fate});
    lost.time = failure.time;
    return {.failure = lost, .blameHasMoved = true, .suspectNode = peer.pod->unreachableSince ? peer.pod->node : ""};
  }

  for (const auto& [id, pod] : s.seen.pods) {
    if (pod.name != failure.pod) continue;
    const Member member = failedMember(s, failure.replica, pod);
    if (member.exit != nullptr && failure.cause == Cause::Preempted) failure.exitCode = member.exit->code;
    // A kubelet can say that an exit was an eviction a moment after it shows the exit.
    if (!member.exitedUnprompted() && (pod.rejection || pod.disruption) && failure.cause != Cause::Stalled &&
        failure.cause != Cause::Diverged)
      failure = failureOf(s, member);
    const bool peerMayBeLost =
        member.exitedUnprompted() &&
        std::ranges::any_of(peers, [](const Member& m) { return m.pod->running && !m.pod->gone; }) &&
        diagnosisOf(s, member).lostPeer;
    return {failure, settled(s, pod) && (!peerMayBeLost || s.reached(s.attempt.stop()->time + kTimeToMissANode))};
  }
  return {failure};
}

}  // namespace trainingjob
