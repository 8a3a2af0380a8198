#pragma once

#include "lifecycle/group.h"

namespace trainingjob {

// Keeps the Stalled condition, and stops an attempt that has stood still for too long.
std::optional<Stage> stalls(Planning& p, Group& group);

}  // namespace trainingjob
