#pragma once

#include "controller/options.h"

namespace trainingjob {

// Serves, stands for election and controls while it leads, until SIGTERM or until it is deposed; then ends the
// process. Throws std::runtime_error if it cannot start.
[[noreturn]] void runController(const Options& options);

}  // namespace trainingjob
