#include "lifecycle/stages/first_scan.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/paths.h"
#include "base/text.h"
#include "checkpoints/choice.h"
#include "checkpoints/series.h"
#include "lifecycle/policy/advance.h"
#include "lifecycle/policy/existing_saves.h"
#include "lifecycle/stages/history.h"
#include "lifecycle/stages/save_record.h"
#include "lifecycle/stages/verdicts.h"

namespace trainingjob {
namespace {

void dropMovedCheckpoints(Planning& p) {
  const std::string& directory = p.spec.checkpoint.dir;
  if (!p.status.checkpoint || directory.empty() || liesUnder(p.status.checkpoint->path, directory)) return;
  const std::string& before = p.records.saves.directory;
  const bool isInWorkingFolder =
      p.status.checkpoint->stamp && (before.empty() || !liesUnder(p.status.checkpoint->path, before));
  if (isInWorkingFolder) return;
  p.warn("CheckpointDropped",
         fmt::format("{} is not under the new spec.checkpoint.dir; set spec.checkpoint.resumeFrom to start from it",
                     p.status.checkpoint->path));
  RecoveryState& recovery = p.nextRecords.recovery;
  p.next.checkpoint = p.next.previousCheckpoint = recovery.rejectedCheckpoint = recovery.furthestCheckpoint = {};
  recovery.fallingBack = p.nextRecords.saves.guessed = false;
  p.next.progress.highestStep.reset();
}

// A bare pod's guard can read only a folder.
bool canScanDirectory(const Spec& spec) {
  return spec.checkpoint.isFolder() || (spec.checkpoint.canBeScanned() && spec.supervise);
}

// Until a scan says when the saves that are there were written, our own clock has to do.
void followDirectory(Planning& p) {
  SaveState& saves = p.nextRecords.saves;
  const std::string directory = canScanDirectory(p.spec) ? p.spec.checkpoint.dir : "";
  if (saves.directory == directory) {
    // Even pods that were never heard from may have run, and saved. A guard goes by the saves' dates, and can tell.
    const bool isGuarded = !p.spec.supervise && !p.attempt.run.runningTime;
    saves.unused &= p.attempt.run.awaitsScan() || isGuarded;
    const bool isAskedForNow =
        p.specEdited() && p.spec.checkpoint.existing.value_or(ExistingSaves::Ignore) != ExistingSaves::Ignore;
    saves.unused |= isAskedForNow && !saves.chiefHeard && !p.status.checkpoint;
    return;
  }
  const bool isInUse = p.status.checkpoint || (p.status.attempt > 0 && !p.specEdited());
  if (directory.empty() || !isInUse) saves = {};
  if (directory.empty()) return;
  saves.directory = directory;
  saves.existingUntil = isInUse ? p.status.startTime : p.now;
  saves.unused = !isInUse;
}

bool allCanWaitForAScan(const Planning& p) {
  // To start without a scan is to start without the fence. So that is put off until a lost pod would be given up
  // anyway.
  const auto& fenceDueSince = p.records.recovery.fenceDueSince;
  const bool needsFence = fenceDueSince && !p.reached(*fenceDueSince + kLongestStart);
  const bool onePodGaveUp = p.attempt.stop() != nullptr && p.attempt.stop()->wasUndirected && !needsFence;
  return p.records.saves.chiefHeard && !onePodGaveUp && p.spec.supervise;
}

void resumeFromCheckpoint(const Planning& p, Run& run) {
  const auto& checkpoint = p.status.checkpoint;
  run.resumeFrom = checkpoint ? checkpoint->path : firstCheckpointOf(p.spec.checkpoint);
  run.resumeStep = checkpoint ? checkpoint->step : std::nullopt;
  run.givenCheckpoint = checkpoint;
}

// Returns whether the job may go on.
bool noteExistingSaves(Planning& p, const ScanResult& scanResult, bool awaited) {
  if (!p.records.saves.unused || scanResult.late) return true;
  // A setup may have put pretrained weights there.
  const Time until = p.spec.setup.empty() ? Time::max() : p.records.saves.existingUntil.value_or(Time::max());
  p.nextRecords.saves.existingUntil = scanResult.lastWrite;
  const std::string refusal =
      awaited && p.spec.checkpoint.refusesExisting() ? refusalOfExistingSaves(scanResult, until) : "";
  if (!refusal.empty()) p.finish(Phase::Failed, "ExistingSaves", refusal);
  return refusal.empty();
}

// An attempt can be killed before it reports a save, which only the next scan then shows.
bool provesProgress(const std::optional<Checkpoint>& found, const std::optional<Checkpoint>& remembered) {
  if (!found || !remembered) return found.has_value();
  return std::is_gt(compareSaved(*found, *remembered));
}

void announceChoice(Planning& p, const SaveChoice& choice, const std::string& assumed) {
  const std::string& given = p.attempt.run.resumeFrom;
  const std::string start =
      fmt::format("Attempt {} starts from {}", p.status.attempt, given.empty() ? "nothing" : given);
  if (!choice.warnings.empty()) {
    std::string message = start;
    for (const SaveWarning& warning : choice.warnings) message += ". " + warning.message;
    warnOfSaves(p, choice.warnings.front().reason, message);
  } else if (choice.newest && choice.newest->path != given) {
    warnOfSaves(
        p, "LookCameLate",
        fmt::format("{}, though {} is newer; only pods that all have a supervisor and reach the controller wait "
                    "for a scan of the directory",
                    start, choice.newest->path));
  } else if (given != assumed) {
    p.tell("CheckpointFound", start);
  }
}

void noteFence(Planning& p, const ScanResult& scanResult) {
  if (!std::exchange(p.nextRecords.recovery.fenceDueSince, std::nullopt)) return;
  const std::string& folder = p.spec.checkpoint.dir;
  if (scanResult.fenceError.empty())
    return p.tell("Fenced", "The pods that were given up can no longer write to " + folder);
  warnOfSaves(p, "NotFenced",
              fmt::format("A pod that was given up may still write to {}, since no mark can be left there: {}", folder,
                          scanResult.fenceError));
}

}  // namespace

Run prepareRun(Planning& p) {
  const CheckpointSpec& checkpoint = p.spec.checkpoint;
  dropMovedCheckpoints(p);
  p.nextRecords.recovery.furthestCheckpoint = furthestCheckpointOf(p.status);
  followDirectory(p);
  p.clearCondition("CheckpointWarning", "Restarted", "A new attempt has started");
  if (!canScanDirectory(p.spec) && checkpoint.existing.value_or(ExistingSaves::Ignore) != ExistingSaves::Ignore)
    warnOfSaves(p, "CannotLook", "spec.checkpoint.existing has no effect, since nothing can look at that URI");
  const bool canScan = p.spec.supervise;
  if (firstScanDecides(p) && checkpoint.resumesExisting() && !canScan) carryOut(p, failureForWantOfAScan(p.spec));
  Run run{.scanState =
              (firstScanDecides(p) && canScan) || allCanWaitForAScan(p) ? ScanState::Awaited : ScanState::NotAwaited};
  resumeFromCheckpoint(p, run);
  // What this attempt writes could not be told from what the last one finished.
  p.nextRecords.saves.writerFinished &= run.awaitsScan();
  return run;
}

void takeScan(Planning& p, ScanResult scanResult) {
  Status& status = p.next;
  Run& run = p.nextAttempt.run;
  const bool isWanted = !status.records.saves.directory.empty() || run.awaitsScan();
  if (scanResult.attempt != status.attempt || !isWanted || p.specEdited()) return;
  std::erase_if(scanResult.saves, [&](const SeenSave& save) { return !mayBeSaveOf(p.spec, save.path); });
  // Once the attempt has stopped, the fence that is due is the next one's.
  if (scanResult.afterFence && p.attempt.active()) noteFence(p, scanResult);
  // Until the fence stands, a pod that was given up can add saves and delete them.
  if (run.scanState >= ScanState::Taken || (status.records.recovery.fenceDueSince && run.awaitsScan())) return;
  const bool awaited = std::exchange(run.scanState, ScanState::Taken) == ScanState::Awaited;
  const bool hasSavedSince = status.checkpoint && status.checkpoint->attempt == status.attempt;
  if (!scanResult.bucketError.empty() && !status.finished()) {
    status.records.saves.unused = false;
    return warnOfSaves(
        p, "CannotLook",
        scanResult.bucketError + ". So the job is resumed only from the saves that it has been heard of");
  }
  if (status.finished() || !noteExistingSaves(p, scanResult, awaited)) return;
  const SaveChoice choice = chooseSave(scanResult, p.spec.checkpoint, status, p.now);
  status.records.saves.unused = false;
  // Where the commands have not waited, what seems torn may be a save that they are writing.
  if (hasSavedSince || (!awaited && !choice.loss.empty())) return;
  if (!choice.loss.empty()) {
    return p.finish(
        Phase::Failed, "SavesTorn",
        "No save that is left can be loaded, and to start from nothing would overwrite them. Mend or delete "
        "them, and rerun the job. " +
            choice.loss);
  }

  if (!choice.isDoubtful && provesProgress(choice.newest, status.records.recovery.furthestCheckpoint))
    status.records.recovery.streak = {};
  // If it is passed over as smaller than it was, later scans must know that too.
  for (Checkpoint& reported : status.records.saves.reported) {
    if (status.checkpoint && reported.path == status.checkpoint->path) reported.stamp = status.checkpoint->stamp;
  }
  status.records.saves.guessed = choice.isDoubtful;
  status.records.saves.writerFinished = false;
  status.checkpoint = choice.newest;
  status.previousCheckpoint = choice.previous;
  status.records.recovery.furthestCheckpoint = furthestCheckpointOf(status);
  const std::string assumed = run.resumeFrom;
  if (awaited) resumeFromCheckpoint(p, run);
  if (run.resumeFrom != assumed) {
    run.scanState = ScanState::ChangedCheckpoint;
    forgetUnsavedSteps(p);
  }
  announceChoice(p, choice, assumed);
}

void goOnWithoutScan(Planning& p, const Group& group) {
  const bool nothingCouldScan = nothingCanScan(p, group);
  if (nothingCouldScan) {
    p.nextRecords.saves.unused = false;
    if (p.attempt.run.awaitsScan()) {
      warnOfSaves(p, "CannotLook",
                  "The job may overwrite saves in " + p.spec.checkpoint.dir +
                      ", since its chief has no supervisor to look with");
    }
  }
  const Pod* chief = group.front().pod;
  if (chief == nullptr || chief->hasOtherProtocol) return;
  // A slow supervisor is taken for none only where a guard has looked in its place.
  const bool hasNone = chief->byEntrypoint && !chief->guardsSaves ? nothingCouldScan : runsBare(p, *chief);
  if (p.attempt.run.awaitsScan() && hasNone) p.nextAttempt.run.scanState = ScanState::NotAwaited;
}

}  // namespace trainingjob
