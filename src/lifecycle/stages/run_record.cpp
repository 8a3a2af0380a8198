#include "lifecycle/stages/run_record.h"

#include <fmt/core.h>

#include "lifecycle/policy/deadlocks.h"
#include "lifecycle/policy/stalls.h"
#include "lifecycle/status/stack_requests.h"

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
  if (progress.advanced() || savedAnother) return true;
  return progress.step() > 0 && (!checkpoint || progress.step() > checkpoint->step);
}

void recordPauses(Planning& p, const Group& group) {
  const Stillness still(p, group);
  p.next.progress.longestWait = longestWaitOf(p, still);
  const Stall stall = stallOf(p, still);
  if (stall == Stall::None || !gatherStacks(p, group) || stall != Stall::Deadlock) return;
  const StackRecord stacks = compareStacks(p, group).record;
  if (!repeatsLastStall(p, stacks)) return;
  p.nextRecords.recovery.stallsCareful = true;
  p.warn("StallsCareful",
         fmt::format("The job stands still at the same place as in attempt {}, which may be a healthy pause. "
                     "From now on its stalls are judged as under Careful: {}",
                     p.status.lastStall->attempt, stacks.summary));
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
  if (p.attempt.isIn<stage::Running>()) recordPauses(p, group);
}

}  // namespace trainingjob
