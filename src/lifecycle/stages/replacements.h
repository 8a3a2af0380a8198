#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

// Replicas that restart alone, within their attempt. Each function updates the members that it has dealt with.
namespace trainingjob {

void replaceFailedReplicas(Planning& p, Group& group);

// Gives a new pod, spending no limit, to each replacement that cannot start on its node, or that has found none by the
// time that a ban ends. The others train on.
void remakeStuckReplacements(Planning& p, Group& group);

// Notes where each new replacement is, for its peers' supervisors.
void recordNewAddresses(Planning& p, const Group& group);

}  // namespace trainingjob
