#include "launch/frameworks/framework.h"

namespace trainingjob {

Variables genericVariables(const Topology& topology) {
  // Every pod carries these, so their cost grows with the square of the job's size.
  constexpr int kMostHostsInAVariable = 100;
  Variables variables;
  for (const auto& [role, name] : {std::pair{Role::Worker, "TRAINING_WORKER_HOSTS"},
                                   {Role::Ps, "TRAINING_PS_HOSTS"},
                                   {Role::Evaluator, "TRAINING_EVALUATOR_HOSTS"}}) {
    const int replicas = topology.identity.replicasOf(role);
    if (replicas > 0 && replicas <= kMostHostsInAVariable) variables.emplace_back(name, topology.hostsOf({role}));
  }
  return variables;
}

}  // namespace trainingjob
