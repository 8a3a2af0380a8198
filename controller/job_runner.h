#pragma once

#include <functional>
#include <memory>

#include "controller/checkpoint_receipts.h"
#include "controller/directive_server.h"
#include "controller/executor.h"
#include "controller/reporter.h"
#include "controller/status_writer.h"
#include "progress/progress.h"

namespace trainingjob {

// Observes, plans and acts for one job, by its UID. It stores each decision in the status before acting on it.
class JobRunner : public std::enable_shared_from_this<JobRunner> {
 public:
  JobRunner(Context& context, Job job);

  // Ignores a version that is older than the one it has.
  void update(Job job);
  void podsChanged();
  void reconcile();
  // The job is gone: sends nothing more.
  void retire();

  // Takes a report of the current attempt. `done` is called once its checkpoint, if it has one, is in the status.
  void report(Replica source, const Report& report, std::function<void(Stored)> done);
  // Takes a report of the chief's supervisor, of whichever attempt.
  void hearOfStorage(const Report& report);
  // A report may have been turned away through no fault of the job.
  void missedReport() { refusedAt_ = context_.loop.now(); }

  const Job& job() const { return *job_; }
  const Progress& progress() const { return progress_; }
  Reporters& reporters() { return reporters_; }
  DirectiveServer& directives() { return *directives_; }

 private:
  void recallTakeovers();
  void reportUnreadable();
  void actOnceStored(const Job& planned, const Plan& plan, std::optional<Job> stored);

  Context& context_;
  std::shared_ptr<const Job> job_;
  Progress progress_;
  Reporters reporters_;
  std::shared_ptr<StatusWriter> writer_;
  std::shared_ptr<Executor> executor_;
  std::shared_ptr<DirectiveServer> directives_;
  CheckpointReceipts receipts_;
  bool retired_ = false;
  std::int64_t warnedOfGeneration_ = -1;
  Time refusedAt_;
  Duration plannedAt_{};
};

}  // namespace trainingjob
