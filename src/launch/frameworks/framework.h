#pragma once

#include "launch/launch.h"

namespace trainingjob {

// Who is where in one attempt, as seen from one seat.
class Topology {
 public:
  Topology(const PodIdentity& ownIdentity, const RunValues& run) : identity(ownIdentity), run_(run) {}

  std::string host(Replica replica) const;
  std::string address(Replica replica) const { return host(replica) + ":" + std::to_string(identity.port); }
  // Of all their replicas, between commas.
  std::string hostsOf(const std::vector<Role>& roles) const;

  // Of the roles that have a rank, which form the collective.
  int worldSize() const;
  std::optional<int> rank() const;

  const PodIdentity& identity;

 private:
  const RunValues& run_;
};

// What differs between frameworks.
struct Conventions {
  int port;                                 // unless the job names one
  Variables (*variables)(const Topology&);  // by which the framework finds its peers
  bool allListen = false;                   // on that port, and not only the chief
  bool awaitsAllNames = false;              // a replica looks up every peer as it starts, and not only the chief
  bool synchronous = true;  // no rank can take a step without the others, unless there are parameter servers
  bool workersEnd = true;   // by themselves after the chief, unless there are parameter servers
};

Conventions conventionsOf(Framework framework);

Variables tensorFlowVariables(const Topology& topology);
Variables pyTorchVariables(const Topology& topology);
Variables jaxVariables(const Topology& topology);
Variables mxNetVariables(const Topology& topology);
Variables xgBoostVariables(const Topology& topology);
Variables mpiVariables(const Topology& topology);
Variables rayVariables(const Topology& topology);
Variables genericVariables(const Topology& topology);

}  // namespace trainingjob
