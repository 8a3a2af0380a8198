#include "lifecycle/stages/remedies.h"

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle/policy/node_bans.h"
#include "lifecycle/policy/queueing.h"
#include "lifecycle/policy/shared_memory.h"

namespace trainingjob {
namespace {

void ban(ByName<Time>& nodes, const std::string& node, Time since) {
  if (node.empty()) return;
  nodes[node] = wholeSeconds(since + kLongRun);
  if (nodes.size() > kMaxAvoided)
    nodes.erase(std::ranges::min_element(nodes, {}, [](const auto& entry) { return entry.second; }));
}

void growSharedMemory(Planning& p, Role role) {
  const auto larger = largerSharedMemory(p.spec, p.status, role);
  if (!larger) return;
  p.tell("SharedMemoryGrown", fmt::format("/dev/shm of the {} role grows from {} to {}", nameOf(role),
                                          formatBytes(p.status.sharedMemory.at(role)), formatBytes(*larger)));
  p.next.sharedMemory[role] = p.nextRecords.recovery.grownSharedMemory[role] = *larger;
}

// Goes back one checkpoint, or forward again if it has gone back.
void switchCheckpoint(Planning& p, const Failure& failure) {
  Status& status = p.next;
  RecoveryState& recovery = status.records.recovery;
  if (recovery.fallingBack) return returnToNewest(p);
  recovery.rejectedCheckpoint =
      std::exchange(status.checkpoint, std::exchange(status.previousCheckpoint, std::nullopt));
  recovery.fallingBack = !status.records.saves.guessed;
  recovery.rejectedForUnknownError = failure.cause == Cause::Unknown;
  p.warn("CheckpointFallback",
         fmt::format("The same error came twice on {} before the first step; trying {}",
                     recovery.rejectedCheckpoint->path, status.checkpoint ? status.checkpoint->path : "without it"));
}

}  // namespace

void applyRemedy(Planning& p, const Failure& failure, Remedy remedy) {
  if (failure.cause == Cause::SharedMemory) growSharedMemory(p, failure.replica.role);
  const bool blamesNode =
      failure.cause == Cause::Hardware || (failure.rule && failure.rule->action == Action::AvoidNode);
  if (blamesNode && !failure.node.empty()) {
    ban(p.nextRecords.recovery.avoidedNodes, failure.node, p.now);
    p.warn("NodeAvoided", fmt::format("The job keeps off node {} for {}", failure.node, formatDuration(kLongRun)));
  }
  if (remedy == Remedy::OtherNode) {
    suspectNode(p, failure.node);
    p.warn("NodeAvoided", fmt::format("The same error came twice from node {}, so for {} the job prefers any other",
                                      failure.node, formatDuration(kLongRun)));
  }
  if (remedy == Remedy::OtherCheckpoint) switchCheckpoint(p, failure);
}

void returnToNewest(Planning& p) {
  RecoveryState& recovery = p.nextRecords.recovery;
  if (std::exchange(recovery.fallingBack, false))
    p.next.previousCheckpoint = std::exchange(p.next.checkpoint, recovery.rejectedCheckpoint);
}

void suspectNode(Planning& p, const std::string& node) { ban(p.nextRecords.recovery.suspectNodes, node, p.now); }

void avoidFaultyNodes(Planning& p) {
  // Its own failure is dealt with once the verdict on it is given.
  if (p.spec.suspend || (p.attempt.isIn<stage::Stopping>() && p.attempt.failed())) return;
  for (const auto& [node, faultTime] : p.seen.faultyNodes) {
    if (!isNewFault(p, node, faultTime)) continue;
    ban(p.nextRecords.recovery.avoidedNodes, node, faultTime);
    p.warn("NodeAvoided",
           fmt::format("The job keeps off node {} until {}, since its hardware failed a job of this namespace", node,
                       formatTime(wholeSeconds(faultTime + kLongRun))));
  }
}

void clearNodes(Planning& p, const Failure& failure) {
  p.nextRecords.recovery.nodesClearedAt = std::max(wholeSeconds(p.now), failure.time);
  p.nextRecords.recovery.avoidedNodes.clear();
  p.tell("NodesCleared", "The same error came from several nodes before any step, so none of them is avoided");
}

void softenBans(Planning& p) {
  auto& avoided = p.nextRecords.recovery.avoidedNodes;
  for (const std::string& node : softBansOf(p.status)) {
    avoided.erase(node);
    suspectNode(p, node);
    p.warn("NodeTriedAgain", fmt::format("The job finds no other node, so it may use {} again", node));
  }
}

void forgiveNodes(Planning& p) {
  RecoveryState& recovery = p.nextRecords.recovery;
  std::erase_if(recovery.suspectNodes, [&](const auto& entry) { return p.isDue(entry.second); });
  std::erase_if(recovery.avoidedNodes, [&](const auto& ban) { return p.isDue(ban.second) || isCleared(p, ban); });
}

void prolongBansWhileQueued(Planning& p, const Group& group) {
  if (!whyQueued(p, group)) return;
  for (auto& [node, until] : p.nextRecords.recovery.avoidedNodes) {
    if (p.reached(until - kLongestStart / 2)) until = wholeSeconds(p.now + kLongestStart);
  }
}

}  // namespace trainingjob
