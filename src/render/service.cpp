#include "render/frameworks/framework.h"
#include "render/metadata.h"
#include "render/render.h"

namespace trainingjob {

std::string renderService(const Job& job) {
  // Replicas must find each other before any of them is ready.
  Json service{
      {"apiVersion", "v1"},
      {"kind", "Service"},
      {"spec", {{"clusterIP", "None"}, {"publishNotReadyAddresses", true}, {"selector", {{kJobLabel, job.name}}}}}};
  if (const int port = Topology(job).port(); port != 0) {
    service["spec"]["ports"].push_back({{"name", "tcp-training"}, {"port", port}});
  }
  claimForJob(job, serviceName(job), service["metadata"]);
  return dumpJson(service);
}

}  // namespace trainingjob
