#pragma once

#include "supervisor/hidden_failure.h"
#include "supervisor/options.h"
#include "supervisor/shared_state.h"

namespace trainingjob {

// Gathers what shows whether a command's exit 0 is a success. The last output must be in the rings.
CleanExit examineCleanExit(const SupervisorOptions& options, const SharedState& shared, bool oomKilled);

}  // namespace trainingjob
