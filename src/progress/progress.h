#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/status.h"
#include "progress/report.h"

namespace trainingjob {

// What one attempt's replicas have reported lately. It lives in memory only; planning copies what must last
// into the status. Its size is bounded whatever is reported.
class Progress {
 public:
  // Where replicas report the same thing, the lowest rank is believed for as long as it keeps reporting.
  template <class Value>
  struct Reading {
    Value value{};
    Replica source;
    Time time;
  };

  explicit Progress(int attempt = 0) : attempt_(attempt) {}

  void record(Replica source, const Report& report, Time now);

  int attempt() const { return attempt_; }
  std::optional<std::int64_t> step() const { return step_ ? std::optional(step_->value) : std::nullopt; }
  std::optional<std::int64_t> totalSteps() const { return totalSteps_; }
  std::optional<std::int64_t> highestStep() const { return highestStep_; }
  const std::map<std::string, Reading<double>>& metrics() const { return metrics_; }
  // Over the last few minutes.
  std::optional<double> stepsPerSecond() const;
  // When a step last advanced or a checkpoint was last written.
  std::optional<Time> lastMove() const { return lastMove_; }
  // Whether a step has followed another.
  bool advanced() const { return advanced_; }
  // The newest two, oldest first.
  const std::vector<Checkpoint>& checkpoints() const { return checkpoints_; }

 private:
  struct Sample {
    Time time;
    std::int64_t step;
  };

  void recordStep(Replica source, std::int64_t step, Time now);
  void recordCheckpoint(const Checkpoint& checkpoint);

  int attempt_;
  std::optional<Reading<std::int64_t>> step_;
  std::optional<std::int64_t> totalSteps_;
  std::optional<std::int64_t> highestStep_;
  std::map<std::string, Reading<double>> metrics_;
  std::deque<Sample> samples_;
  std::optional<Time> lastMove_;
  bool advanced_ = false;
  std::vector<Checkpoint> checkpoints_;
};

}  // namespace trainingjob
