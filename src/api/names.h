#pragma once

#include <string>

#include "api/job.h"
#include "api/timing.h"

// The names of what a job owns. A running job depends on them across an upgrade, so they can never change.
// Each holds a hash of the job's UID: a job made again under the same name shares none with the old one.
namespace trainingjob {

inline constexpr const char* kJobLabel = "trainingjob.dev/job";
inline constexpr const char* kRoleLabel = "trainingjob.dev/role";
inline constexpr const char* kIndexLabel = "trainingjob.dev/index";
inline constexpr const char* kAttemptLabel = "trainingjob.dev/attempt";
// On a pod that was made as a standby. It stays when a spare takes a rank.
inline constexpr const char* kStandbyLabel = "trainingjob.dev/standby";
inline constexpr const char* kReplacementAnnotation = "trainingjob.dev/replacement";
// Names the training container, since injected sidecars can change the order.
inline constexpr const char* kContainerAnnotation = "trainingjob.dev/container";
// The protocol that a pod's supervisor speaks. A pod with another runs on as a bare pod until the job restarts.
inline constexpr const char* kProtocolAnnotation = "trainingjob.dev/protocol";
inline constexpr const char* kProtocol = "2";
// On a Node. No failure until that time counts against it.
inline constexpr const char* kHealthySinceAnnotation = "trainingjob.dev/healthy-since";
// On a pod whose supervisor knows the checkpoint folder: the seconds for which a stop waits for a save.
inline constexpr const char* kSaveGraceAnnotation = "trainingjob.dev/save-grace";
// On a pod whose grace period the operator has lengthened for saves. A process that is not saving gets the usual one.
inline constexpr const char* kStretchedGraceAnnotation = "trainingjob.dev/grace-is-for-saves";
// On a pod whose training container counts as started only once spec.setup has run.
inline constexpr const char* kSetupAnnotation = "trainingjob.dev/has-setup";
// On a pod whose supervisor must take over the image's entrypoint, and may be unable to.
inline constexpr const char* kEntrypointAnnotation = "trainingjob.dev/entrypoint";
// Its value while the pod's checkpoint folder is read-only.
inline constexpr const char* kCannotSave = "read-only";

inline constexpr const char* kSaveGuardContainer = "trainingjob-existing-saves";
// That container's exit code when it finds saves.
inline constexpr int kFoundExistingSaves = 65;
inline constexpr const char* kSupervisorContainer = "trainingjob-supervisor";
inline constexpr const char* kSharedMemoryVolume = "trainingjob-shm";
inline constexpr const char* kCheckpointVolume = "trainingjob-checkpoints";
// A container with this image gets the operator's own.
inline constexpr const char* kOperatorImageAlias = "trainingjob.dev/operator";
inline constexpr const char* kSupervisorInImage = "/usr/local/bin/trainingjob-supervisor";
inline constexpr const char* kSupervisorInPod = "/.trainingjob/supervisor";
inline constexpr std::size_t kMaxLabelLength = 63;
inline constexpr int kTensorBoardPort = 6006;
inline constexpr const char* kReportAudience = "trainingjob.dev/report";

enum class PodKind { Replica, TensorBoard, Notifier };

// Says which of a job's pods is meant.
struct PodId {
  int attempt = 0;      // that made it, and gave it its host name
  Replica replica;      // as in its name and labels. For a spare, replicaOf() says whose place it has taken
  int replacement = 0;  // how often the replica's place has been refilled under that host name
  PodKind kind = PodKind::Replica;
  auto operator<=>(const PodId&) const = default;
};

// It belongs to no attempt and has no role. Its index counts the job's TensorBoard pods.
inline PodId tensorBoardPod(int instance) { return {.replica = {.index = instance}, .kind = PodKind::TensorBoard}; }

// The same for a pod that posts a notice, whose index counts the job's notices.
inline PodId notifierPod(int number) { return {.replica = {.index = number}, .kind = PodKind::Notifier}; }

// The value of kRoleLabel.
inline constexpr const char* kTensorBoardLabel = "tensorboard";
inline constexpr const char* kNotifierLabel = "notifier";

// The pod that fills the replica's place now.
PodId currentPodOf(const Status& status, Replica replica);
PodId podAt(Replica replica, const PodOrigin& origin);
// The replica whose place the pod fills, or was made to fill.
Replica replicaOf(const Status& status, const PodId& id);

// A standby is made as a worker, with an index that no other pod of the job ever has.
inline PodId podOf(const Standby& standby) { return {standby.attempt, {Role::Worker, standby.index}}; }
// Whether the pod is one of the standbys that the job wants now.
bool standsBy(const Status& status, const PodId& id);
// Whether the pod fills a replica's place now.
bool fillsAPlace(const Status& status, const PodId& id);
inline bool isInUse(const Status& status, const PodId& id) { return fillsAPlace(status, id) || standsBy(status, id); }
// With the annotation of a replacement, these labels are how a pod is known.
std::map<std::string, std::string> labelsOf(const std::string& jobName, const PodId& id);

std::string podName(const std::string& jobName, const std::string& jobUid, const PodId& id);
std::string serviceName(const Job& job);
// People type this one, so it has no hash unless the job's name needs changing.
std::string tensorBoardServiceName(const Job& job);
// The folder of the claim or the store that holds the job's checkpoints.
inline std::string checkpointSubPath(const Job& job) { return job.spec.checkpoint.subPath.value_or(job.name); }
// The one that holds the logs of all jobs of that name, and where their pods have it.
inline std::string keptLogsSubPath(const std::string& jobName) { return ".trainingjob-logs/" + jobName; }
inline constexpr const char* kKeptLogsInPod = "/.trainingjob-logs";
// The URI of a folder of the job's store.
inline std::string inStore(const CheckpointSpec& checkpoint, const std::string& subPath) {
  return plainPath(checkpoint.store + "/" + subPath);
}
// In a job's folder, what its script has left in its working folder lies under this name.
inline constexpr const char* kWorkingFolderName = "working-folder";
// Where a job has what it starts from, if that lies in another job's folder.
inline constexpr const char* kEarlierCheckpoints = "/earlier-checkpoints";
// Where the script finds checkpoint.resumeFrom. With a store it is given only paths, so a URI is fetched for it.
inline std::string firstCheckpointOf(const CheckpointSpec& checkpoint) {
  if (checkpoint.store.empty() || !isInBucket(checkpoint.resumeFrom)) return checkpoint.resumeFrom;
  const std::string uri = plainPath(checkpoint.resumeFrom);
  return kEarlierCheckpoints + uri.substr(uri.rfind('/'));
}

// The ConfigMap that holds one part of a job's code.
inline std::string codePartName(const CodeSpec& code, int part) {
  return "trainingjob-code-" + code.digest + "-" + std::to_string(part);
}
inline constexpr const char* kCodeKey = "part";

// For a gang scheduler and for Kueue.
std::string podGroupName(const Job& job);
// Differs between attempts, so that no replica finds a cached address of the one before.
std::string hostName(Replica replica, int attempt);

// Below the controller's URL, and above the two that follow.
std::string jobRoute(const std::string& ns, const std::string& jobName);
// Where replicas post reports. Without an attempt, they are of the one that made the pod.
std::string reportRoute(std::optional<int> attempt = std::nullopt);
// Where a supervisor posts the directive that it has, and is answered when there is another.
inline constexpr const char* kDirectiveRoute = "/directive";

}  // namespace trainingjob
