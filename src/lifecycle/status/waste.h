#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

namespace trainingjob {

// Sets a condition, with the likely fix, for each way in which a running job wastes its machines in silence. These
// are guesses from outside the script, so none of them ever stops a job.
void warnOfWaste(Planning& p, const Group& group);

}  // namespace trainingjob
