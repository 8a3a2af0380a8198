#pragma once

#include <array>
#include <atomic>

#include "logs/kept_logs.h"
#include "logs/line_collapser.h"
#include "supervisor/options.h"
#include "supervisor/shared_state.h"

namespace trainingjob {

// Copies the command's output from the rings to the checkpoint claim or the store. It has a thread of its own, for
// which nothing waits long: while the storage is slow the rings run over, and the log says so.
class LogKeeper {
 public:
  LogKeeper(const SupervisorOptions& options, SharedState& shared) : options_(options), shared_(shared) {}

  // Does nothing where no log is kept.
  void start();
  // Has all output so far written, unfinished lines too. Waits that long for it, unless the disk is already behind.
  void flush(Duration longestWait);

 private:
  [[noreturn]] void run();
  void read(std::size_t stream);
  std::vector<logs::LogLine> takeLines(bool takesOpenLines);
  void add(Time time, const std::string& text);

  const SupervisorOptions& options_;
  SharedState& shared_;
  bool started_ = false;
  Doorbell flushWanted_;
  Doorbell flushed_;
  std::atomic<int> flushesWanted_ = 0;
  std::atomic<int> flushesDone_ = 0;
  std::atomic<SteadyTime> wokeAt_ = steadyNow();

  // The thread's own.
  logs::Bookmark readTo_{};
  logs::Bookmark takenTo_{};  // short of the lines that are still open
  std::array<logs::LineCollapser, 2> collapsers_;
  std::array<Time, 2> lastOutputAt_;
  std::vector<logs::LogLine> lines_;
  bool lostOutput_ = false;
};

}  // namespace trainingjob
