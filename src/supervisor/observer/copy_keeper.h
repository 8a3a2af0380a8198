#pragma once

#include <condition_variable>
#include <mutex>

#include "checkpoints/watcher.h"
#include "supervisor/system.h"

namespace trainingjob {

// Tends the kept copy on a thread of its own, so that a long copy holds up no scan. It must outlive that thread.
class CopyKeeper {
 public:
  CopyKeeper(checkpoints::Storage& storage, const std::string& directory, std::string jobUid)
      : shelf_(storage, directory), jobUid_(std::move(jobUid)) {}

  // Gives up any copy that is under way for this one. It waits a moment, which is all that a link or a small save
  // takes.
  void keep(checkpoints::WholeSave save, bool isOwnSave);
  // Call it after each scan.
  void noteTraining(const std::optional<checkpoints::LastStep>& lastStep);
  // Returns once the thread has let go of the storage for good.
  void stop();
  // Stops, and removes every copy.
  void clear();

 private:
  void run();

  checkpoints::CopyShelf shelf_;
  std::string jobUid_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool isStarted_ = false;
  bool isBusy_ = false;
  bool isStopped_ = false;
  std::optional<checkpoints::WholeSave> next_;
  std::optional<Time> unconfirmedSince_;
  bool trainedOn_ = false;
  bool isOwnSave_ = false;
  bool roomCheckIsDue_ = false;
  SteadyTime roomCheckedAt_;
};

}  // namespace trainingjob
