#pragma once

#include <condition_variable>
#include <mutex>

#include "supervisor/observer/report_sender.h"
#include "supervisor/shared_state.h"

namespace trainingjob {

// Scans the checkpoint directory once a second, and gives the sender what it finds. It has a thread of its own,
// because a network file system can hang, and must outlive that thread. With no directory it does nothing.
class CheckpointScanner {
 public:
  CheckpointScanner(std::string directory, SharedState& shared, ReportSender& sender)
      : directory_(std::move(directory)), shared_(shared), sender_(sender) {}

  // Closes `ready` once it knows which files were there before the attempt.
  void start(Descriptor ready, bool takesOver);

  // For when the command has ended. From then on it scans only when asked, since later saves are another attempt's.
  void requestLastScan();
  void awaitLastScan(Duration limit);

 private:
  CheckpointWatcher makeWatcher(bool takesOver);
  [[noreturn]] void run(Descriptor ready, bool takesOver);

  std::string directory_;
  SharedState& shared_;
  ReportSender& sender_;

  std::mutex mutex_;
  std::condition_variable changed_;
  int requested_ = 0;
  int served_ = 0;
};

}  // namespace trainingjob
