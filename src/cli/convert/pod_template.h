#pragma once

#include "cli/convert/kubeflow_job.h"

namespace trainingjob::cli {

// The role's template, with the training container first and given the variables that its script expects of Kubeflow.
Json convertTemplate(const KubeflowJob& job, Role role);

// The resource, such as amd.com/gpu, by which the container asks for GPUs. Empty if it asks for none.
std::string gpuResourceOf(const Field& container);

}  // namespace trainingjob::cli
