#include "lifecycle/blame.h"

#include <algorithm>

#include "base/text.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/rules.h"
#include "lifecycle/restart_policy.h"

namespace trainingjob {
namespace {

// Peers fail a second or two after the culprit, but under a launcher the culprit's container can exit last.
constexpr Duration kBlameWindow = 5s;
constexpr Duration kLongestLogWait = 5s;
constexpr std::size_t kMaxLogsRead = 64;
// Each has a record in the status, which must stay well below the size that can be stored.
constexpr std::size_t kMaxReplicasReplaced = 1000;

std::vector<const Member*> failedInOrder(const Planning& p, const Group& group) {
  std::vector<const Member*> failed;
  for (const Member& member : group) {
    if (stopsAttempt(p, member)) failed.push_back(&member);
  }
  // No trainer waits for an evaluator, so none fails over one.
  const auto isEvaluator = [](const Member* member) { return member->role() == Role::Evaluator; };
  if (!std::ranges::all_of(failed, isEvaluator)) std::erase_if(failed, isEvaluator);
  // Times are whole seconds. Within one, a pod that was taken away explains its peers' exits.
  std::ranges::sort(failed, {}, [](const Member* member) {
    return std::tuple(failureTime(*member), member->exitedUnprompted(), member->pod ? member->pod->resourceVersion : 0,
                      member->id);
  });
  return failed;
}

bool lostPeer(const Member& member) { return member.exitedUnprompted() && diagnose(*member.pod).lostPeer; }

// All that failed so far merely lost a peer.
Blame blameBystander(Planning& p, const Group& group, const Member& first) {
  const auto lost = std::ranges::find_if(
      group, [](const Member& m) { return m.active() && m.pod->unreachableSince && m.role() != Role::Evaluator; });
  if (lost != group.end()) return {&*lost};
  const bool othersRun = std::ranges::any_of(group, [](const Member& m) {
    return (m.state == ReplicaState::Running || m.state == ReplicaState::Exiting) && m.role() != Role::Evaluator;
  });
  if (othersRun && !p.reached(first.pod->exit->seenAt + kBlameWindow)) return {.pending = true};
  return {&first};
}

const Pod& podOf(const Member& member) {
  static const Pod vanished{.gone = true};
  return member.pod != nullptr ? *member.pod : vanished;
}

// An OOM kill can take the supervisor with it, which leaves its last heartbeat.
std::string sharedMemoryShare(const Planning& p, const Member& member) {
  std::int64_t used = 0;
  if (const auto* heard = p.seen.progress.heartbeatOf(member.id.replica)) used = heard->vitals.sharedMemory.used;
  if (const auto& exit = podOf(member).exit; exit && exit->lastWords)
    used = std::max(used, exit->lastWords->sharedMemory.used);
  const auto role = p.spec.roles.find(member.role());
  if (role == p.spec.roles.end() || !role->second.memoryLimit || used <= role->second.memoryLimit->count / 2) return "";
  return "; /dev/shm held " + formatBytes({used / kMiB * kMiB}) +
         " of that memory, so the limit must leave room for it";
}

}  // namespace

std::optional<Time> failureTime(const Member& member) {
  if (member.pod == nullptr) return std::nullopt;
  const Pod& pod = *member.pod;
  if (member.exitedUnprompted()) return pod.exit->time;
  if (pod.exit) return std::min(pod.exit->time, pod.disturbedAt.value_or(pod.exit->time));
  return pod.disturbedAt ? pod.disturbedAt : pod.unreachableSince;
}

bool stopsAttempt(const Planning& p, const Member& member) {
  if (member.state != ReplicaState::Failed) return false;
  if (member.pod != nullptr && member.pod->evictedByKueue && member.role() != Role::Evaluator) return true;
  const auto& replaced = p.attempt.replacements;
  const bool noRoom = replaced.size() >= kMaxReplicasReplaced && !replaced.contains(member.name());
  return noRoom || p.spec.roles.at(member.role()).onFailure == OnFailure::RestartJob;
}

bool evidenceComplete(Planning& p, const Member& member) {
  if (!member.exitedUnprompted() || member.pod->exit->log || member.pod->gone) return true;
  const bool rulesReadLog =
      std::ranges::any_of(p.spec.recovery.rules, [](const Rule& rule) { return rule.logPattern.has_value(); });
  if (member.pod->exit->lastWords && !rulesReadLog) return true;
  if (p.reached(member.pod->exit->seenAt + kLongestLogWait)) return true;
  p.result.readLog.push_back(member.id);
  return false;
}

Blame assignBlame(Planning& p, const Group& group) {
  const auto failed = failedInOrder(p, group);
  if (failed.empty()) return {};
  const Member& first = *failed.front();
  bool waiting = false;
  for (std::size_t i = 0; i < failed.size(); ++i) {
    const Member& member = *failed[i];
    if (i > 0 && *failureTime(member) > *failureTime(first) + kBlameWindow) break;
    if (i < kMaxLogsRead && !evidenceComplete(p, member)) {
      waiting = true;
    } else if (!lostPeer(member)) {
      return waiting ? Blame{.pending = true} : Blame{&member};
    }
  }
  return waiting ? Blame{.pending = true} : blameBystander(p, group, first);
}

Failure failureOf(const Planning& p, const Member& member) {
  Diagnosis diagnosis = diagnose(podOf(member));
  if (diagnosis.cause == Cause::OutOfMemory) diagnosis.message += sharedMemoryShare(p, member);
  return failureOf(p, member, diagnosis);
}

Failure failureOf(const Planning& p, const Member& member, const Diagnosis& diagnosis) {
  const Pod& pod = podOf(member);
  Failure failure{.attempt = member.id.attempt,
                  .replica = member.id.replica,
                  .pod = podName(p.job.name, p.job.uid, member.id),
                  .node = pod.node,
                  .cause = diagnosis.cause,
                  .message = printable(diagnosis.message, kMaxMessageBytes),
                  .time = failureTime(member).value_or(wholeSeconds(p.now))};
  std::string words = diagnosis.message;
  if (pod.exit) {
    failure.exitCode = pod.exit->code;
    failure.crashed = pod.exit->unprompted && pod.exit->container == pod.container && pod.exit->reason != "StartError";
    words = pod.exit->log.value_or("") + "\n" + pod.exit->message + "\n" + words;
  }
  failure.rule = matchRule(p.spec.recovery.rules, failure.cause, failure.exitCode, words);
  return failure;
}

void recordFailure(Planning& p, Failure failure) {
  p.warn("ReplicaFailed", describe(failure));
  p.status.failures.push_back(std::move(failure));
  if (p.status.failures.size() > kMaxFailuresKept) p.status.failures.erase(p.status.failures.begin());
}

}  // namespace trainingjob
