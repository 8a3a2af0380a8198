#include "lifecycle/finishing.h"

#include <fmt/core.h>

#include <algorithm>

#include "diagnosis/diagnosis.h"
#include "lifecycle/attempts.h"
#include "lifecycle/blame.h"

namespace trainingjob {
namespace {

constexpr Seconds kDefaultWorkerGrace = 300s;
constexpr Duration kShortestPodLife = 2s;
constexpr Duration kTimeToMissAPeer = 1min;
constexpr int kMaxReplicasNamed = 10;

Seconds workerGrace(const Spec& spec) {
  const bool workersEnd = spec.framework != Framework::Generic && !spec.roles.contains(Role::Ps);
  return spec.completion.workerGrace.value_or(workersEnd ? kDefaultWorkerGrace : 0s);
}

// In doubt, the job is not called a success: for a peer that vanished unseen, or that failed within the same second.
bool failedBefore(const Planning& p, const Member& peer, Time chiefExit) {
  if (!stopsAttempt(p, peer) || peer.role() == Role::Evaluator) return false;
  // Once the chief's finish is stored, the operator deletes pods itself, so a mere deletion says nothing.
  const bool evicted = peer.pod != nullptr && (peer.pod->disruption || peer.pod->rejection);
  if (p.attempt.chiefFinishTime && !peer.exitedUnprompted() && !evicted) return false;
  const Time failedAt = failureTime(peer).value_or(chiefExit);
  if (failedAt > chiefExit) return false;
  // A chief that has finished closes its connections a moment before it exits.
  const bool chiefWasDone = failedAt == chiefExit || p.status.progress.percent == 100;
  return !(chiefWasDone && peer.exitedUnprompted() && diagnose(*peer.pod).lostPeer);
}

bool inGrace(Planning& p, const Group& group, Role role, Seconds grace) {
  const bool waiting = std::ranges::any_of(group, [&](const Member& m) { return m.role() == role && m.active(); });
  return waiting && grace > 0s && !p.reached(*p.attempt.chiefFinishTime + grace);
}

std::string successMessage(const Planning& p, const Group& group) {
  std::string message = "The chief finished";
  int unfinished = 0;
  for (const Member& member : group) {
    if (member.state == ReplicaState::Succeeded) continue;
    const bool crashed = member.exitedUnprompted() && member.pod->exit->code != 0;
    const bool meantToEnd =
        member.role() == Role::Evaluator || (member.role() == Role::Worker && workerGrace(p.spec) > 0s);
    if ((!crashed && !meantToEnd) || ++unfinished > kMaxReplicasNamed) continue;
    message += crashed ? fmt::format("; {} failed with exit code {}", member.name(), member.pod->exit->code)
                       : fmt::format("; {} was cut off before it finished", member.name());
  }
  if (unfinished > kMaxReplicasNamed)
    message += fmt::format("; {} more did not finish", unfinished - kMaxReplicasNamed);
  return message;
}

}  // namespace

bool chiefExitUnclear(const Planning& p, const Group& group) {
  const Member& chief = group.front();
  if (chief.state != ReplicaState::Succeeded) return chief.state == ReplicaState::Exiting;
  if (p.attempt.chiefFinishTime || !chief.exitedUnprompted()) return false;
  return std::ranges::any_of(group, [&](const Member& peer) {
    return peer.state == ReplicaState::Exiting && peer.pod->exit->time <= chief.pod->exit->time;
  });
}

bool chiefMayHaveLostAPeer(const Planning& p, const Group& group) {
  const Member& chief = group.front();
  if (!p.seen.mayHaveMissedAPod || p.attempt.chiefFinishTime || !chief.exitedUnprompted()) return false;
  const Exit& exit = *chief.pod->exit;
  const auto failed = [&](const Member& peer) { return failedBefore(p, peer, exit.time); };
  const auto late = [&](const Member& peer) {
    if (peer.role() == Role::Evaluator || peer.id.replacement > 0) return false;
    if (peer.pod == nullptr) return peer.state == ReplicaState::Uncreated;
    const Time created = peer.pod->createdAt;
    return exit.startedAt && created >= std::max(*exit.startedAt, chief.pod->createdAt + kShortestPodLife) &&
           created + kTimeToMissAPeer >= exit.time;
  };
  return chief.state == ReplicaState::Succeeded && std::ranges::any_of(group, late) &&
         std::ranges::none_of(group, failed);
}

void judgeChiefExit(Planning& p, const Group& group) {
  const Member& chief = group.front();
  if (chief.state != ReplicaState::Succeeded) return;
  // A chief that is only remembered as succeeded was judged when it exited.
  const auto exitTime = chief.exitedUnprompted() ? chief.pod->exit->time : p.attempt.chiefFinishTime;
  if (!exitTime) return;
  const auto failed = std::ranges::find_if(group, [&](const Member& peer) { return failedBefore(p, peer, *exitTime); });
  if (failed == group.end()) {
    if (!p.attempt.chiefFinishTime) p.attempt.chiefFinishTime = std::min(*exitTime, wholeSeconds(p.now));
  } else if (std::exchange(p.attempt.chiefFinishTime, std::nullopt)) {
    // Blamed here and now, or the pods that were stopped since the chief's exit would be suspects too.
    stopAttemptFor(p, failureOf(p, *failed));
  }
}

void complete(Planning& p, const Group& group, bool cutShort) {
  const bool workersInGrace = !cutShort && inGrace(p, group, Role::Worker, workerGrace(p.spec));
  const bool evaluatorInGrace = !cutShort && inGrace(p, group, Role::Evaluator, p.spec.completion.evaluatorGrace);
  if (!workersInGrace && !evaluatorInGrace) {
    p.finish(Phase::Succeeded, "ChiefFinished", successMessage(p, group));
    return;
  }
  if (p.status.phase != Phase::Completing) p.tell("ChiefFinished", "The chief finished; the others have their grace");
  for (const Member& member : group) {
    if (member.pod == nullptr || !member.pod->holdsCompute() || member.pod->deleted()) continue;
    const bool inItsGrace = member.role() == Role::Evaluator ? evaluatorInGrace : workersInGrace;
    if (!inItsGrace || !member.active()) p.result.replicas.remove.push_back({member.id});
  }
}

}  // namespace trainingjob
