#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/cause.h"
#include "api/names.h"
#include "api/scan_result.h"
#include "protocol/pod_settings.h"

// What the model API server stores. None of it is read or written with the controller's own code.
namespace trainingjob::simulation {

inline constexpr Seconds kShortGrace = 10s;
inline constexpr Seconds kLostNodeTimeout = 20s;
inline constexpr Seconds kStallTimeout = 25s;
// Four times the first size, where a job sets no limit.
inline constexpr std::int64_t kLargestSharedMemory = std::int64_t{8} << 30;

// Each report of a step has this metric, which gives its attempt away: attempt * kOriginsPerAttempt + step.
inline constexpr const char* kOriginMetric = "origin";
inline constexpr int kOriginsPerAttempt = 10;

// A save that can be checked is larger than this by its step.
inline constexpr int kBytesOfStepZero = 100;
inline constexpr int kStepInFile = -1;

// The others are replaced alone, and nobody misses them meanwhile.
inline bool inCollective(Role role) { return role <= Role::Worker; }

struct FailureView {
  int attempt = 0;
  std::string pod;
  std::string node;
  Cause cause = Cause::Unknown;
};

// What a status claims. The referee checks these claims, and never takes one as an excuse.
struct StatusView {
  std::string phase;
  std::string reason;  // for which it failed
  bool isStopping = false;
  bool isWaiting = false;
  int attempt = 0;
  int restarts = 0;
  std::int64_t checkpointStep = 0;
  int checkpointAttempt = 0;
  int workers = 0;
  int origin = 0;  // the value of kOriginMetric
  std::vector<FailureView> failures;

  bool finished() const { return phase == "Succeeded" || phase == "Failed"; }
};

struct JobObject {
  std::string uid;
  std::string spec;  // its members, as JSON
  bool isQueued = false;
  bool suspend = false;
  int generation = 1;
  std::uint64_t version = 0;
  std::string status = "null";
  StatusView view;
};

struct Termination {
  int code = 0;
  std::string message;
  std::string reason;
  Time startedAt;
  Time time;
};

struct PodObject {
  std::string name;
  std::string uid;
  std::string jobUid;
  PodId id;
  std::string givenMetadata;  // the members that the controller sent, as JSON
  int firstAttempt = 0;       // that runs in it
  std::string resumeFrom;
  bool supervised = false;
  std::optional<Time> guardsAgainst;  // its init container fails on saves from before then
  bool guardFailed = false;
  std::optional<PodSettings> settings;  // of its supervisor
  Seconds grace{};
  std::int64_t sharedMemory = 0;
  std::set<std::string> avoidedNodes;
  bool sidecar = false;
  bool standby = false;
  bool scout = false;  // a standby that only idles
  std::string queueGroup;
  int queueGroupSize = 0;
  bool isGated = false;
  int workers = 0;  // by its variables
  bool unschedulable = false;

  Time createdAt;
  std::uint64_t version = 0;
  std::string node;  // empty until it is bound
  bool started = false;
  Time loggedAt;
  std::optional<Termination> termination;
  bool terminal = false;
  std::optional<Time> unreachableAt;
  std::optional<Time> disruptedAt;
  bool evictedByKubelet = false;
  std::optional<Time> evictedByQueueAt;
  std::optional<Time> deletedAt;
  Seconds deletionGrace{};
  bool gone = false;

  bool holdsCompute() const { return !gone && !terminal && (!termination || sidecar); }
};
using PodPointer = std::shared_ptr<PodObject>;

// Returns 0 for no checkpoint, and kStepInFile for a name that has no number.
int stepOfCheckpoint(const std::string& path);

StatusView viewOf(const nlohmann::json& status);
PodObject podFrom(const nlohmann::json& request);

std::string toJson(const JobObject& job);
std::string toJson(const PodObject& pod);

}  // namespace trainingjob::simulation
