#include "launch/frameworks/framework.h"

namespace trainingjob {

Variables xgBoostVariables(const Topology& topology) {
  const auto rank = topology.rank();
  if (!rank) return {};
  return {{"DMLC_TRACKER_URI", topology.host(topology.identity.chief())},
          {"DMLC_TRACKER_PORT", std::to_string(topology.identity.port)},
          {"DMLC_TASK_ID", std::to_string(*rank)},
          {"DMLC_NUM_WORKER", std::to_string(topology.worldSize())}};
}

}  // namespace trainingjob
