#pragma once

#include <string>

#include "api/spec.h"
#include "api/status.h"

namespace trainingjob {

enum class Advance { None, LongRun, HigherStep, NewerCheckpoint };

// What the current attempt achieved before it failed at the given time.
Advance advanceOf(const Status& status, Time failedAt);

struct Verdict {
  bool restart = false;
  // For a restart.
  Duration delay{};
  RestartStreak streak;
  // For the end of the job.
  std::string reason;
  std::string message;
};

// Whether a job, or a replica with a count of its own, may restart after the failure.
// `restartsSpent` leaves out those that followed a preemption.
Verdict judge(const RecoverySpec& recovery, const Failure& failure, Advance advance, RestartStreak streak,
              int restartsSpent);

// judge() for the whole job.
Verdict judgeJob(const Spec& spec, const Status& status, const Failure& failure);

// "worker-2 failed (Transient, exit code 134): ..."
std::string describe(const Failure& failure);

}  // namespace trainingjob
