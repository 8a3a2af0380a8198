#include "lifecycle/policy/directives.h"

#include "lifecycle/policy/restart_policy.h"

namespace trainingjob {
namespace {

Directive::Order orderFor(const Job& job, const PodId& id) {
  using enum Directive::Order;
  const Attempt& attempt = job.status.records.attempt;
  if (!job.unreadable.empty()) return Hold;
  if (job.deleting || job.status.finished()) return Exit;
  const Replica replica = replicaOf(job.status, id);
  if (!isInUse(job.status, id) || attempt.abandoned(replica)) return Exit;
  if (standsBy(job.status, id)) return Hold;
  if (const auto* saving = std::get_if<stage::Saving>(&attempt.stage)) {
    if (!replica.trains()) return Hold;
    return saving->signalTime ? Save : Prepare;
  }
  if (attempt.isIn<stage::Running>()) return Run;
  if (!attempt.isIn<stage::Provisioning>())
    return attempt.stop() != nullptr && attempt.stop()->podsStay.contains(replica) ? Stop : Exit;
  if (attempt.run.awaitsScan()) return replica == job.spec.chief() ? Scan : Hold;
  // In a kept pod, a rank would start long before those in new ones, and time out waiting for them.
  return attempt.pods.kept.contains(replica) ? Hold : Run;
}

// A failed job is not finished before its pods have stopped, and by then the chief may have gone.
bool isLastAttempt(const Job& job) {
  const Status& status = job.status;
  if (status.finished()) return true;
  return status.records.attempt.isIn<stage::Stopping>() && status.records.attempt.failed() &&
         !status.failures.empty() &&
         judgeStoppedAttempt(job.spec, status, status.failures.back()).outcome != RestartVerdict::Outcome::Restart;
}

}  // namespace

Directive directiveFor(const Job& job, const PodId& id) {
  const Status& status = job.status;
  Directive directive{orderFor(job, id), status.attempt};
  const bool starts = directive.order == Directive::Order::Scan || directive.order == Directive::Order::Run;
  directive.fence = starts && status.records.recovery.fenceDueSince && replicaOf(status, id) == job.spec.chief();
  directive.peerLost = status.records.attempt.isIn<stage::Stopping>() && status.records.attempt.stop()->peerLost;
  if (directive.order == Directive::Order::Run) directive.saveRequest = job.saveRequest;
  for (const auto& [name, replacement] : status.records.attempt.pods.replacements) {
    const auto replica = replacement.address.empty() ? std::nullopt : parseReplica(name);
    if (!replica) continue;
    const PodId pod = currentPodOf(status, *replica);
    directive.newAddresses[hostName(pod.replica, pod.attempt)] = replacement.address;
  }
  const bool hasFilesToLeave = job.spec.hasMirror() || job.spec.code.awaitsPickUp;
  directive.jobEnds =
      hasFilesToLeave && job.unreadable.empty() && replicaOf(status, id) == job.spec.chief() && isLastAttempt(job);
  return directive;
}

RunValues runValuesOf(const Status& status) {
  return {status.attempt, status.records.attempt.run.resumeFrom, status.records.attempt.pods.kept};
}

}  // namespace trainingjob
