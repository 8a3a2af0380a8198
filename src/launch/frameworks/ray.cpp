#include "launch/ray.h"

#include "launch/frameworks/framework.h"

namespace trainingjob {

Variables rayVariables(const Topology& topology) {
  const PodIdentity& identity = topology.identity;
  if (!topology.rank()) return {};
  Variables variables{{"RAY_ADDRESS", topology.address(identity.chief())},
                      {kRayHeadVariable, topology.address(identity.chief())},
                      {"RAY_AUTH_MODE", "token"},
                      {"RAY_AUTH_TOKEN_PATH", kRayTokenFile},
                      {kRayOwnHostVariable, topology.host(identity.replica)}};
  if (identity.gpuCount == GpuCount::Stated && !identity.tpuHosts.contains(identity.replica.role))
    variables.emplace_back(kRayGpusVariable, std::to_string(identity.gpus));
  if (identity.mayBeChief()) variables.emplace_back(kRayHostsVariable, topology.hostsOf({Role::Chief, Role::Worker}));
  return variables;
}

}  // namespace trainingjob
