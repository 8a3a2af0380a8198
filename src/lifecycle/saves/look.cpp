#include "lifecycle/saves/look.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/paths.h"
#include "base/text.h"
#include "checkpoints/choice.h"
#include "checkpoints/series.h"
#include "diagnosis/diagnosis.h"
#include "lifecycle/restarts/advance.h"
#include "lifecycle/running/blame.h"
#include "lifecycle/saves/save_record.h"
#include "lifecycle/stopping/stop.h"

namespace trainingjob {
namespace {

constexpr Duration kLongestLookStandstill = 60s;

bool hasSupervisor(const Spec& spec, Role role) { return spec.supervise && spec.roles.at(role).hasCommand; }

void dropMovedCheckpoints(Planning& p) {
  const std::string& directory = p.spec.checkpoint.dir;
  if (!p.status.checkpoint || directory.empty() || liesUnder(p.status.checkpoint->path, directory)) return;
  p.warn("CheckpointDropped",
         fmt::format("{} is not under the new spec.checkpoint.dir; set spec.checkpoint.resumeFrom to start from it",
                     p.status.checkpoint->path));
  p.status.checkpoint = p.status.previousCheckpoint = p.status.recovery.rejectedCheckpoint = std::nullopt;
  p.status.recovery.furthestCheckpoint.reset();
  p.status.recovery.fallingBack = p.status.saves.guessed = false;
  p.status.progress.highestStep.reset();
}

// Until a look says when the saves that are there were written, our own clock has to do.
void followDirectory(Planning& p) {
  SaveState& saves = p.status.saves;
  const std::string directory = p.spec.checkpoint.isFolder() ? p.spec.checkpoint.dir : "";
  if (saves.directory == directory) {
    // Even pods that were never heard from may have run, and saved. A guard goes by the saves' dates, and can tell.
    const bool isGuarded = !hasSupervisor(p.spec, p.spec.chief().role) && !p.attempt.run.runningTime;
    saves.unused &= p.attempt.run.awaitsLook() || isGuarded;
    const bool isAskedForNow =
        p.specEdited() && p.spec.checkpoint.existing.value_or(ExistingSaves::Ignore) != ExistingSaves::Ignore;
    saves.unused |= isAskedForNow && !saves.chiefHeard && !p.status.checkpoint;
    return;
  }
  const bool beganUnderAnEarlierRelease = saves.directory.empty() && p.status.attempt > 0 && !p.specEdited();
  const bool isInUse = beganUnderAnEarlierRelease || p.status.checkpoint;
  if (directory.empty() || !isInUse) saves = {};
  if (directory.empty()) return;
  saves.directory = directory;
  saves.existingUntil = isInUse ? p.status.startTime : p.now;
  saves.unused = !isInUse;
}

bool firstLookDecides(const Planning& p) {
  return p.status.saves.unused && (p.spec.checkpoint.refusesExisting() || p.spec.checkpoint.resumesExisting());
}

bool allCanWaitForALook(const Planning& p) {
  const bool onePodGaveUp =
      p.attempt.failed() && !p.status.failures.empty() && p.status.failures.back().message == kExitedStandingBy;
  return p.status.saves.chiefHeard && !onePodGaveUp && std::ranges::all_of(p.spec.roles, [&](const auto& entry) {
           return !traitsOf(entry.first).trains || hasSupervisor(p.spec, entry.first);
         });
}

void failForWantOfALook(Planning& p) {
  p.finish(Phase::Failed, "NoSupervisor",
           fmt::format("spec.checkpoint.existing is {}, which needs the supervisor; give the chief's container a "
                       "command, and leave spec.supervise on",
                       nameOf(*p.spec.checkpoint.existing)));
}

void resumeFromCheckpoint(const Planning& p, Run& run) {
  const auto& checkpoint = p.status.checkpoint;
  run.resumeFrom = checkpoint ? checkpoint->path : p.spec.checkpoint.resumeFrom;
  run.resumeStep = checkpoint ? checkpoint->step : std::nullopt;
}

// Returns whether the job may go on.
bool noteExistingSaves(Planning& p, const Look& look, bool awaited) {
  if (!p.status.saves.unused || look.late) return true;
  p.status.saves.existingUntil = look.lastWrite;
  const std::string refusal = awaited && p.spec.checkpoint.refusesExisting() ? refusalOfExistingSaves(look) : "";
  if (!refusal.empty()) p.finish(Phase::Failed, "ExistingSaves", refusal);
  return refusal.empty();
}

// An attempt can be killed before it reports a save, which only the next look then shows.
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
                    "for a look at the directory",
                    start, choice.newest->path));
  } else if (given != assumed) {
    p.tell("CheckpointFound", start);
  }
}

void noteFence(Planning& p, const Look& look) {
  if (!std::exchange(p.status.recovery.fenceDue, false)) return;
  const std::string& folder = p.spec.checkpoint.dir;
  if (look.fenceError.empty()) return p.tell("Fenced", "The pods that were given up can no longer write to " + folder);
  warnOfSaves(p, "NotFenced",
              fmt::format("A pod that was given up may still write to {}, since no mark can be left there: {}", folder,
                          look.fenceError));
}

}  // namespace

Run prepareRun(Planning& p) {
  const CheckpointSpec& checkpoint = p.spec.checkpoint;
  dropMovedCheckpoints(p);
  noteFurthestCheckpoint(p.status);
  followDirectory(p);
  p.clearCondition("CheckpointWarning", "Restarted", "A new attempt has started");
  if (!checkpoint.isFolder() && checkpoint.existing.value_or(ExistingSaves::Ignore) != ExistingSaves::Ignore)
    warnOfSaves(p, "CannotLook", "spec.checkpoint.existing has no effect, since a URI cannot be looked at");
  const bool canLook = hasSupervisor(p.spec, p.spec.chief().role);
  if (firstLookDecides(p) && checkpoint.resumesExisting() && !canLook) failForWantOfALook(p);
  Run run{.looking =
              (firstLookDecides(p) && canLook) || allCanWaitForALook(p) ? Looking::Awaited : Looking::NotAwaited};
  resumeFromCheckpoint(p, run);
  // What this attempt writes could not be told from what the last one finished.
  p.status.saves.writerFinished &= run.awaitsLook();
  return run;
}

void takeLook(Planning& p, const Look& look) {
  Status& status = p.status;
  Run& run = p.attempt.run;
  if (look.attempt != status.attempt || status.saves.directory.empty() || p.specEdited()) return;
  // Once the attempt has stopped, the fence that is due is the next one's.
  if (look.afterFence && p.attempt.active()) noteFence(p, look);
  // Until the fence stands, a pod that was given up can add saves and delete them.
  if (run.looking >= Looking::Taken || (status.recovery.fenceDue && run.awaitsLook())) return;
  const bool awaited = std::exchange(run.looking, Looking::Taken) == Looking::Awaited;
  const bool hasSavedSince = status.checkpoint && status.checkpoint->attempt == status.attempt;
  if (status.finished() || !noteExistingSaves(p, look, awaited)) return;
  const SaveChoice choice = chooseSave(look, p.spec.checkpoint, status, p.now);
  status.saves.unused = false;
  // Where the commands have not waited, what seems torn may be a save that they are writing.
  if (hasSavedSince || (!awaited && !choice.loss.empty())) return;
  if (!choice.loss.empty()) {
    return p.finish(
        Phase::Failed, "SavesTorn",
        "No save that is left can be loaded, and to start from nothing would overwrite them. Mend or delete "
        "them, and rerun the job. " +
            choice.loss);
  }

  if (!choice.isDoubtful && provesProgress(choice.newest, status.recovery.furthestCheckpoint))
    status.recovery.streak = {};
  // If it is passed over as smaller than it was, later looks must know that too.
  for (Checkpoint& reported : status.saves.reported) {
    if (status.checkpoint && reported.path == status.checkpoint->path) reported.stamp = status.checkpoint->stamp;
  }
  status.saves.guessed = choice.isDoubtful;
  status.saves.writerFinished = false;
  status.checkpoint = choice.newest;
  status.previousCheckpoint = choice.previous;
  noteFurthestCheckpoint(status);
  const std::string assumed = run.resumeFrom;
  if (awaited) resumeFromCheckpoint(p, run);
  if (run.resumeFrom != assumed) run.looking = Looking::ChangedCheckpoint;
  announceChoice(p, choice, assumed);
}

std::optional<Stage> guardedSaves(Planning& p, Group& group) {
  for (const Member& member : group) {
    const Exit* exit = member.exit;
    if (exit == nullptr || exit->container != kSaveGuardContainer || exit->code != kFoundExistingSaves) continue;
    p.finish(Phase::Failed, "ExistingSaves", std::string(trim(exit->message)));
    return std::nullopt;
  }
  // Only a controller that has no supervisor image makes a pod with neither.
  const Pod* chief = group.front().pod;
  if (!firstLookDecides(p) || chief == nullptr || chief->supervised || chief->guardsSaves) return std::nullopt;
  p.status.saves.unused = false;
  if (p.spec.checkpoint.existing) {
    failForWantOfALook(p);
  } else if (p.attempt.run.awaitsLook()) {
    warnOfSaves(p, "CannotLook",
                "The job may overwrite saves in " + p.spec.checkpoint.dir +
                    ", since the controller has no --supervisor-image to look with");
  }
  return std::nullopt;
}

std::optional<Stage> awaitedLook(Planning& p, Group& group) {
  const auto runsBare = [&](const Member& m) { return m.trains() && !hasSupervisor(p.spec, m.role()); };
  if (p.attempt.run.looking == Looking::ChangedCheckpoint && std::ranges::any_of(group, runsBare))
    return stop(p, StopReason::CheckpointFound);
  const Member& chief = group.front();
  if (!p.attempt.run.awaitsLook() || chief.pod == nullptr) return std::nullopt;
  if (!chief.pod->supervised) {
    p.attempt.run.looking = Looking::NotAwaited;
    return std::nullopt;
  }
  const Progress::Storage& storage = p.seen.progress.storage();
  if (!storage.heardSince || !p.reached(storage.lookAdvancedAt + kLongestLookStandstill)) return std::nullopt;
  // It is an outage like any other, through which the pods should hold no GPUs.
  const std::string why =
      storage.trouble.empty() ? p.spec.checkpoint.dir + " could not be read in time" : storage.trouble;
  return stopFor(p, failureOf(p, chief, {Cause::Transient, why}));
}

}  // namespace trainingjob
