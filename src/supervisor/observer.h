#pragma once

#include "base/times.h"
#include "supervisor/options.h"
#include "supervisor/shared_state.h"

namespace trainingjob {

// The longest that the observer takes after the command has ended, which is when a checkpoint is unreported.
inline constexpr Duration kLongestFarewell = 6s;

// The observer process: reads progress from the output, watches for checkpoints, reports, and writes the
// termination message. It closes `ready` once the command may start, and ends after `outputEnded` is closed.
[[noreturn]] void observe(const SupervisorOptions& options, const SharedState& shared, int ready, int outputEnded);

}  // namespace trainingjob
