#pragma once

#include <condition_variable>
#include <mutex>

#include "supervisor/fence.h"
#include "supervisor/mirroring/mirror_runner.h"
#include "supervisor/mirroring/own_saves.h"
#include "supervisor/observer/copy_keeper.h"
#include "supervisor/observer/report_sender.h"
#include "supervisor/options.h"
#include "supervisor/shared_state.h"

namespace trainingjob {

// Does all the work in the folders of saves, and gives the sender what it finds. It has a thread of its own,
// because a network file system can hang, and must outlive that thread. In a pod other than the
// chief's, it only starts the mirror.
class CheckpointScanner {
 public:
  using Writer = checkpoints::Witness::Writer;

  CheckpointScanner(const SupervisorOptions& options, SharedState& shared, ReportSender& sender, MirrorRunner& mirror);

  // If the attempt has a command, watches for its saves. Closes `ready` once it has taken any scan that was requested
  // until now, and knows which saves were there before.
  void start(Descriptor ready, bool takesOver, std::string resumedFrom);

  // Scans once for each attempt, and again only while the storage gives errors. With a fence it scans once more,
  // after it has raised that and every lease has run out.
  void requestScan(int attempt, SaveMemory memory, std::optional<Fence> fence = std::nullopt);

  // Call it when the command has ended. From then on it scans only when asked, since later saves are another
  // attempt's. After a success it removes the kept copy, and after a divergence it puts that back.
  void requestLastScan(Writer writer, bool hasSucceeded);
  // Returns whether that scan is done.
  bool awaitLastScan(Duration limit);

  // Scans at once, and then often for as long as the save that is unfinished now keeps growing.
  void followGrowingSave();
  // The result is empty until that first scan is done.
  std::optional<bool> followedSaveGrows();
  // Whether a save that is not yet whole has changed lately, whichever pod writes it.
  bool seesSaveUnderWay();

  // Whether a scan or the start of the watch is under way, and the storage answers.
  bool advances();
  // The result is empty while the storage answers.
  std::string trouble();

 private:
  struct PendingScan {
    int attempt = 0;
    SaveMemory memory;
    std::optional<Fence> fence;
    SteadyTime madeAt = steadyNow();
  };

  [[noreturn]] void run(Descriptor ready, bool takesOver, const std::string& resumedFrom);
  // These three let go of the lock while they use the storage.
  void takePendingScan(std::unique_lock<std::mutex>& lock);
  void startWatching(bool takesOver, const std::string& resumedFrom, std::unique_lock<std::mutex>& lock);
  // Returns the time until the next scan is due.
  Duration scan(std::unique_lock<std::mutex>& lock);
  // The result is empty while a mount's cache may hide the job's checkpoint.
  std::optional<ScanResult> scanFolders(const PendingScan& request, std::string& error);
  void noteWhole(const checkpoints::WholeSave& whole, const std::optional<checkpoints::LastStep>& lastStep);
  void restoreGoodSave(const Divergence& divergence);
  bool isShared() const { return directory_.starts_with('/') && !own_.layout().directory; }

  std::string directory_;
  OwnSaves own_;
  bool isChief_;  // and has a folder to watch
  checkpoints::Author author_;
  bool keepsCopy_;
  bool heedsDivergence_;
  bool restartsAlone_;
  const Secrets& secrets_;
  SharedState& shared_;
  ReportSender& sender_;
  MirrorRunner& mirror_;
  std::unique_ptr<checkpoints::Storage> storage_;
  CopyKeeper copies_;
  std::optional<checkpoints::Watcher> watcher_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool hasNews_ = false;  // a request has come since the thread last woke
  bool isStarting_ = true;
  int requestedScans_ = 0;
  int servedScans_ = 0;
  Writer writer_ = Writer::Training;
  bool hasSucceeded_ = false;
  std::optional<PendingScan> pendingScan_;
  std::pair<int, bool> lastRequest_;  // its attempt, and whether it had a fence
  std::string scanError_;
  int requestedFollows_ = 0;
  int servedFollows_ = 0;
  std::optional<SteadyTime> growsUntil_;
  std::optional<Time> unfinishedChangedBy_;
};

}  // namespace trainingjob
