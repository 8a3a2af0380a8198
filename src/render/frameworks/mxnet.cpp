#include "render/frameworks/framework.h"

namespace trainingjob {

Variables mxNetVariables(const Topology& topology, Replica replica) {
  if (replica.role == Role::Evaluator) return {};
  const Spec& spec = topology.spec();
  const char* role = replica.role == Role::Chief ? "scheduler" : replica.role == Role::Ps ? "server" : "worker";
  return {{"DMLC_ROLE", role},
          {"DMLC_PS_ROOT_URI", topology.host(spec.chief())},
          {"DMLC_PS_ROOT_PORT", std::to_string(topology.port())},
          {"DMLC_NUM_SERVER", std::to_string(spec.replicasOf(Role::Ps))},
          {"DMLC_NUM_WORKER", std::to_string(spec.replicasOf(Role::Worker))}};
}

}  // namespace trainingjob
