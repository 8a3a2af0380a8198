#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

namespace trainingjob {

// Keeps the conditions Stalled, NodeLeaving, BelowSize and SparesReady, and the counts of spares.
void warnOfDelays(Planning& p, const Group& group);

}  // namespace trainingjob
