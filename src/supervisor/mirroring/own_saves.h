#pragma once

#include <list>

#include "checkpoints/disk.h"
#include "checkpoints/new_files.h"
#include "checkpoints/watcher.h"
#include "supervisor/mirroring/own_disk.h"

namespace trainingjob {

// The chief's view of the saves that are written on pods' own disks: in the working folder, and in the checkpoint
// directory of a job with a store. Not thread-safe, and every call blocks.
class OwnSaves {
 public:
  explicit OwnSaves(const SupervisorOptions& options);

  const mirror::Layout& layout() const { return layout_; }
  bool isMirrored(const std::string& path) const { return !layout_.home.empty() && layout_.nameOf(path); }

  // Adds those that the attempt could start from to a scan of the checkpoint directory. Can throw mirror::Trouble.
  ScanResult addTo(ScanResult directory, int attempt, const SaveMemory& memory);

  // What has been written in that folder since then. It lasts as long as this object.
  checkpoints::Storage& filesSince(Time since, const std::string& folder, const std::string& resumedFrom);

  void watchWorkingFolder(Time since, checkpoints::Author author, const std::string& resumedFrom);
  // Returns the newest save there that has become whole since the last call.
  std::optional<checkpoints::WholeSave> scanWorkingFolder(const std::optional<checkpoints::LastStep>& lastStep,
                                                          std::optional<Time> firstStep,
                                                          checkpoints::Watcher::Writer writer);
  // Null until the script is known to save in its working folder.
  checkpoints::Watcher* watcherInUse() { return isInUse_ && watcher_ ? &*watcher_ : nullptr; }
  void stopWatching() { watcher_.reset(); }

 private:
  const SupervisorOptions& options_;
  const mirror::Layout layout_;
  checkpoints::Disk disk_;
  std::list<checkpoints::NewFiles> views_;
  std::optional<checkpoints::Watcher> watcher_;
  std::set<std::string> seriesSeen_;
  bool isInUse_ = false;
};

}  // namespace trainingjob
