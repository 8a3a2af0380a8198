#pragma once

#include <string>
#include <utility>
#include <vector>

#include "api/job.h"

namespace trainingjob {

using Variables = std::vector<std::pair<std::string, std::string>>;

// Who is where in one attempt.
class Topology {
 public:
  explicit Topology(const Job& job);

  const Spec& spec() const { return spec_; }
  // 0 under Generic, unless the job names one.
  int port() const;
  std::string host(Replica replica) const;
  std::string address(Replica replica) const { return host(replica) + ":" + std::to_string(port()); }

  // The chief and the workers form the collective. Other roles have no rank.
  int worldSize() const { return spec_.replicasOf(Role::Chief) + spec_.replicasOf(Role::Worker); }
  std::optional<int> rank(Replica replica) const;

 private:
  const Spec& spec_;
  std::string service_;
  int attempt_;
};

// What the job's framework reads in order to find its peers.
Variables frameworkVariables(const Topology& topology, Replica replica);

Variables tensorFlowVariables(const Topology& topology, Replica replica);
Variables pyTorchVariables(const Topology& topology, Replica replica);
Variables jaxVariables(const Topology& topology, Replica replica);
Variables mxNetVariables(const Topology& topology, Replica replica);
Variables xgBoostVariables(const Topology& topology, Replica replica);

}  // namespace trainingjob
