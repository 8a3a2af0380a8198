// How the plugin gets at a job's home. Both throw std::runtime_error.
#pragma once

#include "cli/home/home.h"
#include "cli/job_client.h"

namespace trainingjob::cli {

// Empty if the flags name a home which no job of that name has any more.
std::optional<JobClient> findUnlessDeleted(const Session& session, const std::string& name, const HomeFlags& flags);

// Makes a job that can read the home, lends its pod to `read`, and deletes the job, also after a signal.
void withReader(Session& session, const Home& home, const HomeFlags& flags,
                const std::function<void(const Pod&)>& read);

}  // namespace trainingjob::cli
