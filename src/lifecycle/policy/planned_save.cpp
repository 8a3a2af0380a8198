#include "lifecycle/policy/planned_save.h"

#include <algorithm>

#include "lifecycle/observe/group.h"
#include "lifecycle/observe/lost_nodes.h"

namespace trainingjob {
namespace {

Group ranksThatTrain(const Situation& s) {
  Group ranks = observeGroup(s);
  std::erase_if(ranks, [](const Member& m) { return !m.trains() || m.state == ReplicaState::Succeeded; });
  return ranks;
}

// A pod that is being deleted still counts.
bool stillTrains(const Member& member) {
  return member.pod != nullptr && member.pod->running && !member.pod->gone && member.exit == nullptr;
}

const Vitals& lastVitalsOf(const Situation& s, const Member& member) {
  static const Vitals unheard;
  const auto* heard = s.seen.progress.heartbeatOf(member.replica);
  return heard != nullptr ? heard->vitals : unheard;
}

bool isPastItsGrace(const Situation& s, const Member& member) {
  const Pod& pod = *member.pod;
  if (!pod.graceEnd) return false;
  // A kubelet cuts the grace of a pod that has ended to nothing, while the others may still be saving.
  if (stillTrains(member)) return s.reached(graceEndOf(s, pod));
  return s.reached(pod.disturbedAt.value_or(*pod.graceEnd) + pod.grace) &&
         (!pod.graceStretches || s.reached(s.seen.progress.savesUntil()));
}

bool saveTimeIsUp(const Situation& s, const Group& ranks, const stage::Saving& saving) {
  return s.reached(saving.signalTime.value_or(saving.stop.time) + s.spec.checkpoint.saveGrace) ||
         std::ranges::any_of(ranks, [&](const Member& m) {
           if (m.pod == nullptr) return true;
           return isUnreachable(s, *m.pod) || isPastItsGrace(s, m);
         });
}

bool allArePrepared(const Situation& s, const Group& ranks) {
  return std::ranges::all_of(ranks, [&](const Member& m) {
    const auto step = lastVitalsOf(s, m).saveStep;
    if (!stillTrains(m)) return true;
    return step ? step != SaveStep::Preparing : s.reached(s.attempt.stop()->time + kTimeToAnswer + kClockSkew);
  });
}

bool savedSince(const Situation& s, Time time) {
  const auto& saved = s.status.checkpoint;
  // The storage's clock may be ahead, and a report may be late.
  return saved && saved->attempt == s.status.attempt && saved->time >= wholeSeconds(time) &&
         (saved->stamp ? saved->stamp->modified : saved->time) >= time;
}

bool allHaveEnded(const Situation& s, const Group& ranks) {
  return std::ranges::all_of(
      ranks, [&](const Member& m) { return !stillTrains(m) || lastVitalsOf(s, m).saveStep == SaveStep::Ended; });
}

}  // namespace

bool canAskForSave(const Situation& s) {
  const Group ranks = ranksThatTrain(s);
  const auto takesPart = [&](const Member& m) {
    return stillTrains(m) && m.pod->supervised && !isUnreachable(s, *m.pod) &&
           s.seen.progress.heartbeatOf(m.replica) != nullptr;
  };
  const auto handles = [&](const Member& m) { return lastVitalsOf(s, m).handlesSaveSignal; };
  return std::ranges::all_of(ranks, takesPart) && std::ranges::any_of(ranks, handles);
}

bool savesFirst(const Situation& s, StopReason reason) {
  const bool preempted = reason == StopReason::Failure && s.status.failures.back().cause == Cause::Preempted;
  const bool isPlanned = preempted || reason == StopReason::Suspended || reason == StopReason::Resized;
  return s.attempt.isIn<stage::Running>() && isPlanned && canAskForSave(s);
}

SaveProgress progressOf(const Situation& s, const stage::Saving& saving) {
  // The pods of another spec cannot be judged by this one.
  if (s.specEdited()) return SaveProgress::Done;
  const Group ranks = ranksThatTrain(s);
  if (std::ranges::any_of(ranks, [](const Member& m) { return m.pod != nullptr && !m.pod->supervised; }))
    return SaveProgress::Done;
  if (saving.signalTime && (savedSince(s, *saving.signalTime) || allHaveEnded(s, ranks))) return SaveProgress::Done;
  if (saveTimeIsUp(s, ranks, saving)) return SaveProgress::TimeIsUp;
  return !saving.signalTime && allArePrepared(s, ranks) ? SaveProgress::SignalIsDue : SaveProgress::UnderWay;
}

}  // namespace trainingjob
