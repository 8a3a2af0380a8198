#pragma once

#include "cli/home/home.h"
#include "cli/job_client.h"
#include "cli/logs/log_output.h"

namespace trainingjob::cli {

// Both read the logs that supervisors have kept on a claim or in a store, and throw std::runtime_error.

// Through a job that is made for it.
LogLines readHomeLog(Session& session, const std::string& jobName, const Home& home, const HomeFlags& flags,
                     const logs::LogQuery& query);
// Through the chief's pod if that runs and has the claim, and else as above. The job keeps logs.
LogLines readHomeLog(JobClient& client, const HomeFlags& flags, const logs::LogQuery& query);

}  // namespace trainingjob::cli
