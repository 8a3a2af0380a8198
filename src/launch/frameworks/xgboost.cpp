#include "launch/frameworks/framework.h"

namespace trainingjob {

Variables xgBoostVariables(const Topology& topology) {
  const auto rank = topology.rank();
  if (!rank) return {};
  return {{"DMLC_TRACKER_URI", topology.host(topology.seat.chief())},
          {"DMLC_TRACKER_PORT", std::to_string(topology.seat.port)},
          {"DMLC_TASK_ID", std::to_string(*rank)},
          {"DMLC_NUM_WORKER", std::to_string(topology.worldSize())}};
}

}  // namespace trainingjob
