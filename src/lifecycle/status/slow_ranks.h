#pragma once

#include "lifecycle/observe/group.h"
#include "lifecycle/planning.h"

namespace trainingjob {

// Keeps status.slowRank and the SlowRank condition. All ranks of a group take equally long over a step, so the slow
// one is the one that spends least of that time waiting.
void noteSlowRank(Planning& p, const Group& group);

}  // namespace trainingjob
