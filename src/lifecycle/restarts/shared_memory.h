#pragma once

#include <map>
#include <string>

#include "lifecycle/planning.h"

namespace trainingjob {

// The size of /dev/shm for the next attempt, for each role whose template does not mount its own.
std::map<Role, Bytes> sharedMemorySizes(const Spec& spec, const RecoveryState& recovery);

bool canGrowSharedMemory(const Spec& spec, const Status& status, Role role);
// Doubles it, for the pods that are created from now on.
void growSharedMemory(Planning& p, Role role);

// What to change when it cannot grow.
std::string sharedMemoryAdvice(const Spec& spec, const Status& status, Role role);

}  // namespace trainingjob
