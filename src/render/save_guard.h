#pragma once

#include "api/job.h"
#include "base/json.h"
#include "render/render.h"

namespace trainingjob {

// A pod with no supervisor cannot wait for the chief's scan. While the job must not find saves in its folder, such a
// pod gets an init container that fails if there are any.
void addSaveGuard(const Job& job, const SupervisorImage& image, Json& podSpec);

}  // namespace trainingjob
