#include "lifecycle/policy/leaving_nodes.h"

#include <algorithm>

#include "lifecycle/policy/blame.h"
#include "lifecycle/policy/node_bans.h"

namespace trainingjob {
namespace {

bool noticeCameAfter(const Pod& pod) {
  const NodeNotice& notice = *pod.notice;
  if (notice.since) return pod.createdAt <= *notice.since;
  // With no date to go by, it is enough that the scheduler would not have put the pod there.
  return notice.repels && std::ranges::none_of(pod.toleratedTaints, [&](const std::string& key) {
           return key.empty() || key == notice.taint;
         });
}

}  // namespace

bool isOnLeavingNode(const Situation& s, const Pod& pod) {
  if (!pod.notice || !noticeCameAfter(pod)) return false;
  const auto role = s.spec.roles.find(pod.id.replica.role);
  const bool hasGpus =
      role != s.spec.roles.end() && (role->second.gpus > 0 || role->second.gpuCount == GpuCount::Unknown);
  if (pod.notice->isOfGpus && !hasGpus) return false;
  return !s.records.recovery.suspectNodes.contains(pod.node) || isOnAvoidedNode(s.records.recovery, pod);
}

std::vector<const Member*> leavingReplicas(const Situation& s, const Group& group) {
  std::vector<const Member*> leaving;
  for (const Member& member : group) {
    if (member.state == ReplicaState::Running && isOnLeavingNode(s, *member.pod) && isVital(s, member.replica))
      leaving.push_back(&member);
  }
  return leaving;
}

std::optional<Verdict> leavingNodes(const Situation& s, const Group& group) {
  const auto leaving = leavingReplicas(s, group);
  const auto& saved = s.status.checkpoint;
  const auto due = std::ranges::find_if(leaving, [&](const Member* member) {
    const NodeNotice& notice = *member->pod->notice;
    return notice.urgent ||
           (saved && saved->attempt == s.status.attempt && saved->time > notice.since.value_or(s.seen.listeningSince));
  });
  if (due == leaving.end()) return std::nullopt;
  verdict::Blame blame{failureOf(s, **due, {Cause::Preempted, "its node " + (*due)->pod->notice->why})};
  for (const Member* member : leaving) blame.suspectNodes.push_back(member->pod->node);
  return blame;
}

}  // namespace trainingjob
