#include "checkpoints/contents.h"

#include <algorithm>

#include "base/text.h"
#include "checkpoints/formats.h"
#include "checkpoints/listing.h"
#include "checkpoints/names.h"

namespace trainingjob::checkpoints {
namespace {

using Role = SavedFile::Role;

constexpr int kDeepestFolderInASave = 10;
constexpr std::size_t kMostFilesOfASave = 65'536;
constexpr std::size_t kSampleSize = 16;

void listTree(Storage& storage, Contents& contents) {
  std::vector<std::string> level{""};
  for (int depth = 0; !level.empty() && depth <= kDeepestFolderInASave && contents.files.size() < kMostFilesOfASave;
       ++depth) {
    std::vector<Listing> listings(level.size());
    storage.forEach(level.size(),
                    [&](std::size_t i) { listings[i] = listFolder(storage, contents.save.path + level[i]); });
    std::vector<std::string> below;
    for (std::size_t i = 0; i < level.size(); ++i) {
      contents.allListed &= listings[i].isComplete;
      for (const std::string& name : listings[i].files) contents.files.push_back({(level[i] + "/" + name).substr(1)});
      for (const std::string& name : listings[i].folders) below.push_back(level[i] + "/" + name);
    }
    level = std::move(below);
  }
  std::ranges::sort(contents.files, {}, &SavedFile::name);
}

Role roleInFolder(const SavedFile& file, const std::vector<SavedFile>& all) {
  const std::string_view name = baseNameOf(file.name);
  if (isCommitMarker(name)) return Role::Marker;
  if (isTemporary(name) || !isStateFile(name)) return Role::Side;
  if (!name.ends_with(".index")) return Role::State;
  // Much else is called an index. TensorFlow's has its data beside it.
  const std::string data = std::string(loadablePath(file.name)) + ".data-";
  return std::ranges::any_of(all, [&](const SavedFile& other) { return other.name.starts_with(data); }) ? Role::State
                                                                                                        : Role::Side;
}

void readTracker(Storage& storage, Contents& contents) {
  constexpr std::size_t kLongestTracker = 1024;
  const std::string path = parentOf(contents.save.path) + "/" + contents.save.tracker;
  if (const auto status = storage.statusOf(path))
    contents.tracker = {std::string(trim(storage.open(path)->read(0, kLongestTracker))), status->modified};
}

void examineFile(Storage& storage, const std::string& folder, SavedFile& file, bool readsFormat) {
  if (!file.status) file.status = storage.statusOf(folder + file.name);
  if (!readsFormat || !file.status || file.format || file.role == Role::Side) return;
  file.format = canBeChecked(file.name) ? checkFormat(baseNameOf(file.name), *storage.open(folder + file.name))
                                        : Integrity::Unknown;
}

// Drops the files that have gone since they were listed, and the companions of an earlier save of the same name.
void dropStrangers(Contents& contents, const Depth& depth) {
  const SavedFile* lead = contents.save.isFolder || contents.files.empty() ? nullptr : &contents.files.front();
  if (lead != nullptr && !lead->status && !depth.until) return contents.files.clear();
  // With no number to go by, only its date says that a companion is of this save.
  const Time notBefore =
      lead != nullptr && lead->status && !contents.save.step ? lead->status->modified - 1min : Time();
  std::erase_if(contents.files, [&](const SavedFile& file) {
    if (file.status) return file.status->isFolder || file.status->modified < notBefore;
    return !depth.until && (depth.allFiles || file.isSampled);
  });
}

}  // namespace

void Contents::chooseSample() {
  for (const Role role : {Role::State, Role::Marker, Role::Side}) {
    const auto count = static_cast<std::size_t>(std::ranges::count(files, role, &SavedFile::role));
    const std::size_t stride = std::max<std::size_t>(1, (count + kSampleSize - 1) / kSampleSize);
    std::size_t index = 0;
    for (SavedFile& file : files) {
      if (file.role == role) file.isSampled = index++ % stride == 0;
    }
  }
}

const SavedFile* Contents::lead() const {
  const auto state = std::ranges::find_if(files, &SavedFile::holdsState);
  if (state != files.end()) return &*state;
  return files.empty() ? nullptr : &files.front();
}

SaveStamp Contents::stamp() const {
  std::vector<Time> dates;
  std::uint64_t sampledBytes = 0;
  for (const SavedFile& file : files) {
    if (!file.holdsState() || !file.isSampled || !file.status) continue;
    sampledBytes += file.status->size;
    dates.push_back(file.status->modified);
  }
  if (dates.empty()) return {lead() != nullptr && lead()->status ? lead()->status->modified : Time()};
  if (save.isFolder) std::ranges::sort(dates);
  const auto count = static_cast<std::uint64_t>(std::ranges::count_if(files, &SavedFile::holdsState));
  return {dates[save.isFolder ? (dates.size() - 1) / 2 : 0],
          static_cast<std::int64_t>(sampledBytes * count / dates.size())};
}

std::uint64_t Contents::bytes() const {
  std::uint64_t sum = 0;
  for (const SavedFile& file : files) sum += file.status ? file.status->size : 0;
  return sum;
}

Time Contents::lastWrite() const {
  Time last;
  for (const SavedFile& file : files) {
    if (file.holdsState() && file.status) last = std::max(last, file.status->modified);
  }
  return last;
}

const SavedFile* Contents::find(const std::string& name) const {
  if (files.empty()) return nullptr;
  if (files.front().name == name) return &files.front();
  const auto found = std::ranges::lower_bound(files.begin() + 1, files.end(), name, {}, &SavedFile::name);
  return found != files.end() && found->name == name ? &*found : nullptr;
}

bool Contents::stillHas(const SavedFile& earlier) const {
  const SavedFile* file = find(earlier.name);
  return file != nullptr && (!file->status || !earlier.status || file->status->isSameWriting(*earlier.status));
}

bool Contents::isSameWriting(const Contents& earlier) const {
  return files.size() == earlier.files.size() &&
         std::ranges::all_of(earlier.files, [&](const SavedFile& file) { return stillHas(file); });
}

bool Contents::replaces(const Contents& earlier) const {
  return std::ranges::any_of(earlier.files, [&](const SavedFile& file) {
    return file.holdsState() && find(file.name) != nullptr && !stillHas(file);
  });
}

Contents listContents(Storage& storage, const Save& save) {
  Contents contents{save};
  std::vector<SavedFile>& files = contents.files;
  if (save.isFolder) {
    listTree(storage, contents);
    for (SavedFile& file : files) file.role = roleInFolder(file, files);
    // In a folder that has no state file of a known kind, whatever is not text may be one.
    const bool hasNoState = std::ranges::none_of(files, &SavedFile::holdsState);
    const bool isStore =
        std::ranges::any_of(files, [](const SavedFile& file) { return file.name.ends_with(".ocdbt"); });
    for (SavedFile& file : files) {
      if ((hasNoState || isStore) && file.role == Role::Side && !hasSideExtension(file.name) && !isTemporary(file.name))
        file.role = Role::State;
    }
  } else {
    files.push_back({std::string(baseNameOf(save.path)), Role::State});
    for (const std::string& name : save.companions)
      files.push_back({name, isTemporary(name) ? Role::Side : Role::State});
  }
  contents.chooseSample();
  return contents;
}

void examine(Storage& storage, std::span<Contents* const> saves, Depth depth) {
  struct Task {
    Contents* contents;
    SavedFile* file;  // null for the tracker
    std::size_t turn;
  };
  std::vector<Task> tasks;
  for (Contents* contents : saves) {
    std::size_t turn = 0;
    if (depth.formats && contents->save.isFolder && !contents->save.tracker.empty() && !contents->tracker)
      tasks.push_back({contents, nullptr, turn});
    for (SavedFile& file : contents->files) {
      const bool isKnown = file.status && (file.format || !depth.formats || file.role == Role::Side);
      if (!isKnown && (depth.allFiles || file.isSampled)) tasks.push_back({contents, &file, ++turn});
    }
  }
  // The saves take turns, since some file systems look up only one name at a time in each folder.
  std::ranges::stable_sort(tasks, {}, &Task::turn);
  storage.forEach(tasks.size(), [&](std::size_t index) {
    const Task& task = tasks[index];
    if (task.file == nullptr) return readTracker(storage, *task.contents);
    if (!depth.until || storage.uptime() < *depth.until)
      examineFile(storage, task.contents->folder(), *task.file, depth.formats);
  });
  for (Contents* contents : saves) dropStrangers(*contents, depth);
}

}  // namespace trainingjob::checkpoints
