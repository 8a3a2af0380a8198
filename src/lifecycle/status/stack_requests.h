#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

// Asks the supervisors where their processes are, for a stall or for a user.
namespace trainingjob {

// Asks, unless it has lately. Returns whether all that can answer have, or have had the time to.
bool gatherStacks(Planning& p, const Group& group);

// Answers the job's annotation in status.stacks, and keeps that for a few minutes.
void answerStacksRequest(Planning& p, const Group& group);

}  // namespace trainingjob
