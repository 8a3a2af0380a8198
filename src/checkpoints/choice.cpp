#include "checkpoints/choice.h"

#include <algorithm>

#include "base/paths.h"
#include "checkpoints/series.h"

namespace trainingjob {
namespace {

std::vector<const Checkpoint*> rememberedSaves(const Status& status) {
  std::vector<const Checkpoint*> all;
  if (status.checkpoint) all.push_back(&*status.checkpoint);
  if (status.previousCheckpoint) all.push_back(&*status.previousCheckpoint);
  for (const Checkpoint& reported : status.records.saves.reported) all.push_back(&reported);
  return all;
}

class Chooser {
 public:
  Chooser(const ScanResult& scanResult, const CheckpointSpec& spec, const Status& status, Time now)
      : scanResult_(scanResult), spec_(spec), status_(status), now_(now) {}

  SaveChoice choose() {
    if (!scanResult_.restored.empty()) choice_.warnings.push_back({"SaveRestored", scanResult_.restored});
    std::vector<const SeenSave*> own;
    for (const SeenSave& save : scanResult_.saves) {
      if (save.isByProduct || isPartOrParentOfAnother(save)) continue;
      if (isExisting(save) && !spec_.resumesExisting() && recall(save.path) == nullptr) {
        passOver("ExistingSaves", save,
                 "it was there before this job, which may overwrite it; to start from it, set "
                 "spec.checkpoint.existing to Resume");
      } else if (isInAnotherForm(save)) {
        passOver("SavePassedOver", save, "it is unlike the saves that the script reports; report it too");
      } else {
        own.push_back(&save);
        consider(save);
      }
    }
    if (own.empty()) return withNoSaveInSight();
    if (!choice_.newest) takeLastResort(own);
    warnOfMissingSave();
    warnOfHigherNumber();
    warnOfLaterByProduct();
    if (!scanResult_.otherFile.empty())
      choice_.warnings.push_back(unrecognized(scanResult_.otherFile, "is newer, but is not taken for a save"));
    return std::move(choice_);
  }

 private:
  void consider(const SeenSave& save) {
    if (wasGoneBackFrom(save)) return;
    // What the job has acknowledged as whole is given up only for a flaw.
    const Checkpoint* known = recall(save.path);
    const bool isAcknowledged =
        known != nullptr && known->stamp.value_or(save.stamp) == save.stamp && !status_.records.saves.guessed;
    if (save.integrity != Integrity::Whole && !(isAcknowledged && save.flaw.empty())) {
      passOver("SavePassedOver", save, doubtOn(save));
    } else if (!choice_.newest) {
      choice_.newest = asCheckpoint(save);
    } else if (!choice_.previous || (!isLikeNewest(choice_.previous->path) && isLikeNewest(save.path))) {
      choice_.previous = asCheckpoint(save);
    }
  }

  bool isLikeNewest(const std::string& path) const { return seriesOf(path) == seriesOf(choice_.newest->path); }

  // A wrong guess costs a try. A start from nothing would cost the run.
  void takeLastResort(std::vector<const SeenSave*> own) {
    std::ranges::stable_partition(own, [](const SeenSave* save) { return save->flaw.empty(); });
    // Nobody could mend a save that goes with its pod.
    const bool goesWithPod = status_.checkpoint && isOnOwnDisk(*status_.checkpoint) && !spec_.hasHome();
    const bool hasWorkToLose = (status_.checkpoint && !status_.records.saves.guessed && !goesWithPod) ||
                               (status_.records.saves.unused && spec_.resumesExisting());
    for (const bool wasRejected : {false, true}) {
      for (const SeenSave* save : own) {
        if (save->integrity == Integrity::Torn || wasGoneBackFrom(*save) != wasRejected ||
            (wasRejected && !hasWorkToLose))
          continue;
        if (choice_.newest) {
          choice_.previous = asCheckpoint(*save);
          return;
        }
        choice_.newest = asCheckpoint(*save);
        choice_.isDoubtful = !hasWorkToLose;
        std::erase_if(choice_.warnings,
                      [&](const SaveWarning& warning) { return warning.message.starts_with(save->path + " "); });
        if (save->integrity != Integrity::Whole)
          choice_.warnings.push_back({"DoubtfulSave", "No save is known to be whole, so " + save->path +
                                                          " is tried, though " + doubtOn(*save)});
      }
      if (choice_.newest) return;
    }
    constexpr std::size_t kMostNamed = 3;
    for (std::size_t i = 0; hasWorkToLose && i < std::min(own.size(), kMostNamed); ++i)
      choice_.loss += (i > 0 ? "; " : "") + own[i]->path + ": " + own[i]->flaw;
  }

  // A mount that has failed looks the same, and a start from nothing would overwrite the saves when it came back.
  SaveChoice withNoSaveInSight() {
    const auto byProduct = std::ranges::find_if(scanResult_.saves, [&](const SeenSave& save) {
      return save.isByProduct && (!isExisting(save) || spec_.resumesExisting());
    });
    const std::string& other = byProduct != scanResult_.saves.end() ? byProduct->path : scanResult_.otherFile;
    if (status_.checkpoint && !status_.records.saves.guessed && isOnOwnDisk(*status_.checkpoint)) {
      warnOfMissingSave();
    } else if (status_.checkpoint && !status_.records.saves.guessed) {
      choice_.newest = status_.checkpoint;
      choice_.previous = status_.previousCheckpoint;
      choice_.warnings = {{"SavesNotFound", "The chief finds no save in " + spec_.dir + ", so " + choice_.newest->path +
                                                " is offered unseen; check the volume"}};
    } else if (choice_.warnings.empty() && !other.empty() &&
               (spec_.resumeFrom.empty() || !liesUnder(other, spec_.resumeFrom))) {
      choice_.warnings.push_back(unrecognized(other, "is not taken for a save, nor is any other file in " + spec_.dir));
    }
    return std::move(choice_);
  }

  bool isOnOwnDisk(const Checkpoint& save) const {
    return !spec_.store.empty() || (save.stamp && (spec_.dir.empty() || !liesUnder(save.path, spec_.dir)));
  }

  static SaveWarning unrecognized(const std::string& path, const std::string& what) {
    return {"NoSaveRecognized",
            path + " " + what + "; if it is one, give each save a name such as step-100.pt, or report it"};
  }

  static std::string doubtOn(const SeenSave& save) {
    return save.flaw.empty() ? "its format cannot be checked, and its writer was killed before training went on"
                             : save.flaw;
  }

  const Checkpoint* recall(const std::string& path) const {
    for (const Checkpoint* known : rememberedSaves(status_)) {
      if (isSamePath(known->path, path)) return known;
    }
    return nullptr;
  }

  bool isThere(const Checkpoint& known) const {
    return std::ranges::any_of(scanResult_.saves,
                               [&](const SeenSave& save) { return isSamePath(save.path, known.path); });
  }

  bool isExisting(const SeenSave& save) const {
    return save.attempt == 0 && save.stamp.modified <= status_.records.saves.existingUntil;
  }

  // A script that reports its saves may be unable to load anything else, such as a part of one.
  bool isInAnotherForm(const SeenSave& save) const {
    const auto& reported = status_.records.saves.reported;
    return std::ranges::any_of(reported, [&](const Checkpoint& known) { return isThere(known); }) &&
           !isLikeAny(save.path, reported);
  }

  // Whether the script reports a folder that holds this save, or a file inside it. That one then stands for both.
  bool isPartOrParentOfAnother(const SeenSave& save) const {
    return isInAnotherForm(save) && std::ranges::any_of(scanResult_.saves, [&](const SeenSave& other) {
             return !isInAnotherForm(other) && (liesUnder(other.path, save.path) || liesUnder(save.path, other.path));
           });
  }

  bool wasGoneBackFrom(const SeenSave& save) const {
    const auto& rejected = status_.records.recovery.rejectedCheckpoint;
    return rejected && isSamePath(rejected->path, save.path) && rejected->stamp.value_or(save.stamp) == save.stamp &&
           !(status_.checkpoint && isSamePath(status_.checkpoint->path, save.path));
  }

  Checkpoint asCheckpoint(const SeenSave& save) const {
    const Checkpoint* known = recall(save.path);
    const bool isUnchanged = known != nullptr && known->stamp.value_or(save.stamp) == save.stamp;
    if (isUnchanged) return {known->path, known->step, known->attempt, known->time, save.stamp};
    const int attempt = save.attempt > 0 || isExisting(save) ? save.attempt : scanResult_.attempt - 1;
    return {known != nullptr ? known->path : save.path, save.step, attempt, std::min(now_, save.stamp.modified),
            save.stamp};
  }

  // Only the newest that is passed over for each reason is named.
  void passOver(const std::string& reason, const SeenSave& save, const std::string& why) {
    const bool isTold = std::ranges::count(choice_.warnings, reason, &SaveWarning::reason) > 0;
    if (!choice_.newest && !isTold && !isSamePath(save.path, spec_.resumeFrom))
      choice_.warnings.push_back({reason, save.path + " is passed over, because " + why});
  }

  void warnOfMissingSave() {
    const auto& last = status_.checkpoint;
    if (!last || isThere(*last) || !scanResult_.restored.empty()) return;
    const auto& chosen = choice_.newest;
    const bool wasRotatedOut = chosen && (last->stamp ? std::pair(chosen->attempt, chosen->stamp->modified) >=
                                                            std::pair(last->attempt, last->stamp->modified)
                                                      : std::is_gt(compareSaved(*chosen, *last)));
    if (!wasRotatedOut)
      choice_.warnings.push_back({"SaveMissing", last->path + " is passed over, because it is not there"});
  }

  void warnOfLaterByProduct() {
    const auto later = std::ranges::find_if(scanResult_.saves, [&](const SeenSave& save) {
      const auto& chosen = choice_.newest;
      return save.isByProduct && save.integrity == Integrity::Whole && chosen && chosen->step &&
             save.step > chosen->step && save.stamp.modified > chosen->stamp->modified;
    });
    if (later != scanResult_.saves.end())
      choice_.warnings.push_back(
          {"SavePassedOver",
           later->path +
               " is passed over, because it seems to be an export of the weights; if it is a save, report it"});
  }

  void warnOfHigherNumber() {
    const auto& chosen = choice_.newest;
    if (!chosen || chosen->attempt > 0 || status_.checkpoint) return;
    const auto higher = std::ranges::find_if(scanResult_.saves, [&](const SeenSave& save) {
      return save.stamp.modified < chosen->stamp->modified && save.integrity == Integrity::Whole &&
             seriesOf(save.path) == seriesOf(chosen->path) &&
             std::is_gt(compareCheckpoints({save.path, save.step}, {chosen->path, chosen->step}));
    });
    if (higher == scanResult_.saves.end()) return;
    choice_.warnings.push_back({"SavePassedOver", higher->path + " has a higher number, but was written earlier; if "
                                                                 "the saves were copied, copy them with their dates"});
  }

  const ScanResult& scanResult_;
  const CheckpointSpec& spec_;
  const Status& status_;
  Time now_;
  SaveChoice choice_;
};

}  // namespace

SaveChoice chooseSave(const ScanResult& scanResult, const CheckpointSpec& spec, const Status& status, Time now) {
  return Chooser(scanResult, spec, status, now).choose();
}

bool mayBeSaveOf(const Spec& spec, const std::string& path) {
  const std::string& directory = spec.checkpoint.dir;
  return (!directory.empty() && liesUnder(path, directory)) ||
         (spec.resumesFromWorkingFolder() && liesUnder(path, "/"));
}

bool showsEarlierRun(const ScanResult& scanResult) {
  return !scanResult.late && std::ranges::count(scanResult.saves, scanResult.attempt, &SeenSave::attempt) > 0;
}

SaveMemory memoryOf(const CheckpointSpec& spec, const Status& status) {
  SaveMemory memory{.reported = status.records.saves.reported,
                    .writerFinished = status.records.saves.writerFinished,
                    .isFirstScan = status.records.saves.unused,
                    .resumesExisting = spec.resumesExisting(),
                    .divergences = status.records.recovery.divergences};
  for (const auto& known : {status.checkpoint, status.previousCheckpoint}) {
    if (known && !status.records.saves.guessed) memory.saves.push_back(*known);
  }
  return memory;
}

std::string refusalOfExistingSaves(const ScanResult& scanResult, Time start) {
  const SeenSave* named = nullptr;
  for (const SeenSave& save : scanResult.saves) {
    if (save.stamp.modified < start && (named == nullptr || (named->isByProduct && !save.isByProduct))) named = &save;
  }
  if (named == nullptr) return "";
  return named->path +
         " was there before this job, which might overwrite it. Nothing has run. Delete the job and apply it with one "
         "of "
         "these: another name or spec.checkpoint.subPath, to start afresh in another folder; spec.checkpoint.existing: "
         "Resume, to go on from the newest save; or spec.checkpoint.existing: Ignore, to start afresh in this folder";
}

}  // namespace trainingjob
