#include "launch/frameworks/framework.h"

namespace trainingjob {
namespace {

// A pod that counts no GPUs may still have some. JAX passes over those in the list that it does not find.
std::string allDevices(int gpus) {
  constexpr int kMostOnANode = 16;
  std::string list = "0";
  for (int device = 1; device < std::max(gpus, kMostOnANode); ++device) list += "," + std::to_string(device);
  return list;
}

}  // namespace

Variables jaxVariables(const Topology& topology) {
  const auto rank = topology.rank();
  if (!rank) return {};
  const std::string size = std::to_string(topology.worldSize()), id = std::to_string(*rank);
  Variables variables{{"JAX_COORDINATOR_ADDRESS", topology.address(topology.identity.chief())},
                      {"JAX_NUM_PROCESSES", size},
                      {"JAX_PROCESS_ID", id},
                      // A bare initialize() reads the size and the rank only as a batch system would give them.
                      {"SLURM_NTASKS", size},
                      {"SLURM_PROCID", id},
                      {"SLURM_LOCALID", "0"},
                      {"SLURM_STEP_NODELIST", topology.host(topology.identity.chief())},
                      {"JAX_LOCAL_DEVICE_IDS", allDevices(topology.identity.gpus)}};
  // This completes that set. Under it, a JAX before 0.4.32 would ignore the list of devices and use only the first.
  // Jobs on other accelerators may rely on it.
  if (topology.identity.gpus <= 1 || topology.identity.gpuCount == GpuCount::Inferred)
    variables.emplace_back("SLURM_JOB_ID", "0");
  return variables;
}

}  // namespace trainingjob
