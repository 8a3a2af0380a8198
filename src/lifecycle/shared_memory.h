#pragma once

#include <map>

#include "api/spec.h"
#include "api/status.h"

namespace trainingjob {

// The size of /dev/shm for the next attempt, for each role whose template does not mount its own.
std::map<Role, Bytes> sharedMemorySizes(const Spec& spec);

}  // namespace trainingjob
