#include "supervisor/mirroring/own_saves.h"

#include "base/paths.h"
#include "checkpoints/series.h"
#include "supervisor/bucket/bucket.h"
#include "supervisor/observer/open_saves.h"

namespace trainingjob {

OwnSaves::OwnSaves(const SupervisorOptions& options) : options_(options), layout_(layoutOf(options)) {}

ScanResult OwnSaves::addTo(ScanResult directory, int attempt, const SaveMemory& memory) {
  if (!layout_.workingFolder && !layout_.directory) return directory;
  const std::string& jobUid = options_.settings->identity.jobUid;
  if (layout_.home.empty()) {
    // Only the watch can tell the script's saves from what it has downloaded.
    if (memory.saves.empty() || !layout_.nameOf(memory.saves.front().path)) return directory;
    checkpoints::NewFiles written(disk_, *layout_.workingFolder, options_.startedAt, layout_.elsewhere,
                                  memory.saves.front().path);
    ScanResult own = checkpoints::scanSaves(written, {*layout_.workingFolder, jobUid, memory}).result;
    std::erase_if(own.saves, [&](const SeenSave& save) { return !isLikeAny(save.path, memory.saves); });
    for (SeenSave& save : own.saves) save.attempt = attempt - 1;
    own.otherFile.clear();
    return checkpoints::joinScans(std::move(directory), std::move(own));
  }
  // On a claim, the plain files of an earlier job's working folder lie inside the checkpoint directory.
  const std::string published = layout_.home + "/" + kWorkingFolderName;
  if (layout_.workingFolder)
    std::erase_if(directory.saves, [&](const SeenSave& save) { return liesUnder(save.path, published); });
  if (liesUnder(directory.otherFile, published)) directory.otherFile.clear();

  const auto home = storageAt(layout_.home);
  const mirror::Archive archive(*home, layout_);
  const mirror::Index index = archive.index();
  // A mount may have failed, or its listing may be behind. To start from what it shows would remove the later saves.
  if (const auto& known = memory.saves;
      !layout_.directory && !known.empty() && known.front().stamp && layout_.isInWorkingFolder(known.front().path)) {
    const auto isAsNew = [&](const auto& entry) { return entry.second.modified >= known.front().stamp->modified; };
    if (std::ranges::none_of(archive.history(index),
                             [&](const mirror::Image& image) { return std::ranges::any_of(image.files, isAsNew); }))
      throw mirror::Trouble(layout_.home + " does not show the copy of " + known.front().path + "; check the volume");
  }
  // A job that may yet refuse the folder must leave no mark in it.
  const bool opens = !memory.isFirstScan && (layout_.directory || !index.images.empty());
  try {
    const mirror::Image image =
        opens ? archive.open(jobUid, attempt, memory).second : archive.best(archive.history(index), jobUid, memory);
    return archive.scan(image, jobUid, memory, directory);
  } catch (const mirror::Fenced&) {
    throw mirror::Trouble("a later attempt has taken over " + layout_.home);
  }
}

checkpoints::Storage& OwnSaves::filesSince(Time since, const std::string& folder, const std::string& resumedFrom) {
  return views_.emplace_back(disk_, folder, since, layout_.elsewhere, resumedFrom);
}

void OwnSaves::watchWorkingFolder(Time since, checkpoints::Author author, const std::string& resumedFrom) {
  if (!layout_.workingFolder || !options_.settings->ownDisk.watchesWorkingFolder) return;
  const std::string& folder = *layout_.workingFolder;
  isInUse_ = layout_.isInWorkingFolder(resumedFrom);
  // It finds no journal, so it takes all that it can see for this attempt's, which is so.
  watcher_.emplace(filesSince(since, folder, resumedFrom), folder, std::move(author), /*takesOver=*/true);
  watcher_->isBeingWritten = [&folder] { return !findOpenSaves(folder).paths.empty(); };
}

std::optional<checkpoints::WholeSave> OwnSaves::scanWorkingFolder(const std::optional<checkpoints::LastStep>& lastStep,
                                                                  std::optional<Time> firstStep,
                                                                  checkpoints::Watcher::Writer writer) {
  auto whole = watcher_ ? watcher_->scan(wallNow, lastStep, writer) : std::nullopt;
  if (!whole) return whole;
  // A model that the script downloads looks like a save, but comes before the first step, and only once.
  const bool isRepeated = !seriesSeen_.insert(seriesOf(whole->contents.save.path)).second;
  const bool followsTraining = firstStep ? whole->contents.lastWrite() >= *firstStep : isRepeated;
  if (!followsTraining || whole->isGuess) return std::nullopt;
  isInUse_ = true;
  return whole;
}

}  // namespace trainingjob
