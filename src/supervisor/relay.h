#pragma once

#include <array>

#include "supervisor/shared_state.h"

namespace trainingjob {

// Copies the two pipes to standard output and standard error, and into the rings. Returns when both have ended,
// or shortly after `commandEnded` becomes readable, since a process that was left behind may keep them open.
void relayOutput(std::array<int, 2> pipes, int commandEnded, SharedState& shared);

}  // namespace trainingjob
