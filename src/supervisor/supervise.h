#pragma once

#include "supervisor/options.h"

namespace trainingjob {

// Runs the command as a container's first process should: passes its output and our signals through, reaps
// orphans, and returns its exit status. All else is left to a separate observer process, so that no fault or
// delay there can reach training.
int supervise(const SupervisorOptions& options);

}  // namespace trainingjob
