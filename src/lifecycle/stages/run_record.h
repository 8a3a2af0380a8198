#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

// Stores what the attempt's commands have done, so that policies and a new leader can go by it.
namespace trainingjob {

// Notes whether the commands have moved, and whether they have trained. Call it after copyProgress().
void recordTraining(Planning& p);

// Notes the replicas that have finished, or one whose pod is collected would look as if it had vanished.
void recordSuccesses(Planning& p, const Group& group);

// Notes those, and the longest wait that the group has come out of.
void recordRun(Planning& p, const Group& group);

// Notes where an attempt that is stopped for a stall stood.
void recordStall(Planning& p, const StackRecord& stall, bool mayBeHealthy);

}  // namespace trainingjob
