#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

namespace trainingjob {

// Lets go of the standbys that cannot serve or are not wanted, and asks for new ones.
void keepStandbys(Planning& p, const Group& group);

// As an attempt starts in place, gives the ready spares to the workers that have kept no pod.
void promoteSpares(Planning& p);

}  // namespace trainingjob
