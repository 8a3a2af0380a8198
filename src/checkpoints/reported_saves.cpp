#include "checkpoints/reported_saves.h"

#include <re2/re2.h>

#include <algorithm>

#include "checkpoints/listing.h"
#include "checkpoints/names.h"
#include "checkpoints/series.h"

namespace trainingjob::checkpoints {
namespace {

// Under a name that only the script knows, any number is taken for the step.
Save reportedSave(const std::string& path, bool isFolder) {
  static const RE2 kLastNumber(R"((\d+)\D*$)");
  Save save{path, stepInName(baseNameOf(path)), isFolder, Claim::Report};
  if (std::int64_t number = 0; !save.step && RE2::PartialMatch(baseNameOf(path), kLastNumber, &number))
    save.step = number;
  return save;
}

bool hasSaveAt(const std::vector<Save>& saves, const std::string& path) {
  return std::ranges::any_of(saves, [&](const Save& save) { return loadablePath(save.path) == path; });
}

// A script can report a file inside each save's folder.
void addCounterparts(Storage& storage, const std::string& path, std::vector<Save>& saves) {
  constexpr std::size_t kMost = 3;
  const std::string series = seriesOf(parentOf(path)), name = path.substr(path.rfind('/'));
  std::vector<Save> folders;
  std::ranges::copy_if(saves, std::back_inserter(folders),
                       [&](const Save& save) { return save.isFolder && seriesOf(save.path) == series; });
  std::ranges::sort(folders, std::greater(), &Save::step);
  folders.resize(std::min(folders.size(), kMost));
  for (const Save& folder : folders) {
    if (hasSaveAt(saves, folder.path + name)) continue;
    if (const auto status = storage.statusOf(folder.path + name))
      saves.push_back({folder.path + name, folder.step, status->isFolder, Claim::Report});
  }
}

}  // namespace

void addReportedSaves(Storage& storage, const std::string& directory, const std::string& path,
                      std::vector<Save>& saves) {
  const std::string series = seriesOf(path), parent = parentOf(path), name(baseNameOf(path));
  const bool isKnownKind =
      std::ranges::any_of(saves, [&](const Save& save) { return seriesOf(loadablePath(save.path)) == series; });
  if (isKnownKind && (hasSaveAt(saves, path) || !storage.status(path, Storage::Links::Follow))) return;
  const Listing listing = path == directory ? Listing() : listFolder(storage, parent);
  for (const bool isFolder : {false, true}) {
    for (const std::string& other : isFolder ? listing.folders : listing.files) {
      const std::string neighbour = std::string(parent).append("/").append(other);
      if (!isKnownKind && other != name && seriesOf(neighbour) == series)
        saves.push_back(reportedSave(neighbour, isFolder));
    }
  }
  addCounterparts(storage, path, saves);
  if (hasSaveAt(saves, path)) return;
  // The path can be a link, or the prefix of several files.
  const auto status = storage.status(path, Storage::Links::Follow);
  Save save = reportedSave(path, status && status->isFolder);
  std::ranges::copy_if(listing.files, std::back_inserter(save.companions), [&](const std::string& other) {
    return !status && (other.starts_with(name + ".") || other.starts_with(name + "-")) && !isTemporary(other);
  });
  if (status || !save.companions.empty()) saves.push_back(std::move(save));
}

}  // namespace trainingjob::checkpoints
