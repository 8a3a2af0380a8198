#include "launch/frameworks/framework.h"

namespace trainingjob {

Variables mxNetVariables(const Topology& topology) {
  const Seat& seat = topology.seat;
  const Replica replica = seat.replica;
  if (!replica.trains()) return {};
  const char* role = replica.role == Role::Chief ? "scheduler" : replica.role == Role::Ps ? "server" : "worker";
  return {{"DMLC_ROLE", role},
          {"DMLC_PS_ROOT_URI", topology.host(seat.chief())},
          {"DMLC_PS_ROOT_PORT", std::to_string(topology.seat.port)},
          {"DMLC_NUM_SERVER", std::to_string(seat.replicasOf(Role::Ps))},
          {"DMLC_NUM_WORKER", std::to_string(seat.replicasOf(Role::Worker))}};
}

}  // namespace trainingjob
