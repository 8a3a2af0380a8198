#include "launch/launch.h"
#include "render/metadata.h"
#include "render/render.h"

namespace trainingjob {

std::string serviceNameOf(const Job& job, PodKind kind) {
  return kind == PodKind::Replica ? serviceName(job) : tensorBoardServiceName(job);
}

std::string renderService(const Job& job, PodKind kind) {
  Json spec{{"selector", {{kJobLabel, job.name}}}};
  if (kind == PodKind::TensorBoard) {
    spec["selector"][kRoleLabel] = kTensorBoardLabel;
    spec["ports"].push_back({{"name", "http"}, {"port", kTensorBoardPort}});
  } else {
    spec["clusterIP"] = "None";
    // Replicas must find each other before any of them is ready.
    spec["publishNotReadyAddresses"] = true;
    if (const int port = trainingPort(job.spec); port != 0)
      spec["ports"].push_back({{"name", "tcp-training"}, {"port", port}});
  }
  Json service{{"apiVersion", "v1"}, {"kind", "Service"}, {"spec", std::move(spec)}};
  claimForJob(job, serviceNameOf(job, kind), service["metadata"]);
  return dumpJson(service);
}

}  // namespace trainingjob
