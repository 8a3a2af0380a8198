#include "controller/job_runner.h"

namespace trainingjob {
namespace {

// A plan reads every pod, so planning after each event of a burst would take quadratic time.
constexpr int kPodsPerMillisecondOfRest = 25;

}  // namespace

JobRunner::JobRunner(Context& context, Job job)
    : context_(context),
      job_(std::make_shared<const Job>(std::move(job))),
      progress_(job_->status.attempt),
      writer_(std::make_shared<StatusWriter>(context)),
      executor_(std::make_shared<Executor>(context, *job_)),
      directives_(std::make_shared<DirectiveServer>(context, job_)),
      receipts_(context) {}

void JobRunner::update(Job job) {
  if (job.resourceVersion <= job_->resourceVersion) return;
  job_ = std::make_shared<const Job>(std::move(job));
  if (progress_.attempt() != job_->status.attempt) {
    progress_ = Progress(job_->status.attempt);
    writer_->beginAttempt();
  }
  receipts_.answer(*job_, retired_, writer_->busy());
  directives_->update(job_);
  context_.queue.add(job_->key());
}

void JobRunner::podsChanged() {
  const Duration rest(job_->spec.totalReplicas() / kPodsPerMillisecondOfRest);
  context_.queue.addAfter(job_->key(), plannedAt_ + rest - context_.loop.uptime());
}

void JobRunner::retire() {
  retired_ = true;
  executor_->act(job_, {});
  receipts_.answer(*job_, retired_, writer_->busy());
  directives_->close();
}

// A new leader has heard no supervisor yet, and a new pod's has not spoken.
void JobRunner::recallTakeovers() {
  const auto& roles = job_->status.records.attempt.pods.takenOver;
  if (roles.empty()) return;
  for (const auto& [id, pod] : context_.pods.podsOf(*job_)) {
    if (pod.byEntrypoint && !pod.supervised && roles.contains(id.replica.role))
      context_.pods.amend(pod.uid, [](Pod& proven) { return proven.supervised = true; });
  }
}

void JobRunner::reconcile() {
  receipts_.answer(*job_, retired_, writer_->busy());
  if (writer_->busy() || executor_->deletingJob()) return;
  if (!job_->unreadable.empty()) return reportUnreadable();
  plannedAt_ = context_.loop.uptime();
  recallTakeovers();
  const auto next = std::make_shared<const Plan>(
      plan(*job_, executor_->observe(*job_, progress_, std::max(context_.listeningSince, refusedAt_))));
  if (next->inquiries.takeStacks) progress_.askForStacks(*next->inquiries.takeStacks);
  if (!writer_->isDue(*job_, next->status)) return executor_->act(job_, *next);
  writer_->write(job_, next->status, [self = shared_from_this(), planned = job_, next](std::optional<Job> stored) {
    if (!self->retired_) self->actOnceStored(*planned, *next, std::move(stored));
  });
}

// Its status is left as it is: a newer release may have written it, and writing would lose what we cannot read.
void JobRunner::reportUnreadable() {
  executor_->act(job_, {});
  if (std::exchange(warnedOfGeneration_, job_->generation) == job_->generation) return;
  context_.record(*job_, {true, "Unreadable", "The job is left as it is, because " + job_->unreadable});
}

void JobRunner::actOnceStored(const Job& planned, const Plan& plan, std::optional<Job> stored) {
  const std::string key = planned.key();
  if (!stored) {
    const bool newerIsHere = job_->resourceVersion > planned.resourceVersion;
    return newerIsHere ? context_.queue.add(key) : context_.queue.addWithBackoff(key);
  }
  context_.queue.resetBackoff(key);
  for (const Event& event : plan.events) context_.record(*stored, event);
  update(*stored);
  executor_->act(std::make_shared<const Job>(std::move(*stored)), plan);
  context_.queue.add(key);
}

void JobRunner::hearOfStorage(const Report& report) {
  const bool startsTheClock = job_->status.records.attempt.run.awaitsScan() && !progress_.storage().heardSince;
  if (progress_.recordStorage(report, context_.loop.now()) || startsTheClock) context_.queue.add(job_->key());
}

void JobRunner::report(Replica source, const Report& report, std::function<void(Stored)> done) {
  const Progress::Heartbeat* heard = progress_.heartbeatOf(source);
  const MirrorVitals before = heard != nullptr ? heard->vitals.mirror : MirrorVitals();
  progress_.record(source, report, context_.loop.now());
  if (report.vitals && source == job_->spec.chief()) directives_->announce(report.vitals->mirror.round);
  if (report.vitals && report.vitals->mirror.awaitsPickUp != before.awaitsPickUp) podsChanged();
  // A stop may be waiting for each of these.
  const bool isStopping = !job_->status.records.attempt.active();
  const auto& request = progress_.stacks().request();
  if ((report.stacks && request && !request->isRoutine) ||
      (isStopping && report.vitals && (report.vitals->saving || report.vitals->saveStep)))
    podsChanged();
  if (!report.checkpoint || progress_.checkpoints().empty()) {
    context_.queue.addAfter(job_->key(), std::max(writer_->progressDueAt(), plannedAt_ + 1s) - context_.loop.uptime());
    return done(Stored::Yes);
  }
  receipts_.await(progress_.checkpoints().back(), std::move(done));
  context_.queue.add(job_->key());
}

}  // namespace trainingjob
