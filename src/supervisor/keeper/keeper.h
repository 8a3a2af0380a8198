#pragma once

#include "supervisor/options.h"

namespace trainingjob {

// The keeper is the container's first process. It runs the command, passes its output and our signals through, reaps
// orphans, obeys directives, and returns the exit status. Parsing, the checkpoint directory and the network are left
// to a separate observer process, so that no fault or delay there can reach training.
int supervise(const SupervisorOptions& options);

}  // namespace trainingjob
