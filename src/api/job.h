#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "api/spec.h"
#include "api/status.h"

namespace trainingjob {

inline constexpr const char* kApiVersion = "trainingjob.dev/v1";
inline constexpr const char* kKind = "TrainingJob";
inline constexpr const char* kStacksAnnotation = "trainingjob.dev/take-stacks";
// A new value asks the trainer to save.
inline constexpr const char* kSaveAnnotation = "trainingjob.dev/save";
// On a rerun that goes on in an earlier job's folder: that job's TRAINING_RUN_ID.
inline constexpr const char* kRunIdAnnotation = "trainingjob.dev/run-id";

inline std::string jobKey(const std::string& ns, const std::string& name) { return ns + "/" + name; }

struct Job {
  std::string ns;
  std::string name;
  std::string uid;
  std::uint64_t resourceVersion = 0;
  std::int64_t generation = 0;
  bool deleting = false;
  // From its labels, which can change at any time.
  std::string kueueQueue;
  std::string kueuePriorityClass;
  std::string stacksRequest;  // each new value of its annotation asks for the stacks once
  std::string saveRequest;
  std::string inheritedRunId;
  Spec spec;
  Status status;
  // Why the object could not be read. When set, spec and status are not to be acted on.
  std::string unreadable;

  std::string key() const { return jobKey(ns, name); }
  std::string runId() const;
  // Of a role that the job has.
  nlohmann::json templateOf(Role role) const;
};

// Parses a text that holds jobs, without the large part that jobFromJson never reads.
nlohmann::json parseJobs(std::string_view text);
// Never throws, so that one malformed job cannot stop the others.
Job jobFromJson(const nlohmann::json& object);

bool ownedBy(const nlohmann::json& object, const Job& job);

// A strategic merge patch that adds the job to the owners of an object, which then lasts as long as any of them.
nlohmann::json coOwnership(const Job& job);

nlohmann::json statusToJson(const Status& status);
// The body of a PUT to the job's status, which the server refuses if the job has changed since it was read.
std::string statusUpdate(const Job& job, const Status& status);

}  // namespace trainingjob
