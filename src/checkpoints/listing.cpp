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

}  // namespace trainingjob::checkpoints
