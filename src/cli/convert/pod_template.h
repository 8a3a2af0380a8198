#pragma once

#include "cli/convert/kubeflow_job.h"

namespace trainingjob::cli {

// The role's template, with the training container first and given the variables that its script expects of Kubeflow.
Json convertTemplate(const KubeflowJob& job, Role role);

// The API server would find the wrong types only once a pod is created.
void checkContainer(const Field& container);
void warnOfPodSettings(const Field& podTemplate);
void warnOfOneProcess(const Field& source, const Json& container);
// Leaves out, with a warning, the mounts whose volumes Kubeflow would have added, or that have none.
void mendMounts(const Field& source, Json& podSpec);
// Takes from an MPI worker's container what served its sshd.
void standInForSshServer(const Field& source, Json& container);

// The resource, such as amd.com/gpu, by which the container asks for GPUs. Empty if it asks for none.
std::string gpuResourceOf(const Field& container);

}  // namespace trainingjob::cli
