#pragma once

#include "api/job.h"
#include "base/json.h"

namespace trainingjob::cli {

inline constexpr Seconds kLongestDebugShell = 1h;

// What a debug shell is made from, and what it has to do before the user gets it.
struct DebugPlan {
  Json manifest;
  std::string command;    // the replica's, as a line for a shell
  std::string saveUri;    // set if the save must first be fetched from a bucket
  std::string save;       // where the shell then has it; empty if there is none
  std::string savePlace;  // where the job had it, if that is elsewhere
  std::string whyNoSave;
};

// A job of one idle pod like that replica's, in which nothing that outlives a pod can be written. Pure.
DebugPlan planDebugShell(const Json& job, Replica replica, int gpus);

}  // namespace trainingjob::cli
