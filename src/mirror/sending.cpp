// How a pod sends its part of a round.
#include <algorithm>

#include "api/names.h"
#include "base/paths.h"
#include "checkpoints/listing.h"
#include "checkpoints/names.h"
#include "checkpoints/series.h"
#include "mirror/pod_mirror.h"

namespace trainingjob::mirror {
namespace {

using checkpoints::baseNameOf;
using checkpoints::FileStatus;
using checkpoints::parentOf;

std::string stagingIn(const std::string& root) { return root + "/.trainingjob-staging"; }

}  // namespace

bool PodMirror::isOwn(const PartName& part) const {
  return part.jobUid == member_.jobUid && part.attempt == member_.attempt && part.rank == member_.rank;
}

void PodMirror::checkFence(const Index& index) const {
  if (index.isFenced(term_.value_or(index.termOf(member_.jobUid, member_.attempt)))) throw Fenced{index.fences.back()};
}

void PodMirror::follow(const std::string& save) {
  if (layout().isInWorkingFolder(save)) followed_[parentOf(save)].insert(seriesOf(save));
}

// A folder that the script has chosen may hold much else, such as data, caches and credentials.
PodMirror::Statuses PodMirror::filesWithSaves(const std::string& folder, const std::set<std::string>& series) const {
  constexpr std::uint64_t kMostOtherBytes = 1 << 30;
  constexpr std::size_t kMostOtherFiles = 2000;
  Statuses kept, others;
  // Logs and the final model often lie a level or two above the saves.
  for (std::string level = folder;; level = parentOf(level)) {
    const bool isTop = level == layout().workingFolder;
    const checkpoints::Listing listing = checkpoints::listFolder(disk_, level.empty() ? "/" : level);
    for (const std::string& name : listing.folders) {
      const std::string path = std::string(level).append("/").append(name);
      const bool isModel =
          series.contains(seriesOf(path)) || checkpoints::readFolderName(name).kind == checkpoints::NameKind::Export;
      if (isModel || (level == folder && !isTop && !name.starts_with('.')))
        (isModel ? kept : others).merge(checkpoints::listFiles(disk_, path, layout().elsewhere));
    }
    for (const std::string& name : listing.files) {
      const std::string path = std::string(level).append("/").append(name);
      const bool isModel = level == folder ? checkpoints::mayHoldState(name) || checkpoints::isTracker(name)
                                           : checkpoints::readFileName(name).kind == checkpoints::NameKind::Export;
      const auto status = isModel || !name.starts_with('.') ? disk_.statusOf(path) : std::nullopt;
      if (status) (isModel ? kept : others)[path] = *status;
    }
    if (isTop) break;
  }
  std::multimap<Time, Statuses::value_type, std::greater<>> byDate;
  for (const auto& entry : others) byDate.emplace(entry.second.changed, entry);
  std::uint64_t room = kMostOtherBytes;
  for (std::size_t count = 0; const auto& [date, entry] : byDate) {
    if (entry.second.size > room || ++count > kMostOtherFiles) continue;
    room -= entry.second.size;
    kept.insert(entry);
  }
  return kept;
}

PodMirror::Statuses PodMirror::writtenFiles() const {
  Statuses files;
  if (layout().directory) files = checkpoints::listFiles(disk_, *layout().directory, layout().elsewhere);
  for (const auto& [folder, series] : followed_) files.merge(filesWithSaves(folder, series));
  std::erase_if(files, [&](const auto& entry) {
    const auto name = layout().nameOf(entry.first);
    return !name || !isSafeName(*name) || entry.second.changed < since_;
  });
  return files;
}

PodMirror::Statuses PodMirror::changedFiles() const {
  Statuses files = writtenFiles();
  std::erase_if(files, [&](const auto& entry) {
    const auto known = known_.find(*layout().nameOf(entry.first));
    return known != known_.end() && known->second.isSameWriting(entry.second);
  });
  return files;
}

std::optional<Time> PodMirror::lastChangeOf(const std::string& save) const {
  std::optional<Time> last;
  for (const auto& [path, status] : writtenFiles()) {
    if (isShareOf(save, path) && status.modified >= since_) last = std::max(last.value_or(Time()), status.modified);
  }
  return last;
}

// A folder that is gone stands for the other pods' files in it too.
std::vector<std::string> PodMirror::removedPaths() const {
  std::set<std::string> removed;
  const auto isGone = [&](const std::string& name) {
    const auto path = layout().pathOf(name);
    return name != kWorkingFolderName && path && !disk_.status(*path, checkpoints::Storage::Links::Follow);
  };
  for (const auto& [name, status] : known_) {
    if (!isGone(name)) continue;
    std::string top = name;
    while (top.find('/') != std::string::npos && isGone(parentOf(top))) top = parentOf(top);
    removed.insert(top);
  }
  return {removed.begin(), removed.end()};
}

// A link keeps a file from being rotated away, at no cost. What is appended to, or written over, needs a copy.
PodMirror::Outgoing::Source PodMirror::pin(const std::string& path, const FileStatus& status, std::size_t number) {
  const std::string root = layout().rootOf(path), pinned = stagingIn(root) + "/" + std::to_string(number);
  const bool holdsState = checkpoints::mayHoldState(path.substr(root.size() + 1));
  const bool hasRoom = disk_.freeBytes(root + "/").value_or(UINT64_MAX) / 3 > status.size;
  const bool copies = !(holdsState && linksHold_) && hasRoom;
  const bool isPinned = copies ? disk_.copy(path, pinned, [] { return true; }) : disk_.link(path, pinned);
  if (!isPinned) return {path, status, status};
  if (!copies) return {pinned, status, status};
  // A log that has grown meanwhile is as good. A save that has is spoilt, which a status that fits no file says.
  const bool isSound = !holdsState || disk_.statusOf(path).value_or(status).isSameWriting(status);
  return {pinned, isSound ? disk_.statusOf(pinned).value_or(status) : FileStatus(), status};
}

void PodMirror::prepare(const Occasion& occasion) {
  follow(occasion.save);
  Statuses files = changedFiles();
  Outgoing next{{member_.jobUid, member_.attempt, ++round_, member_.rank, member_.pods, occasion.isLast}};
  next.part.removed = removedPaths();
  for (const auto& [path, status] : occasion.results) {
    const auto name = layout().nameOf(path);
    if (name && isSafeName(*name) && !(known_.contains(*name) && known_.at(*name).isSameWriting(status)))
      files[path] = status;
  }
  for (const auto& root : {layout().directory, layout().workingFolder}) {
    if (root) disk_.remove(stagingIn(*root));
  }
  for (const auto& [path, status] : files) {
    const bool isOfSave = isShareOf(occasion.save, path);
    if (occasion.openFiles.contains(path) && !isOfSave) continue;
    const std::string name = *layout().nameOf(path);
    const std::size_t number = next.sources.size();
    auto& source = next.sources[name] =
        occasion.isLast ? Outgoing::Source{path, status, status} : pin(path, status, number);
    source.isOfSave = isOfSave;
    next.part.files[name] = {static_cast<std::int64_t>(source.pinned.size), status.modified,
                             objectPathOf(next.name, number, baseNameOf(path)), 0, member_.ranks};
  }
  if (const auto& whole = occasion.whole) {
    const bool isStillWhole = std::ranges::all_of(whole->files, [&](const checkpoints::SavedFile& file) {
      const auto status = disk_.statusOf(whole->folder() + file.name);
      return !file.holdsState() || (status && status->isSameWriting(*file.status));
    });
    if (isStillWhole) {
      next.part.save = {*layout().nameOf(whole->save.path), occasion.step, member_.attempt, whole->lastWrite()};
      wholeInRound_[round_] = *whole;
    }
  }
  outgoing_ = std::move(next);
}

std::int64_t PodMirror::bytesToSend() const {
  std::int64_t bytes = 0;
  if (!outgoing_) return bytes;
  for (const auto& [name, file] : outgoing_->part.files) bytes += file.size;
  return bytes;
}

std::int64_t PodMirror::bytesOfSave() const {
  std::int64_t bytes = 0;
  for (const auto& [name, source] : outgoing_->sources)
    bytes += source.isOfSave ? outgoing_->part.files.at(name).size : 0;
  return bytes;
}

bool PodMirror::hasUnsentState() const {
  return std::ranges::any_of(
      changedFiles(), [&](const auto& entry) { return checkpoints::mayHoldState(*layout().nameOf(entry.first)); });
}

std::optional<std::string> PodMirror::saveOfNextRound() const {
  const Index index = archive_.index();
  const std::vector<PartName> names = index.partsOf(index.termOf(member_.jobUid, member_.attempt), round_ + 1);
  const auto parts =
      !names.empty() && names.front().rank == 0 ? archive_.read(std::vector{names.front()}) : std::nullopt;
  if (!parts) return std::nullopt;
  const auto& save = parts->front().save;
  return save ? layout().pathOf(save->path).value_or("") : "";
}

// Returns whether there were any. They are sent in a later round, as they are then.
bool PodMirror::dropSpoiltFiles() {
  return std::erase_if(outgoing_->sources, [&](const auto& entry) {
           const auto& [name, source] = entry;
           const auto status = disk_.statusOf(source.path);
           if (status && status->isSameWriting(source.pinned) && disk_.open(source.path)->size() == status->size)
             return false;
           outgoing_->part.files.erase(name);
           outgoing_->part.isSpoilt |= source.isOfSave;
           linksHold_ &= !source.isOfSave;
           return true;
         }) > 0;
}

void PodMirror::upload() {
  if (isChief()) ensureOpen();
  dropSpoiltFiles();
  for (bool isCopied = false; !isCopied;) {
    std::vector<std::pair<std::string, std::string>> copies;
    for (const auto& [name, source] : outgoing_->sources)
      copies.emplace_back(source.path, archive_.pathOf(outgoing_->part.files.at(name).object));
    try {
      archive_.copy(copies);
      isCopied = true;
    } catch (const Trouble&) {
      if (!dropSpoiltFiles()) throw;
    }
  }
  dropSpoiltFiles();
  archive_.write(pathOf(outgoing_->name), format(outgoing_->part));
  outgoing_->isWritten = true;
  for (const std::string& removed : outgoing_->part.removed)
    std::erase_if(known_, [&](const auto& entry) { return liesUnder(entry.first, removed); });
  for (const auto& [name, source] : outgoing_->sources) {
    known_[name] = source.original;
    sentInRound_[name] = round_;
  }
  for (const auto& root : {layout().directory, layout().workingFolder}) {
    if (root) disk_.remove(stagingIn(*root));
  }
}

void PodMirror::send() {
  if (!outgoing_->isWritten) upload();
  if (!isChief()) {
    // The chief lists after it has closed the folder. So either it sees this part, or this listing shows its mark.
    const Index index = archive_.index();
    checkFence(index);
    if (std::ranges::count(index.closed, index.termOf(member_.jobUid, member_.attempt)) > 0) {
      archive_.publishLate({outgoing_->name});
    } else if (!outgoing_->name.isLast) {
      followDeletions(index);
    }
  }
  outgoing_.reset();
}

// On a shared disk, the chief's rotation would have removed this pod's shares too.
void PodMirror::followDeletions(const Index& index) {
  if (index.images.empty() || index.images.back().term != index.termOf(member_.jobUid, member_.attempt)) return;
  const auto image = archive_.read(index.images.back());
  if (!image) return;
  std::erase_if(known_, [&](const auto& entry) {
    const auto& [name, status] = entry;
    if (image->files.contains(name) || sentInRound_[name] > index.images.back().round) return false;
    std::string path = *layout().pathOf(name);
    if (!disk_.statusOf(path).value_or(status).isSameWriting(status)) return false;
    sentInRound_.erase(name);
    disk_.remove(path);
    return true;
  });
}

}  // namespace trainingjob::mirror
