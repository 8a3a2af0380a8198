#pragma once

#include <string>

#include "api/exit_report.h"
#include "supervisor/options.h"
#include "supervisor/shared_state.h"

namespace trainingjob {

SharedMemoryUse measureSharedMemory();

// For an attempt that has an outcome. It begins with what the command itself left in the termination log.
std::string composeTerminationMessage(const SupervisorOptions& options, const SharedState& shared,
                                      const std::string& endOfOutput, double cpuCores,
                                      std::shared_ptr<const UnreportedSaves> unreported = nullptr,
                                      std::optional<Divergence> divergence = std::nullopt);

}  // namespace trainingjob
