#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

namespace trainingjob {

// Asks the supervisors where their processes are: for a user, for a stall, or in case a pause ends in a timeout.
// Answers the job's annotation in status.stacks, and keeps that for a few minutes.
void planStacks(Planning& p, const Group& group);

}  // namespace trainingjob
