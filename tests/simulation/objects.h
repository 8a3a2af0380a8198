#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/names.h"

// What the model API server stores. None of it is read or written with the controller's own code.
namespace trainingjob::simulation {

inline constexpr Seconds kGrace = 10s;
inline constexpr Seconds kLostNodeTimeout = 20s;

// The parts of a status that the referee looks at.
struct StatusView {
  std::string phase;
  int attempt = 0;
  int restarts = 0;
  bool launching = false;
  bool attemptFailed = false;
  std::int64_t checkpointStep = 0;
  std::int64_t rejectedStep = 0;
  std::vector<std::string> failedPods;

  bool finished() const { return phase == "Succeeded" || phase == "Failed"; }
};

struct JobObject {
  std::string uid;
  std::string spec;  // its members, as JSON
  bool suspend = false;
  int generation = 1;
  std::uint64_t version = 0;
  std::string status = "null";
  StatusView view;
};

struct Termination {
  int code = 0;
  std::string message;
  Time startedAt;
  Time time;
};

struct PodObject {
  std::string name;
  std::string uid;
  std::string jobUid;
  PodId id;
  std::string givenMetadata;  // the members that the controller sent, as JSON
  int resumeStep = 0;
  bool supervised = false;
  bool sidecar = false;

  Time createdAt;
  std::uint64_t version = 0;
  bool bound = false;
  bool started = false;
  std::optional<Termination> termination;
  bool terminal = false;
  std::optional<Time> unreachableAt;
  std::optional<Time> disruptedAt;
  bool evictedByKubelet = false;
  std::optional<Time> deletedAt;
  bool gone = false;

  bool holdsCompute() const { return !gone && !terminal && (!termination || sidecar); }
};
using PodPointer = std::shared_ptr<PodObject>;

StatusView viewOf(const nlohmann::json& status);
PodObject podFrom(const nlohmann::json& request);

std::string toJson(const JobObject& job);
std::string toJson(const PodObject& pod);

}  // namespace trainingjob::simulation
