// How a pod gets its files back from the job's folder.
#include <algorithm>

#include "base/paths.h"
#include "checkpoints/names.h"
#include "checkpoints/save_finder.h"
#include "checkpoints/series.h"
#include "mirror/pod_mirror.h"

namespace trainingjob::mirror {

using checkpoints::Save;

std::optional<Image> PodMirror::awaitImage(const std::string& resumeFrom) {
  const Index index = archive_.index();
  checkFence(index);
  for (const PartName& part : index.parts) round_ = isOwn(part) ? std::max(round_, part.round) : round_;
  std::optional<Image> chosen;
  for (const ImageName& name : index.images) {
    if (name.term.jobUid != member_.jobUid || name.term.attempt != member_.attempt) continue;
    auto image = archive_.read(name);
    if (!image) continue;
    term_ = name.term;
    settled_ = name.round;
    round_ = std::max(round_, settled_);
    if (isChief()) images_[name.round] = *image;
    // A pod that replaces another in mid-attempt may be given a save that has since been rotated away.
    if (!chosen || View(archive_.home(), layout(), *image, member_.jobUid).statusOf(resumeFrom))
      chosen = std::move(image);
  }
  // The pod that this one replaces in mid-attempt has said that no more would come.
  for (const PartName& part : index.parts) {
    if (isOwn(part) && part.isLast && part.round <= settled_) archive_.home().remove(archive_.pathOf(pathOf(part)));
  }
  return chosen;
}

bool PodMirror::restore(const std::string& resumeFrom, bool fetches) {
  const std::string given = plainPath(resumeFrom);
  const bool isNeeded = layout().directory || layout().nameOf(given);
  if (!isNeeded && fetches) return true;
  if (isChief() && isNeeded) ensureOpen({.saves = {{.path = given}}});
  const auto image = awaitImage(given);
  if (!image) return !isNeeded;
  follow(given);
  if (image->save) follow(layout().pathOf(image->save->path).value_or(""));

  const std::vector<Save> saves = View(archive_.home(), layout(), *image, member_.jobUid).saves();
  const auto chosen = std::ranges::find_if(
      saves, [&](const Save& save) { return checkpoints::loadablePath(save.path) == given || belongsTo(given, save); });
  const auto step = chosen != saves.end() ? chosen->step : std::nullopt;
  // Saves of other steps can be many, and the command need not wait for them.
  Files needed = image->files;
  std::map<std::int64_t, Files, std::greater<>> older;
  std::set<std::string> wanted;
  for (const Save& save : saves) {
    if (!save.step || !step || save.step <= step) wanted.insert(save.path);
    if (!save.step || save.step == step || (!given.empty() && liesUnder(save.path, given))) continue;
    for (auto& [name, file] : filesOf(save, layout(), image->files)) {
      needed.erase(name);
      if (chosen != saves.end() && (!step || save.step < step)) older[*save.step][name] = std::move(file);
    }
  }
  for (const auto& [name, file] : image->files) {
    const auto path = layout().pathOf(name);
    const auto status = path ? disk_.statusOf(*path) : std::nullopt;
    if (status && isSameWriting(file, *status)) known_[name] = *status;
  }
  if (!fetches) return true;
  if (chosen != saves.end()) dropStraySaves(wanted);
  bring(needed);
  olderSaves_.clear();
  for (auto& [number, files] : older) {
    if (isChief()) olderSaves_.push_back(std::move(files));
  }
  return true;
}

// A script that looks for the newest save by itself must find the same one in every pod.
void PodMirror::dropStraySaves(const std::set<std::string>& wanted) {
  std::set<std::string> series, folders;
  for (const std::string& path : wanted) {
    series.insert(seriesOf(path));
    folders.insert(checkpoints::parentOf(path));
  }
  for (const std::string& folder : folders) {
    for (const Save& save : checkpoints::SaveFinder(disk_, folder).find().saves) {
      if (!save.step || wanted.contains(save.path) || !series.contains(seriesOf(save.path))) continue;
      // Weights that came with the code can be named like the saves.
      const checkpoints::Contents contents = checkpoints::listContents(disk_, save);
      const auto cameWithPod = [&](const checkpoints::SavedFile& file) {
        return disk_.statusOf(contents.folder() + file.name).value_or(checkpoints::FileStatus()).changed <
               member_.podStartedAt;
      };
      if (std::ranges::any_of(contents.files, cameWithPod)) continue;
      disk_.remove(save.path);
      for (const std::string& name : save.companions) disk_.remove(checkpoints::parentOf(save.path) + "/" + name);
    }
  }
  std::erase_if(known_, [&](const auto& entry) { return !disk_.statusOf(*layout().pathOf(entry.first)); });
}

void PodMirror::bring(const Files& files) {
  std::map<std::string, File> missing;
  for (const auto& [name, file] : files) {
    if (const auto path = layout().pathOf(name); path && !known_.contains(name)) missing[*path] = file;
  }
  fetchFiles(archive_, disk_, missing);
  std::map<std::string, Time> savedAt;
  for (const auto& [path, file] : missing) {
    if (const auto status = disk_.statusOf(path)) known_[*layout().nameOf(path)] = *status;
    for (std::string folder = checkpoints::parentOf(path); layout().nameOf(folder);
         folder = checkpoints::parentOf(folder)) {
      if (checkpoints::readFolderName(checkpoints::baseNameOf(folder)).step)
        savedAt[folder] = std::max(savedAt[folder], file.modified);
    }
  }
  // Transformers rotates its saves by the dates of their folders, and would take the last to come for the newest.
  for (const auto& [folder, date] : savedAt) disk_.setDate(folder, date);
}

void PodMirror::bringOlderSave() {
  constexpr std::uint64_t kSavesOfRoomLeft = 4;
  const Files files = std::move(olderSaves_.front());
  olderSaves_.pop_front();
  std::uint64_t bytes = 0;
  for (const auto& [name, file] : files) {
    const auto path = layout().pathOf(name);
    // The script has written there since, as one that counts from zero does.
    if (!path || (!known_.contains(name) && disk_.statusOf(*path))) return;
    bytes += file.size;
  }
  const auto room = disk_.freeBytes(layout().rootOf(*layout().pathOf(files.begin()->first)) + "/");
  if (room && *room < (1 + kSavesOfRoomLeft) * bytes) return olderSaves_.clear();
  try {
    bring(files);
  } catch (const Trouble&) {
    olderSaves_.push_front(files);
    throw;
  }
}

}  // namespace trainingjob::mirror
