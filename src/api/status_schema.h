#pragma once

#include "base/json.h"

namespace trainingjob {

// Returns the CRD's schema of the status.
Json statusSchema();

}  // namespace trainingjob
