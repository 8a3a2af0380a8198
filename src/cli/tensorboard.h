#pragma once

#include <iosfwd>

#include "cli/job_client.h"

namespace trainingjob::cli {

// Forwards a local port, or any free one for 0, and prints the link once it answers. Runs until interrupted.
// Throws std::runtime_error, with the cause, when TensorBoard is not ready or the forwarding ends.
[[noreturn]] void forwardTensorBoard(const Target& target, int localPort, std::ostream& out);

}  // namespace trainingjob::cli
