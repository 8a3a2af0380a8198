#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "controller/pod_set.h"
#include "controller/reporter.h"
#include "progress/progress.h"

namespace trainingjob {

// Observes, plans and acts for one job, by its UID. It stores each decision in the status before acting on it.
class JobRunner : public std::enable_shared_from_this<JobRunner> {
 public:
  enum class Stored { Yes, AttemptOver, NotYet };

  JobRunner(Context& context, Job job);

  // Ignores a version that is older than the one it has.
  void update(Job job);
  void podsChanged();
  void reconcile();
  // The job is gone: sends nothing more.
  void retire();

  // Takes a report of the current attempt. `done` is called once its checkpoint, if it has one, is in the status.
  void report(Replica source, const Report& report, std::function<void(Stored)> done);

  // A report may have been turned away through no fault of the job.
  void missedReport() { refusedAt_ = context_.loop.now(); }

  const Job& job() const { return *job_; }
  const Progress& progress() const { return progress_; }
  Reporters& reporters() { return reporters_; }

 private:
  struct Waiter {
    Checkpoint checkpoint;
    Duration deadline;
    std::function<void(Stored)> done;
  };

  void reportUnreadable();
  bool writeIsDue(const Status& planned);
  Duration turnToWriteProgress();
  void store(Plan plan);
  void actOnceStored(const Job& planned, const Plan& plan, const kube::Response& response);
  void act(const std::shared_ptr<const Job>& job, const Plan& plan);
  void releasePodGroup(const Job& job);
  void deleteJob(const Job& job);
  void answerWaiters();

  Context& context_;
  std::shared_ptr<const Job> job_;
  PodSet replicas_;
  PodSet board_;
  Progress progress_;
  int inheritedAttempt_;
  Reporters reporters_;
  std::vector<Waiter> waiters_;
  bool writing_ = false;
  bool retired_ = false;
  bool deletingPodGroup_ = false;
  int podGroupDeletedIn_ = 0;  // an attempt
  std::int64_t warnedOfGeneration_ = -1;
  Time refusedAt_;
  Duration plannedAt_{};
  Duration wroteAt_{};
  Duration progressDueAt_{};
  std::optional<Duration> progressTurn_;
  std::optional<Duration> givesWayUntil_;
  // A flood of checkpoints must not become a flood of writes.
  TokenBucket writes_{10, 50};
};

}  // namespace trainingjob
