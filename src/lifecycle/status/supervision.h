#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

namespace trainingjob {

// Sets the Supervised condition to False, with what is lost, while a replica runs without a working supervisor.
void explainSupervision(Planning& p, const Group& group);

}  // namespace trainingjob
