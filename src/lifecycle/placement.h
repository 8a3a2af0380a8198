#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// An attempt that has held some nodes for startTimeoutSeconds, without finding the rest, gives them back and is
// tried again later. Returns whether it is to be stopped for that.
bool givesNodesBack(Planning& p, const Group& group);

}  // namespace trainingjob
