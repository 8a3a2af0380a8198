#pragma once

#include "api/status.h"

namespace trainingjob {

// Returns what is wrong with a status that no plan should give, or null.
const char* brokenInvariant(const Status& status);

}  // namespace trainingjob
