#include "checkpoints/kept_copy.h"

#include <algorithm>
#include <atomic>

#include "api/codec.h"
#include "base/paths.h"
#include "checkpoints/formats.h"
#include "checkpoints/names.h"

namespace trainingjob {
namespace checkpoints {

// The stored form of a KeptCopy.
struct CopyRecord {
  struct File {
    std::string name;
    SavedFile::Role role = SavedFile::Role::Side;
    std::uint64_t bytes = 0;
    Time modified;
  };

  std::string jobUid;
  Origin origin;
  bool isLinked = false;
  std::string path;  // below the directory, which another job may mount elsewhere
  std::optional<std::int64_t> step;
  bool isFolder = false;
  std::vector<File> files;
};

}  // namespace checkpoints

template <>
inline constexpr auto kNames<checkpoints::SavedFile::Role> = std::array{"State", "Marker", "Side"};

template <>
struct codec::Fields<checkpoints::CopyRecord::File> {
  static void list(auto& value, auto&& field) {
    field("name", value.name);
    field("role", value.role);
    field("bytes", value.bytes);
    field("modified", value.modified);
  }
};

template <>
struct codec::Fields<checkpoints::CopyRecord> {
  static void list(auto& value, auto&& field) {
    field("jobUid", value.jobUid);
    field("era", value.origin.era);
    field("attempt", value.origin.attempt);
    field("ranks", value.origin.ranks);
    field("linked", value.isLinked);
    field("path", value.path);
    field("step", value.step);
    field("folder", value.isFolder);
    field("files", value.files);
  }
};

namespace checkpoints {
namespace {

constexpr const char* kRecord = "/record.json";
constexpr std::size_t kLargestRecord = 32 << 20;

// The next save may be somewhat larger.
std::uint64_t roomForASave(std::uint64_t bytes) { return bytes + bytes / 4; }

// Returns where a save's files lie when the save has been put into that folder.
std::string filesIn(const std::string& folder, const Save& save) {
  return folder + "/" + (save.isFolder ? std::string(baseNameOf(save.path)) + "/" : "");
}

// Whoever can write the folder can write a record, and it must lead nowhere else.
bool staysInside(const CopyRecord& record) {
  const auto isInside = [](const std::string& path) {
    return !plainPath(path).empty() && liesUnder("/in/" + path, "/in");
  };
  return isInside(record.path) && !record.files.empty() &&
         std::ranges::all_of(record.files, isInside, &CopyRecord::File::name);
}

// An open, unlike a status, makes a network file system ask its server.
bool isUnchanged(Storage& storage, const Contents& save) {
  return std::ranges::all_of(save.files, [&](const SavedFile& file) {
    const std::string path = save.folder() + file.name;
    return file.role == SavedFile::Role::Side ||
           (storage.open(path)->size() == file.status->size &&
            storage.statusOf(path).value_or(FileStatus()).isSameWriting(*file.status));
  });
}

}  // namespace

std::string CopyShelf::placeOf(int number) const { return ownFolderIn(directory_) + "/copy-" + std::to_string(number); }

std::string CopyShelf::pathOf(const KeptCopy& copy) const {
  return placeOf(copy.number).append("/save/").append(baseNameOf(copy.original.save.path));
}

std::vector<KeptCopy> CopyShelf::read(const OwnFiles& own) const {
  std::vector<KeptCopy> copies;
  for (const int number : own.copies) {
    const std::string text = storage_.open(placeOf(number) + kRecord)->read(0, kLargestRecord);
    const auto record = codec::tryDecode<CopyRecord>(parseJson(text));
    if (!record || !staysInside(*record)) continue;
    Contents original{{directory_ + "/" + record->path, record->step, record->isFolder}};
    for (const CopyRecord::File& file : record->files)
      original.files.push_back({.name = file.name, .role = file.role, .status = {{false, file.bytes, file.modified}}});
    original.chooseSample();
    copies.push_back({number, record->jobUid, record->origin, record->isLinked, std::move(original)});
  }
  return copies;
}

bool CopyShelf::hasRoomFor(std::uint64_t bytes) const {
  return storage_.freeBytes(directory_).value_or(bytes) >= bytes;
}

bool CopyShelf::duplicate(const Contents& save, const std::string& from, const std::string& to, bool links,
                          const std::function<bool()>& goesOn) const {
  // Copies go one at a time, so as to leave the storage to the script.
  if (!links) {
    return std::ranges::all_of(
        save.files, [&](const SavedFile& file) { return storage_.copy(from + file.name, to + file.name, goesOn); });
  }
  std::atomic<bool> allLinked = true;
  storage_.forEach(save.files.size(), [&](std::size_t index) {
    const std::string& name = save.files[index].name;
    if (allLinked && !storage_.link(from + name, to + name)) allLinked = false;
  });
  return allLinked;
}

bool CopyShelf::keep(const Contents& whole, const std::string& jobUid, Origin origin, KeepBy way,
                     const std::function<bool()>& goesOn) {
  Contents save = whole;
  std::erase_if(save.files, [](const SavedFile& file) { return isTemporary(file.name) || !file.status; });
  const OwnFiles own = OwnFiles::in(storage_, directory_);
  const std::vector<KeptCopy> earlier = read(own);
  lastWhole_ = save;
  const std::uint64_t bytes = save.bytes();
  if (lastGood_ == 0 && !earlier.empty()) lastGood_ = earlier.back().number;
  if (!earlier.empty() && earlier.front().jobUid == jobUid && earlier.front().original.save.path == save.save.path &&
      save.isSameWriting(earlier.front().original) && isIntact(earlier.front())) {
    newest_ = earlier.front().number;
    return true;
  }

  KeptCopy copy{own.copies.empty() ? 1 : own.copies.front() + 1, jobUid, origin, way != KeepBy::Copy, save};
  const std::string place = placeOf(copy.number), target = filesIn(place + "/save", save.save);
  copy.isLinked =
      copy.isLinked && hasRoomFor(roomForASave(bytes)) && duplicate(save, save.folder(), target, true, goesOn);
  bool isKept = copy.isLinked;
  if (!isKept && way != KeepBy::Link) {
    storage_.remove(place);
    // While the original is whole, an earlier copy is worth less than room for the new one.
    if (!hasRoomFor(2 * roomForASave(bytes))) removeAllBut({});
    isKept = hasRoomFor(bytes + roomForASave(bytes)) && duplicate(save, save.folder(), target, false, goesOn);
    isKept = isKept && isUnchanged(storage_, save);
  }
  CopyRecord record{
      jobUid, origin, copy.isLinked, save.save.path.substr(directory_.size() + 1), save.save.step, save.save.isFolder};
  for (const SavedFile& file : save.files)
    record.files.push_back({file.name, file.role, file.status->size, file.status->modified});
  if (!isKept || !isIntact(copy) || !storage_.write(place + kRecord, dumpJson(codec::encode(record)))) {
    storage_.remove(place);
    return false;
  }
  newest_ = copy.number;
  removeAllBut({newest_, lastGood_});
  return true;
}

void CopyShelf::confirm() {
  if (std::exchange(lastGood_, newest_) != newest_ && newest_ != 0) removeAllBut({newest_});
}

void CopyShelf::giveWayIfShort() {
  if (!lastWhole_ || hasRoomFor(roomForASave(lastWhole_->bytes()))) return;
  if (isUnchanged(storage_, *lastWhole_)) clear();
}

void CopyShelf::clear() {
  removeAllBut({});
  newest_ = lastGood_ = 0;
  lastWhole_.reset();
}

void CopyShelf::removeAllBut(std::initializer_list<int> numbers) {
  for (const int number : OwnFiles::in(storage_, directory_).copies) {
    if (std::ranges::find(numbers, number) != numbers.end()) continue;
    storage_.remove(placeOf(number) + kRecord);
    storage_.remove(placeOf(number));
  }
}

bool CopyShelf::isIntact(const KeptCopy& copy) const {
  const std::string folder = filesIn(placeOf(copy.number) + "/save", copy.original.save);
  std::atomic<bool> allIntact = true;
  storage_.forEach(copy.original.files.size(), [&](std::size_t index) {
    const SavedFile& file = copy.original.files[index];
    if (file.role == SavedFile::Role::Side) return;
    const auto status = storage_.statusOf(folder + file.name);
    // Some storage cannot give a copy its original's date.
    const bool isSame =
        status && (copy.isLinked ? status->isSameWriting(*file.status) : status->size == file.status->size);
    if (!isSame || (!copy.isLinked && canBeChecked(file.name) &&
                    checkFormat(baseNameOf(file.name), *storage_.open(folder + file.name)) == Integrity::Torn))
      allIntact = false;
  });
  return allIntact;
}

bool CopyShelf::putBack(const KeptCopy& copy) const {
  const Contents& original = copy.original;
  const std::string place = placeOf(copy.number), staged = place + "/staged", aside = place + "/replaced";
  storage_.remove(staged);
  storage_.remove(aside);
  bool isBack = (copy.isLinked || hasRoomFor(original.bytes())) &&
                duplicate(original, filesIn(place + "/save", original.save), filesIn(staged, original.save),
                          copy.isLinked, [] { return true; });
  std::vector<std::string> names{std::string(baseNameOf(original.save.path))};
  for (std::size_t i = 1; i < original.files.size() && !original.save.isFolder; ++i)
    names.push_back(original.files[i].name);
  for (auto name = names.rbegin(); isBack && name != names.rend(); ++name) {
    const std::string path = parentOf(original.save.path) + "/" + *name;
    storage_.move(path, aside + "/" + *name);
    isBack = storage_.move(staged + "/" + *name, path);
  }
  storage_.remove(staged);
  // What was moved aside was judged unsound, and is kept in case that was wrong, but not at the next save's expense.
  if (!hasRoomFor(roomForASave(original.bytes()))) storage_.remove(aside);
  return isBack;
}

}  // namespace checkpoints
}  // namespace trainingjob
