#pragma once

#include "controller/job_runner.h"
#include "server/http.h"

// What a job's pods can ask of the controller.
namespace trainingjob {

struct Route {
  std::string ns;
  std::string jobName;
  bool awaitsDirective = false;  // or else it is a report
  std::optional<int> attempt;    // of the report, if the URL says
};

// Empty for a path that is none of ours.
std::optional<Route> parseRoute(const std::string& path);

// The runner is null when there is no such job.
void receiveFromPod(Context& context, const std::shared_ptr<JobRunner>& runner, const Route& route,
                    const HttpRequest& request, const Respond& respond);

}  // namespace trainingjob
