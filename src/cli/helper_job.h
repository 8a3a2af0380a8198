#pragma once

#include "cli/job_client.h"

namespace trainingjob::cli {

// Makes a job of one pod, lends that pod to `use` once it runs, and deletes the job, also after a signal. `isPatient`
// is asked while the pod has not started. `purpose` ends the sentence "no pod could".
void withHelperJob(Session& session, const Json& manifest, const std::string& purpose,
                   const std::function<bool(const Job&)>& isPatient, const std::function<void(const Pod&)>& use);

}  // namespace trainingjob::cli
