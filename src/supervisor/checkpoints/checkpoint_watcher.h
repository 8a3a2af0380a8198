#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/times.h"
#include "progress/report.h"
#include "supervisor/checkpoints/earlier_files.h"
#include "supervisor/checkpoints/file_clock.h"
#include "supervisor/checkpoints/save_finder.h"
#include "supervisor/system.h"

namespace trainingjob {

// The latest evidence that the attempt is still training.
struct LastStep {
  Time notBefore;  // by this machine's wall clock: a step was finished at this time or later
  std::optional<std::int64_t> step;
};

// Finds the complete checkpoints that this attempt writes into a directory. It only reads. Not thread-safe,
// and its calls can block for as long as the file system does.
class CheckpointWatcher {
 public:
  // Notes what is there already, none of which is this attempt's until it has been written again.
  explicit CheckpointWatcher(std::string directory);
  // Takes over from a watcher that was created at that time, and had found those files.
  CheckpointWatcher(std::string directory, checkpoints::EarlierFiles earlier, SteadyTime createdAt);

  const checkpoints::EarlierFiles& earlierFiles() const { return earlier_; }

  // Returns the best checkpoint that has become complete since the last call, as its framework would load it.
  // Called about once a second, and once more with `ended` after the program has exited.
  std::optional<ReportedCheckpoint> scan(Time now, const std::optional<LastStep>& lastStep, bool ended);

  // How often a save of this attempt has been seen to change.
  std::uint64_t changes() const { return changes_; }

 private:
  struct Watched {
    checkpoints::Save save;
    std::optional<std::uint64_t> fingerprint;
    checkpoints::FileTime lastChange;
    std::size_t fileCount = 0;
    Time lookedAt;
    Time changedBy;
    Time nextCheck;
    bool isPending = false;  // written by this attempt, and not offered since
    bool isStill = false;    // the same at the last two looks

    bool isWorseThan(const Watched& other) const;
  };

  struct Series {
    std::size_t fileCount = 0;  // of its last save that was offered
    bool isPruned = false;      // the script has deleted a finished save of it
    bool outrunsScans = false;  // a save of it was gone by the scan after the one that found it
  };

  struct Scan {
    Time now;
    SteadyTime startedAt;
    std::optional<LastStep> lastStep;
    bool ended = false;

    Time currentTime() const;
  };

  std::vector<Watched*> savesDue(const Scan& scan);
  void lookAt(Watched& watched, const Scan& scan);
  bool hasSuccessor(const Watched& watched) const;
  bool replacedAllOthers(const Watched& watched);
  bool hasTrainedOn(const Watched& watched, const Scan& scan, Duration atLeast) const;
  bool isComplete(Watched& watched, const Scan& scan);
  std::optional<ReportedCheckpoint> offerBest(const Scan& scan);
  void forgetLowest();

  checkpoints::SaveFinder finder_;
  checkpoints::EarlierFiles earlier_;
  checkpoints::FileClock clock_;
  std::map<std::string, Watched> saves_;
  std::map<std::string, Series> series_;
  SteadyTime createdAt_ = std::chrono::steady_clock::now();
  std::optional<Time> previousScan_;
  bool sawNumbered_ = false;
  std::uint64_t changes_ = 0;
};

}  // namespace trainingjob
