#pragma once

#include <iosfwd>

#include "cli/job_client.h"

namespace trainingjob::cli {

// Does not wait for the pods. Throws std::runtime_error when the job has finished.
void setSuspended(const Target& target, bool suspend, std::ostream& out);

}  // namespace trainingjob::cli
