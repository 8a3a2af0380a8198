#pragma once

#include "cli/convert/kubeflow_job.h"

namespace trainingjob::cli {

// The nearest TrainingJob. What it leaves out or does differently is warned of through the job's fields.
Json toTrainingJob(const KubeflowJob& job);

}  // namespace trainingjob::cli
