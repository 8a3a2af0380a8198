#pragma once

#include <array>
#include <span>

#include "api/scan_result.h"
#include "checkpoints/save.h"
#include "checkpoints/storage.h"

namespace trainingjob::checkpoints {

struct SavedFile {
  enum class Role { State, Marker, Side };

  std::string name;  // below Contents::folder()
  Role role = Role::Side;
  bool isSampled = true;             // a save of many files is first judged by a sample, which their names decide
  std::optional<FileStatus> status;  // once it has been asked for
  std::optional<Integrity> format;   // once it has been read

  bool holdsState() const { return role == Role::State; }
};

// A save's files at one moment.
struct Contents {
  struct Tracker {
    std::string text;
    Time modified;
  };

  Save save;
  std::vector<SavedFile> files;  // sorted, but for a save that is a file, which comes first
  bool allListed = true;
  std::optional<Tracker> tracker;

  void chooseSample();

  // The result ends in a slash.
  std::string folder() const { return (save.isFolder ? save.path : parentOf(save.path)) + "/"; }
  // The file whose date stands for the save's. The result is null if there are no files.
  const SavedFile* lead() const;
  // It is taken from the sampled state files alone, so it ignores what is added later, such as an evaluation's results.
  SaveStamp stamp() const;
  std::uint64_t bytes() const;
  // The date of the state file that was written last.
  Time lastWrite() const;

  // These compare it with the same path at another time. A file whose status is not known counts as unchanged.
  bool stillHas(const SavedFile& earlier) const;
  bool isSameWriting(const Contents& earlier) const;
  // Whether some state file has been written again, and not merely added.
  bool replaces(const Contents& earlier) const;

  // The result is null if it has no file of that name.
  const SavedFile* find(const std::string& name) const;
};

// Lists a save's files, and asks nothing about any of them.
Contents listContents(Storage& storage, const Save& save);

// How much to learn of the files of saves.
struct Depth {
  bool allFiles = false;          // or only the sample
  bool formats = false;           // or only sizes and dates
  std::optional<Duration> until;  // by Storage::uptime(); the files that are not reached by then are left as they are
};

// Learns what is not yet known of the files, in all the saves at once.
void examine(Storage& storage, std::span<Contents* const> saves, Depth depth);
inline void examine(Storage& storage, Contents& save, Depth depth) { examine(storage, std::array{&save}, depth); }

}  // namespace trainingjob::checkpoints
