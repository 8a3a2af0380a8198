#pragma once

#include <condition_variable>
#include <mutex>

#include "checkpoints/disk.h"
#include "supervisor/mirroring/own_disk.h"
#include "supervisor/observer/report_sender.h"

namespace trainingjob {

// Runs the pod's side of the mirror on a thread of its own, so that training never waits for it. It must outlive that
// thread. In a job with no claim and no store, it only hands the chief's results to the plugin.
class MirrorRunner {
 public:
  // It rings `news` when it lets go of the pod.
  MirrorRunner(const SupervisorOptions& options, SharedState& shared, ReportSender& sender, const Doorbell& news);

  // Brings the files that the command needs, lets it start, and starts the thread. It blocks until then.
  void start(const std::string& resumeFrom);

  // The chief's own share of a save is whole.
  void offer(const checkpoints::WholeSave& save);
  void hear(const Directive& directive);
  // Nothing of the command is left that could write.
  void end(const Outcome& outcome);

  // Whether the pod must stay, since it has the only copy of some work.
  bool holdsPod();
  // The folder in which the script saves, if that is not the checkpoint directory.
  std::optional<std::string> otherSaveFolder();

 private:
  struct Inputs {
    std::optional<checkpoints::WholeSave> offered;
    std::optional<Time> nextSaveAt;  // of the first that was offered since the round began
    MirrorRound heard;
    SteadyTime heardAt;
    std::optional<SteadyTime> endedAt;
    bool hasSucceeded = false;
    bool jobEnds = false;
    bool isStopped = false;  // the attempt is over, whatever this pod does
    std::set<int> succeededRanks;
  };

  bool isChief() const { return member_.rank == 0; }
  // Makes the call, and notes any trouble. Returns the time until the next call is due.
  Duration tryTo(const std::function<Duration()>& work);
  void run();
  Duration workAsChief(const Inputs& inputs);
  Duration endAsChief(const Inputs& inputs);
  Duration workAsPeer(const Inputs& inputs);
  std::optional<Duration> timeUntilShareIsStill(const Inputs& inputs);
  void followLastSaves();
  mirror::Occasion takeOffer();
  void beginRound(const mirror::Occasion& occasion);
  void noteArrival(const Checkpoint& save);
  void release(bool isDone);
  void tell(const std::function<void(MirrorVitals&)>& change);

  const SupervisorOptions& options_;
  SharedState& shared_;
  ReportSender& sender_;
  const Doorbell& news_;
  const mirror::Layout layout_;
  const mirror::Member member_;
  checkpoints::Disk disk_;
  std::unique_ptr<checkpoints::Storage> home_;
  mirror::PodMirror mirror_;

  // The thread's own.
  std::optional<SteadyTime> troubleSince_;
  int failures_ = 0;
  bool hasGivenUp_ = false;
  SteadyTime roundBeganAt_ = steadyNow();
  SteadyTime sentAt_;
  bool lastPartIsMade_ = false;
  bool resultsAreTaken_ = false;
  bool isClosed_ = false;
  std::map<std::string, bool> hadShare_;   // in the last save of each series
  std::pair<std::string, Time> answered_;  // the last such save, and the date of that share
  std::int64_t saveBytes_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool hasNews_ = false;
  Inputs inputs_;
  MirrorVitals vitals_;
  std::optional<std::string> otherSaveFolder_;
};

}  // namespace trainingjob
