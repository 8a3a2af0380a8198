#include "lifecycle/stages/run_record.h"

#include "lifecycle/policy/deadlocks.h"

namespace trainingjob {
namespace {

// A script may announce the step that it resumes from before it has loaded it.
bool hasTrained(const Situation& s) {
  const Progress& progress = s.seen.progress;
  const auto& checkpoint = s.status.checkpoint;
  // It may also save again what it has loaded.
  const bool savedAnother =
      checkpoint && checkpoint->attempt == s.status.attempt &&
      (checkpoint->path != s.attempt.run.resumeFrom || checkpoint->step != s.attempt.run.resumeStep);
  const bool showsOnlyLosses = !progress.step() && progress.hasNumbers() && progress.lastMove();
  if (progress.advanced() || savedAnother || showsOnlyLosses) return true;
  return progress.step() > 0 && (!checkpoint || progress.step() > checkpoint->step);
}

}  // namespace

void recordTraining(Planning& p) {
  const Progress& progress = p.seen.progress;
  // The verdict on the attempt has been given, and may have chosen another checkpoint on purpose.
  if (progress.attempt() != p.status.attempt || (p.attempt.isIn<stage::Waiting>() && p.records.recovery.fallingBack))
    return;
  Run& run = p.nextAttempt.run;
  run.moved |= progress.lastMove().has_value();
  if (!run.firstStepTime && progress.firstStepTime()) run.firstStepTime = wholeSeconds(*progress.firstStepTime());
  if (progress.trail().first)
    run.trail = {run.trail.first ? run.trail.first : progress.trail().first, progress.trail().stride};
  if (!hasTrained(p)) return;
  run.trained = true;
  p.nextRecords.recovery.fallingBack = false;
}

void recordSuccesses(Planning& p, const Group& group) {
  for (const Member& member : group) {
    const bool isUnjudgedChief = &member == &group.front() && !p.attempt.isIn<stage::Completing>();
    if (member.state == ReplicaState::Succeeded && !isUnjudgedChief)
      p.nextAttempt.run.succeeded[member.role()].insert(member.replica.index);
  }
}

void recordRun(Planning& p, const Group& group) {
  recordSuccesses(p, group);
  if (p.attempt.isIn<stage::Running>()) p.next.progress.longestWait = longestWaitOf(p, Stillness(p, group));
}

void recordStall(Planning& p, const StackRecord& stall, bool mayBeHealthy) {
  constexpr std::size_t kMaxPlacesKept = 16;
  RecoveryState& recovery = p.nextRecords.recovery;
  recovery.stallsAtTheEnd = hasTakenLastStep(p.status) ? recovery.stallsAtTheEnd + 1 : 0;
  p.next.lastStall = stall;
  if (!mayBeHealthy || stall.place.empty()) return;
  auto& places = recovery.stallsByPlace;
  if (places.size() >= kMaxPlacesKept && !places.contains(stall.place))
    places.erase(std::ranges::min_element(places, {}, [](const auto& entry) { return entry.second; }));
  ++places[stall.place];
}

}  // namespace trainingjob
