#pragma once

#include <set>

#include "api/job.h"
#include "base/json.h"

namespace trainingjob {

// Has the supervisor take over the image's entrypoint with those options. Where it cannot, the container runs as a bare
// one does. `deferredArgs` are the container's, with placeholders.
void takeOverEntrypoint(const Job& job, const std::vector<std::string>& options, const Json& deferredArgs, Json& pod);

}  // namespace trainingjob
