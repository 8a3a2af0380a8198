#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Deals with the failures that need not stop the attempt: those under RestartReplica.
// Updates the members that it has dealt with.
void replaceFailedReplicas(Planning& p, Group& group);

// Stops the attempt for an evaluator that is to blame, or goes on without it where that would fail the job.
void restartOrAbandon(Planning& p, const Member& evaluator);

// Gives a new pod, spending no limit, to each replacement that has found no node.
void remakeUnplacedReplacements(Planning& p, Group& group);

}  // namespace trainingjob
