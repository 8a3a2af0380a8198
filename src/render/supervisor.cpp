#include "render/supervisor.h"

#include <algorithm>

#include "base/paths.h"
#include "checkpoints/choice.h"
#include "launch/mpi.h"
#include "launch/residence.h"
#include "render/deferral.h"
#include "render/operator_container.h"
#include "render/pod_parts.h"
#include "render/save_guard.h"

namespace trainingjob {
namespace {

constexpr const char* kFolder = "/.trainingjob";

bool runsMpi(const Seat& seat) { return seat.slots.contains(seat.replica.role); }

bool ownsSharedMemoryAlone(const Json& podSpec) {
  const auto mountsIt = [](const Json& container) {
    return std::ranges::any_of(asArray(child(container, "volumeMounts")),
                               [](const Json& mount) { return child(mount, "name") == kSharedMemoryVolume; });
  };
  // What an init container has put there would not be put there again.
  const auto& containers = asArray(child(podSpec, "containers"));
  return mountsIt(containers.at(0)) && std::ranges::count_if(containers, mountsIt) == 1 &&
         std::ranges::none_of(asArray(child(podSpec, "initContainers")), mountsIt);
}

Residence residenceOf(const Job& job, const FirstLaunch& launch, const Json& podSpec) {
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  Residence residence{.seat = launch.seat,
                      .firstAttempt = launch.run.attempt,
                      .standsBy = launch.seat.spare || job.status.attemptState.run.awaitsLook(),
                      .saveGrace = checkpoint.isFolder() ? checkpoint.saveGrace : 0s,
                      .clearsSharedMemory = ownsSharedMemoryAlone(podSpec),
                      .checkpointDir = checkpoint.dir,
                      .firstCheckpoint = checkpoint.resumeFrom,
                      .keepsCopy = checkpoint.keepCopy};
  if (launch.seat.mayBeChief() && checkpoint.isFolder()) residence.saveMemory = memoryOf(checkpoint, job.status);
  const Role role = launch.seat.replica.role;
  if (const auto grace = asInteger(child(podSpec, "terminationGracePeriodSeconds"))) {
    residence.grace = Seconds(*grace);
  } else if (residence.saveGrace > 0s && traitsOf(role).trains) {
    // A save that is under way gets four fifths of the pod's grace.
    residence.stretchedGrace = std::min<Seconds>(residence.saveGrace * 5 / 4 + kUsualGrace, std::chrono::days(365));
  }
  if (traitsOf(role).trains && checkpoint.saveGrace > 0s) residence.saveSignal = checkpoint.saveSignal();
  residence.restartsAlone = job.spec.roles.at(role).onFailure == OnFailure::RestartReplica;
  for (const auto& [name, value] : runVariables(launch.seat, launch.run)) {
    if (launch.setByUser.contains(name)) residence.ownValues.push_back(name);
  }
  return residence;
}

// Leaves the container's references to the variables of a run for the supervisor to fill in.
void deferToSupervisor(const FirstLaunch& launch, Json& container) {
  std::set<std::string> ofTheRun;
  for (const auto& [name, value] : runVariables(launch.seat, launch.run)) {
    if (!launch.setByUser.contains(name)) ofTheRun.insert(name);
  }
  deferRunVariables(std::move(ofTheRun), container);
}

std::vector<std::string> recordDirectoriesOf(const Spec& spec) {
  std::vector<std::string> directories;
  if (spec.checkpoint.isFolder()) directories.push_back(spec.checkpoint.dir);
  const std::string logs = spec.logDirectory();
  if (logs.starts_with('/') && (directories.empty() || !liesUnder(logs, directories.front())))
    directories.push_back(logs);
  if (directories.empty()) directories.emplace_back(".");
  return directories;
}

// A kubelet shares 12 KiB evenly among a pod's containers, and webhooks may yet add some.
std::size_t terminationMessageRoom(const Json& podSpec) {
  constexpr std::size_t kForAPod = 12288, kInjected = 3;
  return kForAPod / (child(podSpec, "containers").size() + child(podSpec, "initContainers").size() + kInjected);
}

Json supervisedCommand(const Job& job, const FirstLaunch& launch, const std::optional<Residence>& residence,
                       const Json& podSpec) {
  const Json& container = podSpec.at("containers").at(0);
  const Spec& spec = job.spec;
  const Replica replica = launch.seat.replica;
  const std::string& logPath = asText(child(container, "terminationMessagePath"));
  Json command{kSupervisorInPod, "run",
               "--termination-log=" + (logPath.empty() ? "/dev/termination-log" : literal(logPath))};
  command.push_back("--termination-bytes=" + std::to_string(terminationMessageRoom(podSpec)));
  if (spec.progress.pattern) command.push_back("--pattern=" + literal(*spec.progress.pattern));
  // One watcher is enough for a shared directory, however many replicas write to it.
  if (launch.seat.mayBeChief() && spec.checkpoint.isFolder())
    command.push_back("--watch=" + literal(spec.checkpoint.dir));
  if (launch.seat.mayBeChief()) {
    for (const std::string& directory : recordDirectoriesOf(spec)) command.push_back("--records=" + literal(directory));
  }
  if (spec.framework != Framework::Generic) command.push_back("--meeting-port=" + std::to_string(launch.seat.port));
  // A replacement's peers have long been in DNS, or have finished and left it.
  if (job.status.attemptState.timesReplaced(replica) == 0 && !launch.seat.spare) {
    for (const std::string& host : awaitedHosts(launch.seat, launch.run)) command.push_back("--wait-for=" + host);
  }
  if (spec.keepsLogs()) command.push_back(std::string("--keep-logs=") + kKeptLogsInPod);
  const std::string flag = spec.recovery.restartMode == RestartMode::InPlace ? "--in-place=" : "--directed=";
  if (residence) command.push_back(flag + literal(formatResidence(*residence)));
  command.push_back("--");
  if (runsMpi(launch.seat)) command.insert(command.end(), {kSupervisorInPod, "mpi"});
  for (const Json& word : asArray(child(container, "command"))) command.push_back(word);
  return command;
}

void addInstaller(const Job& job, const SupervisorImage& image, Json& podSpec) {
  Json installer = operatorInitContainer(kSupervisorContainer, {"install", kSupervisorInPod}, image, podSpec);
  installer["volumeMounts"].push_back({{"name", kSupervisorContainer}, {"mountPath", kFolder}});
  if (needsOwnCheckpointFolder(job, podSpec)) makeCheckpointFolder(job, podSpec, installer);
  setDefault(podSpec, "initContainers", Json::array());
  Json& initContainers = podSpec["initContainers"];
  initContainers.insert(initContainers.begin(), std::move(installer));
}

}  // namespace

void addSupervisor(const Job& job, const FirstLaunch& launch, const SupervisorImage& image, Json& pod) {
  if (runsMpi(launch.seat) && image.name.empty())
    throw InvalidTemplate("framework MPI needs the controller's --supervisor-image");
  Json& podSpec = pod["spec"];
  if (!job.spec.supervise || image.name.empty() || !job.spec.roles.at(launch.seat.replica.role).hasCommand)
    return addSaveGuard(job, image, podSpec);
  std::optional<Residence> residence;
  Json& container = podSpec["containers"][0];
  const bool stays = job.spec.recovery.restartMode == RestartMode::InPlace;
  if (stays || !job.spec.checkpoint.dir.empty()) residence = residenceOf(job, launch, podSpec);
  if (residence && (stays || residence->standsBy)) deferToSupervisor(launch, container);
  Json& annotations = pod["metadata"]["annotations"];
  annotations[kProtocolAnnotation] = kProtocol;
  annotations[kResidentAnnotation] = stays ? "true" : "false";
  if (job.spec.checkpoint.isFolder()) annotations[kSaveGraceAnnotation] = std::to_string(residence->saveGrace.count());
  annotations.erase(kStretchedGraceAnnotation);
  if (residence && residence->stretchedGrace) {
    annotations[kStretchedGraceAnnotation] = "true";
    podSpec["terminationGracePeriodSeconds"] = residence->stretchedGrace->count();
  }
  addInstaller(job, image, podSpec);
  container["command"] = supervisedCommand(job, launch, residence, podSpec);
  if (job.spec.keepsLogs()) {
    container["volumeMounts"].push_back(
        {{"name", kCheckpointVolume}, {"mountPath", kKeptLogsInPod}, {"subPath", keptLogsSubPath(job.name)}});
  }
  if (runsMpi(launch.seat))
    mount(podSpec, "trainingjob-mpi", {{"emptyDir", Json::object()}}, {{"mountPath", kMpiFolder}});
  mount(podSpec, kSupervisorContainer, {{"emptyDir", Json::object()}}, {{"mountPath", kFolder}, {"readOnly", true}});
}

}  // namespace trainingjob
