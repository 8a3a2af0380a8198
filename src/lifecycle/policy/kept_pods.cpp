#include "lifecycle/policy/kept_pods.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/policy/node_bans.h"
#include "lifecycle/policy/shared_memory.h"
#include "lifecycle/policy/standbys.h"

namespace trainingjob {
namespace {

// Through a longer back-off, the pods would hold their GPUs for more than new ones take to start.
constexpr Duration kLongestIdleBackOff = 30s;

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

bool silent(const Situation& s, const Pod& pod) {
  const Time expectedSince = s.attempt.run.runningTime.value_or(s.attempt.stop()->time);
  return s.reached(std::max(commandHeardAt(pod).value_or(expectedSince), s.seen.listeningSince) + kHeartbeatExpiry);
}

bool slowToStop(const Situation& s, const Pod& pod) {
  if (s.attempt.isIn<stage::Waiting>() || hasStopped(s, pod)) return false;
  const Time since = std::max(s.attempt.stop()->time, s.seen.listeningSince);
  return s.reached(std::max(since + pod.saveGrace.value_or(0s) + pod.grace, s.seen.progress.savesUntil()) +
                   kLongestOutage);
}

std::optional<Unfit> whyUnfit(const Situation& s, const Pod* pod, const std::map<Role, Bytes>& sharedMemory) {
  if (pod == nullptr) return Unfit::NotRunning;
  if (!pod->supervised) return Unfit::NoSupervisor;
  if (failedUndirected(*pod)) return Unfit::NotHeard;
  if (!pod->running || pod->deleted() || pod->rejection) return Unfit::NotRunning;
  if (isOffline(s, *pod)) return Unfit::NodeLost;
  if (isOnAvoidedNode(s.records.recovery, *pod)) return Unfit::NodeAvoided;
  const auto size = sharedMemory.find(pod->id.replica.role);
  if (size != sharedMemory.end() && size->second != pod->sharedMemory) return Unfit::SharedMemoryChanged;
  if (silent(s, *pod)) return Unfit::NotHeard;
  if (slowToStop(s, *pod)) return Unfit::NotStopped;
  return std::nullopt;
}

KeptPods newPodsBecause(const Situation& s, const std::string& reason, const std::string& why) {
  return {.why = Explanation{reason, fmt::format("All pods are replaced after attempt {}: {}", s.status.attempt, why)},
          .allAreReplaced = true};
}

bool changesNodes(StopReason reason) { return reason == StopReason::NodeForgiven || reason == StopReason::NodeAvoided; }

// A gang scheduler orders its queue by the age of each PodGroup, whose pods can be made anew.
bool keepsPlaceWithoutPods(const Situation& s, StopReason reason) {
  return changesNodes(reason) && s.attempt.pods.podGroup && s.attempt.pods.kueueQueue.empty();
}

bool kueueEndsTheGroup(const Situation& s) {
  return !s.attempt.pods.kueueQueue.empty() && std::ranges::any_of(s.seen.pods, [&](const auto& entry) {
    const auto& [id, pod] = entry;
    return id.replica.trains() && id.attempt >= s.status.groupAttempt() &&
           (pod.evictedByKueue || kueueTakesForFinished(pod));
  });
}

std::optional<KeptPods> withoutUnfitPods(const Situation& s) {
  const Roster& podsStay = s.attempt.stop()->podsStay;
  const auto sharedMemory = sharedMemorySizes(s.spec, s.records.recovery);
  std::set<std::pair<Unfit, Replica>> dropped;
  for (const auto& [replica, origin] : podsStay) {
    const auto unfit = whyUnfit(s, s.findPod(podAt(replica, origin)), sharedMemory);
    if (unfit) dropped.emplace(*unfit, replica);
  }
  if (dropped.empty()) return std::nullopt;
  Roster fit = podsStay;
  for (const auto& [unfit, replica] : dropped) fit.erase(replica);

  const auto first = static_cast<std::size_t>(dropped.begin()->first);
  const std::string why =
      fmt::format("{} needs a new pod, because {}{}", dropped.begin()->second.name(), kUnfitMessages.at(first),
                  dropped.size() > 1 ? fmt::format(". So do {} more", dropped.size() - 1) : "");
  if ((!fit.empty() && fit.begin()->first.trains()) || hasSpareForARank(s))
    return KeptPods{std::move(fit), true, Explanation{kUnfitReasons.at(first), why}};
  KeptPods none = newPodsBecause(s, kUnfitReasons.at(first), why);
  none.group = keepsPlaceWithoutPods(s, s.attempt.stop()->reason);
  return none;
}

// A lost pod's command may still run, and would find the kept pods at the addresses that it knows.
const Pod* unfencedTrainer(const Situation& s) {
  for (const auto& [id, pod] : s.seen.pods) {
    if (leftRunning(s, pod) && !canBeFenced(s, pod)) return &pod;
  }
  return nullptr;
}

}  // namespace

bool portLingers(const Spec& spec) { return spec.framework == Framework::XGBoost && spec.totalReplicas() > 1; }

KeptPods podsToKeep(const Situation& s, StopReason reason) {
  const bool sameJobGoesOn = reason == StopReason::Failure || changesNodes(reason);
  const auto isSupervised = [](const auto& entry) { return entry.second.supervised; };
  if (s.spec.recovery.restartMode != RestartMode::InPlace || !sameJobGoesOn ||
      std::ranges::none_of(s.seen.pods, isSupervised))
    return {.group = keepsPlaceWithoutPods(s, reason)};
  KeptPods kept{.group = true};
  std::set<std::pair<Role, PodOrigin>> entries;
  for (const Member& member : observeGroup(s)) {
    PodOrigin origin{member.id.attempt, member.id.replacement};
    if (member.id.replica != member.replica) origin.slot = member.id.replica.index;
    kept.pods.emplace_hint(kept.pods.end(), member.replica, origin);
    entries.emplace(member.role(), origin);
  }
  if (entries.size() <= kMaxRosterEntries) return kept;
  return newPodsBecause(s, "TooManyReplacements", "they come from more attempts than the status can list");
}

std::optional<KeptPods> reviewKeptPods(const Situation& s) {
  if (!s.attempt.groupStays()) return std::nullopt;
  if (s.spec.suspend || s.specEdited() || s.job.kueueQueue != s.attempt.pods.kueueQueue) return KeptPods{};
  if (s.attempt.stop()->podsStay.empty()) return std::nullopt;
  if (s.spec.recovery.restartMode != RestartMode::InPlace) return KeptPods{};
  if (kueueEndsTheGroup(s))
    return newPodsBecause(s, "Requeued", "Kueue evicted the job, or admits no replacement for a pod that exited 0");
  if (portLingers(s.spec))
    return newPodsBecause(s, "PortLingers", "XGBoost's tracker cannot open its port again for a minute");
  if (const Pod* lost = unfencedTrainer(s))
    return newPodsBecause(s, "PodGivenUp", "nothing has confirmed that pod " + lost->name + " has stopped");
  return withoutUnfitPods(s);
}

std::optional<KeptPods> reviewKeptPodsForRestart(const Situation& s, const RestartVerdict& restart) {
  if (!s.attempt.groupStays()) return std::nullopt;
  if (restart.needsNewPods)
    return newPodsBecause(s, "DiedBeforeFirstStep", "it failed before its first step, which new pods may mend");
  if (restart.isLastAllowed && !s.attempt.stop()->podsStay.empty())
    return newPodsBecause(s, "LastRestart", "maxRestarts would allow no other try, if the old pods proved spoilt");
  if (restart.delay <= kLongestIdleBackOff) return std::nullopt;
  return newPodsBecause(s, "LongBackOff", "they would stand idle for " + formatDuration(restart.delay));
}

bool stays(const Situation& s, const PodId& id) {
  if (s.attempt.stop() == nullptr || s.status.finished()) return false;
  const Roster& podsStay = s.attempt.stop()->podsStay;
  const auto found = podsStay.find(replicaOf(s.status, id));
  return found != podsStay.end() && podAt(found->first, found->second) == id;
}

}  // namespace trainingjob
