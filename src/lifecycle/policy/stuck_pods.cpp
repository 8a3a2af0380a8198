#include "lifecycle/policy/stuck_pods.h"

#include <fmt/core.h>

#include <algorithm>

namespace trainingjob {
namespace {

// The API server reads all Events of a namespace in order to find those of one pod, so a job asks seldom.
constexpr Duration kShortestReadInterval = 2 * kHeartbeatInterval;
constexpr std::size_t kMostReadsPerInterval = 8;

Time placedAt(const Pod& pod) { return pod.placedAt.value_or(pod.createdAt); }

bool waitsOnANode(const Pod& pod) { return !pod.node.empty() && !pod.running && pod.holdsCompute() && !pod.deleted(); }

Time nextReadAt(const Situation& s, const Pod& pod) {
  const Time last = pod.startWatch ? pod.startWatch->checkedAt : placedAt(pod);
  const Time next = last + std::clamp((last - placedAt(pod)) / 2, kShortestReadInterval, kLongestOutage);
  const Time deadline = placedAt(pod) + s.spec.scheduling.startTimeout;
  return last < deadline ? std::min(next, deadline) : next;
}

}  // namespace

bool isStuck(const Situation& s, const Pod& pod) {
  const Seconds timeout = s.spec.scheduling.startTimeout;
  return timeout > 0s && waitsOnANode(pod) && pod.whyNotStarted() != nullptr && pod.startWatch &&
         pod.startWatch->checkedAt >= placedAt(pod) + timeout;
}

std::optional<Verdict> stuckPods(const Situation& s, const Group& group) {
  const auto stuck = std::ranges::find_if(
      group, [&](const Member& m) { return m.state == ReplicaState::Starting && m.trains() && isStuck(s, *m.pod); });
  if (stuck == group.end()) return std::nullopt;
  return verdict::GiveNodesBack{describeStuck(s, *stuck), nodeAtFault(*stuck->pod)};
}

std::string nodeAtFault(const Pod& stuck) {
  const Explanation& obstacle = *stuck.whyNotStarted();
  // A Secret or a ConfigMap that is missing is missing on every node.
  const bool isMissing = obstacle.reason == "CreateContainerConfigError" || contains(obstacle.message, "\" not found");
  return isMissing ? "" : stuck.node;
}

std::string describeStuck(const Situation& s, const Member& stuck) {
  const Pod& pod = *stuck.pod;
  return fmt::format("{} did not start in {} (pod {} on {}): {}", stuck.name(),
                     formatDuration(s.spec.scheduling.startTimeout), pod.name, pod.node, pod.whyNotStarted()->message);
}

std::vector<PodId> eventsToRead(const Situation& s, const Group& group) {
  std::vector<std::pair<Time, PodId>> waiting;
  std::size_t room = kMostReadsPerInterval;
  const auto consider = [&](const Pod* pod) {
    if (pod == nullptr || !waitsOnANode(*pod)) return;
    waiting.emplace_back(nextReadAt(s, *pod), pod->id);
    if (room > 0 && pod->startWatch && !s.reached(pod->startWatch->checkedAt + kShortestReadInterval)) --room;
  };
  for (const Member& member : group) consider(member.pod);
  for (const Standby& standby : s.records.standbys.pods) consider(s.findPod(podOf(standby)));
  std::ranges::sort(waiting);
  std::vector<PodId> due;
  for (const auto& [time, id] : waiting) {
    if (due.size() < room && s.reached(time)) due.push_back(id);
  }
  return due;
}

}  // namespace trainingjob
