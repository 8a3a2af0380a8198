#include "lifecycle/restarts/remedies.h"

#include <fmt/core.h>

#include <algorithm>

#include "lifecycle/restarts/shared_memory.h"

namespace trainingjob {
namespace {

constexpr Duration kAvoidTime = 30min;
constexpr std::size_t kMaxAvoided = 32;

void avoidNode(Planning& p, const std::string& node) {
  auto& avoided = p.status.recovery.avoidedNodes;
  avoided[node] = wholeSeconds(p.now + kAvoidTime);
  if (avoided.size() > kMaxAvoided)
    avoided.erase(std::ranges::min_element(avoided, {}, [](const auto& entry) { return entry.second; }));
  p.warn("NodeAvoided", fmt::format("The job keeps off node {} for {}", node, formatDuration(kAvoidTime)));
}

}  // namespace

void applyRemedy(Planning& p, const Failure& failure) {
  if (failure.cause == Cause::SharedMemory) growSharedMemory(p, failure.replica.role);
  if (failure.cause == Cause::Hardware && !failure.node.empty()) avoidNode(p, failure.node);
}

bool forgiveNodes(Planning& p) {
  return std::erase_if(p.status.recovery.avoidedNodes, [&](const auto& entry) { return p.reached(entry.second); }) > 0;
}

}  // namespace trainingjob
