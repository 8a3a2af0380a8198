#include "lifecycle/queueing.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace trainingjob {
namespace {

bool queued(const Member& member) { return member.state == ReplicaState::Starting && member.pod->queued; }

bool unadmitted(const Member& member) { return member.state == ReplicaState::Uncreated || queued(member); }

// Kueue evicts a group in which a pod has long been unready, so each evaluator queues by itself.
auto inKueueGroup(const Group& group) {
  return std::span(group.begin(), std::ranges::find(group, Role::Evaluator, &Member::role));
}

bool followsCleanExit(const Planning& p, const Member& member) {
  if (member.id.replacement == 0 || member.state != ReplicaState::Uncreated) return false;
  const auto earlier = p.seen.pods.find({member.id.attempt, member.id.replica, member.id.replacement - 1});
  if (earlier == p.seen.pods.end()) return false;
  const Pod& pod = earlier->second;
  return pod.heldByKueue && pod.exit && pod.exit->code == 0;
}

}  // namespace

void releasePodGroup(Planning& p) {
  const bool inUse = p.attemptActive() && !p.status.finished();
  if (!p.attempt.podGroup || inUse || p.seen.createsInFlight) return;
  if (p.seen.podGroupDeleted) p.attempt.podGroup.reset();
  p.result.deletePodGroup = !p.seen.podGroupDeleted;
}

bool awaitsAdmission(const Planning& p, const Group& group) {
  return !p.attempt.kueueQueue.empty() && std::ranges::any_of(inKueueGroup(group), unadmitted);
}

bool movedToAnotherQueue(const Planning& p, const Group& group) {
  return p.job.kueueQueue != p.attempt.kueueQueue && std::ranges::all_of(inKueueGroup(group), unadmitted);
}

bool needsNewAdmission(Planning& p, const Group& group) {
  for (const Member& member : inKueueGroup(group)) {
    if (!followsCleanExit(p, member)) continue;
    p.warn("Requeued", fmt::format("Kueue admits no replacement for {}, which exited 0 as it was stopped, so all "
                                   "replicas start again",
                                   member.name()));
    return true;
  }
  return false;
}

std::optional<Explanation> whyQueued(const Planning& p, const Group& group) {
  if (p.attempt.kueueQueue.empty() || std::ranges::none_of(inKueueGroup(group), queued)) return std::nullopt;
  return Explanation{"Queued", fmt::format("Waiting in the queue {} for Kueue to admit the Workload {}",
                                           p.attempt.kueueQueue, podGroupName(p.job, p.status.attempt))};
}

}  // namespace trainingjob
