#include "lifecycle/policy/queueing.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace trainingjob {
namespace {

bool queued(const Member& member) { return member.state == ReplicaState::Starting && member.pod->queued; }

bool unadmitted(const Member& member) { return member.state == ReplicaState::Uncreated || queued(member); }

// Kueue evicts a group in which a pod has long been unready, so a replica that does not train queues by itself.
auto inKueueGroup(const Group& group) {
  return std::span(group.begin(), std::ranges::find(group, false, &Member::trains));
}

bool replacesFinishedPod(const Situation& s, const Member& member) {
  if (member.id.replacement == 0 || member.state != ReplicaState::Uncreated) return false;
  const Pod* earlier = s.findPod({member.id.attempt, member.id.replica, member.id.replacement - 1});
  return earlier != nullptr && kueueTakesForFinished(*earlier);
}

}  // namespace

std::optional<Verdict> admission(const Situation& s, const Group& group) {
  const auto members = inKueueGroup(group);
  if (s.job.kueueQueue != s.attempt.pods.kueueQueue && std::ranges::all_of(members, unadmitted))
    return verdict::StartAgain{StopReason::Requeued};
  const auto stuck = std::ranges::find_if(members, [&](const Member& m) { return replacesFinishedPod(s, m); });
  if (stuck == members.end()) return std::nullopt;
  return verdict::StartAgain{
      StopReason::Requeued,
      fmt::format("Kueue admits no replacement for {}, which exited 0 as it was stopped, so all replicas start again",
                  stuck->name())};
}

std::optional<Explanation> whyQueued(const Situation& s, const Group& group) {
  if (s.attempt.pods.kueueQueue.empty() || std::ranges::none_of(inKueueGroup(group), queued)) return std::nullopt;
  return Explanation{"Queued", fmt::format("Waiting in the queue {} for Kueue to admit the Workload {}",
                                           s.attempt.pods.kueueQueue, podGroupName(s.job))};
}

bool awaitsAdmission(const Situation& s, const Group& group) {
  return !s.attempt.pods.kueueQueue.empty() && std::ranges::any_of(inKueueGroup(group), unadmitted);
}

}  // namespace trainingjob
