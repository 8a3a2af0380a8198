#include "launch/frameworks/framework.h"

namespace trainingjob {

Variables mxNetVariables(const Topology& topology) {
  const PodIdentity& identity = topology.identity;
  const Replica replica = identity.replica;
  if (!replica.trains()) return {};
  const char* role = replica.role == Role::Chief ? "scheduler" : replica.role == Role::Ps ? "server" : "worker";
  return {{"DMLC_ROLE", role},
          {"DMLC_PS_ROOT_URI", topology.host(identity.chief())},
          {"DMLC_PS_ROOT_PORT", std::to_string(topology.identity.port)},
          {"DMLC_NUM_SERVER", std::to_string(identity.replicasOf(Role::Ps))},
          {"DMLC_NUM_WORKER", std::to_string(identity.replicasOf(Role::Worker))}};
}

}  // namespace trainingjob
