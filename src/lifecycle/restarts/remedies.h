#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Before a restart, changes what the cause calls for: more shared memory, or another node.
void applyRemedy(Planning& p, const Failure& failure);

// Lets the job back on the nodes that it has avoided for long enough. Returns whether there were any.
bool forgiveNodes(Planning& p);

}  // namespace trainingjob
