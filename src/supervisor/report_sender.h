#pragma once

#include <condition_variable>
#include <mutex>

#include "progress/report.h"
#include "supervisor/checkpoints/checkpoint_watcher.h"
#include "supervisor/output/output_parser.h"
#include "supervisor/report_client.h"
#include "supervisor/system.h"
#include "supervisor/vitals_meter.h"

namespace trainingjob {

// Gathers what the observer's threads find, and sends it: news within a second, and a heartbeat otherwise.
// What does not arrive is sent again. Thread-safe, and only run() and flush() block.
class ReportSender {
 public:
  explicit ReportSender(ReportClient client) : client_(std::move(client)) {}

  // There has been output since `notBefore`.
  void noteOutput(const ParsedProgress& parsed, Time notBefore);
  void noteMove();
  void noteCheckpoint(ReportedCheckpoint checkpoint);

  // By this replica's output, or else by what the controller has heard from the script and the other replicas.
  std::optional<LastStep> lastStep();
  double cpuCores();

  [[noreturn]] void run();
  // Waits until all news is sent, or for a time that depends on what would be lost.
  void flush(Duration forCheckpoint, Duration forProgress);

 private:
  bool hasNews() const { return checkpoint_ || sentVersion_ != version_; }
  SteadyTime dueAt() const;
  Report compose();
  void readAnswer(const ReportClient::Answer& answer, const Report& sent, std::uint64_t version);

  ReportClient client_;
  VitalsMeter meter_;

  std::mutex mutex_;
  std::condition_variable changed_;
  ParsedProgress parsed_;
  std::uint64_t version_ = 0;  // of the steps and metrics in parsed_
  std::uint64_t sentVersion_ = 0;
  std::optional<ReportedCheckpoint> checkpoint_;
  std::optional<LastStep> lastStep_;
  std::optional<SteadyTime> movedAt_;
  SteadyTime spokeAt_ = steadyNow();
  SteadyTime sentAt_ = steadyNow();
  Vitals vitals_;
  bool followed_ = true;
  bool failing_ = false;
  bool flushing_ = false;
};

}  // namespace trainingjob
