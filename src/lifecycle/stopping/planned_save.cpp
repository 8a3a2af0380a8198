#include "lifecycle/stopping/planned_save.h"

#include <fmt/format.h>

#include <algorithm>

#include "lifecycle/group.h"

namespace trainingjob {
namespace {

constexpr Duration kTimeToPrepare = 3s;

Group ranksThatTrain(const Planning& p) {
  Group ranks = observeGroup(p);
  std::erase_if(ranks, [](const Member& m) { return !m.trains() || m.state == ReplicaState::Succeeded; });
  return ranks;
}

// A pod that is being deleted still counts.
bool stillTrains(const Member& member) {
  return member.pod != nullptr && member.pod->running && !member.pod->gone && member.exit == nullptr;
}

const Vitals& lastVitalsOf(const Planning& p, const Member& member) {
  static const Vitals unheard;
  const auto* heard = p.seen.progress.heartbeatOf(member.replica);
  return heard != nullptr ? heard->vitals : unheard;
}

bool isPastItsGrace(const Planning& p, const Member& member) {
  const Pod& pod = *member.pod;
  if (!pod.graceEnd) return false;
  // A kubelet cuts the grace of a pod that has ended to nothing, while the others may still be saving.
  if (stillTrains(member)) return p.reached(graceEndOf(p, pod));
  return p.reached(pod.disturbedAt.value_or(*pod.graceEnd) + pod.grace) &&
         (!pod.graceStretches || p.reached(p.seen.progress.savesUntil()));
}

bool saveTimeIsUp(const Planning& p, const Group& ranks) {
  const Stop& stop = *p.attempt.stop;
  return p.reached(stop.save->signalTime.value_or(stop.time.value_or(Time())) + p.spec.checkpoint.saveGrace) ||
         std::ranges::any_of(ranks, [&](const Member& m) {
           if (m.pod == nullptr) return true;
           return m.pod->unreachableSince || isPastItsGrace(p, m);
         });
}

bool allArePrepared(const Planning& p, const Group& ranks) {
  return std::ranges::all_of(ranks, [&](const Member& m) {
    const auto step = lastVitalsOf(p, m).saveStep;
    if (!stillTrains(m)) return true;
    return step ? step != SaveStep::Preparing : p.reached(p.attempt.stop->time.value_or(Time()) + kTimeToPrepare);
  });
}

bool savedSince(const Planning& p, Time time) {
  const auto& saved = p.status.checkpoint;
  // The storage's clock may be ahead, and a report may be late.
  return saved && saved->attempt == p.status.attempt && saved->time >= wholeSeconds(time) &&
         (saved->stamp ? saved->stamp->modified : saved->time) >= time;
}

bool allHaveEnded(const Planning& p, const Group& ranks) {
  return std::ranges::all_of(
      ranks, [&](const Member& m) { return !stillTrains(m) || lastVitalsOf(p, m).saveStep == SaveStep::Ended; });
}

bool takeSaveFurther(Planning& p) {
  // The pods of another spec cannot be judged by this one.
  if (p.specEdited()) return false;
  const Group ranks = ranksThatTrain(p);
  std::optional<Time>& signalTime = p.attempt.stop->save->signalTime;
  if (signalTime && (savedSince(p, *signalTime) || allHaveEnded(p, ranks))) return false;
  if (saveTimeIsUp(p, ranks)) {
    p.warn("SaveNotFinished",
           "No save was whole in time. If the script needs over 30 s before it writes into checkpoint.dir, set the "
           "template's terminationGracePeriodSeconds. If it writes for long, raise checkpoint.saveGraceSeconds too");
    return false;
  }
  if (signalTime || !allArePrepared(p, ranks)) return true;
  signalTime = p.now;
  if (p.attempt.failed()) p.status.recovery.plannedStops = p.status.recovery.plannedStops.value_or(0) + 1;
  p.tell("SaveRequested", fmt::format("Every rank gets {}, to save before attempt {} stops",
                                      nameOf(p.spec.checkpoint.saveSignal()), p.status.attempt));
  return true;
}

}  // namespace

bool canAskForSave(const Planning& p) {
  const Group ranks = ranksThatTrain(p);
  const auto takesPart = [&](const Member& m) {
    return stillTrains(m) && !m.pod->unreachableSince && lastVitalsOf(p, m).handlesSaveSignal.has_value();
  };
  const auto handles = [&](const Member& m) { return lastVitalsOf(p, m).handlesSaveSignal == true; };
  return std::ranges::all_of(ranks, takesPart) && std::ranges::any_of(ranks, handles);
}

void planSave(Planning& p) {
  const StopReason reason = p.attempt.stop->reason;
  const bool preempted = p.attempt.failed() && p.status.failures.back().cause == Cause::Preempted;
  const bool isPlanned = preempted || reason == StopReason::Suspended || reason == StopReason::Resized;
  if (p.attempt.stage == Stage::Running && isPlanned && canAskForSave(p)) p.attempt.stop->save = PlannedSave{};
}

bool awaitPlannedSave(Planning& p) {
  if (!p.attempt.awaitsSave()) return false;
  if (takeSaveFurther(p)) return true;
  p.attempt.stop->save.reset();
  // The limits on the rest of the stop count from here.
  p.attempt.stop->time = p.now;
  return false;
}

}  // namespace trainingjob
