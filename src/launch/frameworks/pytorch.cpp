#include "launch/frameworks/framework.h"

namespace trainingjob {

Variables pyTorchVariables(const Topology& topology) {
  const auto rank = topology.rank();
  if (!rank) return {};
  const std::string host = topology.host(topology.identity.chief());
  const std::string port = std::to_string(topology.identity.port);
  const std::string nodes = std::to_string(topology.worldSize());
  const int gpus = topology.identity.gpus;
  // Only in the pod can it be seen how many devices a claim has brought.
  const std::string processes =
      topology.identity.gpuCount == GpuCount::Unknown ? "auto" : std::to_string(std::max(gpus, 1));
  // Without the PET_ set, torchrun would train a separate one-rank job in each pod.
  Variables variables{{"MASTER_ADDR", host},
                      {"MASTER_PORT", port},
                      {"WORLD_SIZE", nodes},
                      {"RANK", std::to_string(*rank)},
                      // Lightning reads this, and never RANK.
                      {"NODE_RANK", std::to_string(*rank)},
                      // For launchers that want the total as a flag.
                      {"TRAINING_NUM_PROCESSES", std::to_string(topology.worldSize() * std::max(gpus, 1))},
                      {"PET_MASTER_ADDR", host},
                      {"PET_MASTER_PORT", port},
                      {"PET_NNODES", nodes},
                      {"PET_NODE_RANK", std::to_string(*rank)},
                      {"PET_NPROC_PER_NODE", processes}};
  // With several GPUs a launcher sets it, and Lightning takes it as a sign not to start a process for each.
  if (gpus <= 1) variables.emplace_back("LOCAL_RANK", "0");
  return variables;
}

}  // namespace trainingjob
