#include "launch/launch.h"

#include "launch/frameworks/framework.h"

namespace trainingjob {
namespace {

constexpr std::size_t kMaxAwaitedHosts = 32;

std::vector<Replica> peersOf(const Seat& seat) {
  if (!seat.replica.trains()) return {};
  if (seat.framework == Framework::Generic && seat.replica == seat.chief()) return {};
  if (!conventionsOf(seat.framework).awaitsAllNames) return {seat.chief()};
  std::vector<Replica> peers;
  for (const Role role : {Role::Chief, Role::Ps, Role::Worker}) {
    for (int index = 0; index < seat.replicasOf(role); ++index) peers.push_back({role, index});
  }
  return peers;
}

}  // namespace

Seat seatOf(const Job& job, const PodId& id, const std::string& controllerUrl) {
  Seat seat{.replica = id.replica,
            .podAttempt = id.attempt,
            .framework = job.spec.framework,
            .gpus = job.spec.roles.at(id.replica.role).gpus,
            .gpuCount = job.spec.roles.at(id.replica.role).gpuCount,
            .port = trainingPort(job.spec),
            .service = serviceName(job),
            .jobUrl = controllerUrl + jobRoute(job.ns, job.name),
            .jobUid = job.uid,
            .spare = isRankless(job.status, id) && !isScout(job.status, id)};
  for (const auto& [role, spec] : job.spec.roles) {
    seat.replicas[role] = spec.replicas;
    if (seat.framework == Framework::MPI && traitsOf(role).hasRank) seat.slots[role] = spec.mpiSlots();
  }
  return seat;
}

std::optional<Replica> replicaIn(const Seat& seat, const RunValues& run) {
  if (!seat.spare || seat.replica.index < seat.replicasOf(Role::Worker)) return seat.replica;
  for (const auto& [replica, origin] : run.keptPods) {
    const bool isWorker = replica.role == Role::Worker && replica.index < seat.replicasOf(Role::Worker);
    if (isWorker && origin.slot == seat.replica.index) return replica;
  }
  return std::nullopt;
}

Variables runVariables(const Seat& seat, const RunValues& run) {
  const Topology topology(seat, run);
  // A token names only the pod, so the URL must tell a late report from one of the present attempt.
  const std::string reportUrl =
      seat.jobUrl + reportRoute(run.attempt == seat.podAttempt ? std::nullopt : std::optional(run.attempt));
  Variables variables{{"TRAINING_ATTEMPT", std::to_string(run.attempt)},
                      {"TRAINING_CHIEF_HOST", topology.host(seat.chief())},
                      {kResumeVariable, run.resumeFrom},
                      {"TRAINING_REPORT_URL", reportUrl},
                      // Transformers reports by itself when it finds this.
                      {"KUBEFLOW_TRAINER_SERVER_URL", reportUrl}};
  if (seat.spare) variables.emplace_back("TRAINING_INDEX", std::to_string(seat.replica.index));
  for (auto& variable : conventionsOf(seat.framework).variables(topology)) variables.push_back(std::move(variable));
  return variables;
}

std::vector<std::string> awaitedHosts(const Seat& seat, const RunValues& run) {
  const Topology topology(seat, run);
  std::vector<std::string> hosts;
  for (const Replica peer : peersOf(seat)) {
    if (!run.keptPods.contains(peer) && hosts.size() < kMaxAwaitedHosts) hosts.push_back(topology.host(peer));
  }
  return hosts;
}

int trainingPort(const Spec& spec) { return spec.port.value_or(conventionsOf(spec.framework).port); }

}  // namespace trainingjob
