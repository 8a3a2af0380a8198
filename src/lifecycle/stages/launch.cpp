#include "lifecycle/stages/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lifecycle/observe/lost_nodes.h"
#include "lifecycle/policy/queueing.h"
#include "lifecycle/policy/shared_memory.h"
#include "lifecycle/stages/first_scan.h"
#include "lifecycle/stages/history.h"
#include "lifecycle/stages/size_record.h"
#include "lifecycle/stages/standbys.h"

namespace trainingjob {
namespace {

// A job that was deleted and applied again shares its checkpoints, which the old pods may still be writing.
bool awaitsPredecessor(Planning& p) {
  if (p.seen.predecessors.createsInFlight) return true;
  const Pod* lost = nullptr;
  for (const Pods* pods : p.seen.predecessors.pods) {
    for (const auto& [id, pod] : *pods) {
      if (!pod.holdsCompute()) continue;
      if (!overdue(p, pod)) return true;
      lost = &pod;
    }
  }
  if (lost != nullptr) p.result.events.push_back(givenUp(lost->name, lost->node));
  return false;
}

AttemptPods podsOfNextAttempt(const Planning& p, const Stop& stop) {
  const AttemptPods& last = p.attempt.pods;
  AttemptPods next{.specFingerprint = p.spec.fingerprint,
                   .specAccepted = last.specAccepted && !p.specEdited(),
                   .takenOver = p.specEdited() ? ByRole<bool>() : last.takenOver,
                   .kept = stop.podsStay,
                   .kueueQueue = stop.groupStays ? last.kueueQueue : p.job.kueueQueue,
                   .gpus = p.spec.totalGpus()};
  if (p.spec.scheduling.gang != Gang::None) next.podGroup = p.spec.scheduling.gang;
  if (stop.groupStays) next.groupSince = p.status.groupAttempt();
  return next;
}

void announce(Planning& p) {
  const std::size_t kept = p.attempt.pods.kept.size();
  const std::string& resumeFrom = p.attempt.run.resumeFrom;
  const std::string message = fmt::format("Attempt {} starts {} replicas{}{}", p.status.attempt, p.spec.totalReplicas(),
                                          resumeFrom.empty() ? "" : " from " + resumeFrom,
                                          kept == 0 ? "" : fmt::format(", {} of them in the pods that they had", kept));
  p.tell("AttemptStarted", message);
  if (kept > 0) p.setCondition("RestartedInPlace", true, "PodsKept", message);
}

// The replicas whose new pod must wait for an old one.
struct Obstruction {
  bool all = false;
  std::set<Replica> replicas;
};

Obstruction findObstruction(const Planning& p) {
  Obstruction obstruction;
  for (const auto& [id, pod] : p.seen.pods) {
    if (isIdle(p, pod)) continue;
    const PodId current = currentPodOf(p.status, replicaOf(p.status, id));
    if (id == current || id.attempt > p.status.attempt) continue;
    const bool sameHostName = id.attempt == current.attempt && id.replica == current.replica;
    const bool sameGroup = sameHostName || id.attempt >= p.status.groupAttempt();
    obstruction.all |= !sameHostName && (pod.holdsCompute() || pod.gone) && live(p, pod);
    // Kueue would delete the new pod as one too many.
    if ((sameHostName && live(p, pod)) || (sameGroup && pod.holdsQuota())) obstruction.replicas.insert(id.replica);
  }
  return obstruction;
}

}  // namespace

void startAttemptWhenDue(Planning& p) {
  if (p.spec.suspend && p.attempt.stop() != nullptr) p.nextAttempt.stop()->nextStartTime.reset();
  const Stop stop = p.attempt.stop() != nullptr ? *p.attempt.stop() : Stop{};
  const bool due = !p.spec.suspend && (!stop.nextStartTime || p.isDue(*stop.nextStartTime)) &&
                   (!p.attempt.pods.podGroup || stop.groupStays) && (p.status.attempt > 0 || !awaitsPredecessor(p));
  recordAttempt(p);
  // Pods that stay hold their nodes through the back-off.
  if (due || stop.podsStay.empty()) closeGoodputAccount(p);
  if (!takeNextSize(p) || !due) return;

  Run run = prepareRun(p);
  if (p.status.finished()) return;
  run.highestStepBefore = p.status.progress.highestStep;
  p.clearCondition("Stalled", "Restarted", "A new attempt has started");
  p.nextAttempt = {.stage = stage::Provisioning{}, .pods = podsOfNextAttempt(p, stop), .run = std::move(run)};
  ++p.next.attempt;
  if (stop.groupStays) promoteSpares(p);
  p.next.sharedMemory = sharedMemorySizes(p.spec, p.records.recovery);
  announce(p);
  const Group group = observeGroup(p);
  createMissingPods(p, group);
  noteStarts(p, group);
}

void createMissingPods(Planning& p, const Group& group) {
  const Obstruction obstruction = findObstruction(p);
  if (obstruction.all) return;
  const bool onlookersWait = awaitsAdmission(p, group);
  bool allCreated = true;
  for (const Member& member : group) {
    const bool missing = member.state == ReplicaState::Uncreated;
    bool due = member.trains() || !onlookersWait;
    if (p.attempt.timesReplaced(member.replica) == 0) {
      allCreated &= !missing;
    } else if (auto& createAt = p.nextAttempt.pods.replacements.at(member.name()).createAt; missing) {
      due = p.isDue(*createAt);
    } else {
      createAt.reset();
    }
    if (missing && due && !obstruction.replicas.contains(member.replica)) p.result.replicas.create.push_back(member.id);
  }
  if (allCreated) p.nextAttempt.pods.allCreated = p.nextAttempt.pods.specAccepted = true;
}

void noteStarts(Planning& p, const Group& group) {
  const auto placed = [](const Member& member) { return member.pod != nullptr && !member.pod->node.empty(); };
  const auto started = [](const Member& member) { return member.state > ReplicaState::Starting || !member.trains(); };
  auto& placedTime = p.nextAttempt.pods.placedTime;
  auto& runningTime = p.nextAttempt.run.runningTime;
  if (!placedTime && std::ranges::any_of(group, placed)) placedTime = wholeSeconds(p.now);
  if (!runningTime && !p.attempt.run.awaitsScan() && std::ranges::all_of(group, started))
    runningTime = wholeSeconds(p.now);
  if (!runningTime) return;
  p.nextRecords.recovery.placementTries = p.nextRecords.recovery.slowPeerExcuses = 0;
  p.nextAttempt.stage = stage::Running{};
}

}  // namespace trainingjob
