#pragma once

#include <array>

#include "base/times.h"
#include "supervisor/shared_state.h"

namespace trainingjob {

// Waking for each line of a trickle would cost more than all else that the supervisor does.
inline constexpr Duration kRelayNap = 50ms;

// Copies the two pipes to standard output and standard error, and into the rings. Returns when both have ended,
// or shortly after `commandEnded` becomes readable, since a process that was left behind may keep them open.
void relayOutput(std::array<int, 2> pipes, int commandEnded, SharedState& shared);

}  // namespace trainingjob
