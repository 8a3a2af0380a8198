#pragma once

#include <map>
#include <string>

#include "api/job.h"

namespace trainingjob {

// The size of /dev/shm for the next attempt, for each role whose template does not mount its own.
std::map<Role, Bytes> sharedMemorySizes(const Spec& spec, const RecoveryState& recovery);

// Returns twice the role's present size, within its limit. Empty if it cannot grow.
std::optional<Bytes> largerSharedMemory(const Spec& spec, const Status& status, Role role);

// What to change when it cannot grow.
std::string sharedMemoryAdvice(const Spec& spec, const Status& status, Role role);

}  // namespace trainingjob
