#include "lifecycle/blame.h"

#include "diagnosis/diagnosis.h"
#include "lifecycle/restart_policy.h"

namespace trainingjob {

std::optional<Time> failureTime(const Member& member) {
  if (member.pod == nullptr) return std::nullopt;
  const Pod& pod = *member.pod;
  if (member.exitedUnprompted()) return pod.exit->time;
  if (pod.exit) return std::min(pod.exit->time, pod.disturbedAt.value_or(pod.exit->time));
  return pod.disturbedAt;
}

const Member* findCulprit(Planning& p, const Group& group) {
  // Times are whole seconds. Within one, a pod that was taken away explains its peers' exits.
  const auto order = [](const Member& member) {
    return std::tuple(failureTime(member), member.exitedUnprompted(), member.pod ? member.pod->resourceVersion : 0);
  };
  const Member* first = nullptr;
  for (const Member& member : group) {
    if (member.state != ReplicaState::Failed) continue;
    if (p.spec.roles.at(member.role()).onFailure != OnFailure::RestartJob) continue;
    if (first == nullptr || order(member) < order(*first)) first = &member;
  }
  return first;
}

Failure failureOf(const Planning& p, const Member& member) {
  const Diagnosis diagnosis = diagnose(member.pod != nullptr ? *member.pod : Pod{.gone = true});
  Failure failure{.attempt = member.id.attempt,
                  .replica = member.name(),
                  .pod = podName(p.job.name, p.job.uid, member.id),
                  .cause = diagnosis.cause,
                  .message = diagnosis.message,
                  .time = failureTime(member).value_or(wholeSeconds(p.now))};
  if (member.pod != nullptr) failure.node = member.pod->node;
  if (member.pod != nullptr && member.pod->exit) failure.exitCode = member.pod->exit->code;
  return failure;
}

void recordFailure(Planning& p, Failure failure) {
  p.warn("ReplicaFailed", describe(failure));
  p.status.failures.push_back(std::move(failure));
  if (p.status.failures.size() > kMaxFailuresKept) p.status.failures.erase(p.status.failures.begin());
}

}  // namespace trainingjob
