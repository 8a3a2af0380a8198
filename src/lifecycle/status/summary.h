#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

namespace trainingjob {

// Tells people where the job stands: the phase, the counts of replicas, and the Running condition.
void summarize(Planning& p, const Group& group);

// A kubelet alternates between its reasons for one image. This gives one for both.
std::string steadyReason(const std::string& reason);

}  // namespace trainingjob
