#include "launch/launch.h"

#include "launch/frameworks/framework.h"

namespace trainingjob {
namespace {

constexpr std::size_t kMaxAwaitedHosts = 32;

std::vector<Replica> peersOf(const PodIdentity& identity) {
  if (!identity.replica.trains()) return {};
  if (identity.framework == Framework::Generic && identity.replica == identity.chief()) return {};
  if (!conventionsOf(identity.framework).awaitsAllNames && identity.tpuHosts.empty()) return {identity.chief()};
  std::vector<Replica> peers;
  for (const Role role : {Role::Chief, Role::Ps, Role::Worker}) {
    for (int index = 0; index < identity.replicasOf(role); ++index) peers.push_back({role, index});
  }
  return peers;
}

// libtpu finds the other hosts of its slice by these, which GKE sets only for the pods of an indexed Job.
Variables tpuVariables(const Topology& topology) {
  const PodIdentity& identity = topology.identity;
  std::vector<Role> roles;
  int hosts = 0, id = identity.replica.index;
  for (const auto& [role, replicas] : identity.tpuHosts) {
    roles.push_back(role);
    hosts += replicas;
    id += role < identity.replica.role ? replicas : 0;
  }
  if (hosts < 2 || !identity.tpuHosts.contains(identity.replica.role)) return {};
  return {{"TPU_WORKER_ID", std::to_string(id)}, {"TPU_WORKER_HOSTNAMES", topology.hostsOf(roles)}};
}

}  // namespace

PodIdentity identityOf(const Job& job, const PodId& id, const std::string& controllerUrl) {
  PodIdentity identity{.replica = id.replica,
                       .podAttempt = id.attempt,
                       .framework = job.spec.framework,
                       .gpus = job.spec.roles.at(id.replica.role).gpus,
                       .gpuCount = job.spec.roles.at(id.replica.role).gpuCount,
                       .port = trainingPort(job.spec),
                       .service = serviceName(job),
                       .jobUrl = controllerUrl + jobRoute(job.ns, job.name),
                       .jobUid = job.uid,
                       .spare = standsBy(job.status, id)};
  for (const auto& [role, spec] : job.spec.roles) {
    identity.replicas[role] = spec.replicas;
    if (spec.hasTpus && traitsOf(role).hasRank) identity.tpuHosts[role] = spec.replicas;
    if (identity.framework == Framework::MPI && traitsOf(role).hasRank) identity.slots[role] = spec.mpiSlots();
  }
  return identity;
}

std::optional<Replica> replicaIn(const PodIdentity& identity, const RunValues& run) {
  if (!identity.spare || identity.replica.index < identity.replicasOf(Role::Worker)) return identity.replica;
  for (const auto& [replica, origin] : run.keptPods) {
    const bool isWorker = replica.role == Role::Worker && replica.index < identity.replicasOf(Role::Worker);
    if (isWorker && origin.slot == identity.replica.index) return replica;
  }
  return std::nullopt;
}

Variables runVariables(const PodIdentity& identity, const RunValues& run) {
  const Topology topology(identity, run);
  // A token names only the pod, so the URL must tell a late report from one of the present attempt.
  const std::string reportUrl =
      identity.jobUrl + reportRoute(run.attempt == identity.podAttempt ? std::nullopt : std::optional(run.attempt));
  Variables variables{{"TRAINING_ATTEMPT", std::to_string(run.attempt)},
                      {"TRAINING_CHIEF_HOST", topology.host(identity.chief())},
                      {kResumeVariable, run.resumeFrom},
                      {"TRAINING_REPORT_URL", reportUrl},
                      // Transformers reports by itself when it finds this.
                      {"KUBEFLOW_TRAINER_SERVER_URL", reportUrl}};
  if (identity.spare) variables.emplace_back("TRAINING_INDEX", std::to_string(identity.replica.index));
  for (auto& variable : conventionsOf(identity.framework).variables(topology)) variables.push_back(std::move(variable));
  for (auto& variable : tpuVariables(topology)) variables.push_back(std::move(variable));
  return variables;
}

std::string allHosts(const PodIdentity& identity, const RunValues& run) {
  const Topology topology(identity, run);
  std::string lines;
  for (const auto& [role, replicas] : identity.replicas) {
    for (int index = 0; index < replicas; ++index) lines += nameOf(role) + " " + topology.host({role, index}) + "\n";
  }
  return lines;
}

std::vector<std::string> awaitedHosts(const PodIdentity& identity, const RunValues& run) {
  const Topology topology(identity, run);
  std::vector<std::string> hosts;
  for (const Replica peer : peersOf(identity)) {
    if (!run.keptPods.contains(peer) && hosts.size() < kMaxAwaitedHosts) hosts.push_back(topology.host(peer));
  }
  return hosts;
}

int trainingPort(const Spec& spec) { return spec.port.value_or(conventionsOf(spec.framework).port); }

}  // namespace trainingjob
