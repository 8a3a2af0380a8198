#include "lifecycle/policy/standbys.h"

#include <algorithm>
#include <ranges>

#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/policy/existing_saves.h"
#include "lifecycle/policy/kept_pods.h"
#include "lifecycle/policy/leaving_nodes.h"
#include "lifecycle/policy/node_bans.h"
#include "lifecycle/policy/planned_save.h"
#include "lifecycle/policy/shared_memory.h"
#include "lifecycle/policy/stuck_pods.h"

namespace trainingjob {
namespace {

constexpr int kMaxScouts = 1000;
// Scouts that have found enough nodes hold them from this long before a save that can be foreseen.
constexpr Duration kHoldBeforeSave = 3min;

bool mayRestartInPlace(const Situation& s) {
  if (s.spec.suspend || s.specEdited() || s.attempt.isIn<stage::Completing>()) return false;
  return s.spec.recovery.restartMode == RestartMode::InPlace && (s.attempt.active() || s.attempt.groupStays());
}

// A spare may hold the node or the quota that a replica needs. Any refusal counts, since a webhook words its quota as
// it likes and a spare is cheap to make again.
bool replicaLacksRoom(const Situation& s, const Group& group) {
  return s.attempt.active() && std::ranges::any_of(group, [&](const Member& m) {
           const bool refused = m.state == ReplicaState::Uncreated && s.seen.createError;
           return m.trains() && (refused || (m.unplaced() && m.pod->obstacle));
         });
}

// A worker that may have lost its node gets a spare at once, so that the wait for a pod overlaps that for the verdict.
// Many that fall silent together are more likely cut off from the controller.
int sparesForSilentWorkers(const Situation& s, const Group& group) {
  constexpr int kHeartbeatsMissed = 3;
  constexpr int kMostSilent = 4;
  if (s.attempt.stop() != nullptr) return static_cast<int>(s.records.standbys.pods.size());
  if (!s.attempt.isIn<stage::Running>() || s.spec.recovery.lostNodeTimeout) return 0;
  const auto silent = std::ranges::count_if(group, [&](const Member& m) {
    return m.role() == Role::Worker && m.state == ReplicaState::Running && isVital(s, m.replica) &&
           hasJustFallenSilent(s, *m.pod, kHeartbeatsMissed);
  });
  return silent <= kMostSilent ? static_cast<int>(silent) : 0;
}

// A node that was merely lost is cleared by the scout that runs on it. One where workers failed or stuck is not.
bool mayFailAWorker(const Situation& s, const std::string& node) {
  const auto suspected = suspectedAt(s.records.recovery, node);
  if (!suspected) return false;
  const auto newestFirst = s.status.failures | std::views::reverse;
  const auto last = std::ranges::find(newestFirst, node, &Failure::node);
  if (last == newestFirst.end() || last->cause != Cause::Preempted) return true;
  // A stuck worker leaves no failure on record, only a suspicion that is newer by its time to start.
  const Seconds timeout = s.spec.scheduling.startTimeout;
  return timeout > 0s && *suspected >= last->time + timeout;
}

}  // namespace

bool savesOnRequest(const Situation& s) { return s.spec.checkpoint.namedSignal && canAskForSave(s); }

std::optional<Explanation> whyNoSpares(const Situation& s, const Group& group) {
  if (!s.attempt.pods.kueueQueue.empty())
    return Explanation{"Queued", "Kueue admits a group of a fixed size, so a job in its queue gets no spares"};
  if (portLingers(s.spec))
    return Explanation{"PortLingers", "An XGBoost group always restarts in new pods, so it gets no spares"};
  if (isBelowSize(s))
    return Explanation{"ShortOfNodes", "The job runs below its size, and grows before it keeps spares"};
  const auto isBare = [&](const Member& m) {
    return m.role() == Role::Worker && m.pod != nullptr && runsBare(s, *m.pod);
  };
  if (!s.spec.supervise || std::ranges::any_of(group, isBare))
    return Explanation{"NoSupervisor", "The workers have no supervisor that could restart them in place"};
  return std::nullopt;
}

int standbysWanted(const Situation& s, const Group& group) {
  if (s.status.finished()) return 0;
  if (isBelowSize(s)) {
    const bool mayGrow = s.attempt.isIn<stage::Running>() && canGrowWithoutLoss(s);
    return mayGrow ? std::min(s.status.size->asked - s.status.size->workers, kMaxScouts) : 0;
  }
  const int wanted = std::max(s.spec.spares(), s.records.standbys.areScouts ? 0 : sparesForSilentWorkers(s, group));
  // A spare whose entrypoint ran bare would train by itself.
  const auto isUnproven = [](const Member& m) {
    return m.role() == Role::Worker && m.pod != nullptr && !m.pod->supervised;
  };
  if (wanted > 0 && s.records.standbys.pods.empty() && std::ranges::any_of(group, isUnproven)) return 0;
  return wanted == 0 || whyNoSpares(s, group) || !mayRestartInPlace(s) || replicaLacksRoom(s, group) ? 0 : wanted;
}

bool isSpoilt(const Situation& s, const Pod& pod) {
  const auto sizes = sharedMemorySizes(s.spec, s.records.recovery);
  const bool otherSize = sizes.contains(Role::Worker) && sizes.at(Role::Worker) != pod.sharedMemory;
  return pod.deleted() || hasExited(pod) || pod.terminal || isOffline(s, pod) || isStuck(s, pod) || otherSize ||
         isOnAvoidedNode(s.records.recovery, pod) || isOnLeavingNode(s, pod) || s.seen.faultyNodes.contains(pod.node);
}

bool isReady(const Situation& s, const Standby& standby) {
  const Pod* pod = s.findPod(podOf(standby));
  if (pod == nullptr || !pod->running || pod->unreachableSince || isSpoilt(s, *pod)) return false;
  if (s.records.standbys.areScouts) return !pod->notice && !mayFailAWorker(s, pod->node);
  return !s.reached(commandHeardAt(*pod).value_or(Time()) + kHeartbeatExpiry);
}

bool canTakeARank(const Situation& s, const Standby& standby) {
  if (s.records.standbys.areScouts) return false;
  const Pod* pod = s.findPod(podOf(standby));
  const bool isStarting = pod != nullptr && !pod->node.empty() && !pod->running && !pod->unreachableSince;
  return isStarting ? !isSpoilt(s, *pod) : isReady(s, standby);
}

bool hasSpareForARank(const Situation& s) {
  return std::ranges::any_of(s.records.standbys.pods, [&](const Standby& each) { return canTakeARank(s, each); });
}

int readyStandbys(const Situation& s) {
  const auto ready = [&](const Standby& standby) { return isReady(s, standby); };
  return static_cast<int>(std::ranges::count_if(s.records.standbys.pods, ready));
}

bool scoutsHoldInVain(const Situation& s) {
  const Standbys& standbys = s.records.standbys;
  return standbys.areScouts && !s.records.sizing.dueSince &&
         std::ranges::any_of(standbys.pods, [&](const Standby& scout) {
           const Pod* pod = s.findPod(podOf(scout));
           return pod != nullptr && !pod->node.empty();
         });
}

std::optional<Time> laterTimeForScouts(const Situation& s) {
  const Sizing& sizing = s.records.sizing;
  if (!s.records.standbys.areScouts || s.records.standbys.pods.empty()) return std::nullopt;
  // Other jobs get a turn at nodes that are of no use to this one.
  if (sizing.holdingSince && s.reached(*sizing.holdingSince + kLongestOutage / 2)) return s.now + kHeartbeatExpiry;
  if (!sizing.dueSince || savesOnRequest(s)) return std::nullopt;
  const auto &last = s.status.checkpoint, &before = s.status.previousCheckpoint;
  if (last && before && before->attempt == s.status.attempt) {
    const Time nextSave = last->time + (last->time - before->time);
    if (nextSave > s.now + 2 * kHoldBeforeSave) return nextSave - kHoldBeforeSave;
  }
  return s.reached(*sizing.dueSince + kLongRun / 2) ? std::optional(s.now + 2 * kLongRun) : std::nullopt;
}

}  // namespace trainingjob
