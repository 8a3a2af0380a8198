#pragma once

#include <string>

#include "api/spec.h"
#include "api/status.h"

namespace trainingjob {

enum class Advance { None, LongRun, HigherStep, NewerCheckpoint };

// Running for this long is progress, where nothing else can show it.
inline constexpr Duration kLongRun = 30min;
inline constexpr int kMaxLongRuns = 20;

// What the current attempt achieved before it failed at the given time.
Advance advanceOf(const Status& status, Time failedAt);

// The record of a job, or of a replica with a count of its own, at a failure.
struct Standing {
  Advance advance = Advance::None;
  RestartStreak streak;
  int restartsSpent = 0;  // leaves out those that followed a preemption
  bool remedied = false;  // the restart will differ, by its checkpoint or its /dev/shm
};

struct Verdict {
  bool restart = false;
  // For a restart.
  Duration delay{};
  RestartStreak streak;
  // For the end of the job.
  std::string reason;
  std::string message;
};

Verdict judge(const Spec& spec, const Status& status, const Failure& failure, const Standing& standing);

// judge() for the whole job.
Verdict judgeJob(const Spec& spec, const Status& status, const Failure& failure);

// "worker-2 failed (Transient, exit code 134): ..."
std::string describe(const Failure& failure);

}  // namespace trainingjob
