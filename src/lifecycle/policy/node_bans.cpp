#include "lifecycle/policy/node_bans.h"

#include <algorithm>

namespace trainingjob {

std::optional<Time> suspectedAt(const RecoveryState& recovery, const std::string& node) {
  const auto suspect = recovery.suspectNodes.find(node);
  return suspect != recovery.suspectNodes.end() ? std::optional(suspect->second - kLongRun) : std::nullopt;
}

bool isOnAvoidedNode(const RecoveryState& recovery, const Pod& pod) {
  const auto suspected = suspectedAt(recovery, pod.node);
  return recovery.avoidedNodes.contains(pod.node) || (suspected && pod.createdAt <= *suspected);
}

bool isNewFault(const Situation& s, const std::string& node, Time faultTime) {
  const auto& avoided = s.records.recovery.avoidedNodes;
  return wholeSeconds(faultTime + kLongRun) > s.now && !avoided.contains(node) && avoided.size() < kMaxAvoided;
}

bool mayForgiveANode(const Situation& s) {
  return std::ranges::any_of(s.records.recovery.avoidedNodes, [&](const auto& ban) { return s.reached(ban.second); });
}

std::optional<Verdict> faultyNodes(const Situation& s, const Group& group) {
  if (s.seen.faultyNodes.empty() || s.attempt.run.trained) return std::nullopt;
  for (const Member& member : group) {
    if (!member.active() || !member.trains()) continue;
    const auto fault = s.seen.faultyNodes.find(member.pod->node);
    if (fault == s.seen.faultyNodes.end() || !isNewFault(s, fault->first, fault->second)) continue;
    if (member.pod->placedAt >= fault->second - kClockSkew) return verdict::StartAgain{StopReason::NodeAvoided};
  }
  return std::nullopt;
}

std::optional<Verdict> forgivenNodes(const Situation& s, const Group& group) {
  if (!mayForgiveANode(s) || std::ranges::none_of(group, &Member::unplaced)) return std::nullopt;
  return verdict::StartAgain{StopReason::NodeForgiven};
}

}  // namespace trainingjob
