#include "lifecycle/policy/late_peers.h"

#include <fmt/core.h>

#include "diagnosis/repetition.h"
#include "lifecycle/policy/blame.h"
#include "lifecycle/policy/restart_policy.h"

namespace trainingjob {
namespace {

// A command that fails sooner has not been waiting for anyone.
constexpr Duration kShortestRendezvous = 2 * kHeartbeatInterval;
// A bug that strikes before a slow peer has started does so each time, and must be judged in the end.
constexpr int kMostExcusesForSlowPeers = 3;

// Null unless the replica is known to be unable to start for now.
const std::string* hindranceOf(const Situation& s, const Member& member) {
  if (member.state == ReplicaState::Uncreated && s.seen.createError) return &s.seen.createError->message;
  const Explanation* obstacle = member.state == ReplicaState::Starting ? member.pod->whyNotStarted() : nullptr;
  return obstacle != nullptr ? &obstacle->message : nullptr;
}

bool isOnItsWay(const Member& member) { return member.state <= ReplicaState::Starting; }

// An init container may itself be waiting for the rank that has failed. Each try gives a slow one twice as long.
bool outlastsOurPatience(const Situation& s, const Member& late, const Member& failed) {
  const Duration timeout = s.spec.scheduling.startTimeout;
  if (timeout == 0s || late.pod == nullptr || !late.pod->initializing) return false;
  if (late.pod->startWatch && late.pod->startWatch->advancing) return false;
  return s.reached(failed.exit->time + exponentialDelay(timeout, s.records.recovery.slowPeerExcuses, 8 * timeout));
}

bool standsByItself(const Failure& failure) {
  const bool hasItsOwnRemedy =
      failure.cause == Cause::Preempted || failure.cause == Cause::Hardware || failure.cause == Cause::SharedMemory;
  return !failure.crashed || failure.rule || hasItsOwnRemedy ||
         cannotPass(failure.cause, failure.exitCode, failure.message);
}

}  // namespace

const Member* latePeerOf(const Situation& s, const Group& group, const Member& failed) {
  if (!failed.trains() || !failed.exitedUnprompted()) return nullptr;
  const Time failedAt = failed.exit->time;
  const bool waited = failed.pod->startedAt && failedAt - *failed.pod->startedAt >= kShortestRendezvous;
  const bool excusesLeft = s.records.recovery.slowPeerExcuses < kMostExcusesForSlowPeers;
  const Member* late = nullptr;
  for (const Member& peer : group) {
    if (!peer.trains() || s.attempt.timesReplaced(peer.replica) > 0) continue;
    // The watch may lag behind its supervisor.
    if (isOnItsWay(peer) && s.seen.progress.heartbeatOf(peer.replica) != nullptr) continue;
    if (hindranceOf(s, peer) != nullptr) {
      late = &peer;
      break;
    }
    // It may have been given the very node that the failure set free.
    const bool hadNoNode =
        peer.pod != nullptr && peer.pod->placedAt >= failedAt && peer.pod->placedAt > failed.pod->placedAt;
    const bool cameLate = peer.pod != nullptr && peer.pod->startedAt > failedAt && (excusesLeft || hadNoNode);
    if (waited && ((isOnItsWay(peer) && (excusesLeft || peer.pod == nullptr || !peer.pod->initializing)) ||
                   (cameLate && late == nullptr)))
      late = &peer;
  }
  return late != nullptr && !standsByItself(failureOf(s, failed)) ? late : nullptr;
}

std::optional<Verdict> startAgainWith(const Situation& s, const Member& late, const Member& failed) {
  const std::string* hindrance = hindranceOf(s, late);
  // To start again now would cut its pull short, time after time.
  if (hindrance == nullptr && isOnItsWay(late) && !outlastsOurPatience(s, late, failed)) return std::nullopt;
  const std::string reason = hindrance != nullptr ? " (" + printable(*hindrance, kMaxMessageBytes / 2) + ")" : "";
  return verdict::GiveNodesBack{
      .why = fmt::format("{} had not started{} when {}", late.name(), reason, describe(failureOf(s, failed))),
      .excusesSlowPeer = hindrance == nullptr,
      .longestSpread = kLongestOutage};
}

}  // namespace trainingjob
