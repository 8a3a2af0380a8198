#include "supervisor/observer/checkpoint_scanner.h"

#include <thread>

namespace trainingjob {
namespace {

constexpr Duration kScanInterval = 1s;

}  // namespace

void CheckpointScanner::start(Descriptor ready, bool takesOver) {
  if (!directory_.empty()) std::thread(&CheckpointScanner::run, this, std::move(ready), takesOver).detach();
}

void CheckpointScanner::requestLastScan() {
  const std::lock_guard lock(mutex_);
  ++requested_;
  changed_.notify_all();
}

void CheckpointScanner::awaitLastScan(Duration limit) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, limit, [this] { return directory_.empty() || served_ == requested_; });
}

CheckpointWatcher CheckpointScanner::makeWatcher(bool takesOver) {
  using checkpoints::EarlierFiles;
  if (takesOver) {
    // A fresh look would take this attempt's saves for old ones.
    const auto* noted = shared_.earlierFiles.get();
    return {directory_, noted != nullptr ? EarlierFiles(*noted) : EarlierFiles(shared_.startedAt),
            shared_.steadyStartedAt};
  }
  CheckpointWatcher watcher(directory_);
  shared_.earlierFiles.publish([&](EarlierFiles::Record& record) { watcher.earlierFiles().copyTo(record); });
  return watcher;
}

void CheckpointScanner::run(Descriptor ready, bool takesOver) {
  CheckpointWatcher watcher = makeWatcher(takesOver);
  ready.close();
  std::unique_lock lock(mutex_);
  for (;;) {
    const auto isRequested = [this] { return requested_ > served_; };
    if (requested_ == 0) {
      changed_.wait_for(lock, kScanInterval, isRequested);
    } else {
      changed_.wait(lock, isRequested);
    }
    const int serving = requested_;
    lock.unlock();
    const std::uint64_t changes = watcher.changes();
    if (auto checkpoint = watcher.scan(wallNow(), sender_.lastStep(), serving > 0))
      sender_.noteCheckpoint(std::move(*checkpoint));
    if (watcher.changes() != changes) sender_.noteMove();
    lock.lock();
    served_ = serving;
    changed_.notify_all();
  }
}

}  // namespace trainingjob
