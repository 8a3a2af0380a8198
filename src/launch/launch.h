#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/job.h"
#include "api/names.h"
#include "api/roster.h"

// What one replica is started with in one attempt. The controller renders it into a new pod, and a supervisor renders
// it again for each later attempt in that pod. Pure.
namespace trainingjob {

inline constexpr const char* kResumeVariable = "TRAINING_RESUME_FROM";

using Variables = std::vector<std::pair<std::string, std::string>>;

// What holds for as long as a pod lives.
struct PodIdentity {
  Replica replica;
  int podAttempt = 0;  // in the pod's label
  Framework framework = Framework::Generic;
  std::map<Role, int> replicas;
  std::map<Role, int> slots;     // under MPI
  std::map<Role, int> tpuHosts;  // the replicas of the roles that have TPUs
  int gpus = 0;
  GpuCount gpuCount = GpuCount::Stated;
  int port = 0;  // 0 under Generic, unless the job names one
  std::string service;
  std::string jobUrl;  // the job's own, at the controller
  std::string jobUid;
  bool spare = false;  // until it takes a rank, its replica is none of the job's

  int replicasOf(Role role) const { return replicas.contains(role) ? replicas.at(role) : 0; }
  Replica chief() const { return chiefAmong(replicas); }
  bool mayBeChief() const { return replica == chief() || (spare && chief().role == Role::Worker); }
};

// What differs between attempts.
struct RunValues {
  int attempt = 0;
  std::string resumeFrom;
  Roster keptPods;  // which still have the host names of earlier attempts
  bool operator==(const RunValues&) const = default;
};

PodIdentity identityOf(const Job& job, const PodId& id, const std::string& controllerUrl);

// The replica whose place the pod has in that attempt. Empty for a spare that has none.
std::optional<Replica> replicaIn(const PodIdentity& identity, const RunValues& run);

// Those that can differ between attempts. Their names depend on the seat alone.
Variables runVariables(const PodIdentity& identity, const RunValues& run);

// Lines "ROLE HOST", in the order of the roles and of their indexes.
std::string allHosts(const PodIdentity& identity, const RunValues& run);

// The names that the replica looks up as it starts, and that are new in this attempt.
std::vector<std::string> awaitedHosts(const PodIdentity& identity, const RunValues& run);

// The port on which replicas meet. 0 under Generic, unless the job names one.
int trainingPort(const Spec& spec);

}  // namespace trainingjob
