#include "controller/job_runner.h"

#include <spdlog/spdlog.h>

#include "base/json.h"
#include "controller/deletion.h"
#include "controller/pod_groups.h"
#include "lifecycle/write_policy.h"
#include "progress/checkpoints.h"

namespace trainingjob {
namespace {

constexpr Duration kLongestCheckpointWait = 10s;
constexpr Duration kNewcomersTime = 250ms;
// Timers run on the steady clock and deadlines on the wall's, which can be set.
constexpr Duration kLongestSleep = 1min;
// A plan reads every pod, so planning after each event of a burst would take quadratic time.
constexpr int kPodsPerMillisecondOfRest = 25;

}  // namespace

JobRunner::JobRunner(Context& context, Job job)
    : context_(context),
      job_(std::make_shared<const Job>(std::move(job))),
      replicas_(context, PodKind::Replica),
      board_(context, PodKind::TensorBoard),
      progress_(job_->status.attempt),
      inheritedAttempt_(job_->status.attempt) {}

void JobRunner::update(Job job) {
  if (job.resourceVersion <= job_->resourceVersion) return;
  job_ = std::make_shared<const Job>(std::move(job));
  if (progress_.attempt() != job_->status.attempt) {
    progress_ = Progress(job_->status.attempt);
    progressDueAt_ = {};
  }
  answerWaiters();
  context_.queue.add(job_->key());
}

void JobRunner::podsChanged() {
  const Duration rest(job_->spec.totalReplicas() / kPodsPerMillisecondOfRest);
  context_.queue.addAfter(job_->key(), plannedAt_ + rest - context_.loop.uptime());
}

void JobRunner::retire() {
  retired_ = true;
  act(job_, {});
  answerWaiters();
}

void JobRunner::reconcile() {
  answerWaiters();
  if (writing_) return;
  if (!job_->unreadable.empty()) return reportUnreadable();
  plannedAt_ = context_.loop.uptime();
  Plan next = plan(
      *job_,
      {.pods = context_.pods.podsOf(*job_),
       .progress = progress_,
       .now = context_.loop.now(),
       .createsInFlight = replicas_.creator().busy(),
       .createError = replicas_.creator().errorOf(*job_),
       .listeningSince = std::max(context_.listeningSince, refusedAt_),
       .boardPods = context_.pods.podsOf(*job_, PodKind::TensorBoard),
       .boardCreateError = board_.creator().errorOf(*job_),
       .podGroupDeleted = podGroupDeletedIn_ == job_->status.attempt,
       .mayHaveMissedAPod = inheritedAttempt_ == job_->status.attempt || replicas_.creator().mayHaveMissedAPod(*job_),
       .predecessors = {context_.pods.podsOfNamesakes(*job_), context_.creating.contains(job_->key())}});
  if (writeIsDue(next.status)) {
    return writes_.take(context_.loop.now()) ? store(std::move(next)) : context_.queue.addAfter(job_->key(), 100ms);
  }
  const bool wasBusy = replicas_.creator().busy();
  act(job_, next);
  if (wasBusy && !replicas_.creator().busy()) context_.queue.add(job_->key());
}

// Its status is left as it is: a newer release may have written it, and writing would lose what we cannot read.
void JobRunner::reportUnreadable() {
  act(job_, {});
  if (std::exchange(warnedOfGeneration_, job_->generation) == job_->generation) return;
  context_.record(*job_, {true, "Unreadable", "The job is left as it is, because " + job_->unreadable});
}

bool JobRunner::writeIsDue(const Status& planned) {
  const Duration now = context_.loop.uptime();
  Duration wait{};
  switch (urgencyOf(job_->status, planned)) {
    case Urgency::None: givesWayUntil_.reset(); return false;
    case Urgency::Now: return true;
    case Urgency::Soon: break;
    case Urgency::Counts: wait = wroteAt_ + kCountsWriteInterval - now; break;
    case Urgency::Progress: wait = turnToWriteProgress() - now; break;
  }
  if (wait <= 0s && context_.client.backlogged(job_->ns)) {
    if (!givesWayUntil_) givesWayUntil_ = now + kLongestGivingWay;
    wait = std::min(kCountsWriteInterval, *givesWayUntil_ - now);
  }
  if (wait > 0s) context_.queue.addAfter(job_->key(), wait);
  return wait <= 0s;
}

Duration JobRunner::turnToWriteProgress() {
  const Duration now = context_.loop.uptime();
  if (now < progressDueAt_) return progressDueAt_;
  if (!progressTurn_) {
    progressTurn_ = std::max(now, context_.nextProgressTurn);
    context_.nextProgressTurn = *progressTurn_ + kProgressWriteSpacing;
  }
  return *progressTurn_;
}

void JobRunner::store(Plan plan) {
  givesWayUntil_.reset();
  // A turn that is yet to come is kept, or turns would be taken faster than they pass.
  if (progressTurn_ <= context_.loop.uptime()) progressTurn_.reset();
  if (job_->status.attempt == 0 && job_->spec.totalReplicas() <= kLargestSmallJob)
    context_.newcomerUntil = context_.loop.uptime() + kNewcomersTime;
  writing_ = true;
  kube::Request request{"PUT", jobPath(*job_) + "/status", statusUpdate(*job_, plan.status)};
  context_.client.send(job_->ns, std::move(request),
                       [self = shared_from_this(), planned = job_, plan = std::move(plan)](const auto& response) {
                         self->writing_ = false;
                         if (!self->retired_) self->actOnceStored(*planned, plan, response);
                       });
}

void JobRunner::actOnceStored(const Job& planned, const Plan& plan, const kube::Response& response) {
  const std::string key = planned.key();
  Job stored = response.ok() ? jobFromJson(parseJobs(response.body)) : Job{};
  // An answer without a new version means that the schema dropped the change.
  if (stored.resourceVersion <= planned.resourceVersion) {
    if (response.status != 409 && response.status != 404) {
      spdlog::warn("{}: storing the status: {}", key,
                   response.ok() ? "the CRD is older than the controller" : response.message());
    }
    const bool newerIsHere = job_->resourceVersion > planned.resourceVersion;
    return newerIsHere ? context_.queue.add(key) : context_.queue.addWithBackoff(key);
  }
  context_.queue.resetBackoff(key);
  wroteAt_ = context_.loop.uptime();
  if (plan.status.progress != planned.status.progress) progressDueAt_ = wroteAt_ + kProgressWriteInterval;
  for (const Event& event : plan.events) context_.record(stored, event);
  update(stored);
  act(std::make_shared<const Job>(std::move(stored)), plan);
  context_.queue.add(key);
}

void JobRunner::act(const std::shared_ptr<const Job>& job, const Plan& plan) {
  replicas_.act(job, plan.replicas);
  board_.act(job, plan.board);
  if (plan.boardService == ServiceAction::Check) board_.keepService();
  // One try is enough, since a Service that is left behind goes with its job.
  if (plan.boardService == ServiceAction::Remove)
    deleteIfOwned(context_, *job, corePath(*job, "services/" + tensorBoardServiceName(*job)), [](const auto&) {});
  if (plan.deletePodGroup) releasePodGroup(*job);
  const Pods& pods = context_.pods.podsOf(*job);
  for (const PodId& id : plan.readLog) {
    if (const auto pod = pods.find(id); pod != pods.end()) context_.reader.readLog(*job, pod->second);
  }
  for (const PodId& id : plan.confirmExit) {
    if (const auto pod = pods.find(id); pod != pods.end()) context_.reader.confirmExit(*job, pod->second);
  }
  if (job->status.finished() || job->status.attemptState.failed) context_.pods.forgetLogs({job->key(), job->uid});
  if (plan.wakeAt) context_.queue.addAfter(job->key(), std::min(*plan.wakeAt - context_.loop.now(), kLongestSleep));
  if (plan.deleteJob) deleteJob(*job);
}

void JobRunner::releasePodGroup(const Job& job) {
  if (std::exchange(deletingPodGroup_, true)) return;
  deletePodGroup(context_, job, [self = shared_from_this(), this, attempt = job.status.attempt](bool deleted) {
    deletingPodGroup_ = false;
    if (deleted) podGroupDeletedIn_ = attempt;
    context_.queue.addAfter(job_->key(), deleted ? 0s : 1s);
  });
}

void JobRunner::deleteJob(const Job& job) {
  writing_ = true;
  // By version too, since the user may just have raised the time to live.
  const Json options{{"apiVersion", "v1"},
                     {"kind", "DeleteOptions"},
                     {"preconditions", {{"uid", job.uid}, {"resourceVersion", std::to_string(job.resourceVersion)}}}};
  context_.client.send(job.ns, {"DELETE", jobPath(job), dumpJson(options)},
                       [self = shared_from_this(), this](const kube::Response&) {
                         writing_ = false;
                         if (!retired_) context_.queue.addWithBackoff(job_->key());
                       });
}

void JobRunner::report(Replica source, const Report& report, std::function<void(Stored)> done) {
  progress_.record(source, report, context_.loop.now());
  if (!report.checkpoint || progress_.checkpoints().empty()) {
    context_.queue.addAfter(job_->key(), std::max(progressDueAt_, plannedAt_ + 1s) - context_.loop.uptime());
    return done(Stored::Yes);
  }
  waiters_.push_back(
      {progress_.checkpoints().back(), context_.loop.uptime() + kLongestCheckpointWait, std::move(done)});
  context_.queue.add(job_->key());
}

void JobRunner::answerWaiters() {
  for (Waiter& waiter : std::exchange(waiters_, {})) {
    const Duration left = waiter.deadline - context_.loop.uptime();
    if (!supersedes(waiter.checkpoint, job_->status.checkpoint)) {
      waiter.done(Stored::Yes);
    } else if (retired_ || waiter.checkpoint.attempt != job_->status.attempt) {
      waiter.done(Stored::AttemptOver);
    } else if (left <= 0s) {
      waiter.done(Stored::NotYet);
    } else {
      context_.queue.addAfter(job_->key(), left);
      waiters_.push_back(std::move(waiter));
    }
  }
}

}  // namespace trainingjob
