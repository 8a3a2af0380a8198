#pragma once

#include "lifecycle/observe/group.h"

namespace trainingjob {

// What the stacks of all ranks together prove, if the group stands still.
enum class Proof {
  None,
  Frozen,    // a signal has stopped some process
  DeadEnd,   // a rank waits for what no thread can bring about, and all others wait too
  Mismatch,  // every rank waits for its peers, but not all in the same call
};

struct StackComparison {
  StackRecord record;               // its summary is empty if no replica has answered
  const Member* oddOne = nullptr;   // null where all are alike
  const Member* unheard = nullptr;  // the first trainer that runs, and has given no stacks
  Proof proof = Proof::None;
  std::set<Replica> inDeadEnds;
};

// Groups the stacks that were asked for at that time or later. In a hang most ranks wait for the one that differs.
StackComparison compareStacks(const Situation& s, const Group& group, Time since);

// The request goes out with the answer to the next heartbeat.
inline constexpr Duration kTimeToTakeStacks = 3 * kHeartbeatInterval;
inline constexpr Duration kLongestBetweenStacks = 2 * kTimeToTakeStacks;

// Whether all that can answer the request have, or have had the time to. It is null if it has yet to be made.
bool stacksAreIn(const Situation& s, const Group& group, const StackRequest* request);

}  // namespace trainingjob
