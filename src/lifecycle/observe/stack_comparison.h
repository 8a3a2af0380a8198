#pragma once

#include "lifecycle/observe/group.h"

namespace trainingjob {

struct StackComparison {
  StackRecord record;              // its summary is empty if no replica has answered
  const Member* oddOne = nullptr;  // null where all are alike
};

// Groups the answers to the latest request for stacks. In a hang most ranks wait for the one that differs.
StackComparison compareStacks(const Situation& s, const Group& group);

// The request goes out with the answer to the next heartbeat.
inline constexpr Duration kTimeToTakeStacks = 3 * kHeartbeatInterval;

// Whether all that can answer a request for stacks have, or have had the time to.
bool stacksAreIn(const Situation& s, const Group& group);

}  // namespace trainingjob
