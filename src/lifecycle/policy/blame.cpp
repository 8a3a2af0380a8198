#include "lifecycle/policy/blame.h"

#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "base/secrets.h"
#include "base/text.h"
#include "diagnosis/diagnosis.h"
#include "diagnosis/repetition.h"
#include "diagnosis/rules.h"
#include "lifecycle/observe/lost_nodes.h"

namespace trainingjob {
namespace {

// Peers fail a second or two after the culprit, but under a launcher the culprit's container can exit last.
constexpr Duration kBlameWindow = kHeartbeatInterval;
constexpr std::size_t kMaxLogsRead = 64;
// Each has a record in the status, which must stay well below the size that can be stored.
constexpr std::size_t kMaxReplicasReplaced = 1000;

void sortByFailure(std::vector<const Member*>& failed) {
  // A kubelet's times are whole seconds. Within one, a pod that was taken away explains its peers' exits.
  std::ranges::sort(failed, {}, [](const Member* member) {
    const bool timed = member->exit != nullptr && member->exit->exitReport && member->exit->exitReport->run;
    return std::tuple(failureTime(*member), member->exitedUnprompted(),
                      timed ? member->exit->exitReport->run->endedAt : Time(),
                      member->pod != nullptr ? member->pod->resourceVersion : 0, member->id);
  });
}

std::vector<const Member*> suspectsInOrder(const Situation& s, const Group& group) {
  std::vector<const Member*> failed;
  for (const Member& member : group) {
    if (stopsAttempt(s, member)) failed.push_back(&member);
  }
  // No trainer waits for a replica that does not train, so none fails over one.
  if (std::ranges::any_of(failed, &Member::trains)) std::erase_if(failed, std::not_fn(&Member::trains));
  sortByFailure(failed);
  return failed;
}

// All that failed so far merely lost a peer.
Culprit blameBystander(const Situation& s, const Group& group, const Member& first) {
  const auto lost = std::ranges::find_if(
      group, [&](const Member& m) { return m.active() && isUnreachable(s, *m.pod) && m.trains(); });
  if (lost != group.end()) return {&*lost};
  const bool othersRun = std::ranges::any_of(group, [](const Member& m) {
    return (m.state == ReplicaState::Running || m.state == ReplicaState::Exiting) && m.trains();
  });
  if (othersRun && !s.reached(first.exit->seenAt + kBlameWindow)) return {.isPending = true};
  return {&first};
}

const Pod& podOrVanished(const Member& member) {
  static const Pod vanished{.gone = true};
  return member.pod != nullptr ? *member.pod : vanished;
}

// An OOM kill can take the supervisor with it, which leaves its last heartbeat.
std::string sharedMemoryShare(const Situation& s, const Member& member) {
  std::int64_t used = 0;
  if (const auto* heard = s.seen.progress.heartbeatOf(member.replica)) used = heard->vitals.sharedMemory.used;
  if (member.exit != nullptr && member.exit->exitReport)
    used = std::max(used, member.exit->exitReport->sharedMemory.used);
  const auto role = s.spec.roles.find(member.role());
  if (role == s.spec.roles.end() || !role->second.memoryLimit || used <= role->second.memoryLimit->count / 2) return "";
  return "; /dev/shm held " + formatBytes({used / kMiB * kMiB}) +
         " of that memory, so the limit must leave room for it";
}

// The listing that its node has cached is behind, which only time mends. To go back a save would destroy work.
bool missesSaveThatChiefSaw(const Situation& s, const Member& member, const Diagnosis& diagnosis) {
  static const RE2 kMissing(R"((?i)No such file|NotFound|not found|does not exist|(Can't|cannot|could not) find)");
  const Run& run = s.attempt.run;
  const bool chiefSawIt = run.scanState >= ScanState::Taken && run.givenCheckpoint && run.givenCheckpoint->stamp;
  if (!chiefSawIt || run.trained || member.replica == s.spec.chief() || !s.spec.checkpoint.store.empty()) return false;
  if (!contains(diagnosis.message, run.resumeFrom) || !RE2::PartialMatch(diagnosis.message, kMissing)) return false;
  const Member chief = observeGroup(s).front();
  return !chief.exitedUnprompted() || !contains(diagnosisOf(s, chief).message, run.resumeFrom);
}

// Under cgroup v2 an OOM kill takes the supervisor too, and containerd sometimes loses the reason. Whatever else kills
// a container sends SIGTERM first, which a supervisor would have reported.
bool wasKilledWholeAtItsLimit(const Situation& s, const Member& member) {
  constexpr int kKilled = 137;
  const auto role = s.spec.roles.find(member.role());
  return member.exitedUnprompted() && member.exit->code == kKilled && member.exit->reason == "Error" &&
         !member.exit->exitReport && member.pod->supervised && member.exit->container == member.pod->container &&
         role != s.spec.roles.end() && role->second.memoryLimit;
}

bool failedInSetup(const Member& member) {
  return member.exitedUnprompted() && member.exit->exitReport && member.exit->exitReport->isOfSetup;
}

// An installer reports the outage of its server as a package that does not exist.
bool setupHasWorkedElsewhere(const Situation& s) {
  return s.attempt.run.runningTime ||
         std::ranges::any_of(s.status.history,
                             [](const AttemptRecord& each) { return each.runningTime.has_value(); }) ||
         std::ranges::any_of(s.seen.pods, [](const auto& entry) { return entry.second.command.has_value(); });
}

}  // namespace

std::optional<Time> failureTime(const Member& member) {
  if (member.pod == nullptr) return std::nullopt;
  const Pod& pod = *member.pod;
  if (member.exitedUnprompted()) return member.exit->time;
  if (member.exit != nullptr) return std::min(member.exit->time, pod.disturbedAt.value_or(member.exit->time));
  return pod.disturbedAt ? pod.disturbedAt : pod.unreachableSince;
}

bool stopsAttempt(const Situation& s, const Member& member) {
  if (member.state != ReplicaState::Failed) return false;
  if (member.pod != nullptr && member.pod->evictedByKueue && member.trains()) return true;
  const auto& replaced = s.attempt.pods.replacements;
  const bool noRoom = replaced.size() >= kMaxReplicasReplaced && !replaced.contains(member.name());
  return noRoom || s.spec.roles.at(member.role()).onFailure == OnFailure::RestartJob;
}

bool awaitsLog(const Situation& s, const Member& member) {
  if (!member.exitedUnprompted() || member.exit->log || member.pod->gone) return false;
  const bool rulesReadLog =
      std::ranges::any_of(s.spec.recovery.rules, [](const Rule& rule) { return rule.logPattern.has_value(); });
  return (!member.exit->exitReport || rulesReadLog) && !s.reached(member.exit->seenAt + kBlameWindow);
}

std::vector<PodId> logsToRead(const Situation& s, const Group& group) {
  std::vector<const Member*> waiting;
  for (const Member& member : group) {
    if (member.state == ReplicaState::Failed && awaitsLog(s, member)) waiting.push_back(&member);
  }
  sortByFailure(waiting);
  std::vector<PodId> ids;
  for (std::size_t i = 0; i < waiting.size() && i < kMaxLogsRead; ++i) ids.push_back(waiting[i]->id);
  return ids;
}

Culprit findCulprit(const Situation& s, const Group& group) {
  const auto failed = suspectsInOrder(s, group);
  if (failed.empty()) return {};
  const Member& first = *failed.front();
  bool waiting = false;
  for (std::size_t i = 0; i < failed.size(); ++i) {
    const Member& member = *failed[i];
    if (i > 0 && *failureTime(member) > *failureTime(first) + kBlameWindow) break;
    if (i < kMaxLogsRead && awaitsLog(s, member)) {
      waiting = true;
    } else if (!member.exitedUnprompted() || !diagnosisOf(s, member).lostPeer) {
      return waiting ? Culprit{.isPending = true} : Culprit{&member};
    }
  }
  return waiting ? Culprit{.isPending = true} : blameBystander(s, group, first);
}

Diagnosis diagnosisOf(const Situation& s, const Member& member) {
  if (wasKilledWholeAtItsLimit(s, member))
    return {Cause::OutOfMemory,
            "its whole container was killed, as happens at its memory limit; the runtime gave no reason"};
  return diagnose(podOrVanished(member), s.status.attempt);
}

Failure failureOf(const Situation& s, const Member& member) {
  Diagnosis diagnosis = diagnosisOf(s, member);
  if (diagnosis.cause == Cause::OutOfMemory) diagnosis.message += sharedMemoryShare(s, member);
  if (missesSaveThatChiefSaw(s, member, diagnosis)) diagnosis.cause = Cause::Transient;
  if (failedInSetup(member) && diagnosis.cause == Cause::Permanent && setupHasWorkedElsewhere(s) &&
      !cannotPass(diagnosis.cause, member.exit->code, diagnosis.message))
    diagnosis.cause = Cause::Transient;
  return failureOf(s, member, diagnosis);
}

Failure failureOf(const Situation& s, const Member& member, const Diagnosis& diagnosis) {
  const Pod& pod = podOrVanished(member);
  Failure failure{.attempt = s.status.attempt,
                  .replica = member.replica,
                  .pod = podName(s.job.name, s.job.uid, member.id),
                  .node = pod.node,
                  .cause = diagnosis.cause,
                  .message = printable(maskCredentials(diagnosis.message), kMaxMessageBytes),
                  .time = failureTime(member).value_or(wholeSeconds(s.now))};
  std::string words = diagnosis.message;
  if (const Exit* exit = member.exit) {
    failure.exitCode = exit->code;
    failure.crashed =
        exit->unprompted && exit->container == pod.container && exit->reason != "StartError" && !failedInSetup(member);
    failure.lastLines = exit->exitReport ? exit->exitReport->lastLines
                                         : lastLinesOf(maskCredentials(exit->log.value_or(exit->message)));
    if (exit->exitReport && exit->exitReport->diagnosis && exit->exitReport->diagnosis->message == diagnosis.message)
      failure.place = exit->exitReport->place;
    if (failedInSetup(member)) failure.place = kSetupPlace;
    words = exit->log.value_or("") + "\n" + exit->message + "\n" + words;
  }
  failure.rule = matchRule(s.spec.recovery.rules, failure.cause, failure.exitCode, words);
  return failure;
}

void passBlameToRank(const Group& group, const Member& launcher, Failure& failure) {
  if (!launcher.exitedUnprompted() || !launcher.exit->exitReport) return;
  for (const Member& member : group) {
    if (member.pod == nullptr ||
        hostName(member.id.replica, member.id.attempt) != launcher.exit->exitReport->culpritHost)
      continue;
    failure.replica = member.replica;
    failure.pod = member.pod->name;
    failure.node = member.pod->node;
  }
}

}  // namespace trainingjob
