#pragma once

#include <ostream>

#include "cli/exec.h"

namespace trainingjob::cli {

// Runs a shell, or the command, in a new pod like the replica's, and returns its exit code. Unless the options name a
// replica, it is the last that failed.
int debug(const Target& target, const ExecOptions& options, int gpus, std::ostream& notes);

}  // namespace trainingjob::cli
