#pragma once

#include "protocol/stacks.h"
#include "supervisor/stacks/ranks.h"

namespace trainingjob {

// The stacks of the ranks, of their DataLoader workers, and of any other thread that is in the user's code. A rank
// that is not Python gets its state in the kernel instead. It takes up to three seconds.
std::vector<ProcessStack> takeStacks(const std::vector<ProcessInfo>& processes, const std::vector<RankProcess>& ranks,
                                     bool isRoutine);

}  // namespace trainingjob
