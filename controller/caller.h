#pragma once

#include "controller/job_runner.h"
#include "server/http.h"

namespace trainingjob {

// The pod that a request comes from.
struct Caller {
  PodId id;
  std::string uid;
};

using OnCaller = std::function<void(const Caller&, const HttpRequest&, const Respond&)>;

// Whether the pod now fills one of the job's places.
bool isCurrent(const JobRunner& runner, const PodId& id);
HttpResponse attemptOver();

// Finds the pod behind a request's token. Calls `onCaller` if that pod now fills one of the job's places, and refuses
// the request otherwise. A token is reviewed once, and only if it claims to be that of such a pod.
// The runner is null when there is no such job.
void identifyCaller(Context& context, const std::shared_ptr<JobRunner>& runner, const HttpRequest& request,
                    const Respond& respond, const OnCaller& onCaller);

}  // namespace trainingjob
