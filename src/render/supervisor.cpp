#include "render/supervisor.h"

#include <algorithm>

#include "base/paths.h"
#include "base/text.h"
#include "checkpoints/choice.h"
#include "launch/mpi.h"
#include "launch/ray.h"
#include "protocol/entrypoint.h"
#include "render/deferral.h"
#include "render/entrypoint.h"
#include "render/operator_container.h"
#include "render/pod_parts.h"
#include "render/save_guard.h"

namespace trainingjob {
namespace {

constexpr const char* kFolder = "/.trainingjob";

bool formsGroup(const PodIdentity& identity) {
  return runsOnlyInChief(identity.framework) && traitsOf(identity.replica.role).hasRank;
}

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

SecretSources secretSourcesOf(const Json& container) {
  SecretSources sources;
  for (const Json& source : asArray(child(container, "envFrom")))
    sources.hasWholeSecret |= source.contains("secretRef");
  for (const Json& entry : asArray(child(container, "env"))) {
    const bool isSecret = child(entry, "valueFrom").contains("secretKeyRef");
    if (isSecret || sources.hasWholeSecret)
      (isSecret ? sources.named : sources.plain).push_back(asText(child(entry, "name")));
  }
  return sources;
}

// Where the training container mounts what does not go with the pod.
std::vector<std::string> lastingVolumesOf(const Json& podSpec) {
  std::vector<std::string> paths;
  for (const Json& mount : asArray(child(podSpec.at("containers").at(0), "volumeMounts"))) {
    const auto isOwn = [&](const Json& volume) {
      return child(volume, "name") == child(mount, "name") &&
             (volume.contains("emptyDir") || volume.contains("ephemeral"));
    };
    const std::string path = plainPath(asText(child(mount, "mountPath")));
    if (std::ranges::none_of(asArray(child(podSpec, "volumes")), isOwn) || path == kEarlierCheckpoints)
      paths.push_back(path);
  }
  return paths;
}

OwnDisk ownDiskOf(const Job& job, Role role, const Json& podSpec) {
  const Spec& spec = job.spec;
  const CheckpointSpec& checkpoint = spec.checkpoint;
  if (!traitsOf(role).trains) return {};
  OwnDisk disk{.watchesWorkingFolder = spec.resumesFromWorkingFolder(),
               .keepsResults = spec.code.keepsResults,
               .awaitsPickUp = spec.code.awaitsPickUp};
  if (spec.hasMirror())
    disk.mirrorTo = checkpoint.store.empty() ? checkpoint.dir : inStore(checkpoint, checkpointSubPath(job));
  if (firstCheckpointOf(checkpoint) != checkpoint.resumeFrom) disk.earlierSave = checkpoint.resumeFrom;
  if (disk.watchesWorkingFolder || disk.awaitsPickUp) disk.otherVolumes = lastingVolumesOf(podSpec);
  return disk;
}

CacheSettings cachesOf(const Job& job, Role role, const OwnDisk& disk, const Json& podSpec) {
  const std::string& directory = job.spec.checkpoint.dir;
  const auto holdsIt = [&](const std::string& volume) { return liesUnder(directory + "/", volume); };
  const bool outlastsPod = traitsOf(role).trains && std::ranges::any_of(lastingVolumesOf(podSpec), holdsIt);
  if (disk.mirrorTo.empty() && !outlastsPod) return {};
  return {.folder = plainPath(disk.mirrorTo.empty() ? directory : disk.mirrorTo),
          .image = asText(child(podSpec.at("containers").at(0), "image"))};
}

// See supervisor/hosts_file.h.
bool needsOwnHostsFile(const Spec& spec, const Json& podSpec) {
  const auto restartsAlone = [](const auto& role) {
    return traitsOf(role.first).trains && role.second.onFailure == OnFailure::RestartReplica;
  };
  const auto holdsIt = [](const Json& mount) { return liesUnder("/etc/hosts", asText(child(mount, "mountPath"))); };
  return std::ranges::any_of(spec.roles, restartsAlone) &&
         std::ranges::none_of(asArray(child(podSpec.at("containers").at(0), "volumeMounts")), holdsIt);
}

PodSettings podSettingsOf(const Job& job, const FirstLaunch& launch, const Json& podSpec) {
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  PodSettings settings{
      .identity = launch.identity,
      .setup = job.spec.setup,
      .setupPatience = job.spec.setup.empty() ? 0s : job.spec.scheduling.startTimeout,
      .firstAttempt = launch.run.attempt,
      .standsBy = launch.identity.spare || job.status.records.attempt.run.awaitsScan(),
      .saveGrace = checkpoint.isFolder() ? checkpoint.saveGrace : 0s,
      .showsAddresses = needsOwnHostsFile(job.spec, podSpec),
      .clearsSharedMemory = ownsSharedMemoryAlone(podSpec),
      .checkpointDir = checkpoint.dir,
      .firstCheckpoint = firstCheckpointOf(checkpoint),
      .keepsCopy = checkpoint.keepCopy,
      .saveInterval = checkpoint.every,
      .trustsExitCode = job.spec.completion.trustsExitCode,
      .ignoresDivergence = job.spec.recovery.onDivergence == OnDivergence::Ignore,
      .startsWarm = job.spec.recovery.warmStart && job.spec.recovery.restartMode == RestartMode::InPlace,
      .secrets = secretSourcesOf(podSpec.at("containers").at(0)),
      .ownDisk = ownDiskOf(job, launch.identity.replica.role, podSpec)};
  if (launch.identity.mayBeChief() && (checkpoint.canBeScanned() || job.status.checkpoint))
    settings.saveMemory = memoryOf(checkpoint, job.status);
  const Role role = launch.identity.replica.role;
  settings.caches = cachesOf(job, role, settings.ownDisk, podSpec);
  if (const auto grace = asInteger(child(podSpec, "terminationGracePeriodSeconds"))) {
    settings.grace = Seconds(*grace);
  } else if (settings.saveGrace > 0s && traitsOf(role).trains) {
    // A save that is under way gets four fifths of the pod's grace.
    settings.stretchedGrace = std::min<Seconds>(settings.saveGrace * 5 / 4 + kUsualGrace, std::chrono::days(365));
  }
  if (traitsOf(role).trains && checkpoint.saveGrace > 0s) settings.saveSignal = checkpoint.saveSignal();
  if (job.spec.framework == Framework::Generic) settings.firstKeptPods = launch.run.keptPods;
  settings.restartsAlone = job.spec.roles.at(role).onFailure == OnFailure::RestartReplica;
  for (const auto& [name, value] : runVariables(launch.identity, launch.run)) {
    if (launch.setByUser.contains(name)) settings.ownValues.push_back(name);
  }
  return settings;
}

// Leaves the container's references to the variables of a run for the supervisor to fill in.
void deferToSupervisor(const FirstLaunch& launch, Json& container) {
  std::set<std::string> ofTheRun;
  for (const auto& [name, value] : runVariables(launch.identity, launch.run)) {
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

std::vector<std::string> optionsOfRun(const Job& job, const FirstLaunch& launch, const PodSettings& settings,
                                      const Json& podSpec) {
  const Json& container = podSpec.at("containers").at(0);
  const Spec& spec = job.spec;
  const Replica replica = launch.identity.replica;
  const std::string& logPath = asText(child(container, "terminationMessagePath"));
  std::vector<std::string> options{"--termination-log=" + (logPath.empty() ? "/dev/termination-log" : logPath)};
  options.push_back("--termination-bytes=" + std::to_string(terminationMessageRoom(podSpec)));
  if (spec.progress.pattern) options.push_back("--pattern=" + *spec.progress.pattern);
  // One watcher is enough for a shared directory, however many replicas write to it.
  if (launch.identity.mayBeChief() && spec.checkpoint.canBeScanned())
    options.push_back("--watch=" + spec.checkpoint.dir);
  if (launch.identity.mayBeChief()) {
    for (const std::string& directory : recordDirectoriesOf(spec)) options.push_back("--records=" + directory);
  }
  if (spec.framework != Framework::Generic) options.push_back("--meeting-port=" + std::to_string(launch.identity.port));
  // A replacement's peers have long been in DNS, or have finished and left it.
  if (job.status.records.attempt.timesReplaced(replica) == 0 && !launch.identity.spare) {
    for (const std::string& host : awaitedHosts(launch.identity, launch.run)) options.push_back("--wait-for=" + host);
  }
  if (spec.keepsLogs()) {
    const bool isOnClaim = spec.checkpoint.store.empty();
    options.push_back("--keep-logs=" +
                      (isOnClaim ? kKeptLogsInPod : inStore(spec.checkpoint, keptLogsSubPath(job.name))));
  }
  options.push_back("--directed=" + formatPodSettings(settings));
  return options;
}

void wrapCommand(const PodIdentity& identity, const std::vector<std::string>& options, Json& container) {
  Json command{kSupervisorInPod, "run"};
  std::ranges::transform(options, std::back_inserter(command), literal);
  command.push_back("--");
  if (formsGroup(identity)) command.insert(command.end(), {kSupervisorInPod, lowerCase(nameOf(identity.framework))});
  for (const Json& word : asArray(child(container, "command"))) command.push_back(word);
  container["command"] = std::move(command);
}

void addInstaller(const Job& job, bool mayBeChief, const SupervisorImage& image, Json& podSpec) {
  std::vector<std::string> arguments{"install", kSupervisorInPod};
  const CheckpointSpec& checkpoint = job.spec.checkpoint;
  // The shell of `kubectl trainingjob debug` fetches its resumeFrom.
  if (!checkpoint.store.empty() || (mayBeChief && (isInBucket(checkpoint.dir) || isInBucket(checkpoint.resumeFrom))))
    arguments.insert(arguments.begin() + 1, "--with-rclone");
  Json installer = operatorInitContainer(kSupervisorContainer, arguments, image, podSpec);
  installer["volumeMounts"].push_back({{"name", kSupervisorContainer}, {"mountPath", kFolder}});
  if (needsOwnCheckpointFolder(job, podSpec)) makeCheckpointFolder(job, podSpec, installer);
  setDefault(podSpec, "initContainers", Json::array());
  Json& initContainers = podSpec["initContainers"];
  initContainers.insert(initContainers.begin(), std::move(installer));
}

// Our probe blocks, so that it leaves no Event of a failure. The template's own takes its place, and must not run out
// while the setup runs.
void startAfterSetup(Json& pod) {
  constexpr int kDay = 86400;
  pod["metadata"]["annotations"][kSetupAnnotation] = "true";
  Json& container = pod["spec"]["containers"][0];
  setDefault(
      container, "startupProbe",
      {{"exec", {{"command", {kSupervisorInPod, "await-setup"}}}}, {"periodSeconds", 1}, {"timeoutSeconds", kDay}});
  container["startupProbe"]["failureThreshold"] = kDay;
}

}  // namespace

void addSupervisor(const Job& job, const FirstLaunch& launch, const SupervisorImage& image, Json& pod) {
  if (formsGroup(launch.identity) && image.name.empty())
    throw InvalidTemplate("framework " + nameOf(job.spec.framework) + " needs the controller's --supervisor-image");
  Json& podSpec = pod["spec"];
  const bool isRayHead = job.spec.framework == Framework::Ray && launch.identity.replica == job.spec.chief();
  if (isRayHead && asArray(child(podSpec["containers"][0], "command")).empty())
    throw InvalidTemplate("a Ray job's chief needs a command, since its image's entrypoint is not run");
  const bool hasCommand = job.spec.roles.at(launch.identity.replica.role).hasCommand;
  const bool isBare =
      !job.spec.supervise || image.name.empty() || (!hasCommand && !mayTakeOverEntrypoint(podSpec, launch));
  for (const char* key : {kSetupAnnotation, kEntrypointAnnotation}) pod["metadata"]["annotations"].erase(key);
  if (isBare && !(job.spec.setup.empty() && job.spec.checkpoint.store.empty())) {
    throw InvalidTemplate(std::string(job.spec.setup.empty() ? "spec.checkpoint.store" : "spec.setup") +
                          " needs the supervisor; give each training container a command, and leave spec.supervise on");
  }
  if (isBare || !hasCommand) addSaveGuard(job, image, podSpec);
  if (isBare) return;
  PodSettings settings = podSettingsOf(job, launch, podSpec);
  if (!hasCommand && mustFirstProveItsSupervisor(job)) settings.setup.clear();
  if (!settings.setup.empty()) startAfterSetup(pod);
  Json& container = podSpec["containers"][0];
  Json args = child(container, "args");
  deferToSupervisor(launch, container);
  if (!hasCommand && !args.is_null()) std::swap(args, container["args"]);
  Json& annotations = pod["metadata"]["annotations"];
  annotations[kProtocolAnnotation] = kProtocol;
  if (job.spec.checkpoint.isFolder()) annotations[kSaveGraceAnnotation] = std::to_string(settings.saveGrace.count());
  annotations.erase(kStretchedGraceAnnotation);
  if (settings.stretchedGrace) {
    annotations[kStretchedGraceAnnotation] = "true";
    podSpec["terminationGracePeriodSeconds"] = settings.stretchedGrace->count();
  }
  addInstaller(job, launch.identity.mayBeChief(), image, podSpec);
  const std::vector<std::string> options = optionsOfRun(job, launch, settings, podSpec);
  if (hasCommand) {
    wrapCommand(launch.identity, options, container);
  } else {
    takeOverEntrypoint(job, options, args, pod);
  }
  if (settings.showsAddresses)
    container["volumeMounts"].push_back(
        {{"name", kSupervisorContainer}, {"mountPath", "/etc/hosts"}, {"subPath", "hosts"}});
  if (job.spec.keepsLogs() && job.spec.checkpoint.store.empty()) {
    container["volumeMounts"].push_back(
        {{"name", kCheckpointVolume}, {"mountPath", kKeptLogsInPod}, {"subPath", keptLogsSubPath(job.name)}});
  }
  if (formsGroup(launch.identity)) {
    const char* folder = job.spec.framework == Framework::MPI ? kMpiFolder : kRayFolder;
    mount(podSpec, "trainingjob-group", {{"emptyDir", Json::object()}}, {{"mountPath", folder}});
  }
  mount(podSpec, kSupervisorContainer, {{"emptyDir", Json::object()}}, {{"mountPath", kFolder}, {"readOnly", true}});
}

}  // namespace trainingjob
