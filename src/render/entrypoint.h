#pragma once

#include "api/job.h"
#include "base/json.h"
#include "render/supervisor.h"

namespace trainingjob {

// Whether the pod's checkpoint folder must be read-only. A bare program would not be told of the saves that it is to go
// on from, and would overwrite them.
bool mustFirstProveItsSupervisor(const Job& job);

// The entrypoint must be process 1, and the loader's variable must be free.
bool mayTakeOverEntrypoint(const Json& podSpec, const FirstLaunch& launch);

// Has the supervisor take over the image's entrypoint with those options. Where it cannot, the container runs as a bare
// one does. `deferredArgs` are the container's, with placeholders.
void takeOverEntrypoint(const Job& job, const std::vector<std::string>& options, const Json& deferredArgs, Json& pod);

}  // namespace trainingjob
