#include "lifecycle/policy/advance.h"

#include "checkpoints/series.h"

namespace trainingjob {
namespace {

// A slow crash loop looks like unproven progress, so only this many count.
constexpr int kMaxUnproven = 20;

Advance unprovenAdvance(const Status& status) {
  return status.records.recovery.unprovenAdvances < kMaxUnproven ? Advance::Unproven : Advance::None;
}

Advance advanceBySave(const Status& status, const Checkpoint& saved) {
  const Run& run = status.records.attempt.run;
  if (saved.attempt != status.attempt) return Advance::None;
  const auto& furthest = status.records.recovery.furthestCheckpoint;
  const auto toFurthest = furthest ? compareSaved(saved, *furthest) : std::partial_ordering::greater;
  // The job had that one before, and lost it or went back from it.
  if (!std::is_gt(toFurthest) && saved.path == furthest->path && saved.path != run.resumeFrom) return Advance::None;
  // The script may count from zero in each attempt, or have rolled back.
  if (std::is_lteq(toFurthest) ||
      std::is_lteq(compareCheckpoints({saved.path, saved.step}, {run.resumeFrom, run.resumeStep})))
    return run.trained ? unprovenAdvance(status) : Advance::None;
  // With no step to go by, writing the same file again at once may be all that a crash loop does.
  const bool rewrittenAtOnce =
      !saved.step && saved.path == run.resumeFrom && saved.time - run.runningTime.value_or(saved.time) < kLongestOutage;
  return rewrittenAtOnce ? Advance::None : Advance::NewerCheckpoint;
}

}  // namespace

Advance advanceOf(const Status& status, Time endedAt) {
  const Run& run = status.records.attempt.run;
  if (status.checkpoint) return advanceBySave(status, *status.checkpoint);
  if (const auto highest = status.progress.highestStep)
    return *highest > run.highestStepBefore.value_or(0) ? Advance::HigherStep : Advance::None;
  return run.runningTime && endedAt - *run.runningTime >= kLongRun ? unprovenAdvance(status) : Advance::None;
}

const std::optional<Checkpoint>& furthestCheckpointOf(const Status& status) {
  const auto &newest = status.checkpoint, &furthest = status.records.recovery.furthestCheckpoint;
  return !newest || (furthest && std::is_lteq(compareSaved(*newest, *furthest))) ? furthest : newest;
}

Advance advanceOfReplica(const Status& status, Replica replica, const Replacement& last, Time now) {
  const bool ranLong = last.count > 0 && now - last.time >= kLongRun;
  if (!replica.trains()) return ranLong ? Advance::Unproven : Advance::None;
  if (last.count == 0) return advanceOf(status, now);
  if (const auto& saved = status.checkpoint) return saved->time > last.time ? Advance::NewerCheckpoint : Advance::None;
  // The others' steps say nothing of this replica.
  return ranLong && last.count <= kMaxUnproven ? Advance::Unproven : Advance::None;
}

}  // namespace trainingjob
