#include "checkpoints/new_files.h"

#include <algorithm>

#include "checkpoints/names.h"

namespace trainingjob::checkpoints {
namespace {

// A folder of more is a data set, and asking about each of its files would slow training.
constexpr std::size_t kMostEntries = 4096;
// Below this, a folder that was there already is entered only once it changes. An image has thousands.
constexpr int kDeepestOldFolder = 2;

}  // namespace

std::optional<FileStatus> NewFiles::status(const std::string& path, Links links) {
  const auto found = disk_.status(path, links);
  return found && (found->isFolder || found->modified >= since_) ? found : std::nullopt;
}

bool NewFiles::shows(const std::string& path) {
  const auto found = std::ranges::count(elsewhere_, path) == 0 ? status(path, Links::Ignore) : std::nullopt;
  if (!found || found->modified >= since_) return found.has_value();
  const NameKind kind = readFolderName(baseNameOf(path)).kind;
  // Writing a save's files again does not change its folder.
  if (kind >= NameKind::Declared) return !list(path).value_or(std::vector<Entry>()).empty();
  const bool leadsToResumed = resumedFrom_.starts_with(path + "/");
  return leadsToResumed || std::ranges::count(path.substr(root_.size()), '/') <= kDeepestOldFolder;
}

std::optional<std::vector<Entry>> NewFiles::list(const std::string& folder) {
  auto entries = disk_.list(folder.empty() ? "/" : folder);
  if (!entries) return entries;
  if (entries->size() > kMostEntries)
    std::erase_if(*entries, [](const Entry& entry) { return entry.isFolder == false && !isStateFile(entry.name); });
  std::erase_if(*entries, [&](const Entry& entry) { return !shows(folder + "/" + entry.name); });
  return entries;
}

}  // namespace trainingjob::checkpoints
