#include "base/json.h"
#include "render/frameworks/framework.h"

namespace trainingjob {

Variables tensorFlowVariables(const Topology& topology, Replica replica) {
  const Spec& spec = topology.spec();
  // ParameterServerStrategy refuses a cluster with an evaluator in it, and no trainer talks to one.
  // MultiWorkerMirroredStrategy wants the evaluator to find itself there.
  const bool listEvaluator = replica.role == Role::Evaluator && !spec.roles.contains(Role::Ps);
  Json cluster;
  for (const auto& [role, roleSpec] : spec.roles) {
    if (role == Role::Evaluator && !listEvaluator) continue;
    Json& addresses = cluster[nameOf(role)];
    for (int index = 0; index < roleSpec.replicas; ++index) addresses.push_back(topology.address({role, index}));
  }
  const Json task{{"type", nameOf(replica.role)}, {"index", replica.index}};
  return {{"TF_CONFIG", dumpJson({{"cluster", std::move(cluster)}, {"task", task}})}};
}

}  // namespace trainingjob
