#include "lifecycle/stopping/kept_pods.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lifecycle/lost_nodes.h"
#include "lifecycle/restarts/fallback.h"
#include "lifecycle/restarts/remedies.h"
#include "lifecycle/restarts/shared_memory.h"
#include "lifecycle/spares.h"
#include "lifecycle/starting/queueing.h"

namespace trainingjob {
namespace {

// Through a longer back-off, the pods would hold their GPUs for more than new ones take to start.
constexpr Duration kLongestIdleBackOff = 30s;
// After its grace, a supervisor needs only to kill what is left and to look for a last checkpoint.
constexpr Duration kTimeToCleanUp = 60s;

// Why a pod cannot stay. Where there are several, the user is told of the first.
enum class Unfit { NoSupervisor, NodeLost, NotHeard, NotStopped, NodeAvoided, SharedMemoryChanged, NotRunning };
constexpr std::array kUnfitReasons{"NoSupervisor",        "PodsLost", "NotHeard", "NotStopped", "NodeAvoided",
                                   "SharedMemoryChanged", "PodsLost"};
constexpr std::array kUnfitMessages{"it has no supervisor of this release that could start it again",
                                    "its node stopped answering",
                                    "its supervisor is not heard from; check that pods can reach $TRAINING_REPORT_URL",
                                    "its processes did not stop in time",
                                    "the job keeps off its node",
                                    "it needs a /dev/shm of another size",
                                    "its pod is not running"};

bool silent(const Planning& p, const Pod& pod) {
  const Time expectedSince = p.attempt.run.runningTime.value_or(p.attempt.stop->time.value_or(Time()));
  return p.reached(std::max(pod.command ? pod.command->heardAt : expectedSince, p.seen.listeningSince) +
                   kHeartbeatExpiry);
}

bool slowToStop(const Planning& p, const Pod& pod) {
  if (p.attempt.stage == Stage::Waiting || pod.hasStopped(p.status.attempt)) return false;
  const Time since = std::max(p.attempt.stop->time.value_or(Time()), p.seen.listeningSince);
  return p.reached(std::max(since + pod.saveGrace.value_or(0s) + pod.grace, p.seen.progress.savesUntil()) +
                   kTimeToCleanUp);
}

std::optional<Unfit> whyUnfit(const Planning& p, const Pod* pod, const std::map<Role, Bytes>& sharedMemory) {
  if (pod == nullptr) return Unfit::NotRunning;
  if (!pod->resident || pod->isOutdated) return Unfit::NoSupervisor;
  // Only a supervisor that gets no directive exits with its command.
  if (!pod->command && pod->exit && pod->exit->lastWords && pod->exit->unprompted && pod->exit->code != 0)
    return Unfit::NotHeard;
  if (!pod->running || pod->deleted() || pod->rejection) return Unfit::NotRunning;
  if (isDark(p, *pod)) return Unfit::NodeLost;
  if (isOnAvoidedNode(p.status.recovery, *pod)) return Unfit::NodeAvoided;
  const auto size = sharedMemory.find(pod->id.replica.role);
  if (size != sharedMemory.end() && size->second != pod->sharedMemory) return Unfit::SharedMemoryChanged;
  if (silent(p, *pod)) return Unfit::NotHeard;
  if (slowToStop(p, *pod)) return Unfit::NotStopped;
  return std::nullopt;
}

void keepNothing(Planning& p) {
  p.attempt.stop->podsStay.clear();
  p.attempt.stop->groupStays = false;
}

void fallBackToNewPods(Planning& p, const std::string& reason, const std::string& why) {
  keepNothing(p);
  const std::string message = fmt::format("All pods are replaced after attempt {}: {}", p.status.attempt, why);
  p.setCondition("RestartedInPlace", false, reason, message);
  p.warn("AllPodsReplaced", message);
}

bool changesNodes(const Stop& stop) {
  return stop.reason == StopReason::NodeForgiven || stop.reason == StopReason::NodeAvoided;
}

// A gang scheduler orders its queue by the age of each PodGroup, whose pods can be made anew.
bool keepsPlaceWithoutPods(const Planning& p) {
  return changesNodes(*p.attempt.stop) && p.attempt.pods.podGroup && p.attempt.pods.kueueQueue.empty();
}

bool kueueEndsTheGroup(const Planning& p) {
  return !p.attempt.pods.kueueQueue.empty() && std::ranges::any_of(p.seen.pods, [&](const auto& entry) {
    const auto& [id, pod] = entry;
    return id.replica.trains() && id.attempt >= p.status.groupAttempt() &&
           (pod.evictedByKueue || kueueTakesForFinished(pod));
  });
}

void dropUnfitPods(Planning& p) {
  Roster& podsStay = p.attempt.stop->podsStay;
  const auto sharedMemory = sharedMemorySizes(p.spec, p.status.recovery);
  std::set<std::pair<Unfit, Replica>> dropped;
  for (const auto& [replica, origin] : podsStay) {
    const auto unfit = whyUnfit(p, p.findPod(podAt(replica, origin)), sharedMemory);
    if (unfit) dropped.emplace(*unfit, replica);
  }
  if (dropped.empty()) return;
  for (const auto& [unfit, replica] : dropped) podsStay.erase(replica);

  const auto first = static_cast<std::size_t>(dropped.begin()->first);
  const std::string why =
      fmt::format("{} needs a new pod, because {}{}", dropped.begin()->second.name(), kUnfitMessages.at(first),
                  dropped.size() > 1 ? fmt::format(". So do {} more", dropped.size() - 1) : "");
  if ((!podsStay.empty() && podsStay.begin()->first.trains()) || hasReadySpare(p)) return p.tell("PodReplaced", why);
  fallBackToNewPods(p, kUnfitReasons.at(first), why);
  p.attempt.stop->groupStays = keepsPlaceWithoutPods(p);
}

// A lost pod's command may still run, and would find the kept pods at the addresses that it knows.
const Pod* unfencedTrainer(const Planning& p) {
  for (const auto& [id, pod] : p.seen.pods) {
    if (leftRunning(p, pod) && !canBeFenced(p, pod)) return &pod;
  }
  return nullptr;
}

}  // namespace

bool portLingers(const Spec& spec) { return spec.framework == Framework::XGBoost && spec.totalReplicas() > 1; }

void keepPods(Planning& p) {
  Stop& stop = *p.attempt.stop;
  stop.groupStays = keepsPlaceWithoutPods(p);
  const bool sameJobGoesOn = stop.reason == StopReason::Failure || changesNodes(stop);
  if (p.spec.recovery.restartMode != RestartMode::InPlace || !sameJobGoesOn) return;
  std::set<std::pair<Role, PodOrigin>> entries;
  for (const Member& member : observeGroup(p)) {
    PodOrigin origin{member.id.attempt, member.id.replacement};
    if (member.id.replica != member.replica) origin.slot = member.id.replica.index;
    stop.podsStay.emplace_hint(stop.podsStay.end(), member.replica, origin);
    entries.emplace(member.role(), origin);
  }
  stop.groupStays = true;
  if (entries.size() > kMaxRosterEntries)
    fallBackToNewPods(p, "TooManyReplacements", "they come from more attempts than the status can list");
}

void reviewKeptPods(Planning& p) {
  if (!p.attempt.groupStays()) return;
  if (p.spec.suspend || p.specEdited() || p.job.kueueQueue != p.attempt.pods.kueueQueue) return keepNothing(p);
  if (p.attempt.stop->podsStay.empty()) return;
  if (p.spec.recovery.restartMode != RestartMode::InPlace) return keepNothing(p);
  if (kueueEndsTheGroup(p))
    return fallBackToNewPods(p, "Requeued", "Kueue evicted the job, or admits no replacement for a pod that exited 0");
  if (portLingers(p.spec))
    return fallBackToNewPods(p, "PortLingers", "XGBoost's tracker cannot open its port again for a minute");
  if (const Pod* lost = unfencedTrainer(p))
    return fallBackToNewPods(p, "PodGivenUp", "nothing has confirmed that pod " + lost->name + " has stopped");
  dropUnfitPods(p);
}

void reviewKeptPodsForRestart(Planning& p, const Failure& failure, Duration backOff) {
  if (!p.attempt.stop->groupStays) return;
  if (keptPodsMayBeToBlame(p.status, failure)) {
    fallBackToNewPods(p, "DiedBeforeFirstStep", "it failed before its first step, which the old pods may have caused");
  } else if (backOff > kLongestIdleBackOff) {
    fallBackToNewPods(p, "LongBackOff", "they would stand idle for " + formatDuration(backOff));
  }
}

bool stays(const Planning& p, const PodId& id) {
  if (!p.attempt.stop || p.status.finished()) return false;
  const Roster& podsStay = p.attempt.stop->podsStay;
  const auto found = podsStay.find(replicaOf(p.status, id));
  return found != podsStay.end() && podAt(found->first, found->second) == id;
}

}  // namespace trainingjob
