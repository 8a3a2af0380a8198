#pragma once

#include "controller/job_runner.h"
#include "server/http.h"

namespace trainingjob {

// Answers a report: finds the pod behind its token, checks that the pod may speak for the job, and hands it on.
// A token is reviewed once, and only if it claims to be that of one of the job's live pods.
// The runner is null when there is no such job.
void receiveReport(Context& context, const std::shared_ptr<JobRunner>& runner, const HttpRequest& request,
                   const Respond& respond);

}  // namespace trainingjob
