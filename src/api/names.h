#pragma once

#include <string>

#include "api/job.h"

// The names of what a job owns. A running job depends on them across an upgrade, so they can never change.
// Each holds a hash of the job's UID: a job made again under the same name shares none with the old one.
namespace trainingjob {

inline constexpr const char* kJobLabel = "trainingjob.dev/job";
inline constexpr const char* kRoleLabel = "trainingjob.dev/role";
inline constexpr const char* kIndexLabel = "trainingjob.dev/index";
inline constexpr const char* kAttemptLabel = "trainingjob.dev/attempt";
inline constexpr const char* kReplacementAnnotation = "trainingjob.dev/replacement";
// Names the training container, since injected sidecars can change the order.
inline constexpr const char* kContainerAnnotation = "trainingjob.dev/container";

inline constexpr const char* kSupervisorContainer = "trainingjob-supervisor";
inline constexpr const char* kSharedMemoryVolume = "trainingjob-shm";
inline constexpr std::size_t kMaxLabelLength = 63;
inline constexpr int kTensorBoardPort = 6006;
inline constexpr const char* kReportAudience = "trainingjob.dev/report";

// Says which of a job's pods is meant.
struct PodId {
  int attempt = 0;
  Replica replica;
  int replacement = 0;  // how often RestartReplica has replaced the replica in this attempt
  auto operator<=>(const PodId&) const = default;
};

enum class PodKind { Replica, TensorBoard };

inline PodKind kindOf(const PodId& id) {
  return id.replica.role == Role::TensorBoard ? PodKind::TensorBoard : PodKind::Replica;
}
// It belongs to no attempt.
inline PodId tensorBoardPod(int instance) { return {0, {Role::TensorBoard, instance}}; }

std::string podName(const std::string& jobName, const std::string& jobUid, const PodId& id);
std::string serviceName(const Job& job);
// People type this one, so it has no hash unless the job's name needs changing.
std::string tensorBoardServiceName(const Job& job);
// For a gang scheduler and for Kueue.
std::string podGroupName(const Job& job, int attempt);
// Differs between attempts, so that no replica finds a cached address of the one before.
std::string hostName(Replica replica, int attempt);

// Where the job's replicas post their reports, below the controller's URL.
std::string reportPath(const std::string& ns, const std::string& jobName);

}  // namespace trainingjob
