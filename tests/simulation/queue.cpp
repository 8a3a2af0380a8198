#include "queue.h"

#include <algorithm>

namespace trainingjob::simulation {

bool Queue::admits(const PodObject& pod) {
  if (admitted_.contains(pod.queueGroup)) return true;
  const auto isMember = [&](const auto& entry) {
    return entry.second->queueGroup == pod.queueGroup && entry.second->holdsCompute() && !entry.second->deletedAt;
  };
  if (std::ranges::count_if(server_.pods(), isMember) < pod.queueGroupSize || universe_.chance(60)) return false;
  universe_.tell("the queue admits {}", pod.queueGroup);
  admitted_.insert(pod.queueGroup);
  return true;
}

void Queue::evictGroupOf(const PodObject& pod) {
  const std::string group = pod.queueGroup;
  universe_.tell("the queue evicts {}", group);
  admitted_.erase(group);
  for (const auto& [name, member] : std::map(server_.pods())) {
    if (member->queueGroup != group || !member->holdsCompute()) continue;
    referee_.podHarmed(*member);
    member->evictedByQueueAt = universe_.loop.now();
    server_.publish(*member);
    server_.deletePod(member);
  }
}

}  // namespace trainingjob::simulation
