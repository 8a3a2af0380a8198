#include "lifecycle/stages/save_record.h"

#include <fmt/core.h>

#include "base/paths.h"
#include "base/text.h"
#include "checkpoints/choice.h"
#include "checkpoints/series.h"
#include "lifecycle/stages/first_scan.h"
#include "lifecycle/stages/history.h"

namespace trainingjob {
namespace {

// What the chief's supervisor could not report, and left in its termination message.
const UnreportedSaves* unreportedSaves(const Exit* exit) {
  return exit != nullptr && exit->exitReport ? exit->exitReport->unreported.get() : nullptr;
}

void offer(Status& status, const Checkpoint& checkpoint) {
  // A running script is still told that its save was stored, and its numbers may yet recover.
  const bool isOver = !status.records.attempt.active() || status.finished();
  if (isOver && followsDivergence(checkpoint, status.records.recovery.divergences)) return;
  if (!supersedes(checkpoint, status.checkpoint)) return;
  status.records.saves.guessed = false;
  // One that was saved over is no longer there to fall back to.
  if (status.checkpoint && !isSamePath(status.checkpoint->path, checkpoint.path))
    status.previousCheckpoint = status.checkpoint;
  status.checkpoint = checkpoint;
}

void recordReported(Planning& p) {
  const auto& saves = p.seen.progress.checkpoints();
  for (std::size_t i = saves.size() - std::min<std::size_t>(saves.size(), 2); i < saves.size(); ++i)
    offer(p.next, saves[i]);
  if (!p.spec.checkpoint.canBeScanned()) return;
  for (const Checkpoint& checkpoint : p.seen.progress.reportedByScript())
    addReported(p.nextRecords.saves.reported, checkpoint);
}

void recordLastSave(Planning& p, const Exit& exit, Checkpoint checkpoint) {
  const auto& reported = p.records.saves.reported;
  if (checkpoint.attempt != p.status.attempt || !mayBeSaveOf(p.spec, checkpoint.path)) return;
  if (!reported.empty() && !isLikeAny(checkpoint.path, reported)) return;
  checkpoint.time = exit.seenAt;
  offer(p.next, asReported(std::move(checkpoint), reported));
}

void watchStorage(Planning& p) {
  const std::string& trouble = p.seen.progress.storage().trouble;
  if (!trouble.empty() && !p.status.finished()) {
    if (p.setCondition("StorageUnresponsive", true, "NoAnswer", trouble)) p.warn("StorageUnresponsive", trouble);
  } else if (p.seen.progress.storage().heardSince && !p.attempt.run.awaitsScan()) {
    p.clearCondition("StorageUnresponsive", "Answering", "The checkpoint directory answers again");
  }
}

void watchFirstSteps(Planning& p) {
  constexpr std::int64_t kSmallestGap = 10;
  const Run& run = p.attempt.run;
  const auto& first = p.seen.progress.firstAdvance();
  const auto given = run.resumeStep ? run.resumeStep : stepNamedIn(run.resumeFrom);
  // A bar shows 0 before it jumps to the step that was loaded.
  if (!first || !given || first->to >= *given) return;
  if (first->from > std::min(*given / 2, *given - kSmallestGap)) return;
  const Condition* known = p.status.condition("CheckpointWarning");
  const bool isTold = known != nullptr && known->status == "True" && known->reason == "CountsFromStart";
  if (isTold || !countsSteps(run.resumeFrom)) return;
  forgetUnsavedSteps(p);
  warnOfSaves(
      p, "CountsFromStart",
      fmt::format("Attempt {} was given {}, of step {}, but counts from {}; unless only its counter starts again, the "
                  "script does not load $TRAINING_RESUME_FROM, and will overwrite its saves",
                  p.status.attempt, run.resumeFrom, *given, first->from));
}

}  // namespace

void recordSaves(Planning& p) {
  if (p.seen.progress.attempt() != p.status.attempt) return;
  const Pod* chief = p.findPod(currentPodOf(p.status, p.spec.chief()));
  const Exit* exit = exitOfChief(p);
  const UnreportedSaves* unreported = unreportedSaves(exit);
  const Progress::Storage& storage = p.seen.progress.storage();
  p.nextRecords.saves.chiefHeard |=
      chief != nullptr && chief->supervised && storage.heardSince &&
      (chief->saveGrace || isInBucket(p.spec.checkpoint.dir) || (p.status.checkpoint && p.status.checkpoint->stamp));

  if (storage.scanResult) takeScan(p, *storage.scanResult);
  if (unreported != nullptr && unreported->scanResult) takeScan(p, *unreported->scanResult);
  if (!p.attempt.run.awaitsScan() && !p.status.finished())
    p.nextRecords.saves.writerFinished |=
        storage.writerFinished || (unreported != nullptr && unreported->writerFinished);
  watchStorage(p);
  watchFirstSteps(p);
  // The verdict on the attempt has been given, and may have chosen another checkpoint on purpose.
  if (p.attempt.isIn<stage::Waiting>() && p.records.recovery.fallingBack) return;
  recordReported(p);
  if (unreported != nullptr && unreported->checkpoint) recordLastSave(p, *exit, *unreported->checkpoint);
}

void warnOfSaves(Planning& p, const std::string& reason, const std::string& message) {
  p.setCondition("CheckpointWarning", true, reason, message);
  p.warn(reason, message);
}

}  // namespace trainingjob
