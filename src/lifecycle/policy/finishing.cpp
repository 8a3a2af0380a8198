#include "lifecycle/policy/finishing.h"

#include <fmt/core.h>

#include <algorithm>

#include "launch/frameworks/framework.h"
#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/policy/blame.h"
#include "lifecycle/policy/limits.h"

namespace trainingjob {
namespace {

constexpr Seconds kDefaultWorkerGrace = 300s;
constexpr int kMaxReplicasNamed = 10;

Seconds workerGrace(const Spec& spec) {
  const bool workersEnd = conventionsOf(spec.framework).workersEnd && !spec.roles.contains(Role::Ps);
  return spec.completion.workerGrace.value_or(workersEnd ? kDefaultWorkerGrace : 0s);
}

bool isOfEarlierAttempt(const Exit& exit, int attempt) {
  return exit.exitReport && exit.exitReport->run && exit.exitReport->run->attempt < attempt;
}

// In doubt, the job is not called a success: for a peer that vanished unseen, or that failed within the same second.
bool failedBefore(const Situation& s, const Member& peer, Time chiefExitTime) {
  if (!stopsAttempt(s, peer) || !peer.trains()) return false;
  // Once the chief's finish is stored, the operator ends pods itself. So a mere deletion says nothing, and neither does
  // a kept pod that never started this attempt, and exits as its last command did.
  const bool evicted = peer.pod != nullptr && (peer.pod->disruption || peer.pod->rejection);
  const bool failedByItself = peer.exitedUnprompted() && !isOfEarlierAttempt(*peer.exit, s.status.attempt);
  if (s.attempt.isIn<stage::Completing>() && !failedByItself && !evicted) return false;
  const Time failedAt = failureTime(peer).value_or(chiefExitTime);
  if (failedAt > chiefExitTime) return false;
  // A chief that has finished closes its connections a moment before it exits.
  const bool chiefWasDone = failedAt == chiefExitTime || s.status.progress.percent == 100;
  return !(chiefWasDone && peer.exitedUnprompted() && diagnosisOf(s, peer).lostPeer);
}

Time chiefFinishTime(const Situation& s) { return std::get<stage::Completing>(s.attempt.stage).chiefFinishTime; }

bool inGrace(const Situation& s, const Group& group, Role role, Seconds grace) {
  const bool waiting = std::ranges::any_of(group, [&](const Member& m) { return m.role() == role && m.active(); });
  if (std::ranges::any_of(
          group, [&](const Member& m) { return m.role() == role && m.active() && isSendingItsWork(s, m.replica); }))
    return true;
  return waiting && grace > 0s && !s.reached(chiefFinishTime(s) + grace);
}

std::string successMessage(const Situation& s, const Group& group) {
  std::string message = "The chief finished";
  // A script need not print its last step.
  if (const ProgressStatus& progress = s.status.progress;
      progress.step && *progress.step + s.attempt.run.trail.stride.value_or(0) < progress.totalSteps)
    message += fmt::format(" at step {} of {}", *progress.step, *progress.totalSteps);
  int unfinished = 0;
  for (const Member& member : group) {
    if (member.state == ReplicaState::Succeeded) continue;
    const bool crashed = member.exitedUnprompted() && member.exit->code != 0;
    const bool meantToEnd = !member.trains() || (member.role() == Role::Worker && workerGrace(s.spec) > 0s);
    if ((!crashed && !meantToEnd) || ++unfinished > kMaxReplicasNamed) continue;
    message += crashed ? fmt::format("; {} failed with exit code {}", member.name(), member.exit->code)
                       : fmt::format("; {} was cut off before it finished", member.name());
  }
  if (unfinished > kMaxReplicasNamed)
    message += fmt::format("; {} more did not finish", unfinished - kMaxReplicasNamed);
  return message;
}

// Only a report tells of a supervised command's failure, until its supervisor gives up on the controller and exits.
bool mayHaveFailedUnheard(const Member& peer, const Exit& chiefExit) {
  const bool started = peer.state == ReplicaState::Running || peer.state == ReplicaState::Failed;
  if (!started || !peer.trains() || peer.pod == nullptr) return false;
  if (!peer.pod->supervised && !(peer.pod->byEntrypoint && chiefExit.exitReport && !peer.exit)) return false;
  // An exit without the supervisor's words, as after a reboot, does not say when the command ended.
  if (peer.exit != nullptr && peer.exit->exitReport) return false;
  return !hasReportedSince(*peer.pod, chiefExit.seenAt + kClockSkew);
}

// A peer that exited 0 before the chief may yet prove to have been evicted, one that runs to have failed, and one whose
// create is unanswered to have come and gone.
bool awaitsWordOfPeers(const Situation& s, const Group& group, const Exit& chiefExit) {
  return std::ranges::any_of(group, [&](const Member& peer) {
    if (peer.state == ReplicaState::Exiting) return peer.exit->time <= chiefExit.time;
    if (peer.state == ReplicaState::Uncreated) return peer.trains() && s.seen.createsInFlight;
    if (!mayHaveFailedUnheard(peer, chiefExit) || !peer.pod->holdsCompute() || overdue(s, *peer.pod)) return false;
    return !s.reached(chiefExit.seenAt + 2 * kLongestOutage);
  });
}

// Whether a peer was lost before it could say that it had not failed, and nothing shows that training was done.
bool peerLostUnheard(const Situation& s, const Group& group, const Exit& chiefExit) {
  return s.status.progress.percent != 100 && std::ranges::any_of(group, [&](const Member& peer) {
           const bool unreachable = peer.state == ReplicaState::Running && isUnreachable(s, *peer.pod);
           return (unreachable || stopsAttempt(s, peer)) && mayHaveFailedUnheard(peer, chiefExit);
         });
}

// A leader that takes over in the middle of a launch cannot tell a pod that was never created from one that ran and
// vanished. If the chief exits 0 without such a peer, or soon after it joined, that may be why.
bool mayHaveLostAPeer(const Situation& s, const Group& group) {
  const Member& chief = group.front();
  const auto joinedLate = [&](const Member& peer) {
    if (!peer.trains() || s.attempt.timesReplaced(peer.replica) > 0) return false;
    if (peer.pod == nullptr) return peer.state == ReplicaState::Uncreated;
    // A chief that was kept starts its command only when all pods have started.
    if (s.attempt.pods.kept.contains(chief.replica)) return false;
    const Time created = peer.pod->createdAt;
    return chief.exit->startedAt && created >= std::max(*chief.exit->startedAt, chief.pod->createdAt + kTimeToAnswer) &&
           created + kLongestOutage >= chief.exit->time;
  };
  return s.seen.mayHaveMissedAPod && std::ranges::any_of(group, joinedLate);
}

const Member* peerThatFailedBefore(const Situation& s, const Group& group, Time chiefExitTime) {
  const auto found = std::ranges::find_if(group, [&](const Member& m) { return failedBefore(s, m, chiefExitTime); });
  return found != group.end() ? &*found : nullptr;
}

// Only a kubelet can say how a bare pod ended, and a node that loses power takes that word with it. So where the steps
// do not show that training was done, success waits until the kubelet has had its last word on the pod.
bool awaitsKubelet(const Situation& s, const Member& member) {
  const Pod* pod = member.pod;
  if (pod == nullptr || pod->supervised || pod->node.empty() || s.status.progress.percent == 100) return false;
  return !pod->terminal && !pod->gone && isVital(s, member.replica);
}

// A sidecar that is slow to end puts the kubelet's word off, but by no more than the pod's grace.
bool kubeletIsOverdue(const Situation& s, const Member& member) {
  const Pod& pod = *member.pod;
  if (pod.graceEnd) return s.reached(*pod.graceEnd + kTimeToMissANode);
  return !pod.holdsCompute() && s.reached(member.exit->seenAt + pod.grace + kTimeToMissANode);
}

bool wasLostUnconfirmed(const Situation& s, const Member& member) {
  if (!awaitsKubelet(s, member)) return false;
  if (isUnreachable(s, *member.pod)) return *member.pod->unreachableSince <= chiefFinishTime(s) + kTimeToMissANode;
  // Kubernetes does not mark a pod as unreachable once its containers have ended. A silence that comes twice in a row
  // is the pod's habit, though, and not a lost node.
  const bool cameBefore =
      !s.status.history.empty() && s.status.history.back().reason == nameOf(StopReason::ExitInDoubt);
  return member.exit != nullptr && !member.exit->exitReport && kubeletIsOverdue(s, member) && !cameBefore;
}

// The chief's command has exited 0, and its pod ends once its files are safe. A peer that fails meanwhile changes
// nothing, unless the chief waits for that peer's files in vain.
bool isFinishing(const Situation& s, const Group& group) {
  const Member& chief = group.front();
  const auto isSilent = [&](const Member& member) {
    const auto* heard = s.seen.progress.heartbeatOf(member.replica);
    return heard == nullptr || s.reached(heard->time + kHeartbeatExpiry);
  };
  if (chief.state != ReplicaState::Running || isSilent(chief)) return false;
  const MirrorVitals& mirror = s.seen.progress.heartbeatOf(chief.replica)->vitals.mirror;
  if (!mirror.succeededAt || peerThatFailedBefore(s, group, wholeSeconds(*mirror.succeededAt)) != nullptr) return false;
  return !mirror.awaitsPeers || std::ranges::none_of(group, [&](const Member& peer) {
    return peer.trains() && peer.state == ReplicaState::Failed && isSilent(peer);
  });
}

verdict::StartAgain doubtOfExit(const std::string& why) {
  return {StopReason::ExitInDoubt, "The chief exited 0, but " + why + ", so all start again"};
}

}  // namespace

std::optional<Verdict> chiefExit(const Situation& s, const Group& group) {
  const Member& chief = group.front();
  if (chief.state == ReplicaState::Exiting || isFinishing(s, group)) return verdict::Undecided{};
  const bool exited = chief.state == ReplicaState::Succeeded && chief.exitedUnprompted();
  if (!exited || peerThatFailedBefore(s, group, chief.exit->time) != nullptr) return std::nullopt;
  if (awaitsWordOfPeers(s, group, *chief.exit)) return verdict::Undecided{};
  if (peerLostUnheard(s, group, *chief.exit)) return std::nullopt;
  if (mayHaveLostAPeer(s, group)) return doubtOfExit("a replica may have vanished unseen");
  return verdict::Complete{std::min(chief.exit->time, wholeSeconds(s.now))};
}

std::optional<Verdict> doubtfulFinish(const Situation& s, const Group& group) {
  const Member& chief = group.front();
  // The peer is blamed here and now, or the pods that were stopped since the chief's exit would be suspects too.
  if (const Member* peer =
          peerThatFailedBefore(s, group, chief.exitedUnprompted() ? chief.exit->time : chiefFinishTime(s)))
    return verdict::Blame{failureOf(s, *peer)};
  const auto lost = std::ranges::find_if(group, [&](const Member& m) { return wasLostUnconfirmed(s, m); });
  if (lost == group.end()) return std::nullopt;
  return doubtOfExit("the node of " + lost->name() + " stopped answering before it showed how that pod ended");
}

Completion completionOf(const Situation& s, const Group& group) {
  const bool isCutShort = s.specEdited() || s.spec.suspend || deadline(s, group);
  const bool workersInGrace = !isCutShort && inGrace(s, group, Role::Worker, workerGrace(s.spec));
  const bool evaluatorInGrace = !isCutShort && inGrace(s, group, Role::Evaluator, s.spec.completion.evaluatorGrace);
  Completion completion{.isInGrace = workersInGrace || evaluatorInGrace};
  const auto isUnconfirmed = [&](const Member& m) {
    return awaitsKubelet(s, m) && !isUnreachable(s, *m.pod) && !kubeletIsOverdue(s, m);
  };
  if (!completion.isInGrace && std::ranges::none_of(group, isUnconfirmed)) return {.success = successMessage(s, group)};
  for (const Member& member : group) {
    if (member.pod == nullptr || !member.pod->holdsCompute() || member.pod->deleted()) continue;
    const bool inItsGrace = member.trains() ? workersInGrace : evaluatorInGrace;
    if ((!inItsGrace || !member.active()) && !aboutToExit(s, *member.pod)) completion.podsToDelete.push_back(member.id);
  }
  return completion;
}

}  // namespace trainingjob
