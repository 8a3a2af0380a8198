#pragma once

#include "lifecycle/observe/stillness.h"

// These rules act on proof that no rank can get on, and so need not outwait every healthy pause.
namespace trainingjob {

// Returns the longest wait that the group has come out of by itself, in any attempt.
std::optional<Seconds> longestWaitOf(const Situation& s, const Stillness& still);

// For recovery.stalls: Quick. Whether the attempt has been blocked for too long, by the job's own rhythm.
bool isDeadlocked(const Situation& s, const Stillness& still);

// Whether the attempt stands still before its first step in pods that an earlier one has used. That one may have left
// something behind, such as the lock of a build.
bool isStuckInKeptPods(const Situation& s, const Stillness& still);

// A stall at the same place and step as the last may be a healthy pause, which a restart would only meet again.
bool repeatsLastStall(const Situation& s, const StackRecord& stall);

}  // namespace trainingjob
