#pragma once

#include <string>

#include "api/spec.h"
#include "api/status.h"

// Whether a failure is followed by a restart, and how soon.
namespace trainingjob {

// What a restart does differently, beyond what its cause calls for.
enum class Remedy { None, OtherNode, OtherCheckpoint };

struct RestartVerdict {
  enum class Outcome {
    Restart,
    Abandon,  // the replica, which training can do without
    FailJob,
  };

  Outcome outcome = Outcome::FailJob;
  // For a restart.
  Duration delay{};
  RestartStreak streak;
  Remedy remedy = Remedy::None;
  bool needsNewPods = false;
  bool isLastAllowed = false;  // by maxRestarts
  // For the end of the job.
  std::string reason;
  std::string message;
  bool clearsNodes = false;  // its Hardware failures were its own fault
};

// The same rules and limits apply to all three. They differ in whose record the failure is held against.
RestartVerdict judgeJob(const Spec& spec, const Status& status, const Failure& failure);
// Never Abandon: an attempt that was stopped for such a replica restarts, though the limits may have changed since.
RestartVerdict judgeStoppedAttempt(const Spec& spec, const Status& status, const Failure& failure);
// For a replica that restarts alone. `remedied` says that its next pod will differ.
RestartVerdict judgeReplica(const Spec& spec, const Status& status, const Failure& failure, bool remedied, Time now);

// "worker-2 failed (Transient, exit code 134): ..."
std::string describe(const Failure& failure);

}  // namespace trainingjob
