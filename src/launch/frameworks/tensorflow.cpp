#include "base/json.h"
#include "launch/frameworks/framework.h"

namespace trainingjob {

Variables tensorFlowVariables(const Topology& topology) {
  const PodIdentity& identity = topology.identity;
  // ParameterServerStrategy refuses a cluster with an evaluator in it, and no trainer talks to one.
  // MultiWorkerMirroredStrategy wants the evaluator to find itself there.
  const Replica replica = identity.replica;
  const bool listEvaluator = !replica.trains() && identity.replicasOf(Role::Ps) == 0;
  Json cluster;
  for (const auto& [role, count] : identity.replicas) {
    if (!traitsOf(role).trains && !listEvaluator) continue;
    Json& addresses = cluster[nameOf(role)];
    for (int index = 0; index < count; ++index) addresses.push_back(topology.address({role, index}));
  }
  const Json task{{"type", nameOf(replica.role)}, {"index", replica.index}};
  return {{"TF_CONFIG", dumpJson({{"cluster", std::move(cluster)}, {"task", task}})}};
}

}  // namespace trainingjob
