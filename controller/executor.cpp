#include "controller/executor.h"

#include "api/timing.h"
#include "base/json.h"
#include "controller/deletion.h"
#include "controller/pod_groups.h"

namespace trainingjob {
namespace {

// Timers run on the steady clock and deadlines on the wall's, which can be set.
constexpr Duration kLongestSleep = kLongestOutage;

}  // namespace

Executor::Executor(Context& context, const Job& job)
    : context_(context),
      replicas_(context, PodKind::Replica),
      standbys_(std::make_shared<PodCreator>(context, PodKind::Replica)),
      board_(context, PodKind::TensorBoard),
      notifiers_(context, PodKind::Notifier),
      code_(std::make_shared<CodeHolder>(context)),
      strays_(std::make_shared<StrayFinder>(context)),
      inheritedAttempt_(job.status.attempt) {}

Observation Executor::observe(const Job& job, const Progress& progress, Time listeningSince) const {
  return {.pods = context_.pods.podsOf(job),
          .progress = progress,
          .now = context_.loop.now(),
          .createsInFlight = replicas_.creator().busy(),
          .createError = replicas_.creator().errorOf(job),
          .listeningSince = listeningSince,
          .boardPods = context_.pods.podsOf(job, PodKind::TensorBoard),
          .boardCreateError = board_.creator().errorOf(job),
          .podGroupDeleted = podGroupDeletedIn_ == job.status.attempt,
          .mayHaveMissedAPod = inheritedAttempt_ == job.status.attempt || replicas_.creator().mayHaveMissedAPod(job),
          .predecessors = {context_.pods.podsOfNamesakes(job), context_.creating.contains(job.key())},
          .absentPods = strays_->absent(),
          .standbyCreateError = standbys_->errorOf(job),
          .faultyNodes = context_.faultyNodes.of(job.ns, context_.loop.now()),
          .mostNodesSilent = context_.nodes.mostAreSilent(),
          .noticePods = context_.pods.podsOf(job, PodKind::Notifier),
          .noticeCreateError = notifiers_.creator().errorOf(job),
          .clearedNodes = context_.faultyNodes.clearedFor(job, context_.loop.now())};
}

void Executor::act(const std::shared_ptr<const Job>& job, const Plan& plan) {
  const bool wasCreating = replicas_.creator().busy();
  replicas_.act(job, plan.replicas);
  if (wasCreating && !replicas_.creator().busy()) context_.queue.add(job->key());
  standbys_->want(job, plan.createStandbys);
  board_.act(job, plan.board);
  notifiers_.act(job, plan.notifiers);
  code_->hold(*job);
  if (plan.boardService == ServiceAction::Check) board_.keepService();
  // One try is enough, since a Service that is left behind goes with its job.
  if (plan.boardService == ServiceAction::Remove)
    deleteIfOwned(context_, *job, corePath(*job, "services/" + tensorBoardServiceName(*job)), [](const auto&) {});
  if (plan.deletePodGroup) releasePodGroup(*job);
  gather(job, plan.inquiries);
  if (plan.wakeAt) context_.queue.addAfter(job->key(), std::min(*plan.wakeAt - context_.loop.now(), kLongestSleep));
  if (plan.deleteJob) deleteJob(*job);
}

void Executor::gather(const std::shared_ptr<const Job>& job, const Inquiries& wanted) {
  const Pods& pods = context_.pods.podsOf(*job);
  const auto askOfEach = [&](const std::vector<PodId>& ids, void (PodReader::*ask)(const Job&, const Pod&)) {
    for (const PodId& id : ids) {
      if (const auto pod = pods.find(id); pod != pods.end()) (context_.reader.*ask)(*job, pod->second);
    }
  };
  askOfEach(wanted.readLog, &PodReader::readLog);
  askOfEach(wanted.checkLog, &PodReader::checkLog);
  askOfEach(wanted.confirmExit, &PodReader::confirmExit);
  askOfEach(wanted.readEvents, &PodReader::readEvents);
  strays_->want(job, wanted.lookUp);
  if (job->status.finished() || job->status.records.attempt.failed()) context_.pods.forgetLogs({job->key(), job->uid});
}

void Executor::releasePodGroup(const Job& job) {
  if (std::exchange(deletingPodGroup_, true)) return;
  deletePodGroup(context_, job,
                 [self = shared_from_this(), this, key = job.key(), attempt = job.status.attempt](bool deleted) {
                   deletingPodGroup_ = false;
                   if (deleted) podGroupDeletedIn_ = attempt;
                   context_.queue.addAfter(key, deleted ? 0s : 1s);
                 });
}

void Executor::deleteJob(const Job& job) {
  deletingJob_ = true;
  // By version too, since the user may just have raised the time to live.
  const Json options{{"apiVersion", "v1"},
                     {"kind", "DeleteOptions"},
                     {"preconditions", {{"uid", job.uid}, {"resourceVersion", std::to_string(job.resourceVersion)}}}};
  context_.client.send(job.ns, {"DELETE", jobPath(job), dumpJson(options)},
                       [self = shared_from_this(), this, key = job.key()](const kube::Response& response) {
                         // Once it is deleted, the watch will say so.
                         if (response.ok() || response.status == 404) return;
                         deletingJob_ = false;
                         context_.queue.addWithBackoff(key);
                       });
}

}  // namespace trainingjob
