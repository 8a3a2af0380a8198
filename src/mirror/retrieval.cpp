#include "mirror/retrieval.h"

#include <algorithm>

#include "base/paths.h"
#include "checkpoints/choice.h"
#include "checkpoints/names.h"

namespace trainingjob::mirror {
namespace {

// The folder is viewed at its own path.
Archive archiveAt(checkpoints::Storage& home, const std::string& folder) { return {home, {folder, folder}}; }

Files filesOfSaveAt(const Archive& archive, const Image& image, const std::string& path) {
  const std::vector<checkpoints::Save> saves = View(archive.home(), archive.layout(), image, "").saves();
  const auto found = std::ranges::find(
      saves, path, [](const checkpoints::Save& save) { return checkpoints::loadablePath(save.path); });
  return filesOf(found != saves.end() ? *found : checkpoints::Save{path}, archive.layout(), image.files);
}

}  // namespace

Files filesOfJob(checkpoints::Storage& home, const std::string& folder, bool onlyNewestSave) {
  const Archive archive = archiveAt(home, folder);
  const Index index = archive.index();
  const CheckpointSpec spec{.dir = folder, .existing = ExistingSaves::Resume};
  Status status{.records = {.saves = {.unused = true}}};
  const SaveMemory memory = memoryOf(spec, status);
  Image image = archive.best(archive.history(index), "", memory);
  // On a claim, the mirror holds only the working folder.
  if (!index.images.empty()) image.files.merge(archive.plainFiles().files);
  if (!onlyNewestSave) return std::move(image.files);

  // A plain folder may have a journal, which knows the order of its saves.
  const ScanResult scanResult = index.images.empty() ? checkpoints::scanSaves(home, {folder, "", memory}).result
                                                     : archive.scan(image, "", memory);
  if (std::string error = home.takeError(); !error.empty()) throw Trouble(error);
  status.records.saves.existingUntil = scanResult.lastWrite;
  const auto newest = chooseSave(scanResult, spec, status, Time::max()).newest;
  return newest ? filesOfSaveAt(archive, image, newest->path) : Files();
}

void fetchEarlierSave(checkpoints::Storage& home, const std::string& save, checkpoints::Storage& disk,
                      const std::string& folder) {
  const std::string path = plainPath(save), parent = checkpoints::parentOf(path);
  const auto fetch = [&](const Archive& archive, const Image& image) {
    std::map<std::string, File> missing;
    const Files files = filesOfSaveAt(archive, image, path);
    for (const auto& [name, file] : files) {
      const std::string target = folder + archive.pathOf(name).substr(parent.size());
      if (const auto status = disk.statusOf(target); !status || !isSameWriting(file, *status)) missing[target] = file;
    }
    fetchFiles(archive, disk, missing);
    return !files.empty();
  };
  if (const Archive plain = archiveAt(home, parent); fetch(plain, plain.plainFiles())) return;
  // The job that it belongs to has not ended, and its folder is one of those above it.
  for (std::string above = parent; above.find("//") != std::string::npos; above = checkpoints::parentOf(above)) {
    const Archive archive = archiveAt(home, above);
    const Index index = archive.index();
    if (index.images.empty()) continue;
    for (const Image& image : archive.history(index)) {
      if (!image.isDoubtful() && fetch(archive, image)) return;
    }
    break;
  }
  throw Trouble(save + " is not there");
}

}  // namespace trainingjob::mirror
