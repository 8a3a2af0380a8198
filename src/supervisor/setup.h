#pragma once

#include "supervisor/options.h"

namespace trainingjob {

// Runs the pod's spec.setup, if it has one, and returns its exit code. This comes before all supervision, so that
// nothing which it prints is taken for progress, and nothing which it writes for a save or a result.
int runSetup(SupervisorOptions& options);

}  // namespace trainingjob
