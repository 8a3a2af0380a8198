#include "launch/frameworks/framework.h"

namespace trainingjob {

Conventions conventionsOf(Framework framework) {
  switch (framework) {
    case Framework::TensorFlow:
      return {.port = 2222, .variables = tensorFlowVariables, .allListen = true, .awaitsAllNames = true};
    case Framework::PyTorch: return {.port = 29500, .variables = pyTorchVariables};
    case Framework::JAX: return {.port = 1234, .variables = jaxVariables};
    case Framework::MXNet: return {.port = 9091, .variables = mxNetVariables, .synchronous = false};
    case Framework::XGBoost: return {.port = 9091, .variables = xgBoostVariables};
    case Framework::MPI: return {.port = 2222, .variables = mpiVariables, .allListen = true, .workersEnd = false};
    case Framework::Ray:
      return {.port = 6379, .variables = rayVariables, .allListen = true, .synchronous = false, .workersEnd = false};
    case Framework::Generic: break;
  }
  return {.port = 0, .variables = genericVariables, .synchronous = false, .workersEnd = false};
}

// The pod's first search domain completes it. The full name would push a TF_CONFIG of 1,000 replicas past
// the 128 KiB that Linux allows a variable.
std::string Topology::host(Replica replica) const {
  const auto kept = run_.keptPods.find(replica);
  const PodId pod = podAt(replica, kept != run_.keptPods.end() ? kept->second : PodOrigin{run_.attempt});
  return hostName(pod.replica, pod.attempt) + "." + identity.service;
}

std::string Topology::hostsOf(const std::vector<Role>& roles) const {
  std::string hosts;
  for (const Role role : roles) {
    for (int index = 0; index < identity.replicasOf(role); ++index) hosts += "," + host({role, index});
  }
  return hosts.erase(0, 1);
}

int Topology::worldSize() const {
  int size = 0;
  for (const auto& [role, count] : identity.replicas) size += traitsOf(role).hasRank ? count : 0;
  return size;
}

std::optional<int> Topology::rank() const {
  if (!traitsOf(identity.replica.role).hasRank) return std::nullopt;
  int rank = identity.replica.index;
  for (const auto& [role, count] : identity.replicas)
    rank += traitsOf(role).hasRank && role < identity.replica.role ? count : 0;
  return rank;
}

}  // namespace trainingjob
