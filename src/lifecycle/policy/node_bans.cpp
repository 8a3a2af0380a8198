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
  const RecoveryState& recovery = s.records.recovery;
  if (suspectedAt(recovery, node) >= faultTime + kClockSkew) return false;
  const auto& avoided = recovery.avoidedNodes;
  return wholeSeconds(faultTime + kLongRun) > s.now && !avoided.contains(node) && avoided.size() < kMaxAvoided;
}

bool isCleared(const Situation& s, const ByName<Time>::value_type& ban) {
  const auto cleared = s.seen.clearedNodes.find(ban.first);
  return cleared != s.seen.clearedNodes.end() && cleared->second >= ban.second - kLongRun;
}

std::vector<std::string> softBansOf(const Status& status) {
  const RecoveryState& recovery = status.records.recovery;
  std::vector<std::string> nodes;
  for (const auto& ban : recovery.avoidedNodes) {
    const auto triedAgainAt = suspectedAt(recovery, ban.first);
    const auto confirms = [&](const Failure& failure) {
      return failure.node == ban.first && failure.time >= triedAgainAt;
    };
    if (!triedAgainAt || std::ranges::none_of(status.failures, confirms)) nodes.push_back(ban.first);
  }
  return nodes;
}

bool bansLeaveNoNode(const Situation& s, const Group& group) {
  // An autoscaler has most often brought a node by then.
  constexpr Duration kLongestWait = 3 * kLongestOutage;
  return !softBansOf(s.status).empty() && std::ranges::any_of(group, [&](const Member& m) {
    return m.unplaced() && !m.pod->queued && m.pod->obstacle && s.reached(m.pod->createdAt + kLongestWait);
  });
}

bool mayForgiveANode(const Situation& s) {
  return std::ranges::any_of(s.records.recovery.avoidedNodes,
                             [&](const auto& ban) { return s.reached(ban.second) || isCleared(s, ban); });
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
  if (bansLeaveNoNode(s, group)) return verdict::StartAgain{.reason = StopReason::NodeForgiven, .softensBans = true};
  if (!mayForgiveANode(s) || std::ranges::none_of(group, &Member::unplaced)) return std::nullopt;
  return verdict::StartAgain{StopReason::NodeForgiven};
}

}  // namespace trainingjob
