#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Keeps the Stalled condition, and returns the failure if the attempt should be restarted for standing still.
std::optional<Failure> checkForStall(Planning& p, const Group& group);

}  // namespace trainingjob
