#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Deals with the failures that need not stop the attempt: those under RestartReplica, and an evaluator's that
// would otherwise fail the job. Updates the members that it has dealt with.
void replaceFailedReplicas(Planning& p, Group& group);

// Gives a new pod, spending no limit, to each replacement that has found no node.
void remakeUnplacedReplacements(Planning& p, Group& group);

}  // namespace trainingjob
