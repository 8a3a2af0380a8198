#include "checkpoints/listing.h"

#include <algorithm>
#include <map>

#include "checkpoints/names.h"

namespace trainingjob::checkpoints {
namespace {

bool isFolderAmong(Storage& storage, const std::string& folder, const std::vector<Entry*>& alike) {
  // The script may have deleted one since it was listed.
  for (const Entry* entry : {alike.back(), alike.front()}) {
    if (const auto status = storage.statusOf(folder + "/" + entry->name)) return status->isFolder;
  }
  return false;
}

}  // namespace

Listing listFolder(Storage& storage, const std::string& folder, const Listing& earlier) {
  auto entries = storage.list(folder);
  if (!entries) return {.isComplete = false};
  std::map<std::string, std::vector<Entry*>> untypedByShape;
  for (Entry& entry : *entries) {
    if (entry.isFolder || hasSideExtension(entry.name) || std::ranges::binary_search(earlier.files, entry.name))
      continue;
    entry.isFolder = true;
    if (!std::ranges::binary_search(earlier.folders, entry.name)) untypedByShape[shapeOf(entry.name)].push_back(&entry);
  }
  std::vector<const std::vector<Entry*>*> groups;
  groups.reserve(untypedByShape.size());
  for (const auto& [shape, alike] : untypedByShape) groups.push_back(&alike);
  storage.forEach(groups.size(), [&](std::size_t index) {
    const bool isFolder = isFolderAmong(storage, folder, *groups[index]);
    for (Entry* entry : *groups[index]) entry->isFolder = isFolder;
  });

  Listing listing;
  for (Entry& entry : *entries)
    (entry.isFolder == true ? listing.folders : listing.files).push_back(std::move(entry.name));
  std::ranges::sort(listing.files);
  std::ranges::sort(listing.folders);
  return listing;
}

std::map<std::string, FileStatus> listFiles(Storage& storage, const std::string& folder,
                                            const std::vector<std::string>& elsewhere) {
  std::map<std::string, FileStatus> files;
  for (std::vector<std::string> level{folder}; !level.empty();) {
    std::vector<std::vector<Entry>> listings(level.size());
    storage.forEach(level.size(),
                    [&](std::size_t i) { listings[i] = storage.list(level[i]).value_or(std::vector<Entry>()); });
    std::vector<std::string> below, paths;
    for (std::size_t i = 0; i < level.size(); ++i) {
      for (const Entry& entry : listings[i]) {
        std::string path = level[i] + "/" + entry.name;
        if (entry.name.starts_with(".trainingjob-") || std::ranges::count(elsewhere, path) > 0) continue;
        (entry.isFolder == true ? below : paths).push_back(std::move(path));
      }
    }
    std::vector<std::optional<FileStatus>> statuses(paths.size());
    storage.forEach(paths.size(), [&](std::size_t i) { statuses[i] = storage.statusOf(paths[i]); });
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (statuses[i] && statuses[i]->isFolder) below.push_back(paths[i]);
      if (statuses[i] && !statuses[i]->isFolder) files[paths[i]] = *statuses[i];
    }
    level = std::move(below);
  }
  return files;
}

}  // namespace trainingjob::checkpoints
