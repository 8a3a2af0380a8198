#pragma once

#include "api/pod.h"
#include "protocol/directive.h"

namespace trainingjob {

// Adds what a supervisor says of its command to what is known of its pod. Reports can come late or twice, so
// nothing is ever taken back. Returns whether there is news for a plan.
bool recordProcess(const ProcessReport& process, Time now, Pod& pod);

}  // namespace trainingjob
