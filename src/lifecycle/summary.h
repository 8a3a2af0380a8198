#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Tells people where the job stands: the phase, the counts of replicas, and the Running condition.
void summarize(Planning& p);

}  // namespace trainingjob
