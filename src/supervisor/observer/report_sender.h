#pragma once

#include <condition_variable>
#include <mutex>

#include "checkpoints/watcher.h"
#include "protocol/report.h"
#include "supervisor/observer/directive_inbox.h"
#include "supervisor/observer/report_client.h"
#include "supervisor/observer/save_timer.h"
#include "supervisor/observer/vitals_meter.h"
#include "supervisor/output/output_parser.h"
#include "supervisor/shared_state.h"
#include "supervisor/system.h"

namespace trainingjob {

// Gathers what the observer's threads find, and sends it: a change of process state at once, other news within a
// second, and a heartbeat otherwise. What does not arrive is sent again. Thread-safe, and only run() and flush() block.
class ReportSender {
 public:
  // `inbox` is null unless the reports tell where the command stands.
  ReportSender(ReportClient client, DirectiveInbox* inbox, SharedState& shared, VitalsMeter meter);

  // There has been output.
  void noteOutput(const ParsedProgress& parsed, Time stepNotBefore, Time finiteNotBefore);
  void noteRecords(const ParsedProgress& recorded);
  void noteMove();
  void noteCheckpoint(ReportedCheckpoint checkpoint);
  void noteScan(ScanResult scanResult);
  void noteStorage(std::string trouble, bool scanAdvances);
  void noteWriterFinished();
  void noteGoodSave(const SeenSave& save);
  void noteLeftRank(std::optional<int> rank);
  // Call it once the command has ended, and its last save is known.
  void countUnsavedSteps();
  void noteSaving(bool saving);
  void noteMirror(const MirrorVitals& mirror);
  // Returns whether this pod or another is writing a save.
  bool noteSavesBeforeStop(bool saves);
  void noteSaveStep(SaveStep step);
  // `stoppedThrough` can be a later attempt than the process's, which was stopped before it started here.
  void noteProcess(ProcessReport process, int stoppedThrough);

  // By this replica's output, or else by what the controller has heard from the script and the other replicas.
  std::optional<checkpoints::LastStep> lastStep();
  std::optional<Time> firstStepNotBefore();
  // Empty while the numbers are finite.
  std::optional<Divergence> divergence();
  double cpuCores();
  bool holdsCheckpoint();
  // Null when the controller has taken all.
  std::shared_ptr<const UnreportedSaves> unreportedSaves(int attempt);
  // Whether run() has been at one report for far longer than its timeouts allow.
  bool isStuck();
  // Whether it is time to say in the log that the command works but no report gets through. True once for each notice.
  bool takeCutOffNotice();

  [[noreturn]] void run();
  // Sends progress and checkpoints without delay from now on. Returns whether all were sent within the time.
  bool flush(Duration limit);

 private:
  bool hasNews() const { return checkpoint_ || scanIsNews_ || sentVersion_ != version_ || owesStop(); }
  bool owesStop() const {
    return flushing_ && process_ && process_->state == ProcessReport::State::Stopped &&
           takenProcess_ != processToReport();
  }
  void sendAtOnce();
  std::optional<Divergence> datedDivergence() const;
  std::optional<ProcessReport> processToReport() const;
  void noteProgress();
  void noteStep(Time notBefore);
  SteadyTime dueAt() const;
  // Lets go of the lock while it measures. Returns the stacks, if they were asked for.
  std::optional<StackReport> measure(std::unique_lock<std::mutex>& lock);
  Report compose();
  void readAnswer(const net::Response& answer, const Report& sent, std::uint64_t version);

  ReportClient client_;
  DirectiveInbox* inbox_;
  SharedState& shared_;
  VitalsMeter meter_;
  Doorbell hurry_;  // cuts short the wait for an answer to an older report

  std::mutex mutex_;
  std::condition_variable changed_;
  ParsedProgress printed_;
  ParsedProgress recorded_;
  ParsedProgress parsed_;      // the two together
  std::uint64_t version_ = 0;  // of the steps and metrics in parsed_
  std::uint64_t sentVersion_ = 0;
  std::optional<ReportedCheckpoint> checkpoint_;
  std::optional<ScanResult> scanResult_;
  bool scanIsNews_ = false;
  std::string storageTrouble_;
  bool scanAdvances_ = false;
  bool savesBeforeStop_ = false;
  bool othersSave_ = false;
  std::optional<bool> saving_;
  std::optional<SaveStep> saveStep_;
  SaveTimer saveTimer_;
  std::optional<Time> lastFiniteAt_;
  std::optional<Time> lastSavedAt_;
  std::optional<UnsavedSteps> unsaved_;
  std::optional<int> leftRank_;
  std::optional<Checkpoint> goodSave_;
  bool stacksAreRoutine_ = false;
  std::optional<Time> stacksAskedAt_;  // until they are taken
  std::optional<Time> stacksTakenFor_;
  bool writerFinished_ = false;
  bool isUrgent_ = false;
  std::optional<checkpoints::LastStep> lastStep_;
  std::optional<Time> firstStepNotBefore_;
  MirrorVitals mirror_;
  std::optional<SteadyTime> mirrorHeldAt_;
  std::optional<SteadyTime> movedAt_;
  std::optional<SteadyTime> meteredMoveAt_;
  SteadyTime spokeAt_ = steadyNow();
  SteadyTime sentAt_ = steadyNow();
  Vitals vitals_;
  bool followed_ = true;
  bool failing_ = false;
  bool flushing_ = false;

  std::optional<ProcessReport> process_;
  int stoppedThrough_ = 0;
  std::optional<ProcessReport> sentProcess_;
  std::optional<ProcessReport> takenProcess_;
  SteadyTime resendProcessAt_;
  int refusalsOfProcess_ = 0;

  std::optional<SteadyTime> sendingSince_;
  SteadyTime takenAt_ = steadyNow();
  SteadyTime cutOffNoticeAt_;
};

}  // namespace trainingjob
