#pragma once

#include "api/spec.h"
#include "api/status.h"
#include "base/json.h"

namespace trainingjob {

inline bool isOfEarlierRelease(const Json& status) { return status.contains("phase") && !status.contains("records"); }

// Reads a status that an earlier release stored. No other code knows of those. Throws codec::Error.
Status migrateStatus(const Json& stored, const Spec& spec);

}  // namespace trainingjob
