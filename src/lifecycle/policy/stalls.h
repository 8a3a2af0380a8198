#pragma once

#include "lifecycle/observe/stack_comparison.h"
#include "lifecycle/observe/stillness.h"
#include "lifecycle/policy/verdict.h"

namespace trainingjob {

// Why a running attempt has stood still for too long, if it has.
enum class Stall { None, FullSharedMemory, TimedOut, SpoiltPods, Deadlock };

Stall stallOf(const Situation& s, const Group& group, const Stillness& still);

// Returns the request for stacks on whose answers a stall can be judged, or null if a new one is needed.
const StackRequest* requestForVerdict(const Situation& s, const Stillness& still);

// Stops a stalled attempt once its stacks are in.
std::optional<Verdict> stalls(const Situation& s, const Group& group);

// Returns what is known of the replica that is likeliest to hold the others up, as the end of a sentence.
std::string evidenceOfStall(const Stillness& still);

}  // namespace trainingjob
