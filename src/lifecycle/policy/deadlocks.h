#pragma once

#include "lifecycle/observe/stack_comparison.h"
#include "lifecycle/observe/stillness.h"

// These rules act on proof that no rank can get on, and so need not outwait every healthy pause.
namespace trainingjob {

// With the time to take the stacks again and to stop, a proven deadlock is restarted within a minute.
inline constexpr Duration kTimeToBeSure = 3 * kHeartbeatInterval;

// Returns the longest wait that the group has come out of by itself, in any attempt.
std::optional<Seconds> longestWaitOf(const Situation& s, const Stillness& still);

// Whether training is over, and only the script's end is left.
bool hasTakenLastStep(const Status& status);

// Whether the stacks prove a deadlock, or under Quick the attempt has been blocked for too long. Each earlier stall at
// the same line makes the limits three times as long, since the wait there may be a healthy one.
bool isDeadlocked(const Situation& s, const Stillness& still, const StackComparison& stacks);

// Whether for that long no rank has worked, and none has written to its log.
bool isLifeless(const Stillness& still, Duration time);

// Whether the attempt stands still before its first step in pods that an earlier one has used. That one may have left
// something behind, such as the lock of a build.
bool isStuckInKeptPods(const Situation& s, const Stillness& still);

}  // namespace trainingjob
