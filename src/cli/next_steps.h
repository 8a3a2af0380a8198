#pragma once

#include "api/job.h"

namespace trainingjob::cli {

// The commands that a user most likely wants now, each with a comment. `where` holds the flags that find the job. Pure.
std::vector<std::string> nextSteps(const Job& job, const std::string& where);

}  // namespace trainingjob::cli
