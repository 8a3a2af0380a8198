#include "render/frameworks/framework.h"

namespace trainingjob {

Variables xgBoostVariables(const Topology& topology, Replica replica) {
  const auto rank = topology.rank(replica);
  if (!rank) return {};
  return {{"DMLC_TRACKER_URI", topology.host(topology.spec().chief())},
          {"DMLC_TRACKER_PORT", std::to_string(topology.port())},
          {"DMLC_TASK_ID", std::to_string(*rank)},
          {"DMLC_NUM_WORKER", std::to_string(topology.worldSize())}};
}

}  // namespace trainingjob
