#include "lifecycle/teardown.h"

#include "lifecycle/group.h"

namespace trainingjob {
namespace {

std::string lastBlamedOfEarlierAttempts(const Status& status) {
  std::string pod;
  for (const Failure& failure : status.failures) {
    if (failure.attempt < status.attempt) pod = failure.pod;
  }
  return pod;
}

// A sidecar can keep an abandoned evaluator on its GPUs.
bool abandoned(const AttemptState& attempt, Replica replica) {
  if (attempt.replacements.empty()) return false;
  const auto replacement = attempt.replacements.find(replica.name());
  return replacement != attempt.replacements.end() && replacement->second.abandoned;
}

// A forgery, unless the cached job is behind its pods or its roles were edited.
bool unaccountedFor(const Planning& p, const PodId& id) {
  if (id.attempt != p.status.attempt) return id.attempt > p.status.attempt;
  return id.replica.index >= p.spec.replicasOf(id.replica.role) ||
         id.replacement > currentPodOf(p.status, id.replica).replacement;
}

}  // namespace

void tearDown(Planning& p) {
  const std::string blamed = lastBlamedOfEarlierAttempts(p.status);
  const bool training = p.attemptActive() && !p.status.finished();
  int roomForStrays = p.spec.totalReplicas();
  for (const auto& [id, pod] : p.seen.pods) {
    if (pod.gone && unaccountedFor(p, id) && --roomForStrays < 0) {
      p.result.replicas.forget.push_back(id);
      continue;
    }
    // Only a cached job that is behind its pods can show this.
    if (id.attempt > p.status.attempt) continue;
    const bool earlier = id.attempt < p.status.attempt;
    const int replacedSince = earlier ? 0 : currentPodOf(p.status, id.replica).replacement - id.replacement;
    const bool superseded = earlier || replacedSince > 0;
    if (pod.gone) {
      if (superseded || p.status.finished()) p.result.replicas.forget.push_back(id);
    } else if (pod.graceEnd) {
      if ((!pod.forceDeleted || pod.heldByKueue) && overdue(p, pod))
        p.result.replicas.remove.push_back({id, /*giveUp=*/true});
    } else if (pod.holdsCompute()) {
      if (superseded || !training || abandoned(p.attempt, id.replica)) p.result.replicas.remove.push_back({id});
    } else if (earlier ? pod.name != blamed : replacedSince > 1) {
      p.result.replicas.remove.push_back({id});
    }
  }
}

}  // namespace trainingjob
