#pragma once

#include "base/json.h"
#include "launch/launch.h"
#include "render/render.h"

namespace trainingjob {

// Has an init container copy the supervisor into the pod, and the training container's command run under it.
// Does nothing to a pod that is to run bare.
void addSupervisor(const Job& job, const PodId& id, const Seat& seat, const RunValues& run,
                   const SupervisorImage& image, Json& podSpec);

}  // namespace trainingjob
