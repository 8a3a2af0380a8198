#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/status.h"
#include "progress/loss_bands.h"
#include "progress/number_watch.h"
#include "protocol/report.h"

namespace trainingjob {

// What one attempt's replicas have reported lately. It lives in memory only; planning copies what must last
// into the status. Its size is bounded by the number of replicas, whatever they report.
class Progress {
 public:
  // A script's own word comes before what a supervisor inferred. After that, the lowest rank is believed for as
  // long as it keeps reporting.
  struct Source {
    bool inferred = false;
    Replica replica;
    auto operator<=>(const Source&) const = default;
  };
  template <class Value>
  struct Reading {
    Value value{};
    Source source;
    Time time;
  };
  struct Heartbeat {
    Vitals vitals;
    Time time;
    Time firstTime;
  };

  // What the chief's supervisor says of the checkpoint directory.
  struct Storage {
    std::optional<Time> heardSince;
    Time scanAdvancedAt;  // or else when the chief was first heard
    std::optional<ScanResult> scanResult;
    std::string trouble;
    bool writerFinished = false;
  };
  struct StepChange {
    std::int64_t from = 0;
    std::int64_t to = 0;
  };

  explicit Progress(int attempt = 0) : attempt_(attempt) {}

  void record(Replica replica, const Report& report, Time now);
  // Of the chief's supervisor, which may still stand at an earlier attempt. Returns whether there is news for a plan.
  bool recordStorage(const Report& report, Time now);
  void askForStacks(StackRequest request) { stacks_.ask(std::move(request)); }
  ReportAnswer answerTo(Replica replica, Time now) const;

  int attempt() const { return attempt_; }
  std::optional<std::int64_t> step() const { return step_ ? std::optional(step_->value) : std::nullopt; }
  bool stepInferred() const { return step_ && step_->source.inferred; }
  std::optional<std::int64_t> totalSteps() const { return totalSteps_; }
  std::optional<std::int64_t> highestStep() const { return highestStep_; }
  const std::map<std::string, Reading<double>>& metrics() const { return metrics_; }
  // Over the last few minutes. It falls away once the next step is overdue.
  std::optional<double> stepsPerSecond(Time now) const;
  std::optional<Time> firstStepTime() const { return firstStepTime_; }
  // When a counter last advanced or a checkpoint was last written, in any replica but an evaluator.
  std::optional<Time> lastMove() const { return lastMove_; }
  Duration longestPause() const { return longestPause_; }
  // Whether a step has followed another.
  bool advanced() const { return advancedAt_.has_value(); }
  std::optional<Time> advancedAt() const { return advancedAt_; }
  const std::optional<StepChange>& firstAdvance() const { return firstAdvance_; }
  // The time between the last two steps that were heard of.
  Duration lastGap() const { return lastGap_; }
  // Of the replica whose steps are shown.
  const StepTrail& trail() const { return trail_; }
  const LossTrail& losses() const { return losses_; }
  const LossCurve& lossCurve() const { return lossCurve_; }
  // By the output, which shows every reading, or else by the script's reports. Empty while either says that the
  // numbers are finite.
  std::optional<Divergence> divergence() const;
  // Whether a loss or a gradient's norm has been heard of.
  bool hasNumbers() const { return reportedNumbers_.hasReadings() || showsNumbers_; }
  // The last few, oldest first.
  const std::vector<Checkpoint>& checkpoints() const { return checkpoints_; }
  // The last few, whatever their steps.
  const std::vector<Checkpoint>& reportedByScript() const { return reportedByScript_; }
  const Storage& storage() const { return storage_; }
  const StackCollection& stacks() const { return stacks_; }
  // Until when the group counts as writing a save before a stop, unless more is heard.
  Time savesUntil() const;
  // For how long steps have come with no unusual pause, such as an evaluation.
  Duration steadyFor(Time now) const;

  const std::map<Replica, Heartbeat>& heartbeats() const { return heartbeats_; }
  // Null when its supervisor has not been heard from.
  const Heartbeat* heartbeatOf(Replica replica) const {
    const auto found = heartbeats_.find(replica);
    return found != heartbeats_.end() ? &found->second : nullptr;
  }
  // Since when supervisors have been heard from without a break.
  std::optional<Time> heardSince() const { return heardSince_; }
  Time heardAt() const { return heardAt_; }

 private:
  struct Sample {
    Time time;
    std::int64_t step;
  };

  void recordMetrics(Source source, const Report& report, Time now);
  void recordNumbers(Source source, const Report& report, Time now);
  void recordHeartbeat(Replica replica, const Vitals& vitals, Time now);
  void recordSteps(Source source, const Report& report, Time now);
  void recordStep(Source source, std::int64_t step, Time now);
  void recordCheckpoint(Source source, Checkpoint checkpoint, bool isOnOwnDisk);
  void recordMove(Time time);

  int attempt_;
  std::optional<Reading<std::int64_t>> step_;
  std::optional<std::int64_t> totalSteps_;
  std::optional<std::int64_t> highestStep_;
  std::map<Replica, std::int64_t> ownSteps_;
  std::map<std::string, Reading<double>> metrics_;
  NumberWatch reportedNumbers_;
  std::optional<Replica> showsNumbers_;  // the lowest rank whose output does
  std::optional<Time> lastFiniteAt_;
  StepTrail trail_;
  LossTrail losses_;
  LossCurve lossCurve_;
  std::deque<Sample> samples_;
  std::optional<Time> firstStepTime_;
  std::optional<Time> advancedAt_;
  std::optional<StepChange> firstAdvance_;
  std::optional<Time> lastMove_;
  Duration longestPause_{};
  std::vector<Checkpoint> checkpoints_;
  std::vector<Checkpoint> reportedByScript_;
  Storage storage_;
  StackCollection stacks_;
  Time steadySince_;
  Duration lastGap_{};  // between two steps
  std::map<Replica, Heartbeat> heartbeats_;
  std::map<Replica, Time> savers_;  // when each last said so
  std::optional<Time> heardSince_;
  Time heardAt_;
};

}  // namespace trainingjob
