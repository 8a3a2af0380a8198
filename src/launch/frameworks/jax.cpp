#include "launch/frameworks/framework.h"

namespace trainingjob {

Variables jaxVariables(const Topology& topology) {
  const auto rank = topology.rank();
  if (!rank) return {};
  return {{"JAX_COORDINATOR_ADDRESS", topology.address(topology.seat.chief())},
          {"JAX_NUM_PROCESSES", std::to_string(topology.worldSize())},
          {"JAX_PROCESS_ID", std::to_string(*rank)}};
}

}  // namespace trainingjob
