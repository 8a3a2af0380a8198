#include "controller/directive_server.h"

#include "checkpoints/choice.h"
#include "lifecycle/policy/directives.h"
#include "protocol/report.h"

namespace trainingjob {

void DirectiveServer::update(std::shared_ptr<const Job> job) {
  if (job->status.attempt != job_->status.attempt) round_ = {};
  job_ = std::move(job);
  runAnswer_.clear();
  if (const auto* saving = std::get_if<stage::Saving>(&job_->status.records.attempt.stage);
      saving == nullptr || !saving->signalTime) {
    saveMoment_.reset();
  } else if (!saveMoment_) {
    // Far enough ahead for every pod to have been told.
    saveMoment_ = context_.loop.uptime() + 50ms + Duration(job_->spec.totalReplicas() / 2);
  }
  std::vector<Replica> changed;
  for (const auto& [replica, waiter] : waiters_) {
    if (orderOf(waiter.pod) != waiter.had) changed.push_back(replica);
  }
  for (const Replica replica : changed) release(replica);
}

void DirectiveServer::announce(const MirrorRound& round) {
  if (round.number <= round_.number) return;
  round_ = round;
  update(job_);
}

void DirectiveServer::close() {
  closed_ = true;
  update(job_);
}

Directive DirectiveServer::orderOf(const PodId& pod) const {
  const Pods& pods = context_.pods.podsOf(*job_);
  const auto found = pods.find(pod);
  // In every protocol, Exit leaves a running command alone and makes the pod end with it, as a bare one does.
  const bool isBare = found != pods.end() && found->second.hasOtherProtocol;
  if (closed_ || isBare) return {Directive::Order::Exit, job_->status.attempt};
  Directive directive = directiveFor(*job_, pod);
  directive.round = round_;
  if (round_.number > 0 && replicaOf(job_->status, pod) == job_->spec.chief())
    directive.succeeded = job_->status.records.attempt.run.succeeded;
  return directive;
}

bool DirectiveServer::needsRunValues(const PodId& pod, const Directive& directive) const {
  if (directive.order != Directive::Order::Run) return false;
  const Pods& pods = context_.pods.podsOf(*job_);
  const auto found = pods.find(pod);
  return found == pods.end() || !found->second.command || found->second.command->attempt < directive.attempt;
}

Directive DirectiveServer::directiveOf(const PodId& pod) const {
  Directive directive = orderOf(pod);
  if (needsRunValues(pod, directive)) directive.run = runValuesOf(job_->status);
  if (directive.order == Directive::Order::Scan || directive.fence)
    directive.memory = memoryOf(job_->spec.checkpoint, job_->status);
  if (directive.order == Directive::Order::Save && saveMoment_)
    directive.delay = std::max<Duration>(0s, *saveMoment_ - context_.loop.uptime());
  return directive;
}

HttpResponse DirectiveServer::answerTo(const PodId& pod) {
  if (const Directive order = orderOf(pod); !needsRunValues(pod, order) || order.fence)
    return {200, formatAnswer({.directive = directiveOf(pod)})};
  if (runAnswer_.empty()) runAnswer_ = formatAnswer({.directive = directiveOf(pod)});
  return {200, runAnswer_};
}

void DirectiveServer::await(const PodId& pod, const std::optional<Directive>& had, Respond respond) {
  release(pod.replica);
  const Directive present = orderOf(pod);
  const auto gist = [](const Directive& d) {
    return std::tuple(d.order, d.attempt, d.peerLost, d.saveRequest, d.round.number, d.jobEnds, d.newAddresses);
  };
  if (!had || gist(*had) != gist(present)) return respond(answerTo(pod));
  const auto timer = context_.loop.after(
      kLongestDirectiveWait, [self = shared_from_this(), replica = pod.replica] { self->release(replica); });
  waiters_.emplace(pod.replica, Waiter{pod, present, timer, std::move(respond)});
}

void DirectiveServer::release(Replica replica) {
  const auto entry = waiters_.extract(replica);
  if (!entry) return;
  context_.loop.cancel(entry.mapped().timer);
  entry.mapped().respond(answerTo(entry.mapped().pod));
}

}  // namespace trainingjob
