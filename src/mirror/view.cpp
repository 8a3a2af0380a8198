#include "mirror/view.h"

#include <algorithm>

#include "api/names.h"
#include "base/paths.h"
#include "checkpoints/names.h"
#include "checkpoints/save_finder.h"

namespace trainingjob::mirror {

using checkpoints::baseNameOf;
using checkpoints::Entry;
using checkpoints::FileStatus;
using checkpoints::parentOf;
using checkpoints::Save;

std::optional<std::string> Layout::nameOf(const std::string& path) const {
  if (directory && path.starts_with(*directory + "/")) return path.substr(directory->size() + 1);
  const auto holdsIt = [&](const std::string& folder) { return liesUnder(path, folder); };
  if (workingFolder && path.starts_with(*workingFolder + "/") && std::ranges::none_of(elsewhere, holdsIt))
    return kWorkingFolderName + path.substr(workingFolder->size());
  return std::nullopt;
}

std::optional<std::string> Layout::pathOf(const std::string& name) const {
  constexpr std::string_view kPrefix = kWorkingFolderName;
  const bool isOfWorkingFolder = workingFolder && name.starts_with(std::string(kPrefix) + "/");
  if (!isOfWorkingFolder && !directory) return std::nullopt;
  const std::string path = isOfWorkingFolder ? *workingFolder + name.substr(kPrefix.size()) : *directory + "/" + name;
  return nameOf(path) == name ? std::optional(path) : std::nullopt;
}

std::string Layout::rootOf(const std::string& path) const {
  return directory && path.starts_with(*directory + "/") ? *directory : *workingFolder;
}

View::View(checkpoints::Storage& home, const Layout& layout, const Image& image, const std::string& jobUid)
    : home_(home), layout_(layout), image_(image), jobUid_(jobUid) {
  for (const auto& [name, file] : image.files) {
    if (const auto path = layout.pathOf(name)) files_[*path] = &file;
  }
}

std::optional<std::vector<Entry>> View::list(const std::string& folder) {
  std::vector<Entry> entries;
  const std::string prefix = folder + "/";
  for (auto file = files_.lower_bound(prefix);
       folder + "/" != hidden_ && file != files_.end() && file->first.starts_with(prefix);) {
    const std::size_t slash = file->first.find('/', prefix.size());
    const std::string path = file->first.substr(0, slash);
    entries.push_back({path.substr(prefix.size()), slash != std::string::npos});
    file = slash != std::string::npos ? files_.lower_bound(path + "0") : std::next(file);
  }
  return entries;
}

std::optional<FileStatus> View::status(const std::string& path, Links /*links*/) {
  if (const auto file = files_.find(path); file != files_.end())
    return FileStatus{false, static_cast<std::uint64_t>(file->second->size), file->second->modified};
  const auto inside = files_.lower_bound(path + "/");
  if (inside != files_.end() && inside->first.starts_with(path + "/")) return FileStatus{.isFolder = true};
  return std::nullopt;
}

std::unique_ptr<checkpoints::InputFile> View::open(const std::string& path) {
  const auto file = files_.find(path);
  return home_.open(layout_.home + "/" + (file != files_.end() ? file->second->object : kHiddenFolder));
}

ScanResult View::scanFolder(const std::string& folder, SaveMemory memory) {
  // Each file knows its attempt, so the image does what a journal does in a shared folder.
  checkpoints::Journal journal{.author = {jobUid_}};
  for (const auto& [path, file] : files_) {
    const int attempt = file->era % Term::kMostAttempts;
    const bool isOwn = file->object.starts_with(filesFolderOf(jobUid_, attempt) + "/");
    journal.lines[path] = {{file->era, isOwn ? attempt : 0, file->ranks}, file->modified};
    journal.era = std::max(journal.era, file->era);
  }
  if (const auto path = image_.save ? layout_.pathOf(image_.save->path) : std::nullopt)
    memory.saves.insert(memory.saves.begin(), {.path = *path, .stamp = image_.save->stamp});
  hidden_ = folder != layout_.directory && layout_.directory ? *layout_.directory + "/" : "";
  ScanResult result =
      checkpoints::scanSaves(*this, {.directory = folder, .jobUid = jobUid_, .memory = memory, .journal = &journal})
          .result;
  hidden_.clear();
  for (SeenSave& save : result.saves) {
    if (!image_.isDoubtful() || save.integrity != Integrity::Whole) continue;
    save.integrity = Integrity::Unknown;
    save.flaw = "not every pod's share of it is known to have arrived";
  }
  return result;
}

ScanResult View::scan(const SaveMemory& memory, const ScanResult& directory) {
  return checkpoints::joinScans(layout_.directory ? scanFolder(*layout_.directory, memory) : directory,
                                layout_.workingFolder ? scanFolder(*layout_.workingFolder, memory) : ScanResult());
}

std::vector<Save> View::saves() {
  std::vector<Save> all;
  for (const auto& folder : {layout_.directory, layout_.workingFolder}) {
    if (folder) std::ranges::move(checkpoints::SaveFinder(*this, *folder).find().saves, std::back_inserter(all));
  }
  return all;
}

bool belongsTo(const std::string& path, const Save& save) {
  if (path == save.path || path.starts_with(save.path + "/")) return true;
  return !save.companions.empty() && checkpoints::parentOf(path) == checkpoints::parentOf(save.path) &&
         std::ranges::count(save.companions, checkpoints::baseNameOf(path)) > 0;
}

bool isShareOf(const std::string& save, const std::string& path) {
  if (save.empty()) return false;
  const std::string_view name = baseNameOf(path);
  return liesUnder(path, save) ||
         (parentOf(path) == parentOf(save) && checkpoints::mayHoldState(name) &&
          checkpoints::readFileName(name).step == checkpoints::readFileName(baseNameOf(save)).step);
}

Files filesOf(const Save& save, const Layout& layout, const Files& files) {
  Files found;
  const auto name = layout.nameOf(save.path);
  if (!name) return found;
  found.insert(files.lower_bound(*name + "/"), files.lower_bound(*name + "0"));
  std::vector<std::string> names{*name};
  for (const std::string& companion : save.companions)
    names.push_back(name->substr(0, name->rfind('/') + 1) + companion);
  for (const std::string& each : names) {
    if (const auto file = files.find(each); file != files.end()) found.insert(*file);
  }
  return found;
}

}  // namespace trainingjob::mirror
