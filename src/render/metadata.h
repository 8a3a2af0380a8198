#pragma once

#include <string>

#include "api/job.h"
#include "base/json.h"

namespace trainingjob {

// Names the object and makes it the job's own, over whatever a template said.
void claimForJob(const Job& job, const std::string& name, Json& metadata);

}  // namespace trainingjob
