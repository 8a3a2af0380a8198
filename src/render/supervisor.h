#pragma once

#include <set>

#include "base/json.h"
#include "launch/launch.h"
#include "render/render.h"

namespace trainingjob {

// What a new pod's command starts with.
struct FirstLaunch {
  PodIdentity identity;
  RunValues run;
  std::set<std::string> setByUser;  // variables, which keep the template's value
};

// Has an init container copy the supervisor into the pod, and the training container's command run under it.
// Does nothing to a pod that is to run bare.
void addSupervisor(const Job& job, const FirstLaunch& launch, const SupervisorImage& image, Json& pod);

}  // namespace trainingjob
