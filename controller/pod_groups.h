#pragma once

#include <functional>

#include "controller/context.h"

// The PodGroup of a job's current attempt, which must have one.
namespace trainingjob {

std::string podGroupsPath(const Job& job);

CreateError explainPodGroupRefusal(const Job& job, const kube::Response& refusal);

// `done` is told whether the PodGroup is out of the way, or else it is worth trying again.
void deletePodGroup(Context& context, const Job& job, std::function<void(bool)> done);

}  // namespace trainingjob
