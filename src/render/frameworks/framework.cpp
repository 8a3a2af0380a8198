#include "render/frameworks/framework.h"

#include "api/names.h"

namespace trainingjob {
namespace {

struct Conventions {
  int port;
  Variables (*variables)(const Topology&, Replica);
};

Conventions conventionsOf(Framework framework) {
  switch (framework) {
    case Framework::TensorFlow: return {2222, tensorFlowVariables};
    case Framework::PyTorch: return {29500, pyTorchVariables};
    case Framework::JAX: return {1234, jaxVariables};
    case Framework::MXNet: return {9091, mxNetVariables};
    case Framework::XGBoost: return {9091, xgBoostVariables};
    case Framework::Generic: break;
  }
  return {0, [](const Topology&, Replica) { return Variables{}; }};
}

}  // namespace

Topology::Topology(const Job& job) : spec_(job.spec), service_(serviceName(job)), attempt_(job.status.attempt) {}

int Topology::port() const { return spec_.port.value_or(conventionsOf(spec_.framework).port); }

// The pod's first search domain completes it. The full name would push a TF_CONFIG of 1,000 replicas past
// the 128 KiB that Linux allows a variable.
std::string Topology::host(Replica replica) const { return hostName(replica, attempt_) + "." + service_; }

std::optional<int> Topology::rank(Replica replica) const {
  if (replica.role == Role::Chief) return 0;
  if (replica.role == Role::Worker) return spec_.replicasOf(Role::Chief) + replica.index;
  return std::nullopt;
}

Variables frameworkVariables(const Topology& topology, Replica replica) {
  return conventionsOf(topology.spec().framework).variables(topology, replica);
}

}  // namespace trainingjob
