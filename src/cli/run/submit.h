#pragma once

#include <ostream>

#include "cli/job_client.h"

namespace trainingjob::cli {

// Creates the job and stores its code: both, or neither. `packed` is empty if the code is there already.
JobClient submit(Session& session, Json manifest, const std::string& packed);

// Copies the chief's output until the job ends, says what else happens, and fetches results that wait. Returns whether
// it succeeded. Ctrl-C ends the program, and leaves the job running.
bool followToTheEnd(Target target, JobClient& client, std::ostream& out, std::ostream& notes);

}  // namespace trainingjob::cli
